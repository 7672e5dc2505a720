#pragma once

#include <monro/math/coefficients.hpp>

#include <Eigen/Core>
#include <Eigen/LU>

#include <cmath>

/// Each takes plain matrices, so that Eigen's kernel for it is compiled once.
namespace monro::detail {

inline Eigen::MatrixXd times(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) { return a * b; }

inline Eigen::MatrixXd inverted(const Eigen::MatrixXd& a) {
  return Eigen::PartialPivLU<Eigen::MatrixXd>(a).inverse();
}

/// The standard deviations of A x, if x has this covariance.
inline Eigen::ArrayXd deviations(const Eigen::MatrixXd& a, const Eigen::MatrixXd& covariance) {
  return (times(a, covariance).array() * a.array()).rowwise().sum().max(0).sqrt();
}

/// Whether every eigenvalue of A has a real part above `bound`. Exactly then do the powers of its
/// Cayley transform about that line die out. One that is nearer the line than a thousandth of
/// `margin` may count as beyond it.
inline bool eigenvalues_above(Eigen::MatrixXd a, double bound, double margin) {
  constexpr int squarings = 24;
  const double pole = std::sqrt(margin * (a.diagonal().cwiseAbs().maxCoeff() + margin));
  a.diagonal().array() += pole - bound;
  Eigen::MatrixXd power = -2 * pole * inverted(a);
  power.diagonal().array() += 1;
  for (int i = 0; i < squarings && all_finite(power); ++i) {
    if (power.norm() < 1) return true;
    power = times(power, power);
  }
  return false;
}

}  // namespace monro::detail
