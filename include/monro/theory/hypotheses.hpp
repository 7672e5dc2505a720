#pragma once

#include <monro/gain/power_gain.hpp>
#include <monro/length/adaptive_length.hpp>
#include <monro/length/exponential_kappa.hpp>
#include <monro/length/fixed_length.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/algorithm_time.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

namespace monro {

/// The constants of a model in Younes's hypotheses. The checks take them on trust, as they do the
/// smoothness of P_θ and f, and a Lyapunov function 𝓛 for the mean ODE.
struct model_constants {
  field_growth field;  ///< D_f, and whether f is bounded or grows linearly.
  /// D_λ: the gap of P_θ is at least a constant times exp(−D_λ ‖θ‖), in the norm that κ uses.
  double mixing_decay = math::not_a_number;
  double lyapunov_growth = 0;     ///< c_L, where c_L |θ|² − 1 ≤ 𝓛; 0 if unknown.
  double lyapunov_curvature = 1;  ///< D_L ≥ |𝓛″|.
  /// A bound on the root's distance from κ's centre, which Theorem 3 needs.
  double root_distance = math::infinity;
  /// Whether ζ_e, ζ_P and ζ_f are bounded in θ, and not just polynomial. Then the bounds on a′ in
  /// Theorems 2 and 3 may be met with equality, so that a fixed k serves when D_λ = 0.
  bool bounded_smoothness = false;
};

/// The first condition of a theorem that fails.
enum class violation : std::uint8_t {
  none,
  field_is_not_bounded,
  gain_is_not_harmonic,
  gain_power_is_not_above_one_half,
  first_gain_is_above_one,
  rule_is_not_monotone,
  resets_are_too_frequent,
  length_relaxes_too_fast,
  kappa_grows_too_slowly,
  root_may_lie_outside_the_ball,
};

constexpr std::string_view to_string(violation failed) {
  switch (failed) {
    case violation::none: return "every condition holds";
    case violation::field_is_not_bounded: return "(U0): f must be bounded";
    case violation::gain_is_not_harmonic: return "(U3)a: the gain's b must be 1";
    case violation::gain_power_is_not_above_one_half: return "(L3)a: the gain's b must exceed 1/2";
    case violation::first_gain_is_above_one: return "(L3): no gain may exceed 1; add an offset";
    case violation::rule_is_not_monotone: return "(U3)b: k must follow the monotone rule";
    case violation::resets_are_too_frequent:
      return "(L3)b: reset_power times b must exceed 1, and 2 for Theorem 3";
    case violation::length_relaxes_too_fast:
      return "(L3)b: the relaxing rule's decay must exceed 1 - b, and 1 - b/2 for Theorem 3";
    case violation::kappa_grows_too_slowly:
      return "(37) or (14): kappa's rate is too small; see sufficient_rate";
    case violation::root_may_lie_outside_the_ball:
      return "(L6): the root's distance must be under kappa's radius";
  }
  return "unknown";
}

/// `static_assert(holds<check_theorem_1(...)>())` fails with the name of the violation.
template <violation Failed>
constexpr bool holds() {
  static_assert(Failed == violation::none, "a hypothesis fails: see the template argument");
  return true;
}

/// What the theorems ask about a length policy. A fixed k is a κ of rate 0 that never resets.
struct length_schedule {
  exponential_growth growth;
  double reset_power = math::infinity;
  std::optional<double> decay = std::nullopt;

  constexpr length_schedule(const fixed_length& length)
      : growth{static_cast<double>(length(1, 0.0)), 0, math::infinity} {}

  template <class Norm, class Centre>
  constexpr length_schedule(const adaptive_length<exponential_kappa<Norm, Centre>>& length)
      : growth(length.kappa().growth()),
        reset_power(length.rule().reset_power()),
        decay(length.rule().decay()) {}
};

/// The a′ that κ's rate must exceed for Theorems 2 and 3: 2D_λ, times 1 + D_f if f grows linearly.
constexpr double sufficient_rate(const model_constants& model) {
  detail::require_positive("the field's bound", model.field.bound);
  detail::require_non_negative("mixing_decay", model.mixing_decay);
  return 2 * model.mixing_decay * (model.field.linear ? 1 + model.field.bound : 1);
}

/// The smaller a′ to exceed for Theorem 1, from equation 37 in the form that does not change when 𝓛
/// is rescaled: 2D_λ − (1 − 1/r) √(c_L/D_L) / (2a D_f). If it is negative, any rate will do.
constexpr double sufficient_rate(const model_constants& model, const power_gain& gain,
                                 double reset_power) {
  detail::require(!model.field.linear && gain.b() == 1, "Theorem 1 needs a bounded f and b = 1");
  detail::require(reset_power > 1, "reset_power must be above 1, not ", reset_power);
  detail::require_non_negative("lyapunov_growth", model.lyapunov_growth);
  detail::require_positive("lyapunov_curvature", model.lyapunov_curvature);
  const double ratio = model.lyapunov_growth / model.lyapunov_curvature;
  detail::require(ratio <= 0.5, "no function has lyapunov_growth ", model.lyapunov_growth,
                  " with a curvature under twice that, here ", model.lyapunov_curvature);
  const double plain = sufficient_rate(model);
  return plain - (1 - 1 / reset_power) * math::sqrt(ratio) / (2 * gain.a() * model.field.bound);
}

/// Theorem 1: almost sure convergence for a bounded f and the gain a/n.
constexpr violation check_theorem_1(const model_constants& model, const power_gain& gain,
                                    const length_schedule& length) {
  const double always = sufficient_rate(model);
  if (model.field.linear) return violation::field_is_not_bounded;
  if (gain.b() != 1) return violation::gain_is_not_harmonic;
  if (length.decay) return violation::rule_is_not_monotone;
  const double rate = length.growth.rate;
  const bool steep = rate > sufficient_rate(model, gain, length.reset_power) || rate >= always;
  return steep ? violation::none : violation::kappa_grows_too_slowly;
}

namespace detail {

/// (L3) and (L3)′ differ only in that the second has b/2 for b in the conditions on the lengths.
constexpr violation check_l3(const model_constants& model, const power_gain& gain,
                             const length_schedule& length, double power) {
  const double needed = sufficient_rate(model);
  if (gain.b() <= 0.5) return violation::gain_power_is_not_above_one_half;
  if (gain(1) > 1) return violation::first_gain_is_above_one;
  if (length.reset_power * power <= 1) return violation::resets_are_too_frequent;
  if (length.decay && power + *length.decay <= 1) return violation::length_relaxes_too_fast;
  const double rate = length.growth.rate;
  const bool steep = rate > needed || (rate == needed && model.bounded_smoothness);
  return steep ? violation::none : violation::kappa_grows_too_slowly;
}

}  // namespace detail

/// Theorem 2: almost sure convergence for an f of at most linear growth, and ½ < b ≤ 1.
constexpr violation check_theorem_2(const model_constants& model, const power_gain& gain,
                                    const length_schedule& length) {
  return detail::check_l3(model, gain, length, gain.b());
}

/// Theorem 3: the Gaussian limit over finite times. For a stationary one, see also
/// `gaussian_limit::is_stable`.
constexpr violation check_theorem_3(const model_constants& model, const power_gain& gain,
                                    const length_schedule& length) {
  detail::require(model.root_distance >= 0, "root_distance must be at least 0, not ",
                  model.root_distance);
  const violation failed = detail::check_l3(model, gain, length, gain.b() / 2);
  if (failed != violation::none) return failed;
  const bool inside = length.growth.rate == 0 || model.root_distance < length.growth.radius;
  return inside ? violation::none : violation::root_may_lie_outside_the_ball;
}

}  // namespace monro
