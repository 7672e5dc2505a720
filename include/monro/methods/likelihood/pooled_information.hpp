#pragma once

#include <monro/math/whitening.hpp>
#include <monro/methods/likelihood/block.hpp>
#include <monro/methods/likelihood/curvature.hpp>

#include <Eigen/Core>

#include <cmath>

namespace monro::detail::likelihood {

/// The information averaged over steps, and how far it can be trusted. Its checks look along the
/// direction in which each component of θ is least certain, scaled to one standard error.
class pooled_information {
 public:
  explicit pooled_information(Eigen::Index d)
      : mean_(Eigen::MatrixXd::Zero(d, d)),
        squares_(Eigen::VectorXd::Zero(d)),
        skews_(Eigen::VectorXd::Zero(d)) {}

  void add(const block& last) {
    const Eigen::MatrixXd change =
        curvature{last.free.covariance(), last.clamped.covariance(), last.ridge}.information() -
        mean_;
    // Step n has weight n, since θ strays furthest from the root at first.
    const double share = 2 / (++steps_ + 1);
    mean_ += share * change;
    metric_ = whitening(mean_);
    inverse_ = metric_.inverse();
    const Eigen::MatrixXd axes = inverse_ * inverse_deviations(inverse_.diagonal()).asDiagonal();
    squares_ += steps_ * steps_ * (1 - share) *
                axes.cwiseProduct(change * axes).colwise().sum().transpose().cwiseAbs2();
    skews_ += share * (last.free.third_moments(axes) - last.clamped.third_moments(axes) - skews_);
  }

  [[nodiscard]] const whitening& metric() const { return metric_; }
  [[nodiscard]] const Eigen::MatrixXd& inverse() const { return inverse_; }

  /// The relative Monte Carlo error of the least precise standard error. Rare, extreme samples make
  /// it large.
  [[nodiscard]] double relative_error() const {
    return std::sqrt(squares_.maxCoeff()) / (steps_ * (steps_ + 1));
  }

  /// The relative change of the information over one standard error.
  [[nodiscard]] double skewness() const { return skews_.cwiseAbs().maxCoeff(); }

 private:
  double steps_ = 0;
  Eigen::MatrixXd mean_;
  Eigen::VectorXd squares_;
  Eigen::VectorXd skews_;
  whitening metric_;
  Eigen::MatrixXd inverse_;
};

}  // namespace monro::detail::likelihood
