#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/whitening.hpp>
#include <monro/methods/likelihood/block.hpp>
#include <monro/methods/likelihood/newton_estimate.hpp>
#include <monro/methods/likelihood/pooled_information.hpp>
#include <monro/statistics/batch_sums.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace monro::detail::likelihood {

/// What `converged` must mean.
struct accuracy {
  double tolerance;
  double confidence;
  bool hidden;  ///< Whether the family is partly observed.
};

/// The second stage of a fit, for the gain 1/n and one k. Sizes are in standard errors.
class refinement {
 public:
  enum class decision : std::uint8_t { go_on, converged, search_again };

  /// `rank` is how many directions are known to vary.
  refinement(index dimension, index replicas, index rank, std::uint64_t k)
      : k_(k),
        rank_(rank),
        information_(dimension),
        thetas_(dimension, most_batches),
        scores_(dimension * replicas, most_batches) {}

  /// The Newton step from θ, where the chains have seen `last` and its mean `score`.
  [[gnu::noinline]] array step(const array& theta, const array& score, const block& last) {
    information_.add(last);
    thetas_.add(theta);
    scores_.add(last.scores);
    const math::whitening& metric = information_.metric();
    // Far from the root, or frozen, only the search's trust region is safe.
    const bool in_range = metric.rank() >= rank_ && !(metric.norm(score) > largest_decrement);
    broken_off_ = !in_range || last.k != k_;
    new_length_ = in_range && last.k != k_ ? last.k : 0;
    return in_range ? metric.solve(score) : array(theta.size());
  }

  /// What follows the last step. It renews the estimate at the end of a batch, or if the
  /// tolerance has grown since.
  [[gnu::noinline]] decision decide(const accuracy& goal) {
    if (broken_off_) return decision::search_again;
    if (scores_.begun() == scores_.batches()) {
      judged_tolerance_ = goal.tolerance;
    } else if (goal.tolerance <= judged_tolerance_) {
      return decision::go_on;
    }
    if (scores_.batches() < fewest_batches) return decision::go_on;
    estimate_ = newton_estimate(thetas_, scores_, information_);
    if (estimate_.batch_variance * static_cast<double>(scores_.width()) > largest_step_variance)
      return decision::search_again;
    if (nearly_quadratic(goal) && estimate_.batch_variance <= largest_batch_variance &&
        estimate_.within(goal.tolerance, normal_share_of_risk * (1 - goal.confidence))) {
      return estimate_.replicas_agree(agreement_level) ? decision::converged
                                                       : decision::search_again;
    }
    const bool biased = scores_.full() && scores_.width() >= width_to_judge_bias &&
                        information_.skewness() * estimate_.correction > largest_curvature_change;
    return biased ? decision::search_again : decision::go_on;
  }

  /// The k to search again with: that which κ has changed to, or else twice this stage's.
  [[nodiscard]] double next_length() const {
    return new_length_ > 0 ? static_cast<double>(new_length_) : 2 * static_cast<double>(k_);
  }
  [[nodiscard]] const newton_estimate& estimate() const { return estimate_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "k rank information thetas scores estimate judged_tolerance", k_, rank_,
                   information_, thetas_, scores_, estimate_, judged_tolerance_);
    const array& theta = estimate_.theta;
    require_sound(theta.empty() || (theta.rows() == thetas_.sums().rows() && theta.cols() == 1),
                  "the size of the estimate");
  }

  /// The batches that it holds, and about the steps that it takes.
  static constexpr index most_batches = 32;

 private:
  /// With two replicas, this leaves a variance 15 degrees of freedom.
  static constexpr index fewest_batches = 8;
  /// The search ends under 1, and noise at its k adds less than the rest.
  static constexpr double largest_decrement = 1.5;
  /// These variances are the inverses of effective sample sizes. A step of a replica that is worth
  /// under 2 draws shows chains far slower than the search found, and batches of 8 draws are nearly
  /// independent.
  static constexpr double largest_step_variance = 1.0 / 2;
  static constexpr double largest_batch_variance = 1.0 / 8;
  /// The rest of the risk is kept for bias, and for stopping on an estimated variance.
  static constexpr double normal_share_of_risk = 1.0 / 8;
  /// A false alarm costs a whole stage.
  static constexpr double agreement_level = 0.001;
  /// Relative, over the range in which the root may lie. On the way to a maximum at infinity it is
  /// always about 1.
  static constexpr double largest_curvature_change = 0.25;
  /// That range reaches this many Monte Carlo errors past the estimate.
  static constexpr double errors_in_range = 3;
  /// Early steps on another curvature that still show after 128 fade from the averages more slowly
  /// than a fresh start takes.
  static constexpr std::uint64_t width_to_judge_bias = 4;
  /// The standard errors are to be as accurate as θ, but are themselves only asymptotic: none need
  /// be nearer than the first of these, and none may have a Monte Carlo error over the second.
  static constexpr double finest_error_tolerance = 0.05;
  static constexpr double coarsest_relative_error = 0.1;
  /// Their tolerance is then 2.8 Monte Carlo errors. With hidden variables that is too dear, and it
  /// is 1.
  static constexpr double share_of_error_tolerance = 0.36;

  // The estimate and its errors rest on a quadratic model of the log-likelihood. Its curvature must
  // be well measured, and change little between the mean θ and wherever the root may be.
  [[nodiscard]] bool nearly_quadratic(const accuracy& goal) const {
    const double allowed = std::max(goal.tolerance, finest_error_tolerance);
    const double range = estimate_.correction +
                         errors_in_range * std::sqrt(estimate_.batch_variance / estimate_.count());
    const double relative_error =
        std::min(coarsest_relative_error, (goal.hidden ? 1 : share_of_error_tolerance) * allowed);
    return estimate_.correction <= 2 * allowed &&
           information_.skewness() * range <= largest_curvature_change &&
           information_.relative_error() <= relative_error;
  }

  std::uint64_t k_;
  index rank_;
  pooled_information information_;
  batch_sums thetas_;
  batch_sums scores_;
  newton_estimate estimate_;
  double judged_tolerance_ = 0;
  // Not saved: the stage ends at the step that sets them.
  bool broken_off_ = false;
  std::uint64_t new_length_ = 0;
};

}  // namespace monro::detail::likelihood
