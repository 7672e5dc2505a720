#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/dobrushin.hpp>

#include <algorithm>
#include <concepts>
#include <utility>

namespace monro {

/// A κ for `adaptive_length` that reads the family's own mixing rate, so it needs no a′, centre or
/// norm: κ(θ) = k0 max(1, τ(θ)/τ₀)², where τ is the `dobrushin_time` of P_θ and so plays the part
/// of ζ/(1 − λ_θ) in Younes's equation 14. Each step costs a few products of P_θ. Where the chain
/// is not ergodic κ is infinite, and the run ends `out_of_budget`.
template <std::move_constructible Transitions>
class mixing_kappa {
 public:
  /// τ₀ is twice τ at `typical`, a θ that mixes about as well as the root is expected to.
  template <class Theta>
  requires std::invocable<const Transitions&, const Theta&>
  constexpr mixing_kappa(Transitions transitions, const Theta& typical, double k0 = 1)
      : transitions_(std::move(transitions)),
        k0_(k0),
        free_time_(2 * dobrushin_time(transitions_(typical))) {
    detail::require_positive("kappa's k0", k0);
    detail::require(math::is_finite(free_time_), "the chain must be ergodic at the typical theta");
  }

  template <Parameter Theta>
  constexpr double operator()(const Theta& theta) const {
    const double slowdown = std::max(1.0, dobrushin_time(transitions_(theta)) / free_time_);
    return k0_ * slowdown * slowdown;
  }

 private:
  Transitions transitions_;
  double k0_;
  double free_time_;
};

}  // namespace monro
