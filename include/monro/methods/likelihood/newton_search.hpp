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
  template <class Sampler>
  newton_search(Sampler& chain, pace& length, std::uint64_t longest)
      : last_(chain.last()),
        seen_(chain.seen()),
        length_(length),
        longest_(longest),
        dispersed_(chain.has_dispersed_starts()) {}

  void precondition(const Eigen::VectorXd& theta, Eigen::VectorXd& drift) {
    seen_.add(last_.samples);
    // While the data may be extreme, its own chain leads and the others only look for better
    // states.
    const Eigen::MatrixXd late = last_.late_samples(seen_.surrounds() ? last_.replicas() : 1);
    const Eigen::VectorXd score = -late.rowwise().mean();
    const Eigen::MatrixXd covariance = covariance_of(late);
    const whitening fisher(covariance);
    // Levenberg and Marquardt's damping gives a direction even where the chains are frozen.
    Eigen::MatrixXd damped = covariance;
    damped.diagonal() += score.cwiseAbs2() / static_cast<double>(late.cols());
    const whitening metric(damped);
    const double residual = std::max(fisher.norm(score), metric.norm(score));
    const double needed = needed_length(late, fisher);
    const bool mixing = needed <= static_cast<double>(last_.k);
    const bool on_face = seen_.share_on_face(last_.samples.leftCols(last_.kept())) >= 0.95;
    const bool responded = score.dot(step_) <= 0.5 * slope_;
    if (responded || slope_ <= 1) length_.centre_on(theta, fisher.solve(score));
    length_.set_units(damped.diagonal());

    // Chains frozen at the data look like a redundant statistic, or like extreme data. Without
    // dispersed starts, it takes a visit to θ = 0 to tell.
    dispersed_ = dispersed_ || theta.isZero(0);
    const bool in_doubt = !dispersed_ && (seen_.rank() < theta.size() || on_face);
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
    calm_ = mixing && residual < (calm_ > 0 ? 0.6 : 1) && seen_.surrounds() && !in_doubt ? calm_ + 1
                                                                                         : 0;
  }

  [[nodiscard]] std::optional<status> stop(const step<Eigen::VectorXd>& taken) const {
    if (blocks_on_face_ >= 6) return status::no_finite_estimate;
    if (too_slow_ || taken.k > longest_) return status::not_mixing;
    return calm_ >= 2 ? std::optional(status::completed) : std::nullopt;
  }

 private:
  // 20 autocorrelation times of the slowest direction, and more for many parameters. The batches
  // pool the replicas, so replicas that disagree read as slow mixing too.
  [[nodiscard]] double needed_length(const Eigen::MatrixXd& late, const whitening& metric) const {
    if (metric.rank() < seen_.rank() || metric.rank() == 0) return math::infinity;
    const Eigen::MatrixXd batches = covariance_of(batch_means(late, last_.kept() / 8));
    const double share =
        (metric.axes().transpose() * batches * metric.axes()).diagonal().maxCoeff();
    const double time = share * static_cast<double>(last_.k) / 8;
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
    if (!clipped_) radius_ = std::clamp(2 * slope_ / std::sqrt(rise), 1.0, radius_);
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
  bool dispersed_;
  Eigen::VectorXd step_ = Eigen::VectorXd::Zero(seen_.dimension());
  double slope_ = 0;   // of the log-likelihood along the last step, where it began
  double radius_ = 2;  // in standard errors
  bool clipped_ = false;
  bool too_slow_ = false;
  int overshoots_ = 0;
  int blocks_on_face_ = 0;
  int calm_ = 0;
};

}  // namespace monro::detail::likelihood
