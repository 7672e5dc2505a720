#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/math/elementary.hpp>

#include <algorithm>
#include <array>
#include <cstddef>

namespace monro::detail {

/// A vector, with the size of the terms that each entry is a sum of. That sets its rounding error.
template <class Column>
struct rounded {
  Column value;
  Column terms;
};

/// The derivative at x of a smooth function with `rounded` values, by Ridders's extrapolation of
/// central differences. The step halves until rounding takes over, and each entry keeps its best
/// estimate, so x may have any scale and the function may be NaN some way from x. An entry for
/// which no estimate is finite is NaN.
template <class Function>
constexpr auto derivative(Function function, double x) {
  using column = decltype(function(x).value);
  constexpr std::size_t orders = 5;
  std::array<column, orders> row{}, above{};
  column best{}, best_error{};
  double step = std::max(math::abs(x), 1.0) / 8;
  for (std::size_t level = 0; level < 100 && x + step > x; ++level, step /= 2) {
    const auto right = function(x + step), left = function(x - step);
    row[0] = (1 / ((x + step) - (x - step))) * (right.value - left.value);
    if (level == 0) {
      best = best_error = row[0];
      std::ranges::fill(coefficients(best), math::not_a_number);
      std::ranges::fill(coefficients(best_error), math::infinity);
    }
    const std::size_t top = std::min(level, orders - 1);
    for (std::size_t m = 1; m <= top; ++m) {
      row[m] = row[m - 1] + (1.0 / ((1 << 2 * m) - 1)) * (row[m - 1] - above[m - 1]);
    }
    bool improvable = false;
    for (std::ptrdiff_t i = 0; i < best.size(); ++i) {
      const double rounding = 0x1p-53 * (right.terms[i] + left.terms[i]) / step;
      for (std::size_t m = 1; m <= top; ++m) {
        const double error = math::abs(row[m][i] - above[m - 1][i]) + rounding;
        if (!(error < best_error[i])) continue;
        best_error[i] = error;
        best[i] = row[m][i];
      }
      const bool settled = best_error[i] <= 1e-13 * math::abs(best[i]) ||
                           (math::is_finite(rounding) && best_error[i] <= 2 * rounding);
      improvable |= !settled;
    }
    if (!improvable) break;
    above = row;
  }
  return best;
}

}  // namespace monro::detail
