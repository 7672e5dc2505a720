#pragma once

#include <monro/core/averaged_robbins_monro.hpp>
#include <monro/core/hook.hpp>
#include <monro/core/hook_calls.hpp>
#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>

namespace monro {

/// What one call of the driver needs. One of the hooks ends it, with `status::completed`.
template <class C, Gain G, class L, class... Hooks>
struct stage {
  stage(C& its_chain, G its_gain, L& its_length, Hooks&... its_hooks)
      : chain(its_chain), gain(std::move(its_gain)), length(its_length), hooks(its_hooks...) {}

  C& chain;
  G gain;
  L& length;
  std::tuple<Hooks&...> hooks;
};

/// The statistics of one kind of problem, as a series of stages.
/// - `stage()` is the present one. It is asked for again after a pause.
/// - `next(run, max_moves)` is called when a stage has completed or diverged. It gives a verdict,
///   or sets up another stage. It may move `run.theta`, and adds to `run.moves` any moves that the
///   driver has not counted.
/// - `report(run)` is what the user gets, at any time. It has a `status` and a `reason`.
template <class M>
concept Method = requires(M& method, const M& viewed, result<typename M::parameter_type>& run,
                          std::uint64_t max_moves) {
  method.stage().hooks;
  { method.next(run, max_moves) } -> std::same_as<std::optional<status>>;
  viewed.report(run).status;
  viewed.report(run).reason;
};

/// Runs the stages of a method on the driver. It owns the user's hooks, pausing, the budget and the
/// status. The rest of the constructor's arguments construct the method.
template <Method M>
class solver {
  using Theta = typename M::parameter_type;

 public:
  template <class... Arguments>
  solver(Theta theta0, std::uint64_t max_moves, Arguments&&... arguments)
      : method_(std::forward<Arguments>(arguments)...),
        run_{std::move(theta0)},
        max_moves_(max_moves) {}

  /// Goes on to a verdict, to the end of the budget, or until a hook stops it. A pause changes
  /// nothing in what follows.
  template <Watcher<Theta>... Hooks>
  auto run(Hooks&&... hooks) {
    if (run_.steps == 0) (detail::start(hooks, run_.theta), ...);
    std::optional<status> pause;
    // As an observer this sees the last step of a stage too, which a later stopping rule would not.
    const auto watch = [&](const step<Theta>& taken) { pause = detail::watch(taken, hooks...); };
    const auto obey = [&pause](const step<Theta>& /*taken*/) { return pause.has_value(); };
    while (!ended_ && !pause) {
      auto now = method_.stage();
      const budget left{.steps = unlimited, .moves = max_moves_ - std::min(run_.moves, max_moves_)};
      run_ = std::apply(
          [&](auto&... own) {
            return averaged_robbins_monro(run_, now.chain, now.gain, now.length, left, own...,
                                          watch, obey);
          },
          now.hooks);
      if (run_.status == status::out_of_budget || run_.status == status::stopped) break;
      const std::optional<status> verdict = method_.next(run_, max_moves_);
      ended_ = verdict.has_value();
      run_.status = verdict.value_or(status::completed);
    }
    if (ended_ || !pause) return method_.report(run_);
    auto fit = method_.report(run_);
    fit.status = *pause;
    fit.reason = "a hook stopped the run";
    return fit;
  }

  [[nodiscard]] M& method() { return method_; }
  [[nodiscard]] result<Theta>& position() { return run_; }

  /// The budget is not saved, so a run that spent its own goes on under a larger one.
  template <class Archive>
  void serialize(Archive& archive) {
    archive(run_, ended_, method_);
  }

 private:
  M method_;
  result<Theta> run_;
  std::uint64_t max_moves_;
  bool ended_ = false;
};

}  // namespace monro
