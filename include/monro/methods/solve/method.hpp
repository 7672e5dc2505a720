#pragma once

#include <monro/core/result.hpp>
#include <monro/hooks/expanding_truncation.hpp>
#include <monro/length/adaptive_length.hpp>
#include <monro/length/measured_kappa.hpp>
#include <monro/math/archive.hpp>
#include <monro/methods/solve/best_estimate.hpp>
#include <monro/methods/solve/domain_failures.hpp>
#include <monro/methods/solve/estimate.hpp>
#include <monro/methods/solve/field.hpp>
#include <monro/methods/solve/finished_stage.hpp>
#include <monro/methods/solve/main_run.hpp>
#include <monro/methods/solve/null_space.hpp>
#include <monro/methods/solve/options.hpp>
#include <monro/methods/solve/precision.hpp>
#include <monro/methods/solve/probes.hpp>
#include <monro/methods/solve/report.hpp>
#include <monro/methods/solve/restarts.hpp>
#include <monro/methods/solve/schedule.hpp>
#include <monro/methods/solve/step_control.hpp>
#include <monro/solver/solver.hpp>
#include <monro/statistics/batch_series.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <optional>
#include <utility>

namespace monro::detail::root {

/// The `Method` behind `solve`: the averaged recursion at a constant gain, in four kinds of stage.
///
/// - A *hold* keeps θ still, and doubles k until successive steps are uncorrelated.
/// - A *pilot* is dithered, and adapts the steps. Pilots go on until one has relaxed many times in
///   every direction, and has a fair share of the moves that the tolerance needs.
/// - The *main* run takes that pilot's steps, halved and with a longer k. The mean of its iterates
///   is the estimate, their scatter gives its error, and the pilot gives its bias.
/// - A *plain* stage begins each attempt after one that was lost. It follows the mean field with
///   one gain for all components, which is slow but cannot be misled.
class method {
 public:
  using parameter_type = VectorXd;

  [[gnu::cold]] method(field& source, const solve_options& options, const constraints& limits,
                       double epsilon)
      : source_(source),
        options_(options),
        dense_(options.jacobian || dimension(source.start()) <= options.dense_limit),
        units_(source, options, epsilon),
        main_(source, units_, options.confidence, dense_),
        steps_(units_, dense_, source.chain().independent()),
        plan_(source.size(), dense_),
        restarts_(source.size()),
        truncation_(source.start(),
                    first_box * units_.first_step()
                                    .max(source.start().abs())
                                    .max(options.relative_tolerance > 0 ? 1 : 0),
                    box_growth),
        null_(source, dense_),
        series_(source.size(), dense_ ? batches_if_dense : batches_if_diagonal) {
    if (limits.least_length) {
      kappa_.floor = [this, length = limits.least_length](const VectorXd& z) {
        return length(last_step_ + 1, source_.theta_at(z));
      };
    }
    VectorXd z;
    restart(z, false);
  }
  method(const method&) = delete;
  method& operator=(const method&) = delete;

  auto stage(const allowance& /*left*/) {
    const auto gains = [held = phase_ == phase::hold](std::uint64_t) { return held ? 0 : gain; };
    return monro::stage(source_, gains, length_, steps_.preconditioner, steps_.region,
                        steps_.dithering.kicks, null_, truncation_, *this);
  }

  /// The hook that records a stage and ends it.
  std::optional<status> stop(const step<VectorXd>& taken) {
    series_.add(phase_ == phase::hold ? taken.drift : taken.theta);
    null_.record();
    last_step_ = taken.n;
    stage_moves_ += static_cast<double>(taken.k);
    failures_.clear();
    // Of independent draws, a hold has only to show that they vary.
    if (phase_ == phase::hold && source_.chain().independent() &&
        (array(taken.drift) != series_.first()).any())
      return status::completed;
    // Unless θ is travelling, a stage whose every other step is cut short has blown up.
    const bool unstable = phase_ != phase::hold && obstacle_ != obstacle::distance &&
                          steps_.region.shortened() > (schedule::least_steps + stage_steps()) / 2;
    if (stage_steps() < stage_end_ && !unstable && truncation_.count() == truncations_) return {};
    return status::completed;
  }

  [[gnu::cold]] std::optional<status> next(result<VectorXd>& run, allowance& left) {
    max_moves_ = left.given().max_moves;
    if (run.status == status::diverged) {
      verdict_ = after_failure(run.theta);
    } else if (truncation_.count() > std::exchange(truncations_, truncation_.count())) {
      verdict_ = after_truncation(run.theta);
    } else if (phase_ == phase::plain) {
      begin_learning(run.theta);
    } else if (phase_ == phase::hold) {
      after_hold(run.theta);
    } else if (phase_ == phase::pilot) {
      after_pilot(run.theta);
    } else {
      verdict_ = after_main(run.theta);
    }
    left.spend(source_.moves() - left.moves());
    run.moves = source_.moves();
    return verdict_;
  }

  /// Whether the run converged to a larger tolerance than the present one.
  [[nodiscard]] bool reopens(const result<VectorXd>& /*run*/, status verdict,
                             const allowance& /*left*/) const {
    const estimate& found = best_.found();
    return verdict == status::converged && (found.reach() > units_.tolerance(found.centre)).any();
  }

  [[nodiscard, gnu::cold]] solution<VectorXd> report(const result<VectorXd>& run, status outcome,
                                                     const allowance& left) const {
    solution<VectorXd> fit;
    obstacle cause = obstacle_;
    if (cause == obstacle::precision && main_.has_silent_component()) cause = obstacle::silent;
    if (cause == obstacle::precision && marked_) cause = obstacle::history;
    if (repelled_ && cause < obstacle::precision) cause = obstacle::repelled;
    const bool unmixed = outcome == status::out_of_budget && is_about_mixing(cause) &&
                         !source_.chain().independent();
    fit.status = unmixed ? status::not_mixing : outcome;
    if (verdict_ == status::diverged && run.failed_step > 0) {
      fit.failed_step = run.failed_step;
      fit.failed_component = static_cast<std::size_t>(source_.free().at(run.failed_component));
    }
    fit.reason = reason_for(fit, cause, left.shortage(run));
    if (cause >= obstacle::no_root) {
      fit.escape_direction =
          source_.with_fixed(truncation_.escape() / truncation_.escape().abs().largest(), 0)
              .vector();
    }
    estimate found = verdict_ ? best_.found() : best_so_far(run.theta);
    if (fit.status == status::not_mixing) found = {found.centre};
    add_estimate(fit, source_, found, null_.directions(), dense_);
    if (options_.jacobian && !found.error.empty()) fit.jacobian = options_.jacobian(fit.theta);
    return fit;
  }

  /// Goes on from a run that had made these steps and got this far.
  void resume_from(const VectorXd& z, std::uint64_t steps) {
    last_step_ = steps;
    best_.replace({z});
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "best phase series steps plan main restarts failures", best_, phase_,
                   series_, steps_, plan_, main_, restarts_, failures_);
    archive_fields(archive, "truncation truncations escapes null kappa length verdict", truncation_,
                   truncations_, escapes_, null_, kappa_, length_, verdict_);
    archive_fields(archive, "obstacle stage_moves stage_end last_step", obstacle_, stage_moves_,
                   stage_end_, last_step_);
    archive_fields(archive, "noisy repelled marked burnt_in", noisy_, repelled_, marked_,
                   burnt_in_);
    require_sound(
        stage_moves_ >= stage_steps() && stage_moves_ <= static_cast<double>(source_.moves()),
        "the moves of a stage");
  }

 private:
  enum class phase : std::uint8_t { plain, hold, pilot, main };

  /// In first steps, in sizes of the start, or with a relative tolerance in units of θ. Travel is
  /// exponential, so a wide box costs little.
  static constexpr double first_box = 1e8, box_growth = 100;
  /// The finer series resolves more relaxations, and the coarser keeps 10⁵ components in 100 MB.
  static constexpr Index batches_if_dense = 256, batches_if_diagonal = 128;
  /// Of the steps. When the trust region cuts more, it and not the gain has set their size.
  static constexpr double saturating_share = 1.0 / 8;
  /// A count of relaxations is so noisy that this share of another may stand for it.
  static constexpr double nearly = 1.0 / 4;
  /// After so many, the box is 10²² wide and a trapped chain has had steps of 16,000 moves.
  static constexpr int most_escapes = 8;
  /// In a few hundred moves a chain that has yet to leave its first mode looks like independent
  /// draws. No length rules that out, but the chance falls exponentially.
  static constexpr double least_moves_of_a_chain = 2048;
  /// A field that has not varied, or a component that has been 0, may be waiting for a rare event,
  /// up to this many moves.
  static constexpr std::uint64_t most_moves_without_noise = 1 << 20;

  [[nodiscard]] double stage_steps() const { return static_cast<double>(series_.count()); }
  [[nodiscard]] double mean_length() const { return stage_moves_ / stage_steps(); }
  [[nodiscard]] double moves_left() const {
    return static_cast<double>(max_moves_ - std::min(max_moves_, source_.moves()));
  }
  [[nodiscard]] bool replicas_agree() const {
    return source_.agreement().holds(test_level, units_.epsilon());
  }

  [[nodiscard]] double moves_needed(const series_summary& iterates) const {
    return std::min(main_.moves_needed(iterates, stage_moves_), moves_left());
  }
  [[nodiscard]] reading read_main() const {
    reading now =
        main_.read(series_, mean_length(), steps_.region.shortened() == 0 && replicas_agree());
    // Iterates that noise does not move have steps that are lost in rounding.
    if (noisy_ && (now.iterates.spread == 0).all()) now.sound = false;
    return now;
  }

  [[gnu::cold]] void begin(phase next, stage_size size) {
    phase_ = next;
    stage_end_ = std::ceil(size.steps);
    stage_moves_ = 0;
    series_.clear();
    kappa_.mixing = plan_.mixing;
    kappa_.precision = std::max(size.k, plan_.mixing);
    length_ = adaptive_length(kappa_);
    steps_.begin(next == phase::pilot, size.steps, kappa_.precision);
    source_.begin(kappa_.precision / plan_.mixing);
  }

  void begin_pilot() {
    const bool measure = source_.chain().independent()
                             ? !noisy_ && plan_.pilot.steps >= schedule::least_steps
                             : !plan_.at_first();
    measure ? begin(phase::hold, plan_.hold()) : begin(phase::pilot, plan_.pilot);
  }

  // At a jump of h the steps are long even with no noise, so a longer k alone would not narrow
  // them.
  void begin_main(stage_size last, double relaxations, double needed) {
    const stage_size size = plan_.main_after(last, relaxations, needed);
    steps_.preconditioner.rescale(0.5);
    burnt_in_ = false;
    begin(phase::main, {2 * size.steps, std::floor(size.k / 2)});
  }

  [[gnu::cold]] void restart(VectorXd& z, bool lost) {
    restarts_.begin(lost);
    best_.restart(z, !lost);
    z = source_.start().vector();
    if (!lost) return begin_learning(z);
    steps_.restart(1 / restarts_.step_divisor());
    steps_.take_plain_steps(source_.units());
    source_.set_slopes(1 / steps_.preconditioner.scales(), z);
    plan_.reset_length(restarts_.step_divisor());
    begin(phase::plain, schedule::plain(static_cast<double>(source_.moves()),
                                        restarts_.step_divisor(), moves_left()));
  }

  void begin_learning(VectorXd& z) {
    steps_.restart(1 / restarts_.step_divisor());
    source_.set_slopes(1 / units_.first_step(), z);
    plan_.restart();
    begin_pilot();
  }

  // f was not finite: θ has left its domain, and the chain's state may be spoiled too.
  [[gnu::cold]] std::optional<status> after_failure(VectorXd& z) {
    using enum domain_failures::remedy;
    const auto remedy = failures_.add(z);
    if (remedy == give_up) {
      best_.replace({failures_.where()});
      return status::diverged;
    }
    const bool lost = restarts_.after(setback::instability) || remedy == start_again;
    if (lost || remedy == reset_chain) source_.chain().restart();
    if (lost) {
      restart(z, true);
      return std::nullopt;
    }
    // The last good θ is at the edge of the domain, and the mean of several is inside it.
    const bool several = phase_ != phase::hold && series_.count() > 3;
    z = several ? series_.mean().vector() : source_.last_finite();
    if (remedy == shorten_steps) {
      steps_.cut_gains();
      plan_.lengthen(std::numbers::sqrt2 * plan_.pilot.k);
    }
    begin(phase::pilot, plan_.pilot);
    return std::nullopt;
  }

  // Unless f pushed θ out, it was the steps that were unstable.
  [[gnu::cold]] std::optional<status> after_truncation(VectorXd& z) {
    const push last = source_.push_along(truncation_.escape());
    repelled_ = last == push::growing;
    if (last != push::inward && ++escapes_ == most_escapes) {
      obstacle_ = repelled_ ? obstacle::repelled : obstacle::no_root;
      best_.replace({source_.start() + truncation_.escape()});
      return repelled_ ? status::diverged : status::no_finite_estimate;
    }
    obstacle_ = obstacle::distance;
    plan_.after_truncation(last == push::inward, source_.chain().independent());
    restart(z, false);
    return std::nullopt;
  }

  [[gnu::cold]] void after_hold(VectorXd& z) {
    const series_summary held = series_.summary();
    const auto varying = static_cast<double>((held.spread > 0).count());
    noisy_ = noisy_ || varying > 0;
    if (source_.chain().independent() || !is_correlated(held, varying, stage_steps())) {
      return begin(phase::pilot, plan_.pilot);
    }
    if (plan_.after_correlation(mean_length())) obstacle_ = obstacle::correlated;
    restarts_.after(setback::delay) ? restart(z, true) : begin(phase::hold, plan_.hold());
  }

  [[nodiscard, gnu::cold]] finished_stage read_pilot(const VectorXd& z) const {
    const array given = options_.jacobian
                            ? source_.jacobian_from(options_.jacobian(source_.theta_at(z)), z)
                            : array();
    const series_summary iterates = series_.summary();
    return {.iterates = iterates,
            .seen = steps_.preconditioner.response(gain, given),
            .displacement = array(z) - series_.first(),
            .trend = series_.late_mean() - iterates.mean,
            .steps = stage_steps(),
            .k = mean_length(),
            .saturated = steps_.region.shortened() > saturating_share * stage_steps()};
  }

  [[nodiscard]] bool is_stationary(const finished_stage& last) const {
    // At a jump of h every gain overshoots, which does no harm once it is by so little.
    constexpr double spreads_in_tolerance = 4;
    const bool narrow =
        (spreads_in_tolerance * last.iterates.spread < units_.tolerance(last.iterates.mean)).all();
    // A component is pulled back only in the steps in which its f is not 0, or by the null space.
    const array& pulls = last.seen.own.events;
    if ((pulls > 0 && pulls < schedule::least_relaxations).any()) return false;
    if ((pulls == 0).any() && null_.directions().cols() == 0) return false;
    return last.steps >= schedule::least_steps && !last.seen.own.drifting && !last.saturated &&
           (narrow || !last.overshoots()) &&
           !starts_far(last.iterates, series_.first(), last.steps);
  }

  [[gnu::cold]] void after_pilot(VectorXd& z) {
    const finished_stage last = read_pilot(z);
    if (steps_.exceeded_reach(last)) {
      z = series_.first().vector();
      steps_.cut_gains();
      plan_.lengthen(2 * last.k);
      return begin_pilot();
    }
    const bool drifting = last.seen.own.drifting, agreed = replicas_agree();
    const bool settled = null_.update(steps_.preconditioner.regression().determined() &&
                                      plan_.shows_rare_events(stage_moves_));
    double rate = 0;
    if (agreed && settled && is_stationary(last)) {
      rate = std::min(last.slowest_rate(), steps_.dithering.relaxations(series_) / last.steps);
      plan_.count_trial();
    }
    const double relaxations = std::min(last.iterates.relaxations.smallest(), rate * last.steps);
    const bool relaxed = relaxations >= schedule::least_relaxations;
    obstacle_ = drifting ? obstacle::distance : obstacle::slow_return;
    if (!agreed && plan_.after_disagreement(last)) obstacle_ = obstacle::replicas;
    best_.add(series_, stage_moves_, z, drifting);

    const double distance = ((array(z) - source_.start()) / units_.first_step()).abs().largest();
    if (steps_.frozen(last) ||
        (!relaxed && restarts_.ends_attempt(last, stage_moves_, distance, agreed)))
      return restart(z, true);
    if (steps_.dithering.accepts(relaxed, relaxations >= schedule::least_relaxations * nearly)) {
      obstacle_ = noisy_ ? obstacle::precision : obstacle::no_noise;
      repelled_ = false;
      restarts_.clear();
      z = last.iterates.mean.vector();
      const stage_size size{last.steps, last.k};
      const double needed = moves_needed(last.iterates);
      if (plan_.after_relaxed(size, needed)) {
        main_.follow(last, steps_.preconditioner, rate, relaxations);
        // The least of many noisy counts is too low a guide.
        const double typical = std::max(relaxations, last.iterates.relaxations.mean() * nearly);
        return begin_main(size, typical, needed);
      }
    }
    const double k = steps_.adapt(last, plan_.limits(moves_left()));
    plan_.after_pilot(last, k, relaxed, steps_.travelling());
    const array outside = source_.overshoot(last.iterates.mean) > 2 * last.iterates.spread;
    source_.set_slopes(outside.select(source_.slopes(), 1 / steps_.preconditioner.scales()), z);
    begin_pilot();
  }

  [[gnu::cold]] std::optional<status> after_main(VectorXd& z) {
    reading now = read_main();
    const double to_relax =
        plan_.relaxations_after(main_.earlier_relaxations(), main_.weak_slope());
    now.shortfall = std::max(now.shortfall, to_relax / now.relaxations);
    if (!source_.chain().independent())
      now.shortfall = std::max(now.shortfall, least_moves_of_a_chain / stage_moves_);
    const bool agreed = now.sound || replicas_agree();
    obstacle_ = !agreed ? obstacle::replicas : noisy_ ? obstacle::precision : obstacle::no_noise;
    if (agreed && now.relaxations < schedule::least_relaxations / 2)
      obstacle_ = obstacle::slow_return;
    if (now.sound && now.shortfall <= 1) {
      using enum main_run::finding;
      const bool jacobian = dense_ && !options_.jacobian && null_.directions().cols() == 0;
      const bool waiting =
          (!noisy_ || main_.has_silent_component()) && source_.moves() <= most_moves_without_noise;
      const auto finding =
          waiting  ? unaffordable
          : noisy_ ? main_.check(now, stage_moves_, plan_.mixing, moves_left(), jacobian)
                   : passed;
      if (finding == rough || finding == weak) return after_main(z);
      if (finding == passed) {
        best_.replace(now.found);
        return noisy_ || source_.chain().independent() ? status::converged : status::not_mixing;
      }
      if (finding == repelled) {
        best_.replace({z});
        restart(z, true);
        return std::nullopt;
      }
      marked_ = marked_ || finding == history;
      now.sound = false;
    }
    go_on_from(now, z, agreed);
    return std::nullopt;
  }

  // The main run starts again, goes on, becomes the pilot of a longer one, or gives way to pilots.
  [[gnu::cold]] void go_on_from(const reading& now, VectorXd& z, bool agreed) {
    const stage_size last{stage_steps(), mean_length()};
    const bool final_stage = moves_left() < 2 * stage_moves_;
    if (!final_stage && (now.found.bias > 0).any() &&
        starts_far(now.iterates, series_.first(), last.steps) && !std::exchange(burnt_in_, true)) {
      return begin(phase::main, last);
    }
    if (final_stage ||
        (now.sound && plan_.worth_extending(stage_moves_, now.shortfall, now.fixed_share))) {
      stage_end_ = schedule::extended(last.steps, now.shortfall);
      return;
    }
    const bool relaxed = now.sound && now.relaxations >= schedule::least_relaxations;
    best_.replace(relaxed ? now.found : estimate{now.iterates.mean}, stage_moves_);
    z = best_.found().centre.vector();
    if (relaxed) {
      main_.follow(now, last.k);
      // If k did not narrow the iterates, their errors say nothing of the moves that are needed.
      return begin_main(last, now.relaxations, now.variance_fell ? moves_needed(now.iterates) : 0);
    }
    // Unless the iterates ran in a cycle, the pilots take back the gain that they had.
    now.ratio <= main_run::least_ratio ? steps_.cut_gains() : steps_.preconditioner.rescale(2);
    plan_.after_unsound_main(last, agreed);
    begin_pilot();
  }

  // When the run is cut short.
  [[nodiscard, gnu::cold]] estimate best_so_far(const VectorXd& z) const {
    const estimate& found = best_.found();
    if (phase_ != phase::main && best_.earlier_is_better()) return best_.earlier();
    if (phase_ == phase::hold || series_.count() < 2) {
      const bool kept = !found.centre.empty() && (best_.moves() > 0 || phase_ == phase::hold);
      return kept ? found : estimate{z};
    }
    if (phase_ == phase::main && !(best_.measured() && stage_moves_ < best_.moves())) {
      const reading now = read_main();
      if (now.sound && now.relaxations >= schedule::least_relaxations / 2) return now.found;
    }
    if (best_.measured()) return found;
    return {obstacle_ == obstacle::distance ? array(z) : best_.pooled_with(series_, stage_moves_)};
  }

  field& source_;
  const solve_options& options_;
  bool dense_;
  precision units_;
  main_run main_;
  step_control steps_;
  schedule plan_;
  restarts restarts_;
  expanding_truncation truncation_;
  null_space null_;
  measured_kappa<VectorXd> kappa_;
  adaptive_length<measured_kappa<VectorXd>> length_{kappa_};

  phase phase_ = phase::pilot;
  batch_series series_;  // the iterates of this stage, or in a hold its drifts
  double stage_moves_ = 0;
  double stage_end_ = 0;
  std::uint64_t last_step_ = 0;
  std::uint64_t max_moves_ = 0;

  best_estimate best_;
  obstacle obstacle_ = obstacle::distance;
  std::optional<status> verdict_;

  domain_failures failures_;
  std::uint64_t truncations_ = 0;
  int escapes_ = 0;
  bool noisy_ = false;
  bool repelled_ = false;
  bool marked_ = false;  // whether a fresh chain has disagreed
  bool burnt_in_ = false;
};

}  // namespace monro::detail::root
