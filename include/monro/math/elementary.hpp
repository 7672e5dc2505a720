#pragma once

#include <monro/math/config.hpp>

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

/// Elementary functions that also work in constant expressions. At run time each is its `std::`
/// namesake. At compile time the relative error is under 1e-15, and for `pow` under
/// 1e-15 (1 + |y ln x|).
namespace monro::math {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <std::floating_point Real>
constexpr Real abs(Real x) {
  if (!std::is_constant_evaluated()) return std::abs(x);
  return x < 0 ? -x : x;
}

template <std::floating_point Real>
constexpr bool is_finite(Real x) {
  return math::abs(x) <= std::numeric_limits<Real>::max();
}

constexpr double floor(double x) {
  if (!std::is_constant_evaluated()) return std::floor(x);
  if (!(math::abs(x) < 0x1p52)) return x;
  const auto whole = static_cast<double>(static_cast<std::int64_t>(x));
  return whole > x ? whole - 1 : whole;
}

constexpr double ceil(double x) { return -math::floor(-x); }

namespace detail {

// ln 2 in two parts, of which the first times any exponent is exact.
inline constexpr double ln2_high = 0x1.62e42feep-1;
inline constexpr double ln2_low = 0x1.a39ef35793c76p-33;

constexpr double power_of_two(std::int64_t e) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(e + 1023) << 52);
}

// floor(log2 x) for a finite x > 0, subnormal ones included.
constexpr std::int64_t exponent(double x) {
  const bool tiny = x < 0x1p-1000;
  const auto bits = std::bit_cast<std::int64_t>(tiny ? x * 0x1p64 : x);
  return (bits >> 52) - 1023 - (tiny ? 64 : 0);
}

constexpr double scale(double x, std::int64_t e) {
  return x * power_of_two(e / 2) * power_of_two(e - e / 2);
}

// e^x − 1 for |x| ≤ ½.
constexpr double exp_series(double x) {
  double sum = 0;
  for (int i = 15; i > 0; --i) sum = x / i * (1 + sum);
  return sum;
}

// ln(1 + x) = 2 artanh(x / (2 + x)) for 1 + x between 1/√2 and √2.
constexpr double log_series(double x) {
  const double s = x / (2 + x);
  double sum = 0;
  for (int i = 21; i > 0; i -= 2) sum = 1.0 / i + s * s * sum;
  return 2 * s * sum;
}

}  // namespace detail

constexpr double sqrt(double x) {
  if (!std::is_constant_evaluated()) return std::sqrt(x);
  if (!(x > 0 && x < infinity)) return x < 0 ? not_a_number : x;
  const std::int64_t half = detail::exponent(x) >> 1;
  const double reduced = detail::scale(x, -2 * half);
  double root = (reduced + 2) / 3;
  for (int i = 0; i < 4; ++i) root = (root + reduced / root) / 2;
  return detail::scale(root, half);
}

constexpr double exp(double x) {
  if (!std::is_constant_evaluated()) return std::exp(x);
  if (!(x < 709.782712893384)) return x * infinity;
  if (x < -746) return 0;
  const double e = math::floor(x * std::numbers::log2e + 0.5);
  const double rest = x - e * detail::ln2_high - e * detail::ln2_low;
  return detail::scale(1 + detail::exp_series(rest), static_cast<std::int64_t>(e));
}

constexpr double expm1(double x) {
  if (!std::is_constant_evaluated()) return std::expm1(x);
  return math::abs(x) <= 0.5 ? detail::exp_series(x) : math::exp(x) - 1;
}

constexpr double log(double x) {
  if (!std::is_constant_evaluated()) return std::log(x);
  if (x == 0) return -infinity;
  if (!(x > 0 && x < infinity)) return x < 0 ? not_a_number : x;
  std::int64_t e = detail::exponent(x);
  if (detail::scale(x, -e) > std::numbers::sqrt2) ++e;
  const auto whole = static_cast<double>(e);
  return whole * detail::ln2_high +
         (detail::log_series(detail::scale(x, -e) - 1) + whole * detail::ln2_low);
}

constexpr double log1p(double x) {
  if (!std::is_constant_evaluated()) return std::log1p(x);
  return x > -0.29 && x < 0.41 ? detail::log_series(x) : math::log(1 + x);
}

/// x^y for x ≥ 0.
constexpr double pow(double x, double y) {
  if (!std::is_constant_evaluated()) return std::pow(x, y);
  if (y == 0 || x == 1) return 1;
  return y == 1 ? x : math::exp(y * math::log(x));
}

}  // namespace monro::math
