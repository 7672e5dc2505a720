#pragma once

#include <monro/core/concepts.hpp>
#include <monro/gain/constant_gain.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/deferred.hpp>
#include <monro/math/require.hpp>
#include <monro/models/gibbs_length.hpp>
#include <monro/models/pairwise/chain.hpp>
#include <monro/models/pairwise/check_planner.hpp>
#include <monro/models/pairwise/check_series.hpp>
#include <monro/models/pairwise/curvature.hpp>
#include <monro/models/pairwise/options.hpp>
#include <monro/models/pairwise/recent_iterates.hpp>
#include <monro/models/pairwise/residuals.hpp>
#include <monro/models/pairwise/version_1.hpp>
#include <monro/solver/solver.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

namespace monro::detail::pairwise {

/// The `Method` of `fit_pairwise`. A stage trains at one gain until a check is due, and the check
/// on the average of θ decides what follows.
template <Executor E>
class method {
  using Objective = deferred_t<pairwise_objective, E>;
  using Theta = typename Objective::parameter_type;
  using Checks = check_series<Objective>;

 public:
  using parameter_type = Theta;

  /// Keeps a reference to the objective.
  method(const Objective& objective, const Theta& theta, const pairwise_options& options,
         const E& executor)
      : objective_(objective),
        checks_(first_checks(objective, options, executor)),
        chain_(objective, trained_chains, options.seed, executor),
        length_(theta, objective.graph().couplings(), options.max_sweeps),
        planner_(chain_.replicas()),
        iterates_(theta) {}

  auto stage(const allowance& left) {
    left_ = &left;
    planner_.begin_stage(left);
    const bool trains = !checks_.plan.is_over() && !planner_.time_is_short(checks_, left);
    const std::uint64_t sweeps =
        std::min(length_.sweeps_left(sweeps_), planner_.affordable_sweeps(checks_, left));
    return monro::stage(chain_, constant_gain{checks_.plan.gain}, length_.at_least(checks_.plan.k),
                        *this)
        .of_replicas(chain_.replicas())
        .within(trains ? sweeps : 0);
  }

  void observe(const step<Theta>& taken) {
    sweeps_ = taken.moves;
    iterates_.observe(taken);
    last_checks_.reset();
  }

  std::optional<status> stop(const step<Theta>& taken) {
    planner_.time_step(*left_, taken.k);
    check_due_ = checks_.plan.check_is_due(taken.n, sweeps_, [&] {
      return trained_error(taken.theta);
    }) && planner_.has_time_for(checks_, *left_);
    if (check_due_) return status::completed;
    if (planner_.time_is_short(checks_, *left_)) return status::out_of_budget;
    return std::nullopt;
  }

  std::optional<status> next(result<Theta>& run, allowance& left) {
    if (run.status == status::diverged) return status::diverged;
    if (check_due_) {
      if (!checks_.chains) {
        if (left.moves_left() / checks_.moves_a_stride() < full_stride) return status::stopped;
        last_checks_.reset();
        checks_.begin(full_stride);
      }
      const std::optional<bool> is_best = finish_check(checks_, run, left);
      if (!is_best) return status::stopped;
      check_due_ = false;
      if (*is_best) {
        best_ = iterates_.average();
      } else {
        iterates_.restart(run.theta = best_, 0);
      }
    }
    return checks_.plan.is_over() ? std::optional(checks_.plan.outcome()) : std::nullopt;
  }

  [[nodiscard]] bool reopens(const result<Theta>& /*run*/, status verdict,
                             const allowance& /*left*/) const {
    return verdict != status::diverged && !checks_.plan.is_over();
  }

  /// Checks the last average. This works on a copy of the checks, which the next step drops, so
  /// that a run with a larger budget goes on as if there had been none.
  void wind_up(const result<Theta>& run, allowance& left) {
    if (checks_.chains) return;
    if (!last_checks_ || (last_is_short_ && planner_.stride(checks_, left) == full_stride)) {
      last_checks_ = checks_;
      last_is_best_ = last_is_short_ = false;
    }
    Checks& last = *last_checks_;
    while (!last.plan.is_over()) {
      if (!last.chains) {
        const std::uint64_t stride = planner_.stride(last, left);
        const bool undecided = last.plan.inconclusive || run.moves > last.plan.checked_at;
        if (last.plan.has_best() ? !undecided || stride < full_stride : stride == 0) return;
        last_is_short_ = stride < full_stride;
        last.begin(stride);
      }
      const std::optional<bool> is_best = finish_check(last, run, left);
      if (!is_best) return;
      last_is_best_ = last_is_best_ || *is_best;
    }
  }

  [[nodiscard]] pairwise_fit report(const result<Theta>& run, status outcome,
                                    const allowance& left) const {
    const schedule& plan = (last_checks_ ? *last_checks_ : checks_).plan;
    const bool is_average = (last_checks_ && last_is_best_) || !checks_.plan.has_best();
    const bool diverged = outcome == status::diverged;
    return {.status = diverged ? outcome : plan.outcome(),
            .theta = is_average ? iterates_.average() : best_,
            .check = plan.best,
            .sweeps = run.moves,
            .reason = diverged ? "a step was not finite" : reason(plan, run, left)};
  }

  template <class Archive>
  void serialize(Archive& archive) {
    bool wound_up = last_checks_.has_value();
    archive_fields(archive, "checks check_due chain length sweeps iterates wound_up", checks_,
                   check_due_, chain_, length_, sweeps_, iterates_, wound_up);
    require_sound(check_due_ || !checks_.chains, "the state of a check");
    best_.resize(checks_.plan.has_best() ? objective_.graph().parameters() : 0);
    archive_fields(archive, "best", best_);
    if (!wound_up) return last_checks_.reset();
    if (!last_checks_) last_checks_ = checks_;
    archive_fields(archive, "last_checks last_is_best last_is_short", *last_checks_, last_is_best_,
                   last_is_short_);
  }

  /// Returns where the run had got to.
  template <class Archive>
  result<Theta> load_version_1(Archive& archive, std::uint64_t first) {
    result<Theta> run = read_version_1(archive, first, checks_, chain_, iterates_, best_);
    sweeps_ = run.moves;
    check_due_ = false;
    last_checks_.reset();
    return run;
  }

  [[nodiscard]] std::uint64_t replicas() const { return chain_.replicas(); }

 private:
  static constexpr std::uint64_t full_stride = fresh_chains::full_stride;

  static Checks first_checks(const Objective& objective, const pairwise_options& options,
                             const E& executor) {
    constexpr double relative_gain = 1.5;  // over the curvature; from 2 on the steps are unstable
    generator rng(options.seed, 1);
    const double gain = relative_gain / largest_curvature(objective, trained_chains, rng, executor);
    return {&objective, {options.tolerance, objective.graph().sites(), gain}, rng};
  }

  // The relative error that the trained chains show.
  [[nodiscard]] double trained_error(const Theta& theta) const {
    return iterates_.drift(theta, objective_.graph().couplings()) /
           std::sqrt(objective_.squared_scale());
  }

  // Returns whether the average is the best model so far, or nothing if the check has to wait.
  std::optional<bool> finish_check(Checks& checks, const result<Theta>& run, allowance& left) {
    fresh_chains& chains = *checks.chains;
    if (left.seconds_left() <= 0) return std::nullopt;
    chain_.sampler().prepare(iterates_.average());
    while (!chains.done()) {
      if (chains.next_moves() > left.moves_left()) return std::nullopt;
      left.spend(chains.next_moves());
      chains.advance(chain_.sampler());
      if (left.must_pause()) return std::nullopt;
    }
    const pairwise_check found =
        residual_products(objective_, iterates_.average(), chains, chain_.sampler().executor())
            .summary();
    checks.chains.reset();
    left.tick();
    return checks.plan.update(found, run.moves, trained_error(run.theta));
  }

  [[nodiscard]] std::string reason(const schedule& plan, const result<Theta>& run,
                                   const allowance& left) const {
    if (plan.outcome() == status::converged) return "fresh chains are within the tolerance";
    return message(
        plan.is_over()
            ? message(schedule::most_setbacks, " checks in a row found no better model")
            : length_.shortage(run, checks_.plan.k,
                               left.refused_step() || planner_.time_is_short(checks_, left)),
        plan.mixes ? "" : ", and a check found slow mixing",
        plan.has_best() ? "" : ", and no model was checked");
  }

  const Objective& objective_;
  const allowance* left_ = nullptr;  // during a stage
  Checks checks_;
  bool check_due_ = false;
  pairwise_chain<E> chain_;
  gibbs_length<Theta> length_;
  std::uint64_t sweeps_ = 0;
  check_planner<Checks> planner_;
  recent_iterates<Theta> iterates_;
  Theta best_;
  std::optional<Checks> last_checks_;
  bool last_is_best_ = false;
  bool last_is_short_ = false;
};

}  // namespace monro::detail::pairwise
