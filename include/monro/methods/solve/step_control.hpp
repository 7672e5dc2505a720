#pragma once

#include <monro/hooks/trust_region.hpp>
#include <monro/math/archive.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/excitation.hpp>
#include <monro/methods/solve/finished_stage.hpp>
#include <monro/methods/solve/precision.hpp>
#include <monro/solver/learned_preconditioner.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <utility>

namespace monro::detail::root {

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
/// distance that it has just covered. The trust region is only a guard against outliers, since
/// steps that it shortens no longer follow the mean field.
class step_control {
 public:
  step_control(const precision& units, bool dense, bool independent)
      : preconditioner(units.first_step(), dense),
        region(units.first_step()),
        units_(units),
        dense_(dense),
        independent_(independent) {}

  learned_preconditioner preconditioner;
  trust_region region;
  excitation dithering;

  /// Forgets all that it has learned, and takes steps of this share of a tolerance. The variance
  /// that it allows the iterates falls by as much.
  [[gnu::cold]] void restart(double share) {
    first_ = share * units_.first_step();
    spread_share_ = std::sqrt(share);
    preconditioner = learned_preconditioner(first_, dense_);
    region = trust_region(radius_in_steps * first_);
    dithering.restart(first_, dense_);
    direction_ = array(first_.size());
    last_spread_ = math::infinity;
    normalised_ = false;
    reach_ = {};
  }

  /// Takes one gain for all of f, whose components `units` has scaled: the largest at which no step
  /// from the start would exceed the first.
  [[gnu::cold]] void take_plain_steps(const array& units) {
    if (first_size_.empty()) return;
    const double common = (first_ * units / first_size_).smallest();
    const array scales = common / units;
    if ((scales > 0 && scales.finite()).all()) preconditioner.rescale(scales / first_);
    region = trust_region(radius_growth * region.radii());
  }

  /// Shortens the steps, which have left the domain of f or become a cycle.
  void cut_gains() {
    preconditioner.rescale(cut);
    region = trust_region(cut * region.radii());
    dithering.rescale(cut);
    reach_ = {};
  }

  /// A pilot is dithered and watched, and any other stage is not.
  void begin(bool pilot, double steps, double k) {
    using enum trust_region::shorten;
    region = trust_region(region.radii(), preconditioner.coupled() ? whole : each);
    preconditioner.watch(pilot);
    dithering.begin(pilot, steps, k);
  }

  /// Whether a component has travelled the same way for two stages.
  [[nodiscard]] bool travelling() const { return (direction_.abs() > 1).any(); }
  /// Whether θ went much further than its steps were meant to take it, though it had been at rest.
  /// It may have crossed into the basin of another root.
  [[nodiscard]] bool exceeded_reach(const finished_stage& last) const {
    return !reach_.empty() &&
           (last.displacement.abs().max(2 * last.iterates.spread) > reach_).any();
  }
  /// Whether some gain has been cut so far that f is lost in the rounding of θ.
  [[nodiscard]] bool frozen(const finished_stage& last) const {
    constexpr double lost = 1e-3;
    if (!normalised_) return false;
    const array size = preconditioner.drift_size(last.seen);
    return (last.seen.own.size > 0 && size < lost * units_.resolution(last.iterates.mean)).any();
  }

  /// Adapts everything, and returns the next k.
  [[gnu::cold]] double adapt(finished_stage last, length_limits limits) {
    const auto d = static_cast<double>(last.displacement.size());
    stage_response& seen = last.seen;
    const array before = preconditioner.drift_size(seen), travel = travel_allowance(last);
    const bool may_lengthen = last.steps >= steps_to_judge && limits.affordable > last.k;
    if (may_lengthen) limits.least = std::max(limits.least, length_for_trouble(last));
    if (may_lengthen && has_rare_events(last) && !preconditioner.coupled()) seen.slopes = {};

    const array integration = last.integration();
    const array guessed = units_.guessed_step();
    const auto allowed = [&](double tolerances) {
      return spread_of(tolerances, last).max(guessed);
    };
    const auto drift_for = [&](double tolerances) {
      return (allowed(tolerances) / (gain * integration)).max(travel);
    };
    const double linear_from = std::max(draws_a_component * d, draws_for_linearity * limits.mixing);
    const double widest = wide_spread(last, seen.own.sparse ? 0 : last.k / linear_from);
    const array narrow = drift_for(narrow_spread(d)), wide = drift_for(widest);
    // A tolerance that the budget cannot reach says nothing of how wide a spread will be needed.
    const bool regular = !seen.own.sparse && !last.overshoots() && !last.saturated;
    const bool short_budget = regular && limits.affordable < short_budget_times * last.k;
    const bool lengthen = may_lengthen && !short_budget && (!last.overshoots() || last.saturated);
    const double longest = lengthen ? std::min(most_growth * last.k, limits.affordable) : last.k;
    // The largest of d noisy estimates overstates the largest of their true values.
    const double largest_of_d = 1 + std::log(d) / 4, overstated = lengthen ? largest_of_d : 1;
    array most = (longest < linear_from ? narrow : wide) * std::sqrt(overstated * longest / last.k);
    const double aimed = longest < linear_from ? narrow_spread(0) : widest;
    reach_ = stray_spreads * largest_of_d * allowed(aimed);
    if (short_budget || seen.own.drifting || travelling() || !normalised_) reach_ = {};
    if (short_budget) most = most.max(short_budget_boost * before);

    double k = last.k;
    array noise = first_;
    if (!std::exchange(normalised_, true)) {
      if (first_size_.empty()) first_size_ = seen.own.size;
      preconditioner.rescale((before > 0 && before.finite()).select(noise / before, 1));
    } else {
      noise = preconditioner.adapt(seen, most);
      // A higher gain also shortens the relaxation, so the spread rises only as its square root.
      const array relief =
          (noise > seen.noise).select((noise / seen.noise).min(integration.square()), 1);
      const auto length_for = [&](const array& limit) {
        return last.k * ((noise / limit).square() / relief).largest() / overstated;
      };
      const double wanted = std::max(length_for(wide), std::min(linear_from, length_for(narrow)));
      if (wanted > 2 * last.k) k = std::min(wanted, longest);
    }
    if (const double to = cut_of_cycle(last, widest); to < 1 && !short_budget) {
      const double raised =
          (before > 0).select(preconditioner.drift_size(seen) / before, 0).largest();
      const double factor = raised > to ? to / raised : 1;
      preconditioner.rescale(factor);
      noise *= factor;
      k = last.k;
    }
    k = std::ceil(std::max({k, limits.least, limits.mixing}));
    size_steps(last, before, noise * std::sqrt(last.k / k), narrow, k);
    return k;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive,
                   "preconditioner region dithering first first_size reach direction last_spread "
                   "spread_share normalised",
                   preconditioner, region, dithering, first_, first_size_, reach_, direction_,
                   last_spread_, spread_share_, normalised_);
  }

 private:
  static constexpr double cut = 0.25;
  static constexpr double most_growth = 3;      // of k, from one pilot to the next
  static constexpr double steps_to_judge = 20;  // fewer say too little of the noise to change k
  static constexpr double radius_in_steps = 4;  // in root mean squares of a step
  static constexpr double radius_growth = 8;    // from one pilot to the next, as travel may grow
  static constexpr double above_noise = 16;     // where f is all response and no noise
  /// A k that can grow no more than this leaves the budget too few pilots to raise the gains by.
  static constexpr double short_budget_times = 32;
  static constexpr double short_budget_boost = 4;  // so each of them may raise the gains this much
  static constexpr double travel_sigmas = 3;       // further than a random walk would go
  /// In least squares, or a table that is updated one entry at a time, a step at the full gain is
  /// stable once it averages this many draws for each component.
  static constexpr double draws_a_component = 2;
  /// h often bends over the error that one draw would give. A step at the full gain moves θ by a
  /// sixteenth of that once it averages this many independent ones.
  static constexpr double draws_for_linearity = 64;
  static constexpr double stray_spreads = 4;  // which normal iterates of one component seldom reach

  /// In tolerances. The effects of curvature add up over the components, and the tolerance does
  /// not.
  static double narrow_spread(double d) { return 1 + 3 / (1 + d / 200); }
  /// The same once k is long enough to trust: that of a pilot with a twentieth of the moves needed.
  /// It widens up to fourfold as k passes that many times over, which makes the pilots cheap.
  static double wide_spread(const finished_stage& last, double times_over) {
    return std::sqrt(std::max(last.steps, 64.0)) * std::clamp(times_over, 1.0, 4.0);
  }
  [[nodiscard]] array spread_of(double tolerances, const finished_stage& last) const {
    return units_.times_tolerance(spread_share_ * tolerances, last.iterates.mean,
                                  last.iterates.spread);
  }

  // Rare events mislead the regression. Each component should have several in a step.
  static bool has_rare_events(const finished_stage& last) {
    const auto d = static_cast<double>(last.displacement.size());
    return last.seen.own.sparse && last.k < draws_a_component * d;
  }
  // The k that would cure rare events, or steps that the trust region had to cut at rest.
  static double length_for_trouble(const finished_stage& last) {
    constexpr double for_rare_events = 4, for_cut_steps = 2;
    const auto d = static_cast<double>(last.displacement.size());
    return std::max(
        last.saturated && !last.seen.own.drifting ? for_cut_steps * last.k : 0,
        has_rare_events(last) ? std::min(for_rare_events * last.k, draws_a_component * d) : 0);
  }

  // The size of P f that the distance covered allows. It also notes who is travelling.
  [[gnu::cold]] array travel_allowance(const finished_stage& last) {
    const array speed = last.displacement / (gain * last.steps);
    const array moving = speed.abs() * std::sqrt(last.steps) > travel_sigmas * last.seen.noise;
    direction_ = moving.select((speed * direction_ > 0).select(2 * speed.sign(), speed.sign()), 0);
    // If a chain's f is sparse, what looks like a drift may be a state that it has yet to visit.
    if (last.seen.own.sparse && !independent_) direction_ = direction_.sign();
    const array size = (speed.square() + last.seen.noise.square()).sqrt();
    // An eighth of the way in one step, which a stage of a few steps must exceed to gain speed.
    const array part_of_the_way = speed.abs() * std::max(last.steps / 8, 4.0);
    return moving.select((direction_.abs().cube().max(2) * size).min(part_of_the_way),
                         2 * speed.abs());
  }

  // A spread that is too wide, and has not fallen as it would have if it came from noise, is a
  // cycle between regions in which f is flat. Its width goes as the gain, which must fall by this
  // factor.
  double cut_of_cycle(const finished_stage& last, double widest) {
    constexpr double too_wide = 1.5, hardly_fallen = 0.7, deepest_cut = 1.0 / 64;
    const double spread = widest * (last.iterates.spread / spread_of(widest, last)).largest();
    const double earlier = std::exchange(last_spread_, travelling() ? math::infinity : spread);
    const bool cycles =
        !travelling() && spread > too_wide * widest && spread > hardly_fallen * earlier;
    return cycles ? std::clamp(widest / spread, deepest_cut, cut) : 1;
  }

  // The trust radii and the dither, for steps whose noise will be `noise`.
  [[gnu::cold]] void size_steps(const finished_stage& last, const array& before, const array& noise,
                                const array& most_noise, double k) {
    const array taken = before.min(region.radii()), least = units_.resolution(last.iterates.mean);
    const array expected =
        preconditioner.drift_size(last.seen).min(learned_preconditioner::largest_boost * taken);
    const double sigmas =
        1 + radius_in_steps + std::sqrt(2 * std::log(static_cast<double>(noise.size())));
    const array radii =
        (sigmas * noise).max((radius_in_steps * expected).min(radius_growth * taken));
    region = trust_region(radii.finite()
                              .select(radii, cut * region.radii())
                              .max(least)
                              .max(first_.min(region.radii())));

    // No larger than a diagonal gain would make it, or a raised slow direction would be shaken too.
    // What f owes to the last dither must not keep up the next.
    const component_rates& own = last.seen.own;
    const array own_size = (own.size > above_noise * own.noise).select(own.size / 8, own.size);
    const array step = (own_size * preconditioner.scales()).min(expected) * std::sqrt(last.k / k);
    // Pushes must not fall below the noise, or what they show would hide under it.
    const array most = dithering.pushing() ? most_noise.max(noise) : most_noise;
    dithering.adapt(step.finite().select(step, 0).min(most), k, last.trend, least);
  }

  const precision& units_;
  bool dense_;
  bool independent_;
  array first_;                          // the length of the first steps
  array first_size_;                     // of F, in the first pilot of all
  array reach_;                          // of the next pilot; empty if it may go anywhere
  array direction_;                      // of travel: ±1 in the last stage, ±2 in the last two
  double last_spread_ = math::infinity;  // in tolerances
  double spread_share_ = 1;
  bool normalised_ = false;
};

}  // namespace monro::detail::root
