#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/square_matrices.hpp>
#include <monro/math/whitening.hpp>

#include <Eigen/Core>
#include <Eigen/Eigenvalues>

namespace monro {

/// The regression f ≈ c − B y, in memory that is quadratic in the dimension.
class linear_response {
  using matrix = Eigen::MatrixXd;

 public:
  explicit linear_response(Eigen::Index dimension)
      : d_(dimension),
        origin_(Eigen::VectorXd::Zero(d_)),
        recent_(matrix::Zero(2 * d_ + 1, block)),
        moments_(matrix::Zero(2 * d_ + 1, 2 * d_ + 1)) {}

  void clear() {
    moments_.setZero();
    waiting_ = 0;
  }

  void add(const Eigen::VectorXd& y, const Eigen::VectorXd& f) {
    if (count() == 0) origin_ = f;
    recent_.col(waiting_) << y, f - origin_, 1;
    if (++waiting_ < block) return;
    moments_ = moments();
    waiting_ = 0;
  }

  /// Whether there are enough points to tell B from chance.
  [[nodiscard]] bool determined() const {
    return spare_points() >= static_cast<double>(d_) / 2 + 4;
  }

  /// The mean of f fᵀ.
  [[nodiscard]] matrix second_moment() const {
    const matrix means = moments() / count();
    const Eigen::VectorXd offset = means.col(2 * d_).segment(d_, d_), mean = origin_ + offset;
    return means.block(d_, d_, d_, d_) - offset * offset.transpose() + mean * mean.transpose();
  }

  /// The covariance of what this B leaves of f.
  [[nodiscard]] matrix noise(const matrix& b) const { return joint(b).bottomRightCorner(d_, d_); }

  /// The prior, corrected along those directions in which its residual depends on y by more than
  /// chance. They are the canonical variates, so neither units nor conditioning matter.
  [[nodiscard]] matrix estimate(const matrix& prior) const {
    using detail::times;
    if (!determined()) return prior;
    const matrix all = joint(prior);
    const matrix of_y = detail::whitening(all.topLeftCorner(d_, d_)).axes();
    const matrix of_residual = detail::whitening(all.bottomRightCorner(d_, d_)).axes();
    if (of_y.cols() == 0 || of_residual.cols() == 0) return prior;
    const matrix cross = times(all.bottomLeftCorner(d_, d_), of_y);
    const matrix correlations = times(of_residual.transpose(), cross);
    const Eigen::SelfAdjointEigenSolver<matrix> canonical(
        times(correlations.transpose(), correlations));
    // The largest singular value of a d × d matrix of standard normals is about 2√d. A variate is
    // dropped below that, and kept almost whole at twice its square.
    const double chance = 4 * static_cast<double>(d_) / spare_points();
    const Eigen::ArrayXd explained = canonical.eigenvalues().array().min(1);
    const Eigen::VectorXd kept =
        (explained > 0).select(1 - (chance * (1 - explained) / explained).cube(), 0).max(0);
    const matrix& variates = canonical.eigenvectors();
    return prior -
           times(times(cross, variates * kept.asDiagonal()), times(of_y, variates).transpose());
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_value(archive, origin_, recent_, moments_, waiting_);
    detail::require_sound(0 <= waiting_ && waiting_ < block, "the count of a regression");
  }

 private:
  /// Points are added in blocks, as one matrix product.
  static constexpr Eigen::Index block = 64;

  [[nodiscard]] double count() const {
    return moments_(2 * d_, 2 * d_) + static_cast<double>(waiting_);
  }
  // Any 2d points have canonical correlations of 1.
  [[nodiscard]] double spare_points() const { return count() - 2 * static_cast<double>(d_); }

  [[nodiscard]] matrix moments() const {
    return moments_ +
           detail::times(recent_.leftCols(waiting_), recent_.leftCols(waiting_).transpose());
  }

  // The covariance of (y, f + B y).
  [[nodiscard]] matrix joint(const matrix& b) const {
    const matrix means = moments() / count();
    const Eigen::VectorXd mean = means.col(2 * d_).head(2 * d_);
    matrix all = means.topLeftCorner(2 * d_, 2 * d_) - mean * mean.transpose();
    all.bottomRows(d_) += detail::times(b, all.topRows(d_));
    all.rightCols(d_) += detail::times(all.leftCols(d_), b.transpose());
    return all;
  }

  Eigen::Index d_;
  Eigen::VectorXd origin_;
  matrix recent_;   // columns (y, f − origin, 1)
  matrix moments_;  // of the earlier ones
  Eigen::Index waiting_ = 0;
};

}  // namespace monro
