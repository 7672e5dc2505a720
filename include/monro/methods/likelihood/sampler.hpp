#pragma once

#include <monro/chain/ensemble.hpp>
#include <monro/core/concepts.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/block.hpp>
#include <monro/methods/likelihood/hull.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace monro::detail::likelihood {

/// The `SweepKernel` that keeps what each replica of a family saw. k must be a power of two.
template <ExponentialFamily M>
struct recorder {
  struct state_type {
    typename M::state_type x;
    Eigen::MatrixXd samples = {};
    Eigen::VectorXd sum = {};
    Eigen::VectorXd z = {};
  };
  using tally_type = Eigen::VectorXd;

  M& model;
  Eigen::VectorXd observed;

  void prepare(const Eigen::VectorXd& theta) { model.prepare(theta); }
  [[nodiscard]] tally_type empty_tally() const { return Eigen::VectorXd::Zero(observed.size()); }

  void sweep(state_type& state, generator& rng, tally_type& tally, std::uint64_t k = 1) const {
    const auto d = static_cast<std::uint64_t>(observed.size());
    const std::uint64_t kept = std::min(k, std::bit_ceil(std::max<std::uint64_t>(256, 8 * d)));
    const std::uint64_t spacing = k / kept;
    state.samples.resize(observed.size(), static_cast<Eigen::Index>(kept));
    state.sum.setZero(observed.size());
    Eigen::VectorXd& z = state.z;
    for (Eigen::Index column = 0; column < state.samples.cols(); ++column) {
      for (std::uint64_t i = 0; i < spacing; ++i) {
        z = -observed;
        std::as_const(model).sweep(state.x, rng, z);
        state.sum += z;
      }
      // A statistic that differs from the observed one only by rounding has not varied.
      state.samples.col(column) = (z.array().abs() <= 1e-13 * observed.array().abs()).select(0, z);
    }
    tally += state.sum;
  }

  static void finish(const tally_type& tally, std::uint64_t count, Eigen::VectorXd& drift) {
    drift = -tally / static_cast<double>(count);
  }

  [[nodiscard]] bool uses_threads() const {
    if constexpr (requires { model.uses_threads(); }) return model.uses_threads();
    return false;
  }
};

/// The `Chain` of a likelihood fit. Its drift is the score, and `last()` holds the samples behind
/// it.
template <ExponentialFamily M, Executor E>
class sampler {
 public:
  /// Replica 0 starts at the data, the next ones at the family's dispersed states.
  sampler(M& model, std::size_t replicas, std::uint64_t seed, E executor)
      : replicas_(start(model, replicas, seed, std::move(executor))), seen_(landmarks_) {
    last_.means.resize(dimension(), static_cast<Eigen::Index>(replicas));
  }

  [[nodiscard]] Eigen::Index dimension() const { return landmarks_.rows(); }
  [[nodiscard]] const block& last() const { return last_; }
  /// The statistics seen so far. It starts with those of the dispersed states.
  [[nodiscard]] hull& seen() { return seen_; }
  [[nodiscard]] bool has_dispersed_starts() const { return landmarks_.cols() > 0; }

  void average(const Eigen::VectorXd& theta, std::uint64_t k, Eigen::VectorXd& drift) {
    if (!seen_.surrounds()) {
      // The data may be the mode, and a chain that has left it may never find it again.
      replicas_.state(0).x = replicas_.kernel().model.data();
    }
    replicas_.average(theta, k, drift);
    const Eigen::Index kept = replicas_.state(0).samples.cols();
    last_.k = k;
    last_.samples.resize(dimension(), kept * last_.replicas());
    for (Eigen::Index r = 0; r < last_.replicas(); ++r) {
      last_.samples.middleCols(r * kept, kept) = replicas_.state(r).samples;
      last_.means.col(r) = replicas_.state(r).sum / static_cast<double>(k);
    }
  }

 private:
  ensemble<recorder<M>, E> start(M& model, std::size_t replicas, std::uint64_t seed, E executor) {
    const Eigen::VectorXd observed = model.statistics(model.data());
    require(observed.size() > 0 && observed.allFinite(),
            "the data must have one or more statistics, all finite");
    std::vector<typename recorder<M>::state_type> states{{model.data()}};
    landmarks_.resize(observed.size(), 0);
    if constexpr (requires { model.dispersed_count(); }) {
      generator rng(seed, replicas);
      landmarks_.resize(observed.size(), static_cast<Eigen::Index>(model.dispersed_count()));
      for (Eigen::Index i = 0; i < landmarks_.cols(); ++i) {
        auto x = model.dispersed(static_cast<std::size_t>(i), rng);
        landmarks_.col(i) = model.statistics(x) - observed;
        if (states.size() < replicas) states.push_back({std::move(x)});
      }
    }
    while (states.size() < replicas) states.push_back({model.data()});
    return {recorder<M>{model, observed}, std::move(states), seed, std::move(executor)};
  }

  Eigen::MatrixXd landmarks_;  // z at each dispersed state
  ensemble<recorder<M>, E> replicas_;
  hull seen_;
  block last_;
};

}  // namespace monro::detail::likelihood
