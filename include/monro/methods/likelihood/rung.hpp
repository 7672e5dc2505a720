#pragma once

#include <monro/math/archive.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/bridge.hpp>
#include <monro/methods/likelihood/replica_values.hpp>
#include <monro/methods/likelihood/walker.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstdint>

namespace monro::detail::likelihood {

/// The `SweepKernel` that does what a `rung_order` asks of each replica of a family.
template <ExponentialFamily M>
struct rung : keeps_replica_values {
  using state_type = walker<M>;

  M& model;
  bool clamped;
  Eigen::VectorXd observed;
  Eigen::VectorXd theta = {};
  rung_order order = {};

  void prepare(const Eigen::VectorXd& at) { model.prepare(theta = at); }
  [[nodiscard]] bool uses_threads() const { return sweeps_use_threads(model); }
  [[nodiscard]] bool is_state(const state_type& chain) const { return is_state_of(model, chain.x); }

  void sweep(state_type& chain, generator& rng, tally_type& tally, std::uint64_t k = 1) const {
    chain.prepare(theta, !clamped);
    const index d = observed.size();
    const double* const direction = order.direction.column(0, d);
    Eigen::VectorXd z = observed;
    const std::uint64_t burn_in = k / sweeps_to_one_of_burn_in;
    double sum = 0, squares = 0, back = 0, forth = 0;
    for (std::uint64_t n = 0; n < k; ++n) {
      for (index i = 0; i < d; ++i) z.data()[i] = -observed.data()[i];
      move(chain, rng, z);
      if (n < burn_in) continue;
      double u = -order.centre;
      for (index i = 0; i < d; ++i) u += direction[i] * z.data()[i];
      sum += u;
      squares += u * u;
      back += std::exp(-order.before * u);
      forth += std::exp(order.after * u);
    }
    for (const double total : {sum, squares, back, forth})
      tally.values.push_back(total / static_cast<double>(k - burn_in));
  }

 private:
  /// The rung before is only a standard deviation away, so a fifth of a visit forgets it.
  static constexpr std::uint64_t sweeps_to_one_of_burn_in = 5;

  void move(state_type& chain, generator& rng, Eigen::VectorXd& z) const {
    const M& shared = model;
    if constexpr (PartlyObserved<M>) {
      if (clamped) return static_cast<void>(shared.clamped_sweep(chain.x, rng, z));
    }
    chain.sweep(shared, theta, rng, z);
  }
};

}  // namespace monro::detail::likelihood
