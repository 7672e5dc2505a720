#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/hook_calls.hpp>
#include <monro/core/result.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

/// The driver's bookkeeping: how a run opens, commits a step, and ends early.
namespace monro::detail {

template <class Start>
struct parameter_of : plain<Start> {};

template <class Theta>
struct parameter_of<result<Theta>> : plain<Theta> {};

/// The type of θ in a run that starts from θ_0 or from an earlier result.
template <class Start>
using parameter_t = typename parameter_of<std::remove_cvref_t<Start>>::type;

constexpr std::uint64_t saturating_add(std::uint64_t a, std::uint64_t b) {
  return b > unlimited - a ? unlimited : a + b;
}

template <class Length>
constexpr std::uint64_t moves_allowed(const budget& limits) {
  if (limits.moves) return *limits.moves;
  if (requires { Length::is_fixed; } || limits.steps > unlimited / 1000) return unlimited;
  return saturating_add(1'000'000'000, 1000 * limits.steps);
}

template <class Start, class... Hooks>
MONRO_INLINE constexpr auto open_run(Start&& from, const budget& limits, Hooks&... hooks) {
  using Theta = parameter_t<Start>;
  require(limits.steps > 0, "the budget needs at least one step: pass {.steps = ...}");
  result<Theta> run;
  if constexpr (std::is_same_v<std::remove_cvref_t<Start>, result<Theta>>) {
    run.steps = from.steps;
    run.moves = from.moves;
    run.last_projected = from.last_projected;
    run.theta = std::forward<Start>(from).theta;
  } else {
    run.theta = std::forward<Start>(from);
  }
  require(dimension(run.theta) > 0, "theta has no components");
  if (!all_finite(run.theta)) {
    misuse("component ", first_non_finite(run.theta), " of the starting theta is not finite");
  }
  (check_fixed(hooks, run.theta), ...);
  if (run.steps == 0) {
    // f may be undefined outside the constraints, so θ_0 is projected too.
    [[maybe_unused]] const Theta given = run.theta;
    [[maybe_unused]] bool moved = false;
    (detail::start(hooks, given), ...);
    (detail::project(hooks, run.theta, moved), ...);
    (restore_fixed(hooks, given, run.theta), ...);
  }
  if ((can_stop<Hooks, Theta> || ...)) run.status = status::out_of_budget;
  return run;
}

/// A gain may offer `sequence()`: a callable with the same values, faster for rising n.
template <class G>
MONRO_INLINE constexpr auto gain_sequence(const G& gain) {
  if constexpr (requires { gain.sequence(); }) {
    return gain.sequence();
  } else {
    return [&gain](std::uint64_t n) { return gain(n); };
  }
}

template <class Theta>
MONRO_INLINE constexpr void commit(result<Theta>& run, Theta& next, std::uint64_t k,
                                   bool projected) {
  if constexpr (requires { requires Theta::SizeAtCompileTime < 0; }) {
    run.theta.swap(next);
  } else {
    run.theta = next;
  }
  run.moves += k;
  ++run.steps;
  if (projected) run.last_projected = run.steps;
}

template <class Theta>
MONRO_INLINE constexpr result<Theta> diverged(result<Theta>& run, const Theta& culprit) {
  run.status = status::diverged;
  run.failed_step = run.steps + 1;
  run.failed_component = first_non_finite(culprit);
  return std::move(run);
}

template <class Theta>
MONRO_INLINE constexpr result<Theta> out_of_moves(result<Theta>& run, std::uint64_t k) {
  run.status = status::out_of_budget;
  run.refused_length = k;
  return std::move(run);
}

template <std::integral Count>
MONRO_INLINE constexpr std::uint64_t checked_length(Count k, std::uint64_t n) {
  require(k > 0, "the averaging length must be at least 1, not ", k, " at step ", n);
  return static_cast<std::uint64_t>(k);
}

MONRO_INLINE constexpr double checked_gain(double gain, std::uint64_t n) {
  require(gain >= 0, "the gain must be at least 0, not ", gain, " at step ", n);
  return gain;
}

}  // namespace monro::detail
