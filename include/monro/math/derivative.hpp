#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/norms.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

namespace monro::detail {

/// A vector, with the size of the terms that each entry is a sum of. That sets its rounding error.
template <class Column>
struct rounded {
  Column value;
  Column terms;
};

/// The change of such a vector, with the sum of its terms' absolute changes.
template <class Column>
struct rounded_change : rounded<Column> {
  Column gross;
};

/// A first step for differences at x: an eighth of max(|x|, 1), or more if that changes too little.
template <class Change>
constexpr double first_step(Change& change, double x) {
  double step = std::max(math::abs(x), 1.0) / 8;
  for (int tries = 0; tries < 12; ++tries, step *= 16) {
    const auto found = change(x + step);
    for (std::ptrdiff_t i = 0; i < found.gross.size(); ++i) {
      if (!(found.gross[i] <= 1e-4 * found.terms[i])) return step;
    }
  }
  return step;
}

/// The derivative at x of a smooth function, given as its `rounded_change` from x, by Ridders's
/// extrapolation of central differences. The step halves until rounding takes over, and each entry
/// keeps its best estimate, so x may have any scale and the function may be NaN some way from x. An
/// entry for which no estimate is finite is NaN.
template <class Change>
constexpr auto derivative(Change change, double x) {
  using column = decltype(change(x).value);
  constexpr std::size_t orders = 5;
  std::array<column, orders> row{}, above{};
  column best = change(x).value, best_error = best, last_bend = best;
  std::ranges::fill(coefficients(best), math::not_a_number);
  std::ranges::fill(coefficients(best_error), math::infinity);
  double step = first_step(change, x);
  for (std::size_t level = 0; level < 150 && x + step > x; ++level, step /= 2) {
    const auto right = change(x + step), left = change(x - step);
    row[0] = (1 / ((x + step) - (x - step))) * (right.value - left.value);
    const std::size_t top = std::min(level, orders - 1);
    for (std::size_t m = 1; m <= top; ++m) {
      row[m] = row[m - 1] + (1.0 / ((1 << 2 * m) - 1)) * (row[m - 1] - above[m - 1]);
    }
    for (std::ptrdiff_t i = 0; i < best.size(); ++i) {
      const double rounding = 0x1p-53 * (right.terms[i] + left.terms[i]) / step;
      // Far beyond a narrow bump the two sides agree too, but their sum does not yet shrink.
      const double bend = math::abs(right.value[i] + left.value[i]);
      const double doubt = bend > std::exchange(last_bend[i], bend) / 2 ? bend / step : 0;
      for (std::size_t m = 1; m <= top; ++m) {
        const double error = math::abs(row[m][i] - above[m - 1][i]) + rounding + doubt;
        if (!(error < best_error[i])) continue;
        best_error[i] = error;
        best[i] = row[m][i];
      }
      if (best_error[i] == math::infinity || !math::is_finite(rounding)) continue;
      const bool settled = best_error[i] <= std::max(1e-13 * math::abs(best[i]), 2 * rounding);
      if (settled) best_error[i] = 0;
    }
    if (max_norm{}(best_error) == 0) break;
    above = row;
  }
  return best;
}

}  // namespace monro::detail
