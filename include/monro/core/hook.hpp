#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/result.hpp>

#include <concepts>
#include <cstddef>
#include <optional>
#include <type_traits>

namespace monro {

/// What a stopping rule returns: `true` for `status::stopped`, or the status of its choice.
template <class T>
concept Verdict = std::same_as<T, bool> || std::same_as<T, std::optional<status>>;

/// `hook.start(theta)` sees θ_0, and forgets any earlier run. A resumed run does not call it.
template <class H, class Theta>
concept Starter = requires(H& hook, const Theta& theta) {
  hook.start(theta);
};

/// `hook.fixed()` lists the coordinates of θ that keep their starting values.
template <class H>
concept Fixer = requires(const H& hook) {
  { *hook.fixed().begin() } -> std::convertible_to<std::size_t>;
};

/// `hook.precondition(theta, drift)` changes the drift in place.
template <class H, class Theta>
concept Preconditioner = requires(H& hook, const Theta& theta, Theta& drift) {
  hook.precondition(theta, drift);
  requires !requires { hook.precondition(theta, Theta{}); };
};

/// `hook.project(theta)` moves θ into a set, in place, and returns whether it had to.
template <class H, class Theta>
concept Projection = requires(H& hook, Theta& theta) {
  { hook.project(theta) } -> std::same_as<bool>;
  requires !requires { hook.project(Theta{}); };
};

/// `hook.observe(step)` sees each good step. A hook that never reads `step.drift` may say so with
/// `static constexpr bool ignores_drift = true`, and the driver may then leave it unset.
template <class H, class Theta>
concept Observer = requires(H& hook, const step<Theta>& taken) {
  { hook.observe(taken) } -> std::same_as<void>;
};

/// `hook.stop(step)` runs after the observers.
template <class H, class Theta>
concept StoppingRule = requires(H& hook, const step<Theta>& taken) {
  { hook.stop(taken) } -> Verdict;
};

namespace detail {

template <class H, class Theta>
concept ObservingFunction = std::same_as < std::invoke_result_t < H&,
        const step<Theta>
& >, void > ;

template <class H, class Theta>
concept StoppingFunction = Verdict < std::invoke_result_t < H&,
        const step<Theta>
& >> ;

// A name of these is ambiguous in `with_names<H>` exactly when H has a member of that name.
struct hook_names {
  int start, fixed, precondition, project, observe, stop;
};

template <class H>
struct with_names : std::conditional_t<std::is_class_v<H> && !std::is_final_v<H>, H, budget>,
                    hook_names {};

template <class H, class Theta, class Probe = with_names<std::remove_cv_t<H>>>
concept EveryHookMemberHasItsSignature = (Starter<H, Theta> || requires { &Probe::start; }) &&
                                         (Fixer<H> || requires { &Probe::fixed; }) &&
                                         (Preconditioner<H, Theta> ||
                                          requires { &Probe::precondition; }) &&
                                         (Projection<H, Theta> || requires { &Probe::project; }) &&
                                         (Observer<H, Theta> || requires { &Probe::observe; }) &&
                                         (StoppingRule<H, Theta> || requires { &Probe::stop; });

template <class H, class Theta>
concept HasAHookRole =
    Fixer<H> || Preconditioner<H, Theta> || Projection<H, Theta> || Observer<H, Theta> ||
    StoppingRule<H, Theta> || ObservingFunction<H, Theta> || StoppingFunction<H, Theta>;

}  // namespace detail

/// A trailing argument of the driver: an object with one or more of the roles above, or a function
/// of the step that returns nothing (an observer) or a `Verdict` (a stopping rule). A member with a
/// role's name and another signature is an error, not a hook that silently never runs.
template <class H, class Theta>
concept Hook = detail::HasAHookRole<std::remove_reference_t<H>, Theta> &&
    detail::EveryHookMemberHasItsSignature<std::remove_reference_t<H>, Theta>;

/// A hook that watches a solver's run, or stops it, and leaves its steps alone.
template <class H, class Theta>
concept Watcher = Hook<H, Theta> && !Fixer<H> && !Preconditioner<H, Theta> && !Projection<H, Theta>;

}  // namespace monro
