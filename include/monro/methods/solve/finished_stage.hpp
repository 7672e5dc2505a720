#pragma once

#include <monro/math/linear_algebra.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/solver/learned_preconditioner.hpp>
#include <monro/statistics/batch_series.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>

namespace monro::detail::root {

/// The gain, once P is −J⁻¹. A step then halves the error, and is stable if P is up to 4 times
/// that.
inline constexpr double gain = 0.5;

/// Whether the first iterate alone holds a quarter of the variance of some component, or is 6
/// standard deviations out.
inline bool starts_far(const series_summary& iterates, const array& first, double steps) {
  return ((first - iterates.mean).square() > std::min(steps / 4, 36.0) * iterates.spread.square())
      .any();
}

/// A pilot that has just ended.
struct finished_stage {
  series_summary iterates;
  stage_response seen;
  array displacement;  ///< From its first iterate to its last.
  array trend;         ///< The mean of its later half, less that of the whole.
  double steps;
  double k;        ///< On average.
  bool saturated;  ///< Whether the trust region, and not the gain, has set its steps.

  /// Whether an eighth of the gains are clearly too high, or one is nearly unstable.
  [[nodiscard]] bool overshoots() const {
    constexpr double too_high = 1.5;  // halfway from an exact step to one that is unstable
    return 8 * (seen.own.slopes > too_high).count() >= seen.own.slopes.size() ||
           (gain * seen.own.slopes > too_high).any();
  }

  /// The spread of the iterates over the noise of a step: about 1 once they relax at the gain, and
  /// at most that of a random walk.
  [[nodiscard]] array integration() const {
    const double of_random_walk = std::max(std::sqrt(steps) / 2, 1.0);
    return (seen.noise > 0)
        .select(iterates.spread / (gain * seen.noise), 1)
        .max(1)
        .min(of_random_walk);
  }

  /// The relaxations in a step of the slowest direction that the regression has found. A slow mode
  /// can hide under the fast ones in every component by itself.
  [[nodiscard]] double slowest_rate() const {
    // Those of an autoregression that loses `gain` in a step, by the count of `series_summary`.
    constexpr double at_full_gain = 2 * gain / (2 - gain);
    if (seen.slopes.rows() < 2) return math::infinity;
    double low = -8, high = 0;  // as powers of 2
    for (int i = 0; i < 4; ++i) {
      const double middle = (low + high) / 2, slope = std::exp2(middle);
      (eigenvalues_above(seen.slopes, slope, slope) ? low : high) = middle;
    }
    return at_full_gain * std::exp2((low + high) / 2);
  }
};

}  // namespace monro::detail::root
