#pragma once

#include <monro/core/hook_calls.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/elementary.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

/// The update θ + γ · drift and its test for NaN, in as few passes over memory as possible.
namespace monro::detail {

template <class T>
concept DynamicVector = requires {
  requires T::SizeAtCompileTime < 0 && T::IsVectorAtCompileTime != 0;
};

/// Whether an Eigen expression works coefficient by coefficient on stored values. One that holds a
/// matrix product would compute it again for each segment.
template <class T>
consteval bool is_coefficient_wise() {
  using std::remove_cvref_t;
  if constexpr (!requires(const T& x) { x.functor(); }) {
    return requires(const T& x) { x.innerStride() + *x.data(); };
  } else if constexpr (requires(const T& x) { x.lhs(); }) {
    return is_coefficient_wise<remove_cvref_t<decltype(std::declval<T>().lhs())>>() &&
           is_coefficient_wise<remove_cvref_t<decltype(std::declval<T>().rhs())>>();
  } else if constexpr (requires(const T& x) { x.nestedExpression(); }) {
    return is_coefficient_wise<remove_cvref_t<decltype(std::declval<T>().nestedExpression())>>();
  } else {
    return !requires(const T& x) { x.arg1(); };
  }
}

template <class H, class Theta>
inline constexpr bool needs_drift = changes_drift<H, Theta> ||
                                    ((Observer<H, Theta> || ObservingFunction<H, Theta> ||
                                      can_stop<H, Theta>)&&!requires {
                                      requires H::ignores_drift;
                                    });

/// Whether a step with k = 1 can go from `chain.draw(theta)` straight to the next θ. Not storing a
/// long drift that no hook reads saves a quarter of the step.
template <class C, class Theta, class... Hooks>
concept SkipsDrift =
    DynamicVector<Theta> && !(needs_drift<std::remove_reference_t<Hooks>, Theta> || ...) &&
    requires(C & chain, const Theta& theta) {
  requires is_coefficient_wise<std::remove_cvref_t<decltype(chain.draw(theta))>>();
  requires DynamicVector<std::remove_cvref_t<decltype(chain.draw(theta))>>;
  theta + chain.draw(theta);
};

/// Sets components i, i + 1, ... of next = θ + γ · drift, `width` at a time while that many are
/// left, and returns their sum.
template <int width, class Theta, class Drift>
MONRO_INLINE scalar_t<Theta> advance_chunks(const Theta& theta, scalar_t<Theta> gamma,
                                            const Drift drift, Theta& next, std::ptrdiff_t& i) {
  using chunk = plain_t<decltype(theta.template head<width>())>;
  const std::ptrdiff_t size = theta.size();
  if (i + width > size) return 0;
  const auto* const from = theta.data();
  auto* const to = next.data();
  chunk sums = chunk::Zero();
  for (; i + width <= size; i += width) {
    const chunk value = chunk::Map(from + i) + gamma * drift.template segment<width>(i);
    chunk::Map(to + i) = value;
    sums += value;
  }
  return sums.sum();
}

/// Sets next = θ + γ · drift, and returns whether all of it is finite. A finite sum shows that.
template <class Theta, class Drift>
MONRO_INLINE constexpr bool advance(const Theta& theta, double gain, const Drift& drift,
                                    Theta& next) {
  const auto gamma = static_cast<scalar_t<Theta>>(gain);
  if constexpr (std::floating_point<Theta>) {
    next = theta + gamma * drift;
    return math::is_finite(next);
  } else if constexpr (DynamicVector<Theta>) {
    const auto view = drift.head(theta.size());
    std::ptrdiff_t i = 0;
    auto sum = advance_chunks<16>(theta, gamma, view, next, i);
    sum += advance_chunks<8>(theta, gamma, view, next, i);
    sum += advance_chunks<2>(theta, gamma, view, next, i);
    sum += advance_chunks<1>(theta, gamma, view, next, i);
    return math::is_finite(sum) || all_finite(next);
  } else {
    next = theta + gamma * drift;
    return math::is_finite(next.sum()) || all_finite(next);
  }
}

/// Makes the step if it can skip the drift, and sets `finite` as `advance` returns it.
template <class... Hooks, class C, class Theta>
MONRO_INLINE constexpr bool advanced_directly(C& chain, const Theta& theta, std::uint64_t k,
                                              double gain, Theta& next, bool& finite) {
  if constexpr (SkipsDrift<C, Theta, Hooks...>) {
    if (k == 1) finite = advance(theta, gain, chain.draw(theta), next);
    return k == 1;
  } else {
    return false;
  }
}

}  // namespace monro::detail
