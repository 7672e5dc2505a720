#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/methods/solve/any_chain.hpp>

#include <Eigen/Core>
#include <Eigen/LU>

#include <cmath>

/// Each takes plain matrices, so that Eigen's kernel for it is compiled once.
namespace monro::detail::solver {

inline MatrixXd times(const MatrixXd& a, const MatrixXd& b) { return a * b; }

inline MatrixXd inverse(const MatrixXd& a) { return Eigen::PartialPivLU<MatrixXd>(a).inverse(); }

/// The matrix with the eigenvectors of a, and the signs of the real parts of its eigenvalues, by
/// Newton's iteration with determinant scaling. It is −I if there is none.
inline MatrixXd matrix_sign(MatrixXd a) {
  for (int iteration = 0; iteration < 60; ++iteration) {
    const Eigen::PartialPivLU<MatrixXd> lu(a);
    double logarithm = 0;
    for (const double pivot : lu.matrixLU().diagonal()) logarithm += std::log(std::abs(pivot));
    const double size = std::exp(logarithm / static_cast<double>(a.rows()));
    const MatrixXd inverted = lu.inverse();
    MatrixXd next = (a / size + size * inverted) / 2;
    if (!all_finite(next)) break;
    if ((next - a).norm() <= 1e-4 * next.norm()) return next;
    a.swap(next);
  }
  return -MatrixXd::Identity(a.rows(), a.cols());
}

}  // namespace monro::detail::solver
