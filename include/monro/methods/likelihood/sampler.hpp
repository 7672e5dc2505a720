#pragma once

#include <monro/chain/ensemble.hpp>
#include <monro/core/concepts.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/recorder.hpp>
#include <monro/methods/likelihood/score_chain.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace monro::detail::likelihood {

/// The replicas of a fit. The model must outlive them.
template <ExponentialFamily M, Executor E>
class sampler {
 public:
  /// Replica 0 starts at the data, the next ones at the family's dispersed states.
  sampler(M& model, std::size_t replicas, std::uint64_t seed, E executor)
      : replicas_(start(model, replicas, seed, std::move(executor))) {}
  sampler(const sampler&) = delete;
  sampler& operator=(const sampler&) = delete;

  [[nodiscard]] index dimension() const { return dispersed_.rows(); }

  /// It refers to this sampler.
  [[nodiscard]] any_family erased() {
    const recorder<M>& kernel = replicas_.kernel();
    std::vector<Eigen::MatrixXd> maps;
    if constexpr (requires { kernel.model.symmetries(); }) maps = kernel.model.symmetries();
    return {kernel.observed,
            dispersed_,
            std::move(maps),
            static_cast<index>(replicas_.size()),
            PartlyObserved<M>,
            [this](const auto& theta, const sweep_order& order) { return sweep(theta, order); }};
  }

  /// The model and the states. On a `SpreadingExecutor` every process must call it.
  template <class Archive>
  void serialize(Archive& archive) {
    replicas_.gather();
    archive_if_stateful(archive, replicas_.kernel().model);
    archive(replicas_);
  }

 private:
  /// Cluster moves start once a step has room for this many, and the steps so far times the square
  /// of that room show a fit that drags on: k is 20 to 40 autocorrelation times of the statistics,
  /// but their squares, which give the information, may be slower still.
  static constexpr std::uint64_t cluster_moves_a_step = 4;
  static constexpr std::uint64_t slow_fit = 512;

  std::span<const double> sweep(const Eigen::VectorXd& theta, const sweep_order& order) {
    recorder<M>& kernel = replicas_.kernel();
    kernel.order = order;
    if constexpr (HasClusterMoves<M>) {
      const std::uint64_t cost = kernel.model.cluster_kernel().cost();
      kernel.use_clusters |=
          order.k >= cluster_moves_a_step * cost && order.moves >= slow_fit * cost * cost / order.k;
    }
    Eigen::VectorXd no_drift;
    replicas_.average(theta, order.k, no_drift);
    return kernel.kept;
  }

  ensemble<recorder<M>, E> start(M& model, std::size_t replicas, std::uint64_t seed, E executor) {
    const Eigen::VectorXd statistics = model.statistics(model.data());
    const array observed = statistics;
    require(!observed.empty() && observed.finite().all(),
            "the data must have one or more statistics, all finite");
    std::vector<typename recorder<M>::state_type> states;
    states.push_back(recorder<M>::start(model, model.data(), /*leads=*/true));
    dispersed_ = array(observed.size(), 0);
    if constexpr (requires { model.dispersed_count(); }) {
      generator rng(seed, replicas);
      dispersed_ = array(observed.size(), static_cast<index>(model.dispersed_count()));
      for (index i = 0; i < dispersed_.cols(); ++i) {
        auto x = model.dispersed(static_cast<std::size_t>(i), rng);
        dispersed_.set_block(0, i, array(Eigen::VectorXd(model.statistics(x))) - observed);
        if (states.size() < replicas) states.push_back(recorder<M>::start(model, std::move(x)));
      }
    }
    while (states.size() < replicas) states.push_back(recorder<M>::start(model, model.data()));
    return {recorder<M>{{}, model, statistics}, std::move(states), seed, std::move(executor)};
  }

  array dispersed_;
  ensemble<recorder<M>, E> replicas_;
};

}  // namespace monro::detail::likelihood
