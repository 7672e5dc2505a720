#pragma once

#include <monro/core/averaged_robbins_monro.hpp>
#include <monro/core/hook_calls.hpp>
#include <monro/gain/constant_gain.hpp>
#include <monro/length/fixed_length.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>
#include <monro/models/pairwise/average.hpp>
#include <monro/models/pairwise/chain.hpp>
#include <monro/models/pairwise/check.hpp>
#include <monro/models/pairwise/curvature.hpp>
#include <monro/models/pairwise/memory.hpp>
#include <monro/models/pairwise/options.hpp>
#include <monro/models/pairwise/schedule.hpp>
#include <monro/models/pairwise/scores.hpp>
#include <monro/models/pairwise/trial.hpp>
#include <monro/models/pairwise/weights.hpp>
#include <monro/parallel/thread_executor.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

namespace monro {

/// Fits a pairwise model with up to many millions of parameters, with no gain or k to choose. It
/// trains on persistent chains, and judges the averaged θ on new ones.
class pairwise_solver {
 public:
  static constexpr std::size_t chains = 2048;  ///< Those that are trained.

  pairwise_solver(pairwise_graph graph, pairwise_data data, pairwise_options options = {})
      : options_(validated(std::move(options), graph)),
        executor_(options_.threads),
        objective_(std::move(graph), std::move(data), options_.penalty, executor_),
        main_(first_checks()),
        chain_(objective_, chains, options_.seed, executor_),
        run_{options_.start.size() > 0 ? std::move(options_.start) : objective_.start()},
        average_(run_.theta) {
    tick();
  }
  pairwise_solver(const pairwise_solver&) = delete;
  pairwise_solver& operator=(const pairwise_solver&) = delete;

  /// Goes on to the end, or until a hook stops it. Observers see each step once. Stopping rules are
  /// also asked during a check, with the step before it.
  template <Watcher<Eigen::VectorXf>... Hooks>
  pairwise_fit run(Hooks&&... hooks) {
    if (run_.steps == 0) (detail::start(hooks, run_.theta), ...);
    const status outcome = go_on([&](const step<Eigen::VectorXf>& taken, bool is_new) {
      if (is_new) (detail::observe(hooks, taken), ...);
      return detail::ask(taken, hooks...);
    });
    const bool is_average = last_is_best_ || !main_.plan.has_best();
    return {outcome, is_average ? average_.value() : best_, current().plan.best(), run_.moves};
  }

  /// Loads into a solver that was constructed with the same arguments, but for threads and limits.
  /// The time limit starts anew.
  template <class Archive>
  void serialize(Archive& archive) {
    archive(main_.plan, chain_, run_, average_, sweep_seconds_);
    if (main_.plan.has_best()) best_.resize(run_.theta.size());
    detail::archive_value(archive, best_);
    detail::archive_optional(archive, main_.trial, [this] { start_check(main_, 1); });
    archive(main_.rng);  // after the check, which draws from it as it starts
  }

 private:
  using clock = std::chrono::steady_clock;
  using schedule = detail::pairwise::schedule;
  using watcher = std::function<std::optional<status>(const step<Eigen::VectorXf>&, bool)>;

  struct checks {
    schedule plan;
    generator rng;
    std::optional<detail::pairwise::trial> trial = std::nullopt;
  };

  [[nodiscard]] checks first_checks() const {
    generator rng(options_.seed, 1);
    const double curvature =
        detail::pairwise::largest_curvature(objective_, chains, rng, executor_);
    return {schedule(options_.tolerance, 1.5 / curvature, objective_.graph().sites()), rng};
  }

  checks& current() { return last_ ? *last_ : main_; }

  static pairwise_options validated(pairwise_options options, const pairwise_graph& graph) {
    detail::require_positive("the tolerance", options.tolerance);
    detail::require(options.max_seconds >= 0, "the time limit must be at least 0, not ",
                    options.max_seconds);
    if (options.start.size() > 0) graph.require_parameters(options.start.size());
    require_pairwise_memory(graph.sites(), graph.edges().size(), graph.states(), options.max_bytes);
    return options;
  }

  status go_on(const watcher& watch) {
    ticked_ = clock::now();
    std::optional<status> verdict;
    while (!verdict && !current().plan.is_over() && seconds_ < options_.max_seconds) {
      if (current().trial) {
        verdict = check(current(), watch);
      } else if (!last_ && main_.plan.k() <= moves_left() && !time_is_short()) {
        verdict = train(watch);
      } else if (!last_) {
        last_ = main_;
      } else if (!last_->plan.has_best() ||
                 (last_->plan.is_undecided(run_.moves) && stride() == schedule::full_stride)) {
        start_check(*last_, stride());
      } else {
        break;
      }
    }
    return verdict && !current().plan.is_over() ? *verdict : current().plan.outcome();
  }

  std::optional<status> train(const watcher& watch) {
    std::optional<status> verdict;
    bool due = false;
    const auto pause = [&](const step<Eigen::VectorXf>& taken) {
      const double seconds = tick() / static_cast<double>(taken.k);
      sweep_seconds_ +=
          (seconds - sweep_seconds_) / static_cast<double>(std::min<std::uint64_t>(taken.n, 32));
      due = main_.plan.check_is_due(taken, [&] { return trained_error(taken.theta); });
      due = due && stride() == schedule::full_stride;
      verdict = watch(taken, true);
      return verdict || due || time_is_short();
    };
    const budget limits{.steps = unlimited, .moves = moves_left()};
    run_ = averaged_robbins_monro(std::move(run_), chain_, constant_gain{main_.plan.gain()},
                                  fixed_length{main_.plan.k()}, limits, average_, pause);
    if (run_.status == status::diverged) return status::diverged;
    if (due) start_check(main_, schedule::full_stride);
    return verdict;
  }

  [[nodiscard]] double trained_error(const Eigen::VectorXf& theta) const {
    return average_.recent_drift(theta, objective_.graph().couplings()) /
           std::sqrt(objective_.squared_scale());
  }

  void start_check(checks& by, std::uint64_t stride) const {
    by.trial.emplace(objective_, by.plan.group_size(), stride, by.rng);
  }

  std::optional<status> check(checks& by, const watcher& watch) {
    chain_.sampler().prepare(average_.value());
    const Eigen::VectorXf no_drift;
    while (!by.trial->done()) {
      by.trial->advance(chain_.sampler());
      tick();
      const auto verdict =
          watch({run_.steps, run_.theta, no_drift, by.plan.gain(), by.plan.k(), run_.moves}, false);
      if (verdict || seconds_ >= options_.max_seconds) return verdict;
    }
    const pairwise_check found =
        detail::pairwise::judge(objective_, average_.value(), *by.trial, executor_).verdict();
    const bool is_best =
        by.plan.take(found, run_.moves, trained_error(run_.theta)) == schedule::lesson::keep;
    if (last_) {
      last_is_best_ = last_is_best_ || is_best;
    } else if (is_best) {
      best_ = average_.value();
    } else {
      average_.restart(run_.theta = best_);
    }
    by.trial.reset();
    tick();
    return std::nullopt;
  }

  [[nodiscard]] std::uint64_t moves_left() const {
    return options_.max_sweeps - std::min(run_.moves, options_.max_sweeps);
  }

  // Returns the seconds since the last call.
  double tick() {
    const auto before = std::exchange(ticked_, clock::now());
    const double passed = std::chrono::duration<double>(ticked_ - before).count();
    seconds_ += passed;
    return passed;
  }

  // Counted in steps of training, which overstates it.
  [[nodiscard]] double check_seconds() const {
    using detail::pairwise::trial;
    const auto sweeps = trial::groups * (last_ ? *last_ : main_).plan.group_size() * trial::parts *
                        schedule::full_stride;
    return sweep_seconds_ * static_cast<double>(sweeps) / chains;
  }

  // The last check gets up to a third of the time, and is cut short if it needs more.
  [[nodiscard]] bool time_is_short() const {
    return seconds_ + std::min(1.25 * check_seconds(), options_.max_seconds / 3) >=
           options_.max_seconds;
  }

  [[nodiscard]] std::uint64_t stride() const {
    const double share = (options_.max_seconds - seconds_) / check_seconds();
    if (!(share < 1)) return schedule::full_stride;
    return static_cast<std::uint64_t>(std::max(1.0, share * schedule::full_stride));
  }

  clock::time_point ticked_ = clock::now();
  pairwise_options options_;
  thread_executor executor_;
  pairwise_objective objective_;
  checks main_;
  // The checks at the end of a budget work on a copy that is not saved, so that a run with a larger
  // budget goes on as if there had been none.
  std::optional<checks> last_;
  bool last_is_best_ = false;
  pairwise_chain<> chain_;
  result<Eigen::VectorXf> run_;
  detail::pairwise::recent_average average_;
  Eigen::VectorXf best_;
  double seconds_ = 0;
  double sweep_seconds_ = 0;
};

/// Runs a `pairwise_solver`.
template <Watcher<Eigen::VectorXf>... Hooks>
pairwise_fit fit_pairwise(pairwise_graph graph, pairwise_data data, pairwise_options options = {},
                          Hooks&&... hooks) {
  return pairwise_solver(std::move(graph), std::move(data), std::move(options)).run(hooks...);
}

}  // namespace monro
