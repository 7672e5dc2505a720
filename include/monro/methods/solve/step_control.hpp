#pragma once

#include <monro/hooks/dither.hpp>
#include <monro/hooks/trust_region.hpp>
#include <monro/math/archive.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/precision.hpp>
#include <monro/solver/learned_preconditioner.hpp>
#include <monro/statistics/batch_series.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

namespace monro::detail::root {

/// The gain, once P is −J⁻¹. A step then halves the error, and is stable if P is up to 4 times
/// that.
inline constexpr double gain = 0.5;

/// A stage of the recursion that has just ended.
struct finished_stage {
  series_summary iterates;
  ArrayXd displacement;  ///< From its first iterate to its last.
  ArrayXd trend;         ///< The mean of its later half, less that of the whole.
  double steps;
  double k;  ///< On average.
};

/// What the next pilot's k must and may be.
struct length_limits {
  double mixing;      ///< The moves in which the chain forgets its state.
  double least;       ///< For the precision, or for trouble that was met.
  double affordable;  ///< For the budget.
};

/// Chooses the preconditioner, the trust radii, the dither and k for each pilot from the one
/// before.
///
/// The gains rise until θ relaxes within a few steps. What limits them is the spread of the
/// iterates, since h need not be linear over much more than the tolerance; k rises to pay for
/// whatever gain that leaves. A component that is travelling may take steps in proportion to the
/// distance that it has just covered.
class step_control {
 public:
  step_control(const precision& units, bool dense, bool independent)
      : preconditioner(units.first_step(), dense),
        region(units.first_step()),
        units_(units),
        dense_(dense),
        independent_(independent) {
    restart();
  }

  learned_preconditioner preconditioner;
  trust_region region;
  dither kicks;

  /// Forgets all that it has learned, and takes steps of a tolerance.
  void restart() {
    const ArrayXd first = units_.first_step();
    preconditioner = learned_preconditioner(first, dense_);
    region = trust_region(radius_in_steps * first);
    excitation_ = dither_share * first;
    direction_ = ArrayXd::Zero(first.size());
    excess_ = math::infinity;
    normalised_ = false;
    trial_ = dense_ ? trial::passed : trial::not_yet;
  }

  /// Shortens the steps, which have left the domain of f or become a cycle.
  void retreat() {
    preconditioner.rescale(cut);
    region = trust_region(cut * region.radii());
    excitation_ *= cut;
  }

  /// A pilot is dithered and watched, and any other stage is not.
  void begin(bool pilot, double steps, double k) {
    using enum trust_region::shorten;
    region = trust_region(region.radii(), preconditioner.coupled() ? whole : each);
    preconditioner.watch(pilot);
    // A random walk shows by its total variance, so in a long stage each kick can be smaller.
    kicks.sizes = excitation_ * std::sqrt(std::min(1.0, kicks_needed / steps) / k);
    if (!pilot) kicks.sizes.resize(0);
    kicks.left = 0;
    kicks.hold = trial_ == trial::due ? static_cast<std::uint64_t>(steps / pushes) : 0;
    kicks.push = kicks_in_a_push * pushes / std::sqrt(steps * std::min(steps, kicks_needed));
  }

  /// Whether a pilot that has `relaxed` is to be believed. With no regression a slow mode can hide
  /// under the fast ones, so another must first relax under pushes, which make such a mode stand
  /// out.
  bool believes(bool relaxed) {
    if (trial_ != trial::passed) {
      trial_ = !relaxed ? trial::not_yet : trial_ == trial::due ? trial::passed : trial::due;
    }
    return relaxed && trial_ == trial::passed;
  }

  /// Whether a component has travelled the same way for two stages.
  [[nodiscard]] bool travelling() const { return (direction_.abs() > 1).any(); }
  /// Whether the trust region, and not the gain, has set the steps of the stage.
  [[nodiscard]] bool saturated(double steps) const { return region.shortened() > steps / 8; }
  /// Whether some gain has been cut so far that f is lost in the rounding of θ.
  [[nodiscard]] bool frozen(const finished_stage& last, const stage_response& seen) const {
    constexpr double lost = 1e-3;
    const ArrayXd size = preconditioner.drift_size(seen);
    return (size > 0 && size < lost * units_.resolution(last.iterates.mean)).any();
  }
  /// The least relaxations of a pilot's iterates along the shapes of its kicks.
  [[nodiscard]] double relaxations_of_shapes(const batch_series& iterates) const {
    double least = math::infinity;
    for (const auto& shape : kicks.shapes.colwise()) {
      least = std::min(least, iterates.relaxations_along(shape / excitation_));
    }
    return least;
  }
  /// Whether an eighth of the gains are clearly too high, or one is nearly unstable.
  static bool overshoots(const stage_response& seen) {
    return 8 * (seen.own.slopes > 1.5).count() >= seen.own.slopes.size() ||
           (gain * seen.own.slopes > 1.5).any();
  }

  /// Adapts everything, and returns the next k.
  double adapt(const finished_stage& last, stage_response seen, bool relaxed,
               length_limits limits) {
    const auto d = static_cast<double>(last.displacement.size());
    const ArrayXd before = preconditioner.drift_size(seen), travel = travel_allowance(last, seen);
    const bool may_lengthen = last.steps >= steps_to_judge && limits.affordable > last.k;
    if (may_lengthen && saturated(last.steps) && !seen.own.drifting) {
      linear_from_ = std::max(linear_from_, 2 * last.k);
    }
    // Rare events mislead the regression. Each component should have several in a step.
    if (may_lengthen && seen.own.sparse && last.k < draws_a_component * d) {
      limits.least = std::max(limits.least, std::min(4 * last.k, draws_a_component * d));
      if (!preconditioner.coupled()) seen.slopes = {};
    }

    // The spread of the iterates over the noise of a step: about 1 once they relax at the gain.
    const ArrayXd integration = (seen.noise > 0)
                                    .select(last.iterates.spread / (gain * seen.noise), 1)
                                    .max(1)
                                    .min(std::sqrt(std::max(last.steps, 4.0)) / 2);
    const auto noise_for = [&](double tolerances) -> ArrayXd {
      return (spread_of(tolerances, last) / (gain * integration)).max(travel);
    };
    const double linear_from = std::max(linear_from_, draws_a_component * d * limits.mixing);
    const double widest = wide_spread(last, seen.own.sparse ? 0 : last.k / linear_from);
    const ArrayXd narrow = noise_for(narrow_spread(d)), wide = noise_for(widest);
    const bool lengthen = may_lengthen && (!overshoots(seen) || saturated(last.steps));
    const double longest = lengthen ? std::min(most_growth * last.k, limits.affordable) : last.k;
    // The largest of d noisy estimates overstates the largest of their true values. A diagonal
    // keeps exactly to `most`, which must leave room for that or k could never rise.
    const double overstated = 1 + std::log(d) / 4, room = dense_ || !lengthen ? 1 : overstated;
    ArrayXd most = (longest < linear_from ? narrow : wide) * std::sqrt(room * longest / last.k);
    if (relaxed) most = most.max(2 * seen.noise);
    // A tolerance that the budget cannot reach says nothing of how wide a spread will be needed.
    const bool calm = !seen.own.sparse && !overshoots(seen) && !saturated(last.steps);
    if (calm && limits.affordable < 4 * last.k) most = most.max(4 * seen.noise);

    double k = last.k;
    ArrayXd noise = units_.first_step();
    if (!std::exchange(normalised_, true)) {
      preconditioner.rescale((before > 0 && before.isFinite()).select(noise / before, 1));
    } else {
      noise = preconditioner.adapt(seen, most);
      // A higher gain also shortens the relaxation, so the spread rises only as its square root.
      const ArrayXd relief =
          (noise > seen.noise).select((noise / seen.noise).min(integration.square()), 1);
      const auto length_for = [&](const ArrayXd& limit) {
        return last.k * ((noise / limit).square() / relief).maxCoeff() / overstated;
      };
      const double wanted = std::max(length_for(wide), std::min(linear_from, length_for(narrow)));
      if (wanted > 2 * last.k) k = std::min(wanted, longest);
      if (length_for(narrow) < last.k / 4 && last.k >= 2 * linear_from) k = last.k / 2;
    }
    if (cycles(last, widest) && limits.affordable > last.k) {
      const double raised =
          (before > 0).select(preconditioner.drift_size(seen) / before, 0).maxCoeff();
      const double factor = raised > cut ? cut / raised : 1;
      preconditioner.rescale(factor);
      noise *= factor;
      k = last.k;
    }
    k = std::ceil(std::max({k, limits.least, limits.mixing}));
    size_steps(last, seen, before, noise * std::sqrt(last.k / k), narrow, k);
    return k;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_value(archive, preconditioner, region, kicks, excitation_, direction_, excess_,
                  linear_from_, normalised_, trial_);
  }

 private:
  enum class trial : std::uint8_t { not_yet, due, passed };

  static constexpr double cut = 0.25;
  static constexpr double most_growth = 3;      // of k, from one pilot to the next
  static constexpr double steps_to_judge = 20;  // fewer say too little of the noise to change k
  static constexpr double radius_in_steps = 4;  // in root mean squares of a step
  static constexpr double dither_share = 0.5;   // of a step, so a quarter of its variance
  static constexpr double kicks_needed = 128;   // for a random walk of 5 steps' variance
  /// So many in a pilot that one is all but sure to part any two components, and each adds up to
  /// so many kicks.
  static constexpr double pushes = 16, kicks_in_a_push = 8;
  static constexpr double travel_sigmas = 3;  // further than a random walk would go
  /// In least squares, or a table that is updated one entry at a time, a step at the full gain is
  /// stable once it averages this many draws for each component.
  static constexpr double draws_a_component = 2;
  /// Independent kicks miss a direction only if it is spread over many components.
  static constexpr Index most_for_independent_kicks = 8;

  /// In tolerances. The effects of curvature add up over the components, and the tolerance does
  /// not.
  static double narrow_spread(double d) { return 1 + 3 / (1 + d / 200); }
  /// The same once k is long enough to trust: that of a pilot with a twentieth of the moves needed.
  /// It widens up to fourfold as k passes that many times over, which makes the pilots cheap.
  static double wide_spread(const finished_stage& last, double times_over) {
    return std::sqrt(std::max(last.steps, 64.0)) * std::clamp(times_over, 1.0, 4.0);
  }
  [[nodiscard]] ArrayXd spread_of(double tolerances, const finished_stage& last) const {
    return units_.times_tolerance(tolerances, last.iterates.mean, last.iterates.spread);
  }

  // From one pilot to the next. A chain lags behind θ, and steps that grow faster than it can
  // follow run away from it. If f is sparse too, what looks like a drift may be a state not yet
  // visited.
  [[nodiscard]] double radius_growth(const stage_response& seen) const {
    return independent_ ? 8 : seen.own.sparse ? 1.1 : 2;
  }

  // The noise of P f that the distance covered allows. It also notes who is travelling.
  ArrayXd travel_allowance(const finished_stage& last, const stage_response& seen) {
    const ArrayXd speed = last.displacement / (gain * last.steps);
    const auto moving = speed.abs() * std::sqrt(last.steps) > travel_sigmas * seen.noise;
    direction_ = moving.select((speed * direction_ > 0).select(2 * speed.sign(), speed.sign()), 0);
    if (seen.own.sparse && !independent_) direction_ = direction_.sign();
    const ArrayXd size = (speed.square() + seen.noise.square()).sqrt();
    const ArrayXd eighth_of_the_way = speed.abs() * last.steps / 8;
    return moving.select((direction_.abs().cube().max(2) * size).min(eighth_of_the_way),
                         2 * speed.abs());
  }

  // Whether the spread is too wide and has not fallen, as it would have if it came from noise. θ
  // then circles between regions in which f is flat, and only a lower gain can help.
  bool cycles(const finished_stage& last, double widest) {
    constexpr double too_wide = 1.5, hardly_fallen = 0.7;
    const double now = (last.iterates.spread / spread_of(widest, last)).maxCoeff();
    const double earlier = std::exchange(excess_, travelling() ? math::infinity : now);
    return !travelling() && now > too_wide && now > hardly_fallen * earlier;
  }

  // The trust radii and the dither, for steps whose noise will be `noise`.
  void size_steps(const finished_stage& last, const stage_response& seen, const ArrayXd& before,
                  const ArrayXd& noise, const ArrayXd& most_noise, double k) {
    const ArrayXd taken = before.min(region.radii()), least = units_.resolution(last.iterates.mean);
    const ArrayXd expected =
        preconditioner.drift_size(seen).min(learned_preconditioner::largest_boost * taken);
    const double sigmas =
        1 + radius_in_steps + std::sqrt(2 * std::log(static_cast<double>(noise.size())));
    const ArrayXd radii =
        (sigmas * noise).max((radius_in_steps * expected).min(radius_growth(seen) * taken));
    region = trust_region(radii.isFinite()
                              .select(radii, cut * region.radii())
                              .max(least)
                              .max(units_.first_step().min(region.radii())));

    // All of θ at once is the commonest slow direction. The last trend finds any other, as a power
    // iteration would, since what the kicks along it leave behind is the next trend.
    if (noise.size() > most_for_independent_kicks) {
      constexpr double most_in_one_component = 8;
      const ArrayXd trend = last.trend / excitation_;
      const double size = std::sqrt(trend.square().mean());
      kicks.shapes.setConstant(noise.size(), 2, std::sqrt(0.5));
      if (size > 0 && std::isfinite(size)) {
        kicks.shapes.col(1) *=
            (trend / size).min(most_in_one_component).max(-most_in_one_component);
      }
    }
    // No larger than a diagonal gain would make it, or a raised slow direction would be shaken too.
    const ArrayXd step =
        (seen.own.size * preconditioner.scales()).min(expected) * std::sqrt(last.k / k);
    // Pushes must not fall below the noise, or what they show would hide under it.
    const ArrayXd most = trial_ == trial::due ? most_noise.max(noise) : most_noise;
    excitation_ =
        (dither_share * step.isFinite().select(step, 0).min(most)).max(least) * std::sqrt(k);
  }

  const precision& units_;
  bool dense_;
  bool independent_;
  ArrayXd excitation_;              // the dither at k = 1
  ArrayXd direction_;               // of travel: ±1 in the last stage, ±2 in the last two, or 0
  double excess_ = math::infinity;  // the last spread over the widest
  double linear_from_ = 1;          // a k below which the iterates were seen to be unstable
  bool normalised_ = false;
  trial trial_ = trial::not_yet;
};

}  // namespace monro::detail::root
