#pragma once

#include <monro/chain/ensemble.hpp>
#include <monro/core/concepts.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/block.hpp>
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
    Eigen::MatrixXd means = {};
    Eigen::VectorXd z = {};
  };
  using tally_type = Eigen::VectorXd;

  M& model;
  Eigen::VectorXd observed;

  void prepare(const Eigen::VectorXd& theta) { model.prepare(theta); }
  [[nodiscard]] tally_type empty_tally() const { return Eigen::VectorXd::Zero(observed.size()); }

  void sweep(state_type& state, generator& rng, tally_type& tally, std::uint64_t k = 1) const {
    const auto d = static_cast<std::uint64_t>(observed.size());
    const std::uint64_t windows = std::min(k, std::bit_ceil(std::max<std::uint64_t>(256, 8 * d)));
    const std::uint64_t width = k / windows;
    state.samples.resize(observed.size(), static_cast<Eigen::Index>(windows));
    state.means.setZero(observed.size(), state.samples.cols());
    Eigen::VectorXd& z = state.z;
    for (Eigen::Index window = 0; window < state.samples.cols(); ++window) {
      for (std::uint64_t i = 0; i < width; ++i) {
        z = -observed;
        std::as_const(model).sweep(state.x, rng, z);
        state.means.col(window) += z;
      }
      // A statistic that differs from the observed one only by rounding has not varied.
      state.samples.col(window) = (z.array().abs() <= 1e-13 * observed.array().abs()).select(0, z);
    }
    tally += state.means.rowwise().sum();
    state.means /= static_cast<double>(width);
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
      : replicas_(start(model, replicas, seed, std::move(executor))) {
    last_.replicas = static_cast<Eigen::Index>(replicas);
  }

  [[nodiscard]] Eigen::Index dimension() const { return landmarks_.rows(); }
  [[nodiscard]] const block& last() const { return last_; }
  /// z at each dispersed state, one to a column.
  [[nodiscard]] const Eigen::MatrixXd& landmarks() const { return landmarks_; }

  void average(const Eigen::VectorXd& theta, std::uint64_t k, Eigen::VectorXd& drift) {
    replicas_.average(theta, k, drift);
    const Eigen::Index windows = replicas_.state(0).samples.cols();
    last_.k = k;
    last_.samples.resize(dimension(), windows * last_.replicas);
    last_.means.resizeLike(last_.samples);
    for (Eigen::Index r = 0; r < last_.replicas; ++r) {
      last_.samples.middleCols(r * windows, windows) = replicas_.state(r).samples;
      last_.means.middleCols(r * windows, windows) = replicas_.state(r).means;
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

  Eigen::MatrixXd landmarks_;
  ensemble<recorder<M>, E> replicas_;
  block last_;
};

}  // namespace monro::detail::likelihood
