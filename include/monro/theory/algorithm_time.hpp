#pragma once

#include <monro/core/concepts.hpp>
#include <monro/gain/power_gain.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>

namespace monro {
namespace detail {

/// ∫ a u^−b du from `from` to `from + length`, without cancellation as b nears 1.
constexpr double gain_integral(const power_gain& gain, double from, double length) {
  const double c = 1 - gain.b();
  if (length == 0) return 0;
  if (from == 0) return c == 0 ? math::infinity : gain.a() * math::pow(length, c) / c;
  const double growth = math::log1p(length / from);
  return gain.a() * (c == 0 ? growth : math::pow(from, c) * math::expm1(c * growth) / c);
}

/// a u^−b, where the clock u = n + offset need not be whole.
constexpr double gain_at_clock(const power_gain& gain, double clock) {
  return gain.a() / math::pow(clock, gain.b());
}

}  // namespace detail

/// γ_{from+1} + ... + γ_to: the time of the mean ODE that these steps cover. A `power_gain` takes
/// constant work, by the Euler-Maclaurin formula, to a relative error of 1e-14.
template <Gain G>
constexpr double time_between(const G& gain, std::uint64_t from, std::uint64_t to) {
  detail::require(from <= to, "step ", from, " comes after step ", to);
  constexpr bool closed_form = std::same_as<G, power_gain>;
  double sum = 0;
  while (from < to && (!closed_form || from < 64 || to - from < 64)) sum += gain(++from);
  if constexpr (closed_form) {
    if (from == to) return sum;
    const auto end_terms = [&gain, b = gain.b()](std::uint64_t n) {
      const double u = static_cast<double>(n) + gain.offset();
      const double higher =
          (b + 1) * (b + 2) / (60 * u * u) * (1 - (b + 3) * (b + 4) / (42 * u * u));
      return gain(n) * (0.5 - b / (12 * u) * (1 - higher));
    };
    sum += detail::gain_integral(gain, static_cast<double>(from) + gain.offset(),
                                 static_cast<double>(to - from)) +
           (end_terms(to) - end_terms(from));
  }
  return sum;
}

/// t_n = γ_1 + ... + γ_n.
template <Gain G>
constexpr double time_of_steps(const G& gain, std::uint64_t steps) {
  return time_between(gain, 0, steps);
}

/// t(C), the time that C moves buy in blocks of k0: the integral that approximates
/// `time_of_steps(gain, C / k0)` from above, closely if the gain's offset is large.
constexpr double time_of_cost(const power_gain& gain, double k0, double cost) {
  detail::require_positive("k0", k0);
  detail::require_non_negative("the cost", cost);
  detail::require(gain.b() < 1 || gain.offset() > 0,
                  "the integral of a/n from 0 is infinite: use time_of_steps, or a gain offset");
  return detail::gain_integral(gain, gain.offset(), cost / k0);
}

/// The inverse of `time_of_cost`: the moves that reach a time.
constexpr double cost_of_time(const power_gain& gain, double k0, double time) {
  detail::require_non_negative("the time", time);
  time_of_cost(gain, k0, 0);  // for its checks
  const double c = 1 - gain.b();
  const double scaled = time / gain.a();
  if (gain.offset() == 0) return k0 * math::pow(c * scaled, 1 / c);
  const double growth = c == 0 ? scaled : math::log1p(c * scaled / math::pow(gain.offset(), c)) / c;
  return k0 * gain.offset() * math::expm1(growth);
}

/// Younes's (U0), |f(θ, x)| ≤ bound, or if `linear` his (L0), |f(θ, x)| ≤ bound · (1 + |θ|).
struct field_growth {
  double bound = 0;
  bool linear = false;
};

/// Younes's Lemma 1, a guarantee for every path and every k: how far θ can move in steps whose
/// gains sum to `time`, from a θ of this norm.
constexpr double a_priori_distance(field_growth f, double time, double norm_of_start = 0) {
  detail::require_positive("the field's bound", f.bound);
  detail::require_non_negative("the time", time);
  detail::require_non_negative("the norm of the start", norm_of_start);
  return f.linear ? (1 + norm_of_start) * math::expm1(f.bound * time) : f.bound * time;
}

}  // namespace monro
