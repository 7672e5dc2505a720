#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/random/generator.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace monro {

/// θ: a floating-point scalar, or a dense Eigen matrix or array of fixed or dynamic size. Eigen is
/// recognised by its members, so a scalar program never includes it.
template <class T>
concept Parameter = std::floating_point<T> ||
    (Coefficients<T>&& std::same_as<T, typename T::PlainObject>);

/// γ_n = `gain(n)` for n ≥ 1. The call changes nothing, so a gain that adapts is a hook as well.
template <class G>
concept Gain = requires(const G& gain, std::uint64_t n) {
  { gain(n) } -> std::floating_point;
};

/// k = `length(n, theta)` ≥ 1, the number of moves in step n, chosen before they are made. It may
/// keep state, which n = 1 resets, and it saturates instead of overflowing.
template <class L, class Theta>
concept AveragingLength = requires(L& length, std::uint64_t n, const Theta& theta) {
  { length(n, theta) } -> std::integral;
};

namespace detail {

/// A generator taken by value would repeat its draws at every call.
template <class F, class... Leading>
concept CopiesGenerator = std::invocable<F, Leading..., generator>;

}  // namespace detail

/// `noise(y, rng)` fills y with one draw. It is const, so the generator is all of its state.
template <class N, class Y = double>
concept Noise =
    std::invocable<const N&, Y&, generator&> && !std::invocable<const N&, Y, generator&> &&
    !detail::CopiesGenerator<const N&, Y&>;

/// A noise whose draws in dimension q are GC(α) with α = `noise.concentration(q)`: every
/// 1-Lipschitz function of a draw exceeds its mean by r with probability at most exp(−r²/α).
template <class N, class Y = double>
concept ConcentratedNoise = Noise<N, Y> && requires(const N& noise, std::size_t q) {
  { noise.concentration(q) } -> std::convertible_to<double>;
};

/// `kernel(theta, x, rng)` makes one move of P_θ on x, in place. One that would accept a temporary
/// x or rng works on a copy, and is refused. An optional `kernel.prepare(theta)` runs before each
/// block.
template <class K, class Theta, class State>
concept Kernel = std::invocable<K&, const Theta&, State&, generator&> &&
                 !std::invocable<K&, const Theta&, State, generator&> &&
                 !detail::CopiesGenerator<K&, const Theta&, State&>;

/// `f(theta, x, sum)` adds f(θ, x) to sum.
template <class F, class Theta, class State>
concept AddingField = std::invocable<F&, const Theta&, const State&, Theta&> &&
    !std::invocable<F&, const Theta&, const State&, Theta>;

/// `f(theta, x)` returns f(θ, x), or `f(theta, x, sum)` adds it in place.
template <class F, class Theta, class State>
concept Field = AddingField<F, Theta, State> ||
    requires(F& f, const Theta& theta, const State& x, Theta& sum) {
  sum += f(theta, x);
};

/// Kernel and field in one, shared by many replicas. `prepare` builds tables once per θ; `sweep`
/// moves one state and adds its statistics to a tally; `finish` turns the tally of `count` sweeps
/// into the drift. `empty_tally()` is called once, and tallies merge by `+=`. An optional
/// `sweep(x, rng, tally, k)` makes all k sweeps of a block in one call.
template <class K, class Theta>
concept SweepKernel = requires(K& kernel, const K& shared, const Theta& theta, Theta& drift,
                               typename K::state_type& x, typename K::tally_type& tally,
                               generator& rng, std::uint64_t count) {
  kernel.prepare(theta);
  tally = shared.empty_tally();
  shared.sweep(x, rng, tally);
  tally += tally;
  kernel.finish(tally, count, drift);
};

/// `chain.average(theta, k, drift)` makes k moves of P_θ from the last state and sets drift, which
/// has θ's shape, to the mean of f over the k new states.
template <class C, class Theta>
concept Chain = requires(C& chain, const Theta& theta, std::uint64_t k, Theta& drift) {
  chain.average(theta, k, drift);
};

/// `executor(count, task)` calls `task(i)` once for each i < count, in any order and on any
/// threads, and returns when all have ended. If tasks throw, it throws one of their exceptions.
template <class E>
concept Executor = std::invocable<const E&, std::size_t, void (*)(std::size_t)>;

namespace detail {

template <class K, class Theta>
MONRO_INLINE constexpr void prepare_kernel(K& kernel, const Theta& theta) {
  if constexpr (requires { kernel.prepare(theta); }) kernel.prepare(theta);
}

/// A kernel or a family whose single sweep fills the machine says so with `uses_threads()`, and its
/// replicas then take turns.
template <class K>
bool sweeps_use_threads(const K& kernel) {
  if constexpr (requires { kernel.uses_threads(); }) {
    return kernel.uses_threads();
  } else {
    return false;
  }
}

/// A kernel with `nan_means_failure` marks x with NaN when its own arithmetic fails. A field such
/// as an indicator would hide that, so the chain looks for itself.
template <class K>
concept MarksFailure = requires {
  requires K::nan_means_failure;
};

template <class K, class State>
MONRO_INLINE constexpr bool has_failed(const State& x) {
  if constexpr (MarksFailure<K> && Coefficients<State>) {
    return !all_finite(x);
  } else {
    return false;
  }
}

template <class T>
struct plain {
  using type = T;
};

template <class T>
requires requires { typename T::PlainObject; }
struct plain<T> {
  using type = typename T::PlainObject;
};

/// The type that holds the value of T, which may be an Eigen expression.
template <class T>
using plain_t = typename plain<std::remove_cvref_t<T>>::type;

}  // namespace detail

/// A `Parameter`, or an Eigen expression such as `VectorXd::Zero(3)` that evaluates to one.
template <class T>
concept ParameterValue = Parameter<detail::plain_t<T>>;

}  // namespace monro
