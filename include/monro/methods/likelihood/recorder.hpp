#pragma once

#include <monro/math/archive.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/walker.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

namespace monro::detail::likelihood {

/// The `SweepKernel` that keeps what each replica of a family saw. k must be a power of two.
template <ExponentialFamily M>
struct recorder {
  struct state_type {
    walker<M> free;
    std::optional<typename M::state_type> clamped = {};
    Eigen::MatrixXd samples = {};
    Eigen::MatrixXd clamped_samples = {};
    Eigen::VectorXd sum = {};

    template <class Archive>
    void serialize(Archive& archive) {
      archive(free);
      if constexpr (PartlyObserved<M>) archive_value(archive, *clamped);
    }
  };
  using tally_type = Eigen::VectorXd;

  M& model;
  Eigen::VectorXd observed;
  Eigen::VectorXd theta = {};
  bool use_clusters = false;

  static state_type start(const M& model, typename M::state_type x) {
    state_type state{walker<M>(model, std::move(x))};
    if constexpr (PartlyObserved<M>) state.clamped.emplace(model.data());
    return state;
  }

  void prepare(const Eigen::VectorXd& at) { model.prepare(theta = at); }
  [[nodiscard]] tally_type empty_tally() const { return Eigen::VectorXd::Zero(observed.size()); }
  [[nodiscard]] bool uses_threads() const { return sweeps_use_threads(model); }
  [[nodiscard]] bool is_state(const state_type& state) const {
    return is_state_of(model, state.free.x) &&
           (!state.clamped || is_state_of(model, *state.clamped));
  }

  void sweep(state_type& state, generator& rng, tally_type& tally, std::uint64_t k = 1) const {
    const M& shared = model;
    state.sum.setZero(observed.size());
    state.free.prepare(theta, use_clusters);
    record(k, state.samples, state.sum,
           [&](Eigen::VectorXd& z) { state.free.sweep(shared, theta, rng, z); });
    if constexpr (PartlyObserved<M>) {
      Eigen::VectorXd sum = empty_tally();
      record(k, state.clamped_samples, sum,
             [&](Eigen::VectorXd& z) { shared.clamped_sweep(*state.clamped, rng, z); });
      state.sum -= sum;
    }
    tally += state.sum;
  }

  static void finish(const tally_type& tally, std::uint64_t count, Eigen::VectorXd& drift) {
    drift = -tally / static_cast<double>(count);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(use_clusters);
  }

 private:
  template <class Sweep>
  void record(std::uint64_t k, Eigen::MatrixXd& samples, Eigen::VectorXd& sum, Sweep sweep) const {
    // A difference of two covariances needs far more samples than one does.
    const std::uint64_t enough = PartlyObserved<M> ? 32768 : 256;
    const auto d = static_cast<std::uint64_t>(observed.size());
    const std::uint64_t kept = std::min(k, std::bit_ceil(std::max(enough, 8 * d)));
    samples.resize(observed.size(), static_cast<Eigen::Index>(kept));
    Eigen::VectorXd z = observed;
    for (auto sample : samples.colwise()) {
      for (std::uint64_t left = k; left > 0; left -= kept) {
        z = -observed;
        sweep(z);
        sum += z;
      }
      // A statistic that differs from the observed one only by rounding has not varied.
      sample = (z.array().abs() <= 1e-13 * observed.array().abs()).select(0, z);
    }
  }
};

}  // namespace monro::detail::likelihood
