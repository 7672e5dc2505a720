#pragma once

#include <monro/math/array.hpp>
#include <monro/math/linear_algebra.hpp>

#include <Eigen/Core>
#include <Eigen/Eigenvalues>

#include <cmath>
#include <utility>

namespace monro::math {

/// The eigenvalues of a symmetric matrix in rising order, and orthonormal vectors as columns.
///
/// Eigen solves the tridiagonal problem. Householder's reduction to it is written here, because
/// Eigen's own takes five seconds to compile.
struct symmetric_eigen {
  array values;
  array vectors;

  [[gnu::noinline]] explicit symmetric_eigen(array a) {
    using index = array::index;
    const index n = a.rows();
    if (n == 0) return;
    const double scale = a.any() ? a.abs().largest() : 1;
    a /= scale;
    array diagonal(n), below(n - 1), mirrors(n, n);
    for (index k = 0; k + 1 < n; ++k) {
      // The mirror I − v vᵀ clears this column under its subdiagonal.
      const index m = n - k - 1;
      diagonal[k] = a(0, 0);
      array v = a.block(1, 0, m, 1);
      a = a.block(1, 1, m, m);
      const double size = v.norm();
      if (!(size > negligible)) continue;
      below[k] = -std::copysign(size, v[0]);
      v[0] -= below[k];
      v /= std::sqrt(size * std::abs(v[0]));
      const array pull = times(a, v), w = pull - dot(pull, v) / 2 * v;
      subtract_outer(a, v, w);
      subtract_outer(a, w, v);
      mirrors.set_block(k + 1, k, v);
    }
    diagonal[n - 1] = a[0];

    Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
    solver.computeFromTridiagonal(diagonal.vector(), below.vector());
    values = scale * array(solver.eigenvalues());
    array rotation(0, 0);  // the product of the later mirrors, which leave the rows above alone
    for (index m = 1; m <= n; ++m) {
      array wider(m, m);
      wider[0] = 1;
      wider.set_block(1, 1, rotation);
      if (m < n) {
        const array v = mirrors.block(n - m, n - m - 1, m, 1);
        subtract_outer(wider, times(wider, v), v);
      }
      rotation = std::move(wider);
    }
    vectors = times(rotation.transpose(), solver.eigenvectors());
  }

 private:
  /// Of the largest entry. Such a column is far below rounding error, and its square may underflow.
  static constexpr double negligible = 1e-100;

  [[gnu::noinline]] static void subtract_outer(array& a, const array& x, const array& y) {
    const array::index n = x.size();
    for (array::index j = 0; j < a.cols(); ++j) {
      double* const column = a.column(j, n);
      const double factor = y[j];
      if (factor == 0) continue;
      for (array::index i = 0; i < n; ++i) column[i] -= factor * x.data()[i];
    }
  }
};

}  // namespace monro::math
