#pragma once

#include <monro/math/elementary.hpp>

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>

namespace monro {

/// Floating-point numbers in one piece of memory: a scalar, a dense Eigen object, a `std::array`
/// or a `std::vector`.
template <class T>
concept Coefficients = std::floating_point<T> || requires(T& x) {
  x.size();
  requires std::floating_point<std::remove_pointer_t<decltype(x.data())>>;
};

/// A flat view, so that one loop serves scalars and vectors.
template <Coefficients T>
MONRO_INLINE constexpr auto coefficients(T& x) {
  if constexpr (std::floating_point<T>) {
    return std::span<T, 1>(&x, 1);
  } else {
    return std::span(x.data(), static_cast<std::size_t>(x.size()));
  }
}

template <Coefficients T>
using scalar_t = typename decltype(coefficients(std::declval<T&>()))::value_type;

template <Coefficients T>
constexpr std::size_t dimension(const T& x) {
  return coefficients(x).size();
}

/// The index of the first NaN or infinity, or the dimension if there is none.
template <Coefficients T>
constexpr std::size_t first_non_finite(const T& x) {
  const auto values = coefficients(x);
  std::size_t i = 0;
  while (i < values.size() && math::is_finite(values[i])) ++i;
  return i;
}

template <Coefficients T>
constexpr bool all_finite(const T& x) {
  return first_non_finite(x) == dimension(x);
}

namespace detail {

/// Sets x to −0, which unlike +0 leaves every addend unchanged, so the first addition folds away.
template <Coefficients T>
MONRO_INLINE constexpr void start_sum(T& x) {
  for (auto& value : coefficients(x)) value = -scalar_t<T>{0};
}

/// A scalar or an Eigen object in another precision.
template <std::floating_point Real, class T>
MONRO_INLINE constexpr decltype(auto) cast(const T& x) {
  if constexpr (std::floating_point<T>) {
    return static_cast<Real>(x);
  } else {
    return x.template cast<Real>();
  }
}

}  // namespace detail
}  // namespace monro
