#pragma once

#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>

#include <numbers>

namespace monro::math {
namespace detail {

/// A symmetric law at a point x > 0: ln P(X > x), and the density divided by P(X > x).
struct tail {
  double log_probability;
  double hazard;
};

/// Solves P(X > x) = p < ½ by Newton's method in ln x, in which the log tail is concave.
template <class Law>
constexpr double upper_quantile(double p, double x, Law law) {
  for (int i = 0; i < 100; ++i) {
    const tail here = law(x);
    const double change = (here.log_probability - math::log(p)) / (here.hazard * x);
    x *= math::exp(change);
    if (math::abs(change) < 1e-9) break;
  }
  return x;
}

constexpr tail normal_tail(double x) {
  const double log_density = -x * x / 2 - 0.5 * math::log(2 * std::numbers::pi);
  double sum = 0;
  if (x < 2) {
    for (int i = 61; i > 1; i -= 2) sum = x * x / i * (1 + sum);
    const double probability = 0.5 - math::exp(log_density) * x * (1 + sum);
    return {math::log(probability), math::exp(log_density) / probability};
  }
  for (int i = 100; i > 0; --i) sum = i / (x + sum);  // Laplace's continued fraction
  return {log_density - math::log(x + sum), x + sum};
}

// The continued fraction of the incomplete beta function I_x(a, b).
constexpr double beta_fraction(double a, double b, double x) {
  double rest = 0;
  for (int m = 100; m >= 0; --m) {
    const double at = a + 2 * m;
    rest = -(a + m) * (a + b + m) * x / (at * (at + 1)) / (1 + rest);
    if (m > 0) rest = m * (b - m) * x / ((at - 1) * at) / (1 + rest);
  }
  return 1 / (1 + rest);
}

// Γ(a + ½)/Γ(a)
constexpr double gamma_ratio(double a) {
  double factor = 1;
  for (; a < 50; ++a) factor *= a / (a + 0.5);
  const double u = 1 / a;
  return factor * math::sqrt(a) * math::exp(u * (-1.0 / 8 + u * u * (1.0 / 192 - u * u / 640)));
}

constexpr tail student_tail(double x, double degrees) {
  const double a = degrees / 2;
  const double log_density = math::log(gamma_ratio(a) / math::sqrt(degrees * std::numbers::pi)) -
                             (a + 0.5) * math::log1p(x * x / degrees);
  if (x < 1.5) {
    const double middle = x * beta_fraction(0.5, a, x * x / (degrees + x * x));
    const double probability = 0.5 - math::exp(log_density) * middle;
    return {math::log(probability), math::exp(log_density) / probability};
  }
  const double ratio = x / degrees * beta_fraction(a, 0.5, degrees / (degrees + x * x));
  return {log_density + math::log(ratio), 1 / ratio};
}

}  // namespace detail

/// P(T > x) for x ≥ 0, where T has Student's law with from 1 to 10⁵ degrees of freedom.
constexpr double student_tail(double x, double degrees) {
  return math::exp(detail::student_tail(x, degrees).log_probability);
}

/// The x with P(N(0, 1) ≤ x) = p, to an error of 1e-12.
constexpr double normal_quantile(double p) {
  monro::detail::require(p > 0 && p < 1, "a probability must be between 0 and 1, not ", p);
  if (p == 0.5) return 0;
  const double tail = p < 0.5 ? p : 1 - p;
  const double x =
      detail::upper_quantile(tail, math::sqrt(-2 * math::log(2 * tail)), detail::normal_tail);
  return p < 0.5 ? -x : x;
}

/// The quantile of Student's law with 1 or more degrees of freedom, for p from 1e-50, to a relative
/// error of 1e-9.
constexpr double student_quantile(double p, double degrees) {
  monro::detail::require(degrees >= 1, "degrees of freedom must be at least 1, not ", degrees);
  const double z = math::abs(normal_quantile(p));
  // Fisher's expansion in 1/degrees.
  double x = z * (1 + ((z * z + 1) / 4 + ((5 * z * z + 16) * z * z + 3) / 96 / degrees) / degrees);
  if (degrees < 1e5 && z > 0) {
    x = detail::upper_quantile(p < 0.5 ? p : 1 - p, x,
                               [=](double t) { return detail::student_tail(t, degrees); });
  }
  return p < 0.5 ? -x : x;
}

}  // namespace monro::math
