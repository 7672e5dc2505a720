#pragma once

#include <monro/math/elementary.hpp>
#include <monro/methods/likelihood/block.hpp>
#include <monro/methods/likelihood/curvature.hpp>
#include <monro/methods/likelihood/whitening.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>

namespace monro::detail::likelihood {

/// The largest variance along the axes of a metric.
inline double largest_variance(const Eigen::MatrixXd& covariance, const whitening& metric) {
  if (metric.rank() == 0) return 0;
  return metric.axes().cwiseProduct(covariance * metric.axes()).colwise().sum().maxCoeff();
}

/// What the second half of one block says about the likelihood and the mixing at θ.
struct reading {
  Eigen::VectorXd score;
  Eigen::MatrixXd information;
  whitening fisher;
  /// With Levenberg and Marquardt's damping, which gives a direction even where chains are frozen.
  Eigen::MatrixXd damped;
  whitening damped_fisher;
  double residual = 0;  ///< The score in standard errors.
  /// The k that the chains ask for: 20 autocorrelation times of the slowest direction, and more for
  /// many parameters. Replicas are pooled, so replicas that disagree read as slow mixing too.
  double mixing_length = math::infinity;
  /// The same, and more where hidden variables make the score noisy or the information unclear.
  double needed_length = math::infinity;
  bool hopeless = false;  ///< The information is unclear, and a longer k would add no samples.

  /// Reads the first `count` replicas. `rank` is how many directions are known to vary.
  reading(const block& last, const Eigen::VectorXd& theta, Eigen::Index count, Eigen::Index rank) {
    const cloud free = last.free.late(count, last.replicas());
    const cloud clamped = last.clamped.late(count, last.replicas());
    const curvature parts{free.covariance(), clamped.covariance(), last.ridge};
    const bool hidden = !clamped.empty();
    Eigen::MatrixXd batches = free.means(4 * count);
    if (hidden) batches -= clamped.means(4 * count);
    score = -batches.rowwise().mean() - last.ridge * theta;

    const Eigen::MatrixXd noise = hidden ? parts.free + parts.clamped : parts.free;
    const whitening noise_metric(noise);
    const auto k = static_cast<double>(last.k);
    const auto samples = static_cast<double>(count * last.kept()) / 2;
    const double time = largest_variance(unweighted(batches).covariance(), noise_metric) * k / 8;
    if (noise_metric.rank() >= std::max<Eigen::Index>(rank, 1)) {
      mixing_length = 20 * time * std::max(1.0, static_cast<double>(noise_metric.rank()) / 4);
    }

    const double effective = std::min(samples, static_cast<double>(count) * k / 2 / time);
    const auto [floored, unclear] = parts.at_least(std::min(1.0, 3 / std::sqrt(effective)));
    information = damped = floored;
    fisher = whitening(information);
    damped.diagonal() += score.cwiseAbs2() / samples;
    damped_fisher = whitening(damped);
    residual = std::max(fisher.norm(score), damped_fisher.norm(score));
    needed_length = mixing_length * std::max(1.0, hidden ? largest_variance(noise, fisher) : 1);
    if (unclear) needed_length = math::infinity;
    hopeless = unclear && effective == samples && k > static_cast<double>(last.kept());
  }
};

}  // namespace monro::detail::likelihood
