#pragma once

#include <monro/math/archive.hpp>
#include <monro/methods/likelihood/block.hpp>
#include <monro/methods/likelihood/curvature.hpp>
#include <monro/methods/likelihood/whitening.hpp>

#include <Eigen/Core>

namespace monro::detail::likelihood {

/// The information averaged over steps, and how far it can be trusted. Its checks look along the
/// direction in which each component of θ is least certain, scaled to one standard error.
class pooled_information {
 public:
  explicit pooled_information(Eigen::Index d)
      : mean_(Eigen::MatrixXd::Zero(d, d)),
        skews_(Eigen::ArrayXd::Zero(d)),
        variance_squares_(skews_),
        skew_squares_(skews_) {}

  void add(const block& last) {
    // Step n has weight n, since θ strays furthest from the root at first.
    const double share = 2 / (++steps_ + 1);
    const Eigen::MatrixXd change =
        curvature{last.free.covariance(), last.clamped.covariance(), last.ridge}.information() -
        mean_;
    mean_ += share * change;
    metric_ = whitening(mean_);
    inverse_ = metric_.inverse();
    const Eigen::MatrixXd axes = inverse_ * inverse_deviations(inverse_.diagonal()).asDiagonal();
    const Eigen::ArrayXd variance_change = axes.cwiseProduct(change * axes).colwise().sum();
    const Eigen::ArrayXd skew_change =
        (last.free.third_moments(axes) - last.clamped.third_moments(axes)).array() - skews_;
    skews_ += share * skew_change;
    variance_squares_ += steps_ * steps_ * (1 - share) * variance_change.square();
    skew_squares_ += steps_ * steps_ * (1 - share) * skew_change.square();
  }

  [[nodiscard]] const whitening& metric() const { return metric_; }
  [[nodiscard]] const Eigen::MatrixXd& inverse() const { return inverse_; }

  /// The relative Monte Carlo error of the least precise standard error. Rare, extreme samples make
  /// it large.
  [[nodiscard]] double relative_error() const { return errors(variance_squares_).maxCoeff() / 2; }

  /// The relative change of the information over one standard error, plus twice its own error.
  [[nodiscard]] double skewness() const {
    return (skews_.abs() + 2 * errors(skew_squares_)).maxCoeff();
  }

  /// The metric and the inverse are not saved, as the next `add` replaces them.
  template <class Archive>
  void serialize(Archive& archive) {
    archive_value(archive, steps_, mean_, skews_, variance_squares_, skew_squares_);
  }

 private:
  [[nodiscard]] Eigen::ArrayXd errors(const Eigen::ArrayXd& squares) const {
    return squares.sqrt() * 2 / (steps_ * (steps_ + 1));
  }

  double steps_ = 0;
  Eigen::MatrixXd mean_;
  Eigen::ArrayXd skews_;
  Eigen::ArrayXd variance_squares_;
  Eigen::ArrayXd skew_squares_;
  whitening metric_;
  Eigen::MatrixXd inverse_;
};

}  // namespace monro::detail::likelihood
