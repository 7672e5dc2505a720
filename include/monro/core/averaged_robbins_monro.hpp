#pragma once

#include <monro/core/advance.hpp>
#include <monro/core/concepts.hpp>
#include <monro/core/hook.hpp>
#include <monro/core/hook_calls.hpp>
#include <monro/core/result.hpp>
#include <monro/core/run_state.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace monro {

/// θ_0, or the `result` of the run to go on from. A temporary gives up its memory to the run.
template <class T>
concept Start = Parameter<detail::parameter_t<T>>;

/// Seeks θ with E f(θ, X) = 0 under the stationary law of P_θ (Younes, equations 5 and 6):
///
///     θ_n = θ_{n−1} + γ_n · (mean of f(θ_{n−1}, ·) over k_n moves of P_{θ_{n−1}})
///
/// Chain, length and hooks are used by reference and keep their state. Hooks of one role run in
/// the order given. A step that is not finite is never committed, projected or observed.
template <Start From, Chain<detail::parameter_t<From>> C, Gain G,
          AveragingLength<detail::parameter_t<From>> L, class... Hooks>
MONRO_INLINE constexpr auto averaged_robbins_monro(From&& from, C&& chain, const G& gain,
                                                   L&& length, const budget& limits,
                                                   Hooks&&... hooks) {
  using namespace detail;
  using Theta = parameter_t<From>;
  // As a constraint on the pack, g++ would not say what was wrong. Unnamed, clang says too much.
  constexpr bool all_are_hooks = (Hook<Hooks, Theta> && ...);
  static_assert(all_are_hooks,
                "a Hook must be a function of the step, or have void observe(step), bool "
                "stop(step), bool project(Theta&), precondition(theta, Theta& drift) or fixed(), "
                "each with that signature");
  result<Theta> run = open_run(std::forward<From>(from), limits, hooks...);
  const Theta& theta = run.theta;
  Theta drift = theta;
  Theta next = theta;
  auto gains = gain_sequence(gain);
  const std::uint64_t last_step = saturating_add(run.steps, limits.steps);
  const std::uint64_t last_move =
      saturating_add(run.moves, moves_allowed<std::remove_cvref_t<L>>(limits));

  while (run.steps < last_step) {
    const std::uint64_t n = run.steps + 1;
    const std::uint64_t k = checked_length(length(n, theta), n);
    if (k > last_move - run.moves || k == unlimited) return out_of_moves(run, k);
    const double gamma = checked_gain(gains(n), n);

    bool finite = true;
    if (!advanced_directly<Hooks...>(chain, theta, k, gamma, next, finite)) {
      chain.average(theta, k, drift);
      if constexpr ((changes_drift<std::remove_reference_t<Hooks>, Theta> || ...)) {
        if (!all_finite(drift)) return diverged(run, drift);
        (zero_fixed(hooks, drift), ...);
        (precondition(hooks, theta, drift), ...);
      }
      finite = advance(theta, gamma, drift, next);
    }
    if (!finite) return diverged(run, next);

    bool projected = false;
    (project(hooks, next, projected), ...);
    if (projected && !all_finite(next)) return diverged(run, next);
    (restore_fixed(hooks, theta, next), ...);
    commit(run, next, k, projected);

    [[maybe_unused]] const step<Theta> taken{n, theta, drift, gamma, k, run.moves};
    (observe(hooks, taken), ...);
    if ((stops(hooks, taken, run.status) || ...)) break;
  }
  return run;
}

}  // namespace monro
