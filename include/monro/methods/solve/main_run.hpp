#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/methods/solve/estimate.hpp>
#include <monro/methods/solve/field.hpp>
#include <monro/methods/solve/finished_stage.hpp>
#include <monro/methods/solve/precision.hpp>
#include <monro/methods/solve/probes.hpp>
#include <monro/solver/learned_preconditioner.hpp>
#include <monro/statistics/batch_series.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>

namespace monro::detail::root {

/// The main run so far.
struct reading {
  series_summary iterates;
  estimate found;
  double relaxations;  ///< The least, of any component or direction.
  double ratio;        ///< Of the pilot's variance to its own.
  bool variance_fell;  ///< Whether that is as large as their lengths and gains would make it.
  bool sound;          ///< Whether its errors can be believed once it has relaxed often enough.
  double shortfall;    ///< How many times longer it must be for the tolerance.
  double fixed_share;  ///< Of the tolerance, that goes on bias and on the pilot's error.
};

/// Turns the iterates of a main run into an estimate, by comparing them with those of its pilot.
class main_run {
 public:
  /// With less, k has not narrowed the iterates, and nothing can be extrapolated.
  static constexpr double least_ratio = 2;

  main_run(field& source, const precision& units, double confidence, bool dense)
      : source_(source), units_(units), quantiles_(confidence), dense_(dense) {}

  /// For the tolerance, as the errors of a stage of so many moves have it.
  [[nodiscard]] double moves_needed(const series_summary& iterates, double moves) const {
    const array shortfall = quantiles_.limit() * iterates.error / units_.tolerance(iterates.mean);
    return moves * shortfall.square().largest();
  }

  /// The next main run follows this pilot, whose slowest direction relaxed at this rate a step.
  void follow(const finished_stage& pilot, const learned_preconditioner& preconditioner,
              double rate, double relaxations) {
    const stage_response& seen = pilot.seen;
    constexpr double dither_variance = 1.2;  // what the dither multiplies that of the iterates by
    pilot_ = pilot.iterates;
    length_ = pilot.k / dither_variance / 2;
    rate_ = rate / 2;
    rough_ = flats_ > 1;
    weak_slope_ = false;
    relaxations_ = relaxations;
    noise_ = seen.own.size * std::sqrt(pilot.k);
    widths_ = pilot_.spread.min(seen.own.size * preconditioner.scales());
    covariance_ = seen.covariance;
    if (!seen.slopes.empty()) jacobian_ = -times(seen.slopes, preconditioner.whole_inverse());
  }
  /// The next main run has this one as its pilot.
  void follow(const reading& last, double k) {
    pilot_ = last.iterates;
    length_ = k / 2;
    rate_ /= 2;
    rough_ = flats_ > 1;
    weak_slope_ = false;
    relaxations_ += last.relaxations;
  }
  /// Those of the pilots that it has followed.
  [[nodiscard]] double earlier_relaxations() const { return relaxations_; }
  /// Whether a slope has been too weak for the errors, as if the iterates were a random walk.
  [[nodiscard]] bool weak_slope() const { return weak_slope_; }
  /// Whether some component of f was 0 throughout the pilot.
  [[nodiscard]] bool has_silent_component() const { return (noise_ == 0).any(); }

  /// The run's iterates so far, whose steps were k moves on average and `undisturbed` by the trust
  /// region or by replicas that disagree.
  [[nodiscard, gnu::cold]] reading read(const batch_series& series, double k,
                                        bool undisturbed) const {
    // Without the regression a slow mode may be hidden, which few degrees of freedom allow for.
    const double slowest = rate_ * static_cast<double>(series.count());
    reading now{};
    now.iterates = series.summary(dense_ ? slowest / 4 : std::min(slowest / 4, 16.0));
    now.relaxations = std::min(slowest, now.iterates.relaxations.smallest());
    now.ratio = variance_ratio(now.iterates, pilot_, k / length_);
    now.variance_fell = now.ratio >= k / length_;
    now.sound = undisturbed && now.ratio > least_ratio;
    const double ratio = std::max(now.ratio, least_ratio);
    now.found = extrapolate(now.iterates, pilot_, ratio, quantiles_,
                            source_.meets_bound(now.iterates.mean, now.iterates.spread));
    // The root is the mode of the iterates, whatever jumps h has, and the mode of a unimodal law is
    // within √3 standard deviations of its mean (Johnson and Rogers).
    if (rough_) now.found.bias += std::numbers::sqrt3 * now.iterates.spread;
    now.found.jacobian = jacobian_;
    now.found.noise = covariance_;

    const array tolerance = units_.tolerance(now.found.centre), room = tolerance - now.found.bias;
    now.shortfall =
        (room > 0).all() ? (now.found.sampling / room).square().largest() : math::infinity;
    const array from_pilot = quantiles_.limit() * pilot_.error / (ratio - 1);
    now.fixed_share = ((now.found.bias + from_pilot) / tolerance).largest();
    return now;
  }

  enum class finding : std::uint8_t {
    passed,
    unaffordable,
    rough,
    weak,
    unbracketed,
    repelled,
    history
  };

  /// Probes an estimate of so many moves that is within the tolerance. After `rough`, readings
  /// allow for an h that is not linear within the interval. `weak` is said once in a run, of a
  /// slope that makes the errors look too small. If it has `passed`, a Jacobian is measured.
  [[gnu::cold]] finding check(reading& now, double moves, double mixing, double moves_left,
                              bool jacobian) {
    const auto left = [&, before = static_cast<double>(source_.moves())] {
      return moves_left + before - static_cast<double>(source_.moves());
    };
    probes held(source_, now.found, noise_, moves, mixing);
    if (!(held.cost() <= moves_left)) return finding::unaffordable;
    const array resolution = units_.resolution(now.found.centre);
    const probes::pull pull =
        held.pull_at_bounds(now.found.reach().max(4 * resolution),
                            units_.tolerance(now.found.centre), moves_left - held.cost());
    if (pull == probes::pull::inward) return finding::repelled;
    if (pull == probes::pull::unknown) return finding::unbracketed;
    const bool widened = rough_;
    // The further the pilot's spread was from this one, the more it has already shown.
    rough_ = rough_ || !held.residual_vanishes(1 / std::clamp(2 * now.ratio, 16.0, 64.0));
    if (rough_ && !widened) return finding::rough;
    // A widened interval must hold the jump, and any other must have none in its middle.
    const probes::slope slope = held.slope_across(now.found.reach().max(4 * resolution),
                                                  widened ? 1 : 0.25, left() - held.reserve());
    if (slope == probes::slope::flat) {
      rough_ = true;
      ++flats_;
      return widened ? finding::unbracketed : finding::rough;
    }
    if (slope == probes::slope::weak && !std::exchange(weak_slope_, true)) return finding::weak;
    if (!held.fresh_chain_agrees()) return finding::history;
    array measured = jacobian ? held.jacobian(widths_.max(resolution), left()) : array();
    if (!measured.empty()) now.found.jacobian = std::move(measured);
    return finding::passed;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(
        archive,
        "pilot length rate relaxations noise widths jacobian covariance rough flats weak_slope",
        pilot_, length_, rate_, relaxations_, noise_, widths_, jacobian_, covariance_, rough_,
        flats_, weak_slope_);
  }

 private:
  field& source_;
  const precision& units_;
  student_table quantiles_;
  bool dense_;
  series_summary pilot_;
  // A main run has half the gain of its pilot, and these two are in its own terms.
  double length_ = 1;  // the k at which its iterates would vary as the pilot's did
  double rate_ = 1;    // the least relaxations in a step, of any direction
  double relaxations_ = 0;
  array noise_;   // of F over one move
  array widths_;  // over which F changes by about its noise
  array jacobian_;
  array covariance_;
  // A smooth bias or a rare event can make one run rough. Later ones stay so once two were flat.
  bool rough_ = false;
  int flats_ = 0;
  bool weak_slope_ = false;
};

}  // namespace monro::detail::root
