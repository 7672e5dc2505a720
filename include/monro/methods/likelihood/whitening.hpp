#pragma once

#include <monro/math/archive.hpp>

#include <Eigen/Core>
#include <Eigen/Eigenvalues>

namespace monro::detail {

/// Scales each column so that its largest entry is ±1, and clears what is only rounding error when
/// row i is measured in `units[i]`.
inline Eigen::MatrixXd tidy_directions(Eigen::MatrixXd directions, const Eigen::VectorXd& units) {
  for (auto column : directions.colwise()) {
    column = (column.array().abs() > 1e-7 * column.cwiseAbs().maxCoeff()).select(column, 0);
    column = column.cwiseProduct(units);
    column /= column.cwiseAbs().maxCoeff();
  }
  return directions;
}

/// One over the root of each variance, or 1 where it is 0.
inline Eigen::VectorXd inverse_deviations(const Eigen::VectorXd& variances) {
  return (variances.array() > 0).select(variances.array().sqrt().inverse(), 1);
}

/// A generalised inverse of a covariance C. It is taken on the correlation matrix, so neither the
/// rank nor the accuracy depends on the units of the coordinates.
class whitening {
 public:
  whitening() = default;

  explicit whitening(const Eigen::MatrixXd& covariance) {
    const Eigen::VectorXd scale = inverse_deviations(covariance.diagonal());
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
        Eigen::MatrixXd(scale.asDiagonal() * covariance * scale.asDiagonal()));
    const Eigen::Index kept = (solver.eigenvalues().array() > 1e-12).count();
    axes_ = scale.asDiagonal() * solver.eigenvectors().rightCols(kept) *
            inverse_deviations(solver.eigenvalues().tail(kept)).asDiagonal();
    flat_ = tidy_directions(solver.eigenvectors().leftCols(scale.size() - kept), scale);
  }

  [[nodiscard]] Eigen::Index rank() const { return axes_.cols(); }
  /// W, with Wᵀ C W = I.
  [[nodiscard]] const Eigen::MatrixXd& axes() const { return axes_; }
  /// The directions of no variance, one to a column.
  [[nodiscard]] const Eigen::MatrixXd& flat() const { return flat_; }

  [[nodiscard]] Eigen::MatrixXd inverse() const { return axes_ * axes_.transpose(); }
  [[nodiscard]] Eigen::VectorXd solve(const Eigen::VectorXd& x) const {
    return axes_ * (axes_.transpose() * x);
  }
  /// √(xᵀ C⁻¹ x): the size of x in standard deviations.
  [[nodiscard]] double norm(const Eigen::VectorXd& x) const {
    return (axes_.transpose() * x).norm();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_resized(archive, axes_, flat_);
  }

 private:
  Eigen::MatrixXd axes_;
  Eigen::MatrixXd flat_;
};

}  // namespace monro::detail
