#pragma once

#include <monro/core/result.hpp>
#include <monro/math/whitening.hpp>
#include <monro/methods/likelihood/block.hpp>
#include <monro/methods/likelihood/hull.hpp>
#include <monro/methods/likelihood/pace.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

namespace monro::detail::likelihood {

/// The first stage of a fit, a preconditioner and stopping rule for gain 1. It takes Newton steps
/// within a trust region and steps back after an overshoot. It ends `completed` when the chains
/// mix, surround the data, and are twice in a row within a standard error of it.
class newton_search {
 public:
  /// `longest` is the k past which the chains count as not mixing.
  newton_search(const block& last, hull& seen, pace& length, std::uint64_t longest)
      : last_(last), seen_(seen), length_(length), longest_(longest) {}

  void precondition(const Eigen::VectorXd& theta, Eigen::VectorXd& drift) {
    seen_.add(last_.samples);
    const block late = last_.second_half();
    const Eigen::VectorXd score = -late.means.rowwise().mean();
    const Eigen::MatrixXd covariance = covariance_of(late.samples);
    const whitening fisher(covariance);
    // Levenberg and Marquardt's damping gives a direction even where the chains are frozen.
    Eigen::MatrixXd damped = covariance;
    damped.diagonal() += score.cwiseAbs2() / late.sweeps();
    const whitening metric(damped);
    const double residual = std::max(fisher.norm(score), metric.norm(score));
    const double needed = needed_length(late, fisher);
    const bool mixing = needed <= static_cast<double>(last_.k);
    const bool on_face = seen_.on_face(last_.samples.leftCols(last_.windows()));
    const bool responded = score.dot(step_) <= 0.5 * slope_;
    if (responded || slope_ <= 1) length_.centre_on(theta, fisher.solve(score));
    length_.set_units(damped.diagonal());

    // A frozen chain looks like a redundant statistic. θ = 0 tells them apart.
    tried_zero_ = tried_zero_ || theta.isZero(0);
    const bool in_doubt = !tried_zero_ && seen_.rank() < theta.size();
    const bool overshot = score.dot(step_) < -0.5 * slope_ && slope_ > 1;
    if (in_doubt) {
      drift = -theta;
      slope_ = 0;
    } else if (overshot) {
      drift = step_back();
    } else {
      if (clipped_ && !responded) radius_ *= 2;
      drift = step_forward(score, covariance, residual < 3 ? fisher : metric);
    }

    // Far from the root the direction is plain, however badly the chains mix.
    if (on_face || (!mixing && (residual < 3 || (overshot && ++overshoots_ % 4 == 0)))) {
      length_.ask_for(2 * last_.k);
      too_slow_ = 2 * last_.k > longest_;
    } else if (4 * needed < static_cast<double>(last_.k) && seen_.surrounds()) {
      length_.ask_for(last_.k / 2);
    }
    blocks_on_face_ = seen_.surrounds() ? 0 : blocks_on_face_ + (on_face ? 1 : 0);
    calm_ = mixing && residual < 1 && seen_.surrounds() && !in_doubt ? calm_ + 1 : 0;
  }

  [[nodiscard]] std::optional<status> stop(const step<Eigen::VectorXd>& taken) const {
    if (blocks_on_face_ >= 6) return status::no_finite_estimate;
    if (too_slow_ || taken.k > longest_) return status::not_mixing;
    return calm_ >= 2 ? std::optional(status::completed) : std::nullopt;
  }

 private:
  // 20 autocorrelation times of the slowest direction, and more for many parameters. The batches
  // pool the replicas, so replicas that disagree read as slow mixing too.
  [[nodiscard]] double needed_length(const block& late, const whitening& metric) const {
    if (metric.rank() < seen_.rank()) return math::infinity;
    if (metric.rank() == 0) return 0;
    const Eigen::MatrixXd batches = covariance_of(late.batch_means(4));
    const double share =
        (metric.axes().transpose() * batches * metric.axes()).diagonal().maxCoeff();
    const double time = share * static_cast<double>(late.k) / 4;
    return 20 * time * std::max(1.0, static_cast<double>(metric.rank()) / 4);
  }

  Eigen::VectorXd step_forward(const Eigen::VectorXd& score, const Eigen::MatrixXd& covariance,
                               const whitening& metric) {
    const Eigen::VectorXd direction = metric.solve(score);
    const double rise = score.dot(direction);
    const double curvature = direction.dot(covariance * direction);
    const double furthest = rise > 0 ? radius_ / std::sqrt(rise) : 0;
    clipped_ = rise >= furthest * curvature;
    step_ = (clipped_ ? furthest : rise / curvature) * direction;
    slope_ = score.dot(step_);
    return step_;
  }

  Eigen::VectorXd step_back() {
    radius_ = std::max(1.0, radius_ / 2);
    clipped_ = false;
    step_ /= 2;
    slope_ /= 2;
    return -step_;
  }

  const block& last_;
  hull& seen_;
  pace& length_;
  std::uint64_t longest_;
  Eigen::VectorXd step_ = Eigen::VectorXd::Zero(seen_.dimension());
  double slope_ = 0;   // of the log-likelihood along the last step, where it began
  double radius_ = 2;  // in standard errors
  bool clipped_ = false;
  bool tried_zero_ = false;
  bool too_slow_ = false;
  int overshoots_ = 0;
  int blocks_on_face_ = 0;
  int calm_ = 0;
};

}  // namespace monro::detail::likelihood
