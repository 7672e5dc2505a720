#pragma once

#include <monro/chain/ensemble.hpp>
#include <monro/core/concepts.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/block.hpp>
#include <monro/methods/likelihood/hull.hpp>
#include <monro/methods/likelihood/recorder.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace monro::detail::likelihood {

/// The `Chain` of a likelihood fit. Its drift is the penalised score, and `last()` holds the
/// samples behind it.
template <ExponentialFamily M, Executor E>
class sampler {
 public:
  /// Replica 0 starts at the data, the next ones at the family's dispersed states.
  sampler(M& model, double ridge, std::size_t replicas, std::uint64_t seed, E executor)
      : replicas_(start(model, replicas, seed, std::move(executor))),
        seen_(landmarks_, !PartlyObserved<M> && ridge == 0) {
    last_.ridge = ridge;
    if constexpr (requires { model.symmetries(); }) symmetries_ = model.symmetries();
    last_.scores.resize(dimension(), static_cast<Eigen::Index>(replicas));
  }

  [[nodiscard]] Eigen::Index dimension() const { return landmarks_.rows(); }
  [[nodiscard]] const block& last() const { return last_; }
  /// The statistics seen so far. It starts with those of the dispersed states.
  [[nodiscard]] hull& seen() { return seen_; }
  [[nodiscard]] bool has_dispersed_starts() const { return landmarks_.cols() > 0; }

  void average(const Eigen::VectorXd& theta, std::uint64_t k, Eigen::VectorXd& drift) {
    if (!seen_.surrounds()) {
      // The data may be the mode, and a chain that has left it may never find it again.
      replicas_.state(0).free.x = replicas_.kernel().model.data();
    }
    auto& kernel = replicas_.kernel();
    if constexpr (HasClusterMoves<M>) {
      // k is 20 to 40 autocorrelation times of the statistics. Their squares, which give the
      // information, may be slower still, and then the fit drags on.
      const std::uint64_t cost = kernel.model.cluster_kernel().cost();
      moves_ += k;
      kernel.use_clusters |= k >= 4 * cost && moves_ >= 512 * cost * cost / k;
    }
    replicas_.average(theta, k, drift);
    if (!drift.allFinite()) return;

    using state = typename recorder<M>::state_type;
    last_.k = k;
    last_.samples = gather(&state::samples);
    last_.clamped = unweighted(gather(&state::clamped_samples));
    if (symmetries_.empty()) {
      last_.free = unweighted(last_.samples);
      last_.scores = -gather(&state::sum) / static_cast<double>(k);
    } else {
      last_.free = orbits(last_.samples, kernel.observed, symmetries_, theta);
      last_.scores = -last_.free.means(last_.replicas());
      if constexpr (PartlyObserved<M>) last_.scores += last_.clamped.means(last_.replicas());
    }
    last_.scores.colwise() -= last_.ridge * theta;
    drift = last_.scores.rowwise().mean();
  }

  /// `last()` is not saved: no step reads that of the one before.
  template <class Archive>
  void serialize(Archive& archive) {
    archive(replicas_, seen_, moves_);
  }

 private:
  template <class Member>
  [[nodiscard]] Eigen::MatrixXd gather(Member member) const {
    const Eigen::Index width = (replicas_.state(0).*member).cols();
    Eigen::MatrixXd all(dimension(), width * last_.replicas());
    for (Eigen::Index r = 0; r < last_.replicas() && width > 0; ++r) {
      all.middleCols(r * width, width) = replicas_.state(r).*member;
    }
    return all;
  }

  ensemble<recorder<M>, E> start(M& model, std::size_t replicas, std::uint64_t seed, E executor) {
    const Eigen::VectorXd observed = model.statistics(model.data());
    require(observed.size() > 0 && observed.allFinite(),
            "the data must have one or more statistics, all finite");
    std::vector<typename recorder<M>::state_type> states;
    states.push_back(recorder<M>::start(model, model.data()));
    landmarks_.resize(observed.size(), 0);
    if constexpr (requires { model.dispersed_count(); }) {
      generator rng(seed, replicas);
      landmarks_.resize(observed.size(), static_cast<Eigen::Index>(model.dispersed_count()));
      for (Eigen::Index i = 0; i < landmarks_.cols(); ++i) {
        auto x = model.dispersed(static_cast<std::size_t>(i), rng);
        landmarks_.col(i) = model.statistics(x) - observed;
        if (states.size() < replicas) states.push_back(recorder<M>::start(model, std::move(x)));
      }
    }
    while (states.size() < replicas) states.push_back(recorder<M>::start(model, model.data()));
    return {recorder<M>{model, observed}, std::move(states), seed, std::move(executor)};
  }

  Eigen::MatrixXd landmarks_;  // z at each dispersed state
  ensemble<recorder<M>, E> replicas_;
  hull seen_;
  block last_;
  std::uint64_t moves_ = 0;
  std::vector<Eigen::MatrixXd> symmetries_;
};

}  // namespace monro::detail::likelihood
