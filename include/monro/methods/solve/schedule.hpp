#pragma once

#include <monro/math/archive.hpp>
#include <monro/methods/solve/estimate.hpp>
#include <monro/methods/solve/finished_stage.hpp>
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
         held.autocorrelation.largest() > std::max(most, chance);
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
        steps_to_learn_(dense ? 5 * d_ : 200),
        most_steps_(dense ? 128 + 6 * d_ : 1e6) {}

  stage_size pilot{0, 1};
  double mixing = 1;  ///< The moves in which the chain forgets its state.

  /// Counts a pilot whose relaxations were tested.
  void count_trial() { ++trials_; }
  /// What a main run needs after a pilot with this many. Two random walks have 44 between them once
  /// in some ten thousand times, and each 5 more make that rarer by a factor of e. So the chance
  /// stays small however many pilots are tried. If the run is on a `weak_slope`, the pilot's do not
  /// count and a usual run's are owed.
  [[nodiscard]] double relaxations_after(double pilot_relaxations, bool weak_slope) const {
    constexpr double between_them = 44, usual_trials = 8;
    const double more = 5 * std::log(std::max(1.0, trials_ / usual_trials));
    const double credit = weak_slope ? -aimed_relaxations : pilot_relaxations;
    return more + std::max(least_relaxations, more + between_them - credit);
  }

  /// Whether the next pilot is the first, which only measures the size of f.
  [[nodiscard]] bool at_first() const { return pilot.steps == first_steps; }
  void restart() { pilot.steps = first_steps; }
  /// Raises k for good.
  void lengthen(double k) { least_k_ = pilot.k = std::ceil(std::max(pilot.k, k)); }

  /// A plain stage has half the moves that were lost before it. Its steps are cheap to take, and as
  /// many as can be, since they set how far the flow is followed. They are shorter by the
  /// `step_divisor` of the attempt, and must follow it that much further than the last attempt did.
  static stage_size plain(double moves_lost, double step_divisor, double moves_left) {
    constexpr double least_k = 8, most_steps = 1 << 18;
    const double steps = std::min(most_steps, 2 * least_steps * step_divisor * step_divisor);
    const double moves = std::min(std::max(moves_lost / 2, least_k * steps), moves_left / 4);
    const double k = std::ceil(std::max(least_k, moves / most_steps));
    return {std::max(1.0, moves / k), k};
  }

  [[nodiscard]] stage_size hold() const {
    return {std::clamp(pilot.steps / 4, least_steps / 2, 2 * least_steps), pilot.k};
  }

  /// A pilot may have an eighth of what is left of the budget.
  [[nodiscard]] length_limits limits(double moves_left) const {
    return {mixing, least_k_, moves_left / 8 / std::max(pilot.steps, 2 * least_steps)};
  }

  /// Whether so many moves would have shown an event that has a hundredth of a component's share.
  [[nodiscard]] bool shows_rare_events(double moves) const {
    constexpr double draws_a_component = 128;
    return moves >= draws_a_component * d_ * mixing;
  }

  /// Forgets the k of an attempt that was lost, and takes this one.
  void reset_length(double k) {
    least_k_ = pilot.k = k;
    mixing = std::min(mixing, pilot.k);
  }

  /// Returns whether k is by now long enough for this to be no accident.
  bool after_correlation(double k) {
    lengthen(2 * k);
    const bool repeated = mixing >= beyond_accident;
    mixing = std::min(pilot.k, k_after_failure * mixing);
    return repeated;
  }
  bool after_disagreement(const finished_stage& last) {
    if (last.steps < least_steps) return false;
    const bool repeated = mixing >= beyond_accident;
    lengthen(k_after_failure * last.k);
    mixing = std::min(pilot.k, k_after_failure * mixing);
    return repeated;
  }

  /// A trapped chain needs longer steps to be freed (Younes, section 6.3), and so do unstable ones.
  void after_truncation(bool unstable, bool independent) {
    if (!independent) mixing *= k_after_failure;
    least_k_ = pilot.k = std::max(mixing, unstable ? k_after_failure * least_k_ : 1);
  }

  /// Whether a pilot that has relaxed is long enough for the moves that are `needed`. If it is not,
  /// the next will be longer.
  bool after_relaxed(stage_size last, double needed) {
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
    const double ratio = std::max(k_after_failure, std::sqrt(longer / pilot_variance_share));
    const double k = std::ceil(std::max(ratio * last.k, needed / steps));
    planned_ = steps * k;
    pilot.k = last.k;
    // The look comes early, since `needed` is the largest of several noisy values.
    return {std::max({least_steps, 1.25 * least_relaxations * to_relax, steps / 3}), k};
  }

  void after_pilot(const finished_stage& last, double k, bool relaxed, bool travelling) {
    const bool drifting = last.seen.own.drifting;
    // A pilot that was long enough hardly grows, and one too short to judge doubles. Otherwise its
    // moves grow by about the same factor whether k or the steps provide it.
    constexpr double enough = 1.03, too_short = 2, beside_k = 1.1, second_steps = 10;
    const double growth = relaxed || travelling                       ? enough
                          : last.steps < 2 * least_steps && !drifting ? too_short
                          : drifting || k >= 2 * last.k               ? beside_k
                                                                      : longer_in_steps;
    pilot = {std::max(steps_to_learn_, at_first() ? second_steps : growth * pilot.steps), k};
    if (pilot.steps <= most_steps_) return;
    // Steps that overshoot need a lower gain, and no more moves.
    if (!last.overshoots()) lengthen(k * growth);
    pilot.steps = most_steps_;
  }

  /// Whether a main run that is short by this factor should go on. That lessens neither its bias
  /// nor the error that it takes from its pilot, which together use this share of the tolerance.
  [[nodiscard]] bool worth_extending(double moves, double shortfall, double fixed_share) const {
    if (moves > most_overrun * planned_) return false;
    constexpr double affordable_share = 0.6;  // which makes the run up to 6 times as long
    return fixed_share < affordable_share ||
           (fixed_share < 1 && (shortfall < 2 || moves < planned_ / 2));
  }
  static double extended(double steps, double shortfall) {
    // Each look is a chance to stop on a low error, and a long stride may overshoot.
    constexpr double least_growth = 1.1, largest_growth = 1.5;
    return std::ceil(steps * std::clamp(shortfall, least_growth, largest_growth));
  }

  void after_unsound_main(stage_size last, bool agreed) {
    lengthen(std::max(last.k, k_after_failure * pilot.k));
    if (!agreed) mixing = std::min(pilot.k, k_after_failure * mixing);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "pilot_steps pilot_k mixing least_k planned trials", pilot.steps,
                   pilot.k, mixing, least_k_, planned_, trials_);
    require_sound(
        pilot.k >= 1 && mixing >= 1 && std::isfinite(pilot.k + mixing) && pilot.steps >= 0,
        "the length of a stage");
  }

 private:
  static constexpr double first_steps = 6;
  /// What k is multiplied by when a stage has failed, and at least from a pilot to its main run.
  static constexpr double k_after_failure = 4;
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
  // Past these, k grows in their place, which cures whatever the spread of θ has caused. A diagonal
  // needs 40 steps for each unit of the condition number, and a matrix only enough to learn from.
  double most_steps_;
  double least_k_ = 1;
  double planned_ = 0;  // moves of the main run
  double trials_ = 0;
};

}  // namespace monro::detail::root
