#pragma once

#include <monro/math/archive.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/replica_values.hpp>
#include <monro/methods/likelihood/score_chain.hpp>
#include <monro/methods/likelihood/walker.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace monro::detail::likelihood {

/// The `SweepKernel` that does what a `sweep_order` asks of each replica of a family.
template <ExponentialFamily M>
struct recorder : keeps_replica_values {
  struct state_type {
    walker<M> free;
    bool leads;
    std::optional<typename M::state_type> clamped = {};

    template <class Archive>
    void serialize(Archive& archive) {
      archive(free);
      if constexpr (PartlyObserved<M>) archive_value(archive, *clamped);
    }
  };

  M& model;
  Eigen::VectorXd observed;
  Eigen::VectorXd theta = {};
  sweep_order order = {};
  bool use_clusters = false;

  static state_type start(const M& model, typename M::state_type x, bool leads = false) {
    state_type state{walker<M>(model, std::move(x)), leads};
    if constexpr (PartlyObserved<M>) state.clamped.emplace(model.data());
    return state;
  }

  void prepare(const Eigen::VectorXd& at) { model.prepare(theta = at); }
  [[nodiscard]] bool uses_threads() const { return sweeps_use_threads(model); }
  [[nodiscard]] bool is_state(const state_type& state) const {
    return is_state_of(model, state.free.x) &&
           (!state.clamped || is_state_of(model, *state.clamped));
  }

  void sweep(state_type& state, generator& rng, tally_type& tally, std::uint64_t k = 1) const {
    const M& shared = model;
    if (state.leads && order.lead_from_data) state.free.x = shared.data();
    state.free.prepare(theta, use_clusters);
    record(k, tally, [&](Eigen::VectorXd& z) { state.free.sweep(shared, theta, rng, z); });
    if constexpr (PartlyObserved<M>)
      record(k, tally, [&](Eigen::VectorXd& z) { shared.clamped_sweep(*state.clamped, rng, z); });
  }

  template <class Archive>
  void serialize(Archive& archive) {
    std::uint8_t byte = use_clusters ? 1 : 0;  // not every byte that is loaded is a bool
    archive(byte);
    use_clusters = byte != 0;
  }

 private:
  /// A statistic that differs from the observed one by less than this share of it has not varied.
  static constexpr double rounding = 1e-13;

  template <class Sweep>
  void record(std::uint64_t k, tally_type& tally, Sweep sweep) const {
    const auto d = static_cast<std::size_t>(observed.size());
    double* const sum = tally.extend(d * (1 + order.kept));
    const double* const seen = observed.data();
    const std::uint64_t stride = k / order.kept;
    Eigen::VectorXd z = observed;
    for (std::size_t j = 1; j <= order.kept; ++j) {
      for (std::uint64_t n = 0; n < stride; ++n) {
        for (std::size_t i = 0; i < d; ++i) z.data()[i] = -seen[i];
        sweep(z);
        for (std::size_t i = 0; i < d; ++i) sum[i] += z.data()[i];
      }
      for (std::size_t i = 0; i < d; ++i) {
        const double value = z.data()[i];
        sum[j * d + i] = std::abs(value) <= rounding * std::abs(seen[i]) ? 0 : value;
      }
    }
  }
};

}  // namespace monro::detail::likelihood
