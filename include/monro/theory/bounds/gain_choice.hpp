#pragma once

#include <monro/gain/power_gain.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/bounds/recursive_bound.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace monro {

enum class rate_regime : std::uint8_t {
  slow,      ///< b = 1 and a < 1/(2λ): the radius falls as N^(−λa).
  critical,  ///< b = 1 and a = 1/(2λ): as √(ln N / N).
  optimal,   ///< b = 1 and a > 1/(2λ): as 1/√N.
  large,     ///< b < 1: as N^(−b/2), whatever λ is.
};

struct convergence_rate {
  rate_regime regime;
  double exponent;  ///< The radius falls as N^(−exponent), up to the logarithm of `critical`.
};

/// How fast the radius of the last iterate falls, for a field that attracts at rate λ.
constexpr convergence_rate rate_of(const power_gain& gain, double attraction) {
  detail::require_positive("attraction", attraction);
  if (gain.b() < 1) return {rate_regime::large, gain.b() / 2};
  const double product = attraction * gain.a();
  if (math::abs(product - 0.5) < 1e-15) return {rate_regime::critical, 0.5};
  if (product < 0.5) return {rate_regime::slow, product};
  return {rate_regime::optimal, 0.5};
}

struct gain_choice {
  power_gain gain;
  double radius;
};

/// The gain a/(n + offset)^b that makes the bound's radius smallest after this many steps. It is a
/// local minimum, found by a pattern search of 100 to 300 evaluations of the bound from the gain
/// 1/(λ(n + L²/λ² − 1)). The bound's own gain plays no part.
template <class Recursion, Gain G>
constexpr gain_choice best_gain(const recursive_bound<Recursion, G>& bound, std::uint64_t steps,
                                double delta = 0.05) {
  // The coordinates, nearly independent in their effects: ln γ_N, ln(1 + offset)/4 and 2b.
  using place = std::array<double, 3>;
  const auto n = static_cast<double>(steps);
  const auto evaluate = [&](const place& at) -> gain_choice {
    const double offset = math::expm1(4 * at[1]);
    const double b = at[2] / 2;
    const power_gain gain(math::exp(at[0]) * math::pow(n + offset, b), b, offset);
    return {gain, bound.with(gain).after(steps).radius(delta)};
  };
  const double lambda = bound.recursion().field.lambda;
  const double stiffness = detail::square(bound.recursion().field.lipschitz / lambda);
  place centre{-math::log(lambda * (std::max(n, 1.0) + stiffness - 1)), math::log(stiffness) / 4,
               2};
  const place low{centre[0] - 30, 0, 0};
  const place high{centre[0] + 30, centre[1] + 10, 2};
  gain_choice best = evaluate(centre);
  const auto improves = [&](const place& way, double stride) {
    place next{};
    for (std::size_t i = 0; i < 3; ++i)
      next[i] = std::clamp(centre[i] + stride * way[i], low[i], high[i]);
    if (next == centre) return false;
    const gain_choice tried = evaluate(next);
    if (!(tried.radius < best.radius * (1 - 1e-5))) return false;
    best = tried;
    centre = next;
    return true;
  };
  for (double stride = 0.5; stride > 0.003;) {
    const place before = centre;
    for (const place& axis : {place{1, 0, 0}, place{0, 1, 0}, place{0, 0, 1}}) {
      if (!improves(axis, stride)) improves(axis, -stride);
    }
    if (centre == before) stride /= 2;
    // Going on the way that the round went follows a valley that no single axis does.
    const place way{centre[0] - before[0], centre[1] - before[1], centre[2] - before[2]};
    while (improves(way, 1)) {
    }
  }
  return best;
}

}  // namespace monro
