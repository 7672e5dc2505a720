#pragma once

#include <monro/core/hook.hpp>
#include <monro/core/result.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>

#include <cstddef>
#include <optional>

/// Each function here calls one role of one hook, and does nothing if the hook lacks that role.
namespace monro::detail {

template <class H, class Theta>
inline constexpr bool changes_drift = Fixer<H> || Preconditioner<H, Theta>;

template <class H, class Theta>
inline constexpr bool can_stop = StoppingRule<H, Theta> || StoppingFunction<H, Theta>;

template <class H, class Theta>
constexpr void start(H& hook, const Theta& theta) {
  if constexpr (Starter<H, Theta>) hook.start(theta);
}

template <class H, class Theta>
constexpr void check_fixed(const H& hook, const Theta& theta) {
  if constexpr (Fixer<H>) {
    for (const std::size_t i : hook.fixed()) {
      require(i < dimension(theta), "fixed coordinate ", i, " is past the end of theta, which has ",
              dimension(theta));
    }
  }
}

template <class H, class Theta>
MONRO_INLINE constexpr void zero_fixed(const H& hook, Theta& drift) {
  if constexpr (Fixer<H>) {
    for (const std::size_t i : hook.fixed()) coefficients(drift)[i] = 0;
  }
}

template <class H, class Theta>
MONRO_INLINE constexpr void restore_fixed(const H& hook, const Theta& theta, Theta& next) {
  if constexpr (Fixer<H>) {
    for (const std::size_t i : hook.fixed()) coefficients(next)[i] = coefficients(theta)[i];
  }
}

template <class H, class Theta>
MONRO_INLINE constexpr void precondition(H& hook, const Theta& theta, Theta& drift) {
  if constexpr (Preconditioner<H, Theta>) hook.precondition(theta, drift);
}

template <class H, class Theta>
MONRO_INLINE constexpr void project(H& hook, Theta& theta, bool& moved) {
  if constexpr (Projection<H, Theta>) moved = hook.project(theta) || moved;
}

template <class H, class Theta>
MONRO_INLINE constexpr void observe(H& hook, const step<Theta>& taken) {
  if constexpr (Observer<H, Theta>) {
    hook.observe(taken);
  } else if constexpr (ObservingFunction<H, Theta>) {
    hook(taken);
  }
}

MONRO_INLINE constexpr bool record(bool stop, status& outcome) {
  if (stop) outcome = status::stopped;
  return stop;
}

MONRO_INLINE constexpr bool record(std::optional<status> verdict, status& outcome) {
  if (verdict) outcome = *verdict;
  return verdict.has_value();
}

template <class H, class Theta>
MONRO_INLINE constexpr bool stops(H& hook, const step<Theta>& taken, status& outcome) {
  if constexpr (StoppingRule<H, Theta>) {
    return record(hook.stop(taken), outcome);
  } else if constexpr (StoppingFunction<H, Theta>) {
    return record(hook(taken), outcome);
  } else {
    return false;
  }
}

/// The verdict of a solver's user's hooks. That a fit has converged is for the solver alone to say.
template <class Theta, class... Hooks>
std::optional<status> ask([[maybe_unused]] const step<Theta>& taken, Hooks&... hooks) {
  status verdict{};
  if (!(detail::stops(hooks, taken, verdict) || ...)) return std::nullopt;
  return verdict == status::converged || verdict == status::completed ? status::stopped : verdict;
}

/// Shows a step of a solver to its user's hooks, and asks them.
template <class Theta, class... Hooks>
std::optional<status> watch(const step<Theta>& taken, Hooks&... hooks) {
  (detail::observe(hooks, taken), ...);
  return detail::ask(taken, hooks...);
}

}  // namespace monro::detail
