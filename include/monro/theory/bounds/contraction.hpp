#pragma once

#include <monro/length/fixed_length.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/bounds/tail_bound.hpp>

#include <algorithm>
#include <cstdint>

namespace monro::detail {

/// How a step of gain γ changes a squared distance, for a field that attracts at rate λ and is
/// L-Lipschitz: by at most ρ = 1 − 2λγ + L²γ², here in a form that cannot fall below 0.
struct contraction {
  double lambda;
  double lipschitz;
  bool gradient = false;  ///< The Jacobian is symmetric, so its extreme eigenvalues decide.

  [[nodiscard]] MONRO_INLINE constexpr double squared(double gamma) const {
    const double slow = 1 - lambda * gamma;
    return gradient ? std::max(slow * slow, (1 - lipschitz * gamma) * (1 - lipschitz * gamma))
                    : slow * slow + (lipschitz - lambda) * gamma * (lipschitz + lambda) * gamma;
  }

  /// √ρ.
  [[nodiscard]] MONRO_INLINE constexpr double operator()(double gamma) const {
    if (!gradient && lambda != lipschitz) return math::sqrt(squared(gamma));
    const double slow = 1 - lambda * gamma;
    const double fast = lipschitz * gamma - 1;
    return slow > fast ? slow : fast;
  }
};

constexpr double block_length(const fixed_length& length) {
  return static_cast<double>(length(1, 0.0));
}

/// The start's share of a distance shrinks geometrically. Kept from becoming subnormal, which is
/// slow, it is still a bound.
MONRO_INLINE constexpr double kept_normal(double x) { return x < 1e-290 && x > 0 ? 1e-290 : x; }

constexpr void require_ordered(const char* smaller, double a, const char* larger, double b) {
  require(a <= b, smaller, " (", a, ") cannot exceed ", larger, " (", b, ")");
}

}  // namespace monro::detail
