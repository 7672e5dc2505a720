#pragma once

#include <monro/math/square_matrices.hpp>
#include <monro/methods/solve/estimate.hpp>
#include <monro/methods/solve/step_control.hpp>
#include <monro/statistics/batch_series.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>

namespace monro::detail::root {

/// Whether the drifts of a hold are correlated from step to step: by ½ on average, or by more than
/// chance in one component. The k that passes is then about twice the autocorrelation time.
inline bool is_correlated(const series_summary& held, double varying, double steps) {
  constexpr double most = 0.5, level = 0.01;
  const double chance = largest_of(held.mean.size(), level) / std::sqrt(steps);
  return held.autocorrelation.sum() > most * varying ||
         held.autocorrelation.maxCoeff() > std::max(most, chance);
}

/// Whether the first iterate alone holds a quarter of the variance of some component, or is 6
/// standard deviations out.
inline bool starts_far(const series_summary& iterates, const ArrayXd& first, double steps) {
  return ((first - iterates.mean).square() > std::min(steps / 4, 36.0) * iterates.spread.square())
      .any();
}

/// The relaxations in a step of the slowest direction that the regression has found. A slow mode
/// can hide under the fast ones in every component by itself.
inline double slowest_rate(const stage_response& seen) {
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

struct stage_size {
  double steps;
  double k;
};

/// How long each stage is. The moves grow geometrically, so that the last stages have most of them.
class schedule {
 public:
  /// A stage needs this many of each before its errors are believed. A random walk passes for it
  /// about once in 200.
  static constexpr double least_steps = 32, least_relaxations = 20;

  schedule(Index d, bool dense)
      : d_(static_cast<double>(d)),
        steps_to_learn_(dense ? 3 * d_ : 200),
        most_steps_(dense ? 2048 + 32 * d_ : 1e6) {}

  stage_size pilot{0, 1};
  double mixing = 1;  ///< The moves in which the chain forgets its state.

  /// Counts a pilot whose relaxations were tested.
  void count_trial() { ++trials_; }
  /// What a main run needs after a pilot with this many. Two random walks have 44 between them once
  /// in some ten thousand times, and each 5 more make that rarer by a factor of e. So the chance
  /// stays small however many pilots are tried.
  [[nodiscard]] double relaxations_after(double pilot_relaxations) const {
    constexpr double between_them = 44, usual_trials = 8;
    const double more = 5 * std::log(std::max(1.0, trials_ / usual_trials));
    return more + std::max(least_relaxations, more + between_them - pilot_relaxations);
  }

  /// The first pilot only measures the size of f.
  void restart() { pilot.steps = first_steps; }
  /// Raises k for good.
  void lengthen(double k) { least_k_ = pilot.k = std::ceil(std::max(pilot.k, k)); }

  [[nodiscard]] stage_size hold() const {
    return {std::clamp(pilot.steps / 4, least_steps / 2, 2 * least_steps), pilot.k};
  }

  /// A pilot may have an eighth of what is left of the budget.
  [[nodiscard]] length_limits limits(double moves_left) const {
    return {mixing, least_k_, moves_left / 8 / std::max(pilot.steps, 2 * least_steps)};
  }

  [[nodiscard]] bool shows_rare_events(double moves) const { return moves >= 128 * d_ * mixing; }

  /// Counts a stage that led nowhere, and says whether it is time to start again. θ may be lost in
  /// a flat region, and with the present k it will follow the mean field more closely.
  bool stalls() {
    if (++stalled_ < patience_) return false;
    stalled_ = 0;
    patience_ *= 2;
    least_k_ = pilot.k = std::min(pilot.k, 64 * d_);
    mixing = std::min(mixing, pilot.k);
    return true;
  }

  /// Returns whether k is by now long enough for this to be no accident.
  bool after_correlation(double k) {
    lengthen(2 * k);
    const bool repeated = mixing >= beyond_accident;
    mixing = std::min(pilot.k, setback * mixing);
    return repeated;
  }
  bool after_disagreement(const finished_stage& last) {
    if (last.steps < least_steps) return false;
    const bool repeated = mixing >= beyond_accident;
    lengthen(setback * last.k);
    mixing = std::min(pilot.k, setback * mixing);
    return repeated;
  }

  /// A trapped chain needs longer steps to be freed (Younes, section 6.3), and so do unstable ones.
  void after_truncation(bool unstable, bool independent) {
    if (!independent) mixing *= setback;
    least_k_ = pilot.k = std::max(mixing, unstable ? setback * least_k_ : 1);
  }

  /// Whether a pilot that has relaxed is long enough for the moves that are `needed`. If it is not,
  /// the next will be longer.
  bool after_relaxed(stage_size last, double needed) {
    stalled_ = 0;
    const double growth = pilot_share * needed / (last.steps * last.k);
    if (growth <= 2) return true;
    pilot.steps *= longer_in_steps;
    least_k_ = last.k * std::min(growth, most_growth) / longer_in_steps;
    return false;
  }

  /// The main run after a stage that relaxed so often, as far as its first look at the intervals.
  stage_size main_after(stage_size last, double relaxations, double needed) {
    const double longer = needed / (last.steps * last.k), to_relax = last.steps / relaxations;
    const double aim =
        std::clamp(relaxations * longer / aimed_ratio, aimed_relaxations, most_relaxations);
    const double steps = std::max(least_steps, aim * to_relax);
    const double ratio = std::max(setback, std::sqrt(longer / pilot_variance_share));
    const double k = std::ceil(std::max(ratio * last.k, needed / steps));
    planned_ = steps * k;
    pilot.k = last.k;
    // The look comes early, since `needed` is the largest of several noisy values.
    return {std::max({least_steps, 1.25 * least_relaxations * to_relax, steps / 3}), k};
  }

  void after_pilot(const finished_stage& last, double k, bool relaxed, bool travelling,
                   bool drifting) {
    const double growth = relaxed || travelling                       ? 1.03
                          : last.steps < 2 * least_steps && !drifting ? 2
                          : drifting || k >= 2 * last.k               ? 1.1
                                                                      : 1.6;
    pilot = {std::max(steps_to_learn_, pilot.steps == first_steps ? 10 : growth * pilot.steps), k};
    if (pilot.steps <= most_steps_) return;
    lengthen(k * growth);
    pilot.steps = most_steps_;
  }

  /// Whether a main run that is short by this factor should go on. That lessens neither its bias
  /// nor the error that it takes from its pilot, which together use this share of the tolerance.
  [[nodiscard]] bool worth_extending(double moves, double shortfall, double fixed_share) const {
    if (moves > most_overrun * planned_) return false;
    return fixed_share < 0.6 || (fixed_share < 1 && (shortfall < 2 || moves < planned_ / 2));
  }
  static double extended(double steps, double shortfall) {
    return std::ceil(steps * std::clamp(shortfall, 1.1, 1.5));
  }

  void after_unsound_main(stage_size last, bool agreed) {
    lengthen(std::max(last.k, setback * pilot.k));
    if (!agreed) mixing = std::min(pilot.k, setback * mixing);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(pilot.steps, pilot.k, mixing, least_k_, planned_, trials_, stalled_, patience_);
  }

 private:
  static constexpr double first_steps = 6;
  /// What k is multiplied by when a stage has failed, and at least from a pilot to its main run.
  static constexpr double setback = 4;
  /// Of the main run's moves. The pilot's own are lost to the estimate.
  static constexpr double pilot_share = 1.0 / 20;
  /// Of the main run's k to the pilot's. Extrapolation then adds a twentieth to the variance.
  static constexpr double aimed_ratio = 48;
  /// For 10 degrees of freedom. More relaxations in the same moves mean more spread, and more bias.
  static constexpr double aimed_relaxations = 40, most_relaxations = 256;
  /// Of the estimate's variance, that it may take from the pilot.
  static constexpr double pilot_variance_share = 0.125;
  /// A pilot that has relaxed grows by at most so much, and so much of that is in its steps.
  static constexpr double most_growth = 8, longer_in_steps = 1.6;
  /// A main run so many times longer than was planned has steps that no longer suit it.
  static constexpr double most_overrun = 8;
  /// Three tests in a row have failed.
  static constexpr double beyond_accident = 16;

  double d_;
  double steps_to_learn_;  // for the regression, or for separate rates and the pushes
  double most_steps_;      // a diagonal needs 40 steps for each unit of the condition number
  double least_k_ = 1;
  double planned_ = 0;  // moves of the main run
  double trials_ = 0;
  double stalled_ = 0;
  double patience_ = 12;
};

}  // namespace monro::detail::root
