#pragma once

#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>

#include <algorithm>

namespace monro {
namespace detail {

constexpr void require_delta(double delta) {
  require(delta > 0 && delta < 1, "delta must be strictly between 0 and 1, not ", delta);
}

/// For a constant with no safe default, whose field starts as NaN.
constexpr void require_stated(const char* name, double value) {
  require(value == value, name, " must be given");  // NOLINT(misc-redundant-expression)
  require_non_negative(name, value);
}

/// a · b for a, b ≥ 0, with 0 · ∞ = 0. Past 1e300 it is infinite without overflowing, which a
/// constant expression does not allow.
MONRO_INLINE constexpr double times(double a, double b) {
  return a < 1e150 && b < 1e150 ? a * b
         : a == 0 || b == 0     ? 0
         : std::max(a, b) < math::infinity && std::min(a, b) / 1e150 < 1e150 / std::max(a, b)
             ? a * b
             : math::infinity;
}

constexpr double square(double a) { return times(a, a); }

/// The square of a stated scale. One that underflowed to 0 would promise an exact answer.
constexpr double squared_scale(double a) { return a > 0 && a < 1e-140 ? 1e-280 : square(a); }

}  // namespace detail

/// A guarantee on an error e ≥ 0:  P(e > offset + r) ≤ sides · exp(−r²/scale)  for every r ≥ 0.
/// Every bound of the library ends in one.
struct tail_bound {
  double squared_offset = 0;  ///< Kept squared, so that a recursion takes no root at each step.
  double scale = 0;
  int sides = 1;

  /// Frikha and Menozzi's Proposition 3.1. Let each of a sequence of centred increments be, given
  /// the past, a c_i-Lipschitz function of a fresh GC(α) draw. With `squares` = Σ c_i², their sum
  /// exceeds r with probability at most exp(−r²/(α · squares)).
  static constexpr tail_bound of_increments(double alpha, double squares, double squared_offset,
                                            int sides) {
    return {squared_offset, detail::times(alpha, squares), sides};
  }

  /// The part of the radius that does not depend on δ.
  [[nodiscard]] constexpr double offset() const { return math::sqrt(squared_offset); }

  /// The error exceeds this with probability at most δ. It may be infinite.
  [[nodiscard]] constexpr double radius(double delta) const {
    detail::require_delta(delta);
    return radius_at_level(level(delta));
  }

  /// The error exceeds the radius with at most this probability.
  [[nodiscard]] constexpr double tail_probability(double radius) const {
    detail::require(radius >= 0, "a radius must be at least 0, not ", radius);
    if (radius == math::infinity) return 0;
    const double excess = radius - offset();
    if (excess < 0 || scale == math::infinity) return 1;
    if (scale == 0) return 0;
    const double exponent = detail::square(detail::times(excess, 1 / math::sqrt(scale)));
    return std::min(1.0, sides * math::exp(-exponent));
  }

  /// ln(sides/δ), for callers that use one δ at many steps.
  [[nodiscard]] constexpr double level(double delta) const {
    return math::log(sides) - math::log(delta);
  }
  [[nodiscard]] constexpr double radius_at_level(double level) const {
    return offset() + math::sqrt(detail::times(scale, level));
  }
};

}  // namespace monro
