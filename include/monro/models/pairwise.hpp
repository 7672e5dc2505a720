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
        rng_(options_.seed, 1),
        objective_(std::move(graph), std::move(data), options_.penalty, executor_),
        plan_(options_.tolerance,
              1.5 / detail::pairwise::largest_curvature(objective_, chains, rng_, executor_),
              objective_.graph().sites()),
        chain_(objective_, chains, options_.seed, executor_),
        run_{options_.start.size() > 0 ? std::move(options_.start) : objective_.start()},
        average_(run_.theta) {}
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
    return {outcome, plan_.has_best() ? best_ : average_.value(), plan_.best(), run_.moves};
  }

  /// Loads into a solver that was constructed with the same arguments, but for threads and limits.
  /// The time limit starts anew.
  template <class Archive>
  void serialize(Archive& archive) {
    archive(rng_, plan_, chain_, run_, average_, sweep_seconds_);
    if (plan_.has_best()) best_.resize(run_.theta.size());
    detail::archive_value(archive, best_);
    detail::archive_optional(archive, trial_, [this] { start_check(1); });
  }

 private:
  using clock = std::chrono::steady_clock;
  using schedule = detail::pairwise::schedule;
  using watcher = std::function<std::optional<status>(const step<Eigen::VectorXf>&, bool)>;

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
    while (!verdict && !plan_.is_over() && seconds_ < options_.max_seconds) {
      if (trial_) {
        verdict = check(watch);
      } else if (plan_.k() <= moves_left() && !time_is_short()) {
        verdict = train(watch);
      } else if (!plan_.has_best() ||
                 (plan_.is_undecided(run_.moves) && stride() == schedule::full_stride)) {
        start_check(stride());
      } else {
        break;
      }
    }
    return verdict && !plan_.is_over() ? *verdict : plan_.outcome();
  }

  std::optional<status> train(const watcher& watch) {
    std::optional<status> verdict;
    bool due = false;
    const auto pause = [&](const step<Eigen::VectorXf>& taken) {
      const double seconds = tick() / static_cast<double>(taken.k);
      sweep_seconds_ +=
          (seconds - sweep_seconds_) / static_cast<double>(std::min<std::uint64_t>(taken.n, 32));
      due = plan_.check_is_due(taken, [&] { return trained_error(taken.theta); });
      verdict = watch(taken, true);
      return verdict || due || time_is_short();
    };
    const budget limits{.steps = unlimited, .moves = moves_left()};
    run_ = averaged_robbins_monro(std::move(run_), chain_, constant_gain{plan_.gain()},
                                  fixed_length{plan_.k()}, limits, average_, pause);
    if (run_.status == status::diverged) return status::diverged;
    if (due && !time_is_short()) start_check(schedule::full_stride);
    return verdict;
  }

  [[nodiscard]] double trained_error(const Eigen::VectorXf& theta) const {
    return average_.recent_drift(theta, objective_.graph().couplings()) /
           std::sqrt(objective_.squared_scale());
  }

  void start_check(std::uint64_t stride) {
    trial_.emplace(objective_, plan_.group_size(), stride, rng_);
  }

  std::optional<status> check(const watcher& watch) {
    chain_.sampler().prepare(average_.value());
    const Eigen::VectorXf no_drift;
    while (!trial_->done()) {
      trial_->advance(chain_.sampler());
      tick();
      const auto verdict =
          watch({run_.steps, run_.theta, no_drift, plan_.gain(), plan_.k(), run_.moves}, false);
      if (verdict || seconds_ >= options_.max_seconds) return verdict;
    }
    const detail::pairwise::judge judge(objective_, average_.value(), *trial_, executor_);
    if (plan_.take(judge.verdict(), run_.moves, trained_error(run_.theta)) ==
        schedule::lesson::keep) {
      best_ = average_.value();
    } else {
      average_.restart(run_.theta = best_);
    }
    trial_.reset();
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
    const auto sweeps = trial::groups * plan_.group_size() * trial::parts * schedule::full_stride;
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

  pairwise_options options_;
  thread_executor executor_;
  generator rng_;
  pairwise_objective objective_;
  schedule plan_;
  pairwise_chain<> chain_;
  result<Eigen::VectorXf> run_;
  detail::pairwise::recent_average average_;
  Eigen::VectorXf best_;
  std::optional<detail::pairwise::trial> trial_;
  clock::time_point ticked_;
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
