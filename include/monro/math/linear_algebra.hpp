#pragma once

#include <monro/math/array.hpp>
#include <monro/math/require.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <utility>

#if defined(_OPENMP)
#include <omp.h>
#endif

/// Products and inverses of arrays, all on one instantiation of Eigen's matrix product.
namespace monro::math {

/// Sets c to a b, where b has so many columns. All lie column by column, and c apart from both.
[[gnu::noinline]] inline void multiply(const array& a, const double* b, array::index cols,
                                       double* c) {
  const array::index rows = a.rows(), depth = a.cols();
  // Eigen's way with a small product rounds by the alignment of c, which differs from run to run.
  if (rows + depth + cols < EIGEN_GEMM_TO_COEFFBASED_THRESHOLD) {
    for (array::index j = 0; j < cols; ++j) {
      for (array::index i = 0; i < rows; ++i) {
        double sum = 0;
        for (array::index k = 0; k < depth; ++k) sum += a.data()[i + k * rows] * b[k + j * depth];
        c[i + j * rows] = sum;
      }
    }
    return;
  }
  using view = Eigen::Map<const Eigen::MatrixXd>;
#if defined(_OPENMP)
  // Eigen would start threads of its own, whatever the solver was told and however busy the cores.
  const int threads = cols > 1 ? omp_get_max_threads() : 1;
  if (threads > 1) omp_set_num_threads(1);
#endif
  Eigen::Map<Eigen::MatrixXd>(c, rows, cols).noalias() =
      view(a.data(), rows, depth) * view(b, depth, cols);
#if defined(_OPENMP)
  if (threads > 1) omp_set_num_threads(threads);
#endif
}

/// Sets y to a x, with no allocation.
inline void multiply(const array& a, const Eigen::VectorXd& x, Eigen::VectorXd& y) {
  errors::require(a.cols() == x.size() && a.rows() == y.size(),
                  "the sizes of a matrix and a vector do not match");
  multiply(a, x.data(), 1, y.data());
}

/// The matrix product.
[[gnu::noinline]] inline array times(const array& a, const array& b) {
  errors::require(a.cols() == b.rows(), "the sizes of two factors do not match");
  array product(a.rows(), b.cols());
  multiply(a, b.data(), b.cols(), product.data());
  return product;
}

/// a bᵀ.
[[gnu::noinline]] inline array outer(const array& a, const array& b) {
  return times(a, b.transpose());
}

[[gnu::noinline]] inline double dot(const array& a, const array& b) { return (a * b).sum(); }

/// The standard deviations of A x, if x has this covariance.
[[gnu::noinline]] inline array deviations(const array& a, const array& covariance) {
  return (times(a, covariance) * a).row_sums().max(0).sqrt();
}

/// A⁻¹, by Gauss and Jordan's elimination with row pivots. It is not finite if A is singular.
[[gnu::noinline]] inline array inverted(array a) {
  using index = array::index;
  // Columns are eliminated in panels of this width, and the others updated by one product.
  constexpr index panel_width = 32;
  const index n = a.rows();
  array origins(n);  // the row of A that each row now holds
  for (index i = 0; i < n; ++i) origins[i] = static_cast<double>(i);
  for (index first = 0; first < n; first += panel_width) {
    const index width = std::min(panel_width, n - first);
    for (index k = first; k < first + width; ++k) {
      const index best = k + a.block(k, k, n - k, 1).abs().argmax();
      for (index j = 0; best != k && j < n; ++j) std::swap(a(k, j), a(best, j));
      std::swap(origins[k], origins[best]);
      const array factors = a.col(k);
      a.set_block(0, k, array(n));
      a(k, k) = 1;
      for (index j = first; j < first + width; ++j) {
        double* const column = a.column(j, n);
        const double multiple = column[k] / factors[k];
        for (index i = 0; i < n; ++i) column[i] -= multiple * factors.data()[i];
        column[k] = multiple;
      }
    }
    if (width == n) break;
    const array panel = a.col(first, width), pivot_rows = a.block(first, 0, width, n);
    a.set_block(first, 0, array(width, n));
    a += times(panel, pivot_rows);
    a.set_block(0, first, panel);
  }
  array inverse(n, n);
  for (index j = 0; j < n; ++j) inverse.set_block(0, static_cast<index>(origins[j]), a.col(j));
  return inverse;
}

/// Whether every eigenvalue of A has a real part above `bound`. Exactly then do the powers of its
/// Cayley transform about that line die out. One that is nearer the line than a thousandth of
/// `margin` may count as beyond it.
[[gnu::noinline]] inline bool eigenvalues_above(const array& a, double bound, double margin) {
  constexpr int squarings = 24;
  const double pole = std::sqrt(margin * (a.diagonal().abs().largest() + margin));
  const array identity = array(a.rows(), 1, 1).as_diagonal();
  array power = identity - 2 * pole * inverted(a + (pole - bound) * identity);
  for (int i = 0; i < squarings; ++i) {
    const double size = power.norm();
    if (size < 1 || !std::isfinite(size)) return size < 1;
    power = times(power, power);
  }
  return false;
}

}  // namespace monro::math
