#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/math/elementary.hpp>

namespace monro {

/// The largest absolute coefficient.
struct max_norm {
  template <Coefficients T>
  constexpr double operator()(const T& x) const {
    double largest = 0;
    for (const double value : coefficients(x)) {
      if (math::abs(value) > largest) largest = math::abs(value);
    }
    return largest;
  }
};

/// The sum of the absolute coefficients.
struct sum_norm {
  template <Coefficients T>
  constexpr double operator()(const T& x) const {
    double sum = 0;
    for (const double value : coefficients(x)) sum += math::abs(value);
    return sum;
  }
};

/// The Euclidean norm, also where the squares overflow or underflow.
struct euclidean_norm {
  template <Coefficients T>
  constexpr double operator()(const T& x) const {
    const double unit = max_norm{}(x);
    if (dimension(x) == 1 || unit == 0 || !math::is_finite(unit)) return unit;
    const double scale = unit > 1e100 ? 0x1p-600 : unit < 1e-100 ? 0x1p600 : 1;
    double sum = 0;
    for (const double value : coefficients(x)) sum += (value * scale) * (value * scale);
    return math::sqrt(sum) / scale;
  }
};

}  // namespace monro
