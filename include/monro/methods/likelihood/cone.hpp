#pragma once

#include <monro/math/array.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/methods/likelihood/weighted_sample.hpp>

#include <algorithm>
#include <limits>

namespace monro::detail::likelihood {

/// The weights of the combination of independent columns that is nearest to the target, by the
/// modified Gram-Schmidt process, which is stable when the target goes through it as a last column.
[[gnu::noinline]] inline array least_squares(const array& basis, const array& target) {
  const index d = target.size(), n = basis.cols();
  array columns(d, n + 1), triangle(n, n + 1);
  columns.set_block(0, 0, basis);
  columns.set_block(0, n, target);
  for (index j = 0; j < n; ++j) {
    const array axis = columns.col(j) / columns.col(j).norm();
    for (index later = j; later <= n; ++later) {
      double* const column = columns.column(later, d);
      double part = 0;
      for (index i = 0; i < d; ++i) part += axis.data()[i] * column[i];
      for (index i = 0; i < d; ++i) column[i] -= part * axis.data()[i];
      triangle(j, later) = part;
    }
  }
  array weights = triangle.col(n);
  for (index j = n - 1; j >= 0; --j) {
    weights[j] /= triangle(j, j);
    for (index i = 0; i < j; ++i) weights[i] -= triangle(i, j) * weights[j];
  }
  return weights;
}

/// A product of unit vectors, or a distance between them, that is under this is rounding error.
inline constexpr double cone_rounding = 1e-9;

/// target − (its nearest point in the cone of the unit columns), by Lawson and Hanson's
/// non-negative least squares. No column has a positive product with it.
[[gnu::noinline]] inline array outside_cone(const array& columns, const array& target) {
  // The method ends within a few rounds for each dimension, unless rounding makes it cycle.
  const index d = target.size(), most_rounds = 100 + 20 * d;
  constexpr double inside = cone_rounding / 100;
  array basis(d, d), weights(d), rest = target;
  index used = 0;
  for (index round = 0; round < most_rounds && used < d && rest.norm() >= inside; ++round) {
    const array products = times(rest.transpose(), columns);
    const index best = products.argmax();
    if (products[best] <= cone_rounding * rest.norm()) break;
    basis.set_block(0, used, columns.col(best));
    weights[used++] = 0;
    while (used > 0) {
      const array free = least_squares(basis.col(0, used), target);
      rest = target - times(basis.col(0, used), free);
      if ((free > 0).all()) {
        weights.set_block(0, 0, free);
        break;
      }
      // Go toward the unconstrained weights until one reaches 0, and drop its column.
      const array now = weights.block(0, 0, used, 1);
      const array room = (free > 0).select(
          math::infinity, now / (now - free).max(std::numeric_limits<double>::min()));
      const index first = (-room).argmax();
      weights.set_block(0, 0, now + room[first] * (free - now));
      weights[first] = weights[--used];
      basis.set_block(0, first, basis.col(used));
    }
  }
  return rest;
}

}  // namespace monro::detail::likelihood
