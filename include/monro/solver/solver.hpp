#pragma once

#include <monro/core/averaged_robbins_monro.hpp>
#include <monro/core/hook.hpp>
#include <monro/core/hook_calls.hpp>
#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>
#include <monro/solver/allowance.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

namespace monro {

/// What one call of the driver needs. One of the hooks ends it, with `status::completed`.
template <class C, Gain G, class L, class... Hooks>
struct stage {
  stage(C& its_chain, G its_gain, L& its_length, Hooks&... its_hooks)
      : chain(its_chain), gain(std::move(its_gain)), length(its_length), hooks(its_hooks...) {}

  /// The same stage, if this many replicas each make the k moves of a step.
  stage of_replicas(std::uint64_t count) && {
    replicas = count;
    return std::move(*this);
  }

  /// The same stage, if each replica may make only this many more moves in it. A step that does not
  /// fit ends the run as the limits would.
  stage within(std::uint64_t moves) && {
    most_moves = moves;
    return std::move(*this);
  }

  C& chain;
  G gain;
  L& length;
  std::tuple<Hooks&...> hooks;
  std::uint64_t replicas = 1;
  std::uint64_t most_moves = unlimited;
};

/// What every solver's result has.
template <class R>
concept Outcome = requires(R& fit) {
  { fit.status } -> std::same_as<status&>;
  { fit.reason } -> std::same_as<std::string&>;
  { fit.steps } -> std::same_as<std::uint64_t&>;
  { fit.moves } -> std::same_as<std::uint64_t&>;
};

/// An executor that follows a solver's options, where a hook could stand too.
template <class E, class Theta>
concept TrailingExecutor = Executor<E> && !Watcher<E, Theta>;

/// The statistics of one kind of problem, as a series of stages.
/// - `stage(left)` is the present one. It is asked for again after a pause. A hook of it that
///   returns `out_of_budget` ends the run as the limits would.
/// - `next(run, left)` is called when a stage has ended in any other way. It gives a verdict, or
///   nothing once it has set up another stage, and may move `run.theta`. If `left.must_pause()`, it
///   may return `stopped`, and is called again when the run goes on.
/// - `report(run, outcome, left)` is what the user gets, at any time. The solver adds the counts.
///
/// It may also have `wind_up(run, left)`, which is called before the report when the limits are
/// reached, and `reopens(run, verdict, left)`: whether a verdict was too early for the present
/// options, in which case `next` is called again. With `stage_has_ended()`, such options can also
/// end a stage without another step. One that may have a verdict before any step sets `static
/// constexpr bool starts_with_next = true`.
template <class M>
concept Method = requires(M& method, const M& viewed, result<typename M::parameter_type>& run,
                          allowance& left) {
  method.stage(std::as_const(left)).hooks;
  { method.next(run, left) } -> std::same_as<std::optional<status>>;
  { viewed.report(std::as_const(run), status{}, std::as_const(left)) } -> Outcome;
};

/// Runs the stages of a method on the driver. It owns the user's hooks, pausing, the limits and the
/// status. The rest of the constructor's arguments construct the method.
template <Method M>
class solver {
  using Theta = typename M::parameter_type;
  static constexpr bool starts_in_stage = !requires { requires M::starts_with_next; };

 public:
  template <class... Arguments>
  solver(Theta theta0, allowance left, Arguments&&... arguments)
      : left_(std::move(left)),
        method_(std::forward<Arguments>(arguments)...),
        run_{std::move(theta0)} {
    left_.tick();
  }

  /// Goes on to a verdict, to the limits, or until a hook stops it. A pause changes nothing in what
  /// follows. Observers see each step once. Stopping rules may also be asked during a long check,
  /// with the step before it and no drift.
  template <Watcher<Theta>... Hooks>
  auto run(Hooks&&... hooks) {
    if (run_.steps == 0) (detail::start(hooks, run_.theta), ...);
    if constexpr (sizeof...(Hooks) == 0) return go_on({});
    return go_on([&](const step<Theta>& taken, bool is_new) {
      return is_new ? detail::watch(taken, hooks...) : detail::ask(taken, hooks...);
    });
  }

  /// The result as it stands, with no further move.
  [[nodiscard]] auto so_far() const {
    require_whole();
    const status outcome = verdict_.value_or(pause_ ? status::stopped : status::out_of_budget);
    auto fit = method_.report(run_, outcome, left_);
    if (pause_ && !verdict_) {
      fit.status = *pause_;
      fit.reason = has_run_ ? "a hook stopped the run" : "the solver has not been run";
    }
    fit.steps = run_.steps;
    fit.moves = left_.moves();
    return fit;
  }

  [[nodiscard]] M& method() { return method_; }
  [[nodiscard]] const M& method() const { return method_; }

  /// Takes over from another run. `all_moves` has those of every replica, and of the checks.
  void resume_at(Theta theta, std::uint64_t steps, std::uint64_t moves, std::uint64_t all_moves) {
    run_ = {.theta = std::move(theta), .steps = steps, .moves = moves};
    left_.spend(all_moves - left_.moves());
    verdict_.reset();
    in_stage_ = starts_in_stage;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    require_whole();
    detail::archive_fields(archive, "run spent in_stage gain k method", run_, left_, in_stage_,
                           last_gain_, last_k_, method_);
    bool ended = verdict_.has_value();
    status verdict = verdict_.value_or(status::completed);
    detail::archive_fields(archive, "ended verdict", ended, verdict);
    verdict_ = ended ? std::optional(verdict) : std::nullopt;
  }

 private:
  using watcher = std::function<std::optional<status>(const step<Theta>&, bool is_new)>;

  // The hooks are erased so that the driver is compiled once for all of them.
  auto go_on(const watcher& hooks) {
    require_whole();
    pause_.reset();
    has_run_ = true;
    // A hook that throws pauses the run first, so that it can go on or be saved.
    std::exception_ptr failure;
    const watcher watch = [&](const step<Theta>& taken, bool is_new) -> std::optional<status> {
      try {
        return hooks ? hooks(taken, is_new) : std::nullopt;
      } catch (...) {
        failure = std::current_exception();
        return status::stopped;
      }
    };
    left_.resume([&] {
      const Theta no_drift{};
      if (!pause_)
        pause_ = watch({run_.steps, run_.theta, no_drift, last_gain_, last_k_, run_.moves}, false);
      return pause_.has_value();
    });
    reconsider();
    unfinished_ = true;
    while (!verdict_ && (in_stage_ ? !pause_ && run_stage(watch) : ask_method())) {
    }
    if constexpr (requires { method_.wind_up(run_, left_); }) {
      if (!verdict_ && !pause_) method_.wind_up(run_, left_);
    }
    unfinished_ = false;
    if (!failure) left_.tick();
    left_.resume({});
    if (failure) std::rethrow_exception(failure);
    return so_far();
  }

  // The options may have changed since the run was saved.
  void reconsider() {
    if constexpr (requires { method_.reopens(run_, *verdict_, left_); }) {
      if (verdict_ && method_.reopens(run_, *verdict_, left_)) verdict_.reset();
    }
    if constexpr (requires { method_.stage_has_ended(); }) {
      if (in_stage_ && method_.stage_has_ended()) in_stage_ = false;
    }
  }

  void require_whole() const {
    detail::require(
        !unfinished_,
        "this solver is within a step, or one has thrown, so it can neither go on nor be saved");
  }

  // These two return whether the run can go on.
  bool ask_method() {
    verdict_ = method_.next(run_, left_);
    if (verdict_ == status::stopped) return verdict_.reset(), false;
    in_stage_ = !verdict_;
    return true;
  }

  bool run_stage(const watcher& watch) {
    run_.refused_length = 0;
    left_.tick();
    if (left_.seconds_left() <= 0) return false;
    // As an observer this sees the last step of a stage too, which a later stopping rule would not.
    const auto observe = [&](const step<Theta>& taken) {
      last_gain_ = taken.gain;
      last_k_ = taken.k;
      left_.time_step(taken.k);
      pause_ = watch(taken, true);
    };
    const auto obey = [&](const step<Theta>&) { return pause_ || left_.seconds_left() <= 0; };
    auto now = method_.stage(std::as_const(left_));
    const std::uint64_t most = std::min(left_.moves_left() / now.replicas, now.most_moves);
    std::uint64_t room = most;
    bool too_long = false;
    const auto length = [&](std::uint64_t n, const Theta& theta) {
      const std::uint64_t k = detail::checked_length(now.length(n, theta), n);
      too_long = k <= room && left_.refuses_step(k);
      room -= std::min(k, room);
      return too_long ? unlimited : k;
    };
    const std::uint64_t before = run_.moves;
    run_ = std::apply(
        [&](auto&... own) {
          return averaged_robbins_monro(std::move(run_), now.chain, now.gain, length,
                                        {unlimited, most}, own..., observe, obey);
        },
        now.hooks);
    if (too_long) run_.refused_length = 0;
    left_.spend((run_.moves - before) * now.replicas);
    in_stage_ = run_.status == status::out_of_budget || run_.status == status::stopped;
    return !in_stage_;
  }

  allowance left_;
  M method_;
  result<Theta> run_;
  std::optional<status> verdict_;
  std::optional<status> pause_ = status::stopped;  // unless the last `run` went to its end
  bool unfinished_ = false;  // within `run`, or after a chain has thrown there
  bool has_run_ = false;
  bool in_stage_ = starts_in_stage;
  double last_gain_ = 0;
  std::uint64_t last_k_ = 0;
};

}  // namespace monro
