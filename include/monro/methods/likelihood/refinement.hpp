#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/quantiles.hpp>
#include <monro/methods/likelihood/block.hpp>
#include <monro/methods/likelihood/pace.hpp>
#include <monro/methods/likelihood/pooled_information.hpp>
#include <monro/methods/likelihood/whitening.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstdint>
#include <optional>

namespace monro::detail::likelihood {

/// The second stage of a fit, a preconditioner and stopping rule for the gain 1/n. Its estimate is
/// mean θ + information⁻¹ · mean score, with the error of batch means. It ends `converged`, or
/// `completed` when the chains prove slower than the search found, and then it has asked for a
/// longer k.
class refinement {
 public:
  refinement(const block& last, Eigen::Index rank, pace& length, double tolerance,
             double confidence)
      : last_(last),
        length_(length),
        k_(last.k),
        rank_(rank),
        tolerance_(tolerance),
        // An eighth of the risk goes to the normal tails of the d errors. The rest is kept for
        // bias, and for stopping on an estimated variance.
        risk_((1 - confidence) / 8),
        information_(last.scores.rows()),
        thetas_(Eigen::MatrixXd::Zero(last.scores.rows(), most_batches)),
        scores_(Eigen::MatrixXd::Zero(last.scores.rows(), most_batches * last.replicas())) {
    length_.ask_for(k_);
  }

  void precondition(const Eigen::VectorXd& theta, Eigen::VectorXd& drift) {
    information_.add(last_);
    const whitening& metric = information_.metric();
    thetas_.col(batches_) += theta;
    scores_.middleCols(batches_ * last_.replicas(), last_.replicas()) += last_.scores;
    // Far from the root, or frozen, only the search's trust region is safe.
    lost_ = metric.rank() < rank_ || metric.norm(drift) > 1.5;
    drift = lost_ ? Eigen::VectorXd::Zero(drift.size()) : metric.solve(drift);
  }

  std::optional<status> stop(const step<Eigen::VectorXd>& taken) {
    if (lost_) return start_over(2 * k_);
    if (taken.k != k_) return start_over(taken.k);
    if (++in_batch_ < batch_steps_) return std::nullopt;
    in_batch_ = 0;
    if (++batches_ < 8) return std::nullopt;
    summarise();
    // One batch is worth 1/spread independent draws.
    if (spread_ * static_cast<double>(batch_steps_) > 0.5) return start_over(2 * k_);
    if (nearly_quadratic() && precise()) {
      return replicas_agree() ? status::converged : start_over(2 * k_);
    }
    if (batches_ < most_batches) return std::nullopt;
    // Early steps on another curvature fade from the averages more slowly than a fresh start takes.
    if (batch_steps_ >= 4 && information_.skewness() * correction_ > 0.25)
      return start_over(2 * k_);
    merge_batches();
    return std::nullopt;
  }

  /// Empty until there are enough batches.
  [[nodiscard]] const Eigen::VectorXd& estimate() const { return estimate_; }
  [[nodiscard]] const Eigen::VectorXd& monte_carlo_error() const { return error_; }
  [[nodiscard]] const Eigen::MatrixXd& inverse_information() const { return inverse_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_value(archive, k_, rank_, information_, thetas_, scores_, batches_, batch_steps_,
                  in_batch_);
    archive_resized(archive, inverse_, estimate_, error_);
    require_sound(batches_ >= 0 && batches_ <= most_batches, "the number of batches");
    const Eigen::Index d = estimate_.size();
    require_sound((d == 0 || d == thetas_.rows()) && error_.size() == d && inverse_.rows() == d &&
                      inverse_.cols() == d,
                  "the size of the estimate");
  }

 private:
  static constexpr Eigen::Index most_batches = 32;

  status start_over(std::uint64_t k) {
    length_.ask_for(k);
    return status::completed;
  }

  // Each batch of each replica gives its own Newton estimate of the root.
  void summarise() {
    const Eigen::Index replicas = last_.replicas();
    inverse_ = information_.inverse();
    roots_ = inverse_ * scores_.leftCols(batches_ * replicas);
    for (Eigen::Index b = 0; b < batches_; ++b) {
      roots_.middleCols(b * replicas, replicas).colwise() += thetas_.col(b);
    }
    roots_ /= static_cast<double>(batch_steps_);
    estimate_ = roots_.rowwise().mean();
    roots_.colwise() -= estimate_;
    correction_ = information_.metric().norm(scores_.rowwise().sum()) /
                  (static_cast<double>(batch_steps_) * static_cast<double>(roots_.cols()) *
                   std::sqrt(static_cast<double>(roots_.rows())));
    const auto count = static_cast<double>(roots_.cols());
    error_ = roots_.rowwise().norm() / std::sqrt(count * (count - 1));
    const Eigen::ArrayXd variance = inverse_.diagonal();
    spread_ = count * (variance > 0).select(error_.array().square() / variance, 0).maxCoeff();
  }

  // The chances that each component misses the tolerance add up to less than the risk.
  [[nodiscard]] bool precise() const {
    if (spread_ > 1.0 / 8) return false;
    double chance = 0;
    for (Eigen::Index j = 0; j < error_.size() && chance <= risk_; ++j) {
      if (inverse_(j, j) == 0 || error_[j] == 0) continue;
      const double margin = tolerance_ * std::sqrt(inverse_(j, j)) / error_[j];
      chance += 2 * math::student_tail(margin, static_cast<double>(roots_.cols() - 1));
    }
    return chance <= risk_;
  }

  // The estimate and its errors rest on a quadratic model of the log-likelihood. Its curvature must
  // be well measured, and change little between the mean θ and wherever the root may be. On the way
  // to a maximum at infinity, that change is always about 1.
  [[nodiscard]] bool nearly_quadratic() const {
    const double allowed = std::max(tolerance_, 0.05);
    const double reach = correction_ + 3 * std::sqrt(spread_ / static_cast<double>(roots_.cols()));
    return correction_ <= 2 * allowed && information_.skewness() * reach <= 0.25 &&
           information_.relative_error() <=
               std::min(0.1, (last_.clamped.empty() ? 0.36 : 1) * allowed);
  }

  // No replica's own estimate is further from the others' than its batches allow, at 1 in 1000.
  [[nodiscard]] bool replicas_agree() const {
    const auto d = roots_.rows();
    const auto replicas = static_cast<double>(last_.replicas());
    const auto batches = static_cast<double>(batches_);
    const Eigen::MatrixXd own = roots_.reshaped(d * last_.replicas(), batches_)
                                    .rowwise()
                                    .mean()
                                    .reshaped(d, last_.replicas());
    const double degrees = replicas * (batches - 1);
    const Eigen::ArrayXd within =
        (roots_.rowwise().squaredNorm() - batches * own.rowwise().squaredNorm()) / degrees;
    const double limit =
        math::student_quantile(0.0005 / (replicas * static_cast<double>(d)), degrees);
    // A symmetry can fix a component exactly, and then the replicas differ only by rounding.
    const Eigen::ArrayXd rounding = 1e-18 * inverse_.diagonal().array();
    return (own.array().square().rowwise().maxCoeff() <=
                limit * limit * within.max(0) * (1 - 1 / replicas) / batches + rounding ||
            inverse_.diagonal().array() == 0)
        .all();
  }

  void merge_batches() {
    batches_ /= 2;
    batch_steps_ *= 2;
    for (Eigen::MatrixXd* sums : {&thetas_, &scores_}) {
      const Eigen::Index width = sums->cols() / most_batches;
      for (Eigen::Index b = 0; b < batches_; ++b) {
        sums->middleCols(b * width, width) =
            sums->middleCols(2 * b * width, width) + sums->middleCols((2 * b + 1) * width, width);
      }
      sums->rightCols(batches_ * width).setZero();
    }
  }

  const block& last_;
  pace& length_;
  std::uint64_t k_;
  Eigen::Index rank_;
  double tolerance_;
  double risk_;

  pooled_information information_;
  bool lost_ = false;

  Eigen::MatrixXd thetas_;  // summed over each batch
  Eigen::MatrixXd scores_;  // summed over each batch of each replica
  Eigen::Index batches_ = 0;
  std::uint64_t batch_steps_ = 1;
  std::uint64_t in_batch_ = 0;

  Eigen::MatrixXd inverse_;
  Eigen::MatrixXd roots_;  // less their mean
  Eigen::VectorXd estimate_;
  Eigen::VectorXd error_;
  double correction_ = 0;  // from the mean θ to the estimate, in standard errors
  double spread_ = 0;      // the largest variance of a root, in squared standard errors
};

}  // namespace monro::detail::likelihood
