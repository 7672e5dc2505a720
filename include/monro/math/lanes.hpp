#pragma once

#include <monro/math/simd.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <type_traits>

/// What a generic function needs in order to run both on a number and on a SIMD batch. Operators,
/// and `sqrt`, `exp`, `sin` and the like when written without `std::`, come from xsimd.
namespace monro {
namespace detail {

template <class T>
concept Batch = xsimd::is_batch<T>::value;

template <class T>
concept BatchOfBool = requires {
  typename T::batch_type;
  requires std::same_as<T, typename T::batch_type::batch_bool_type>;
};

/// One value for each lane: a number or a truth value, alone or in a batch.
template <class T>
concept LaneValue = std::is_arithmetic_v<T> || Batch<T> || BatchOfBool<T>;

/// The type in which two values meet: the batch, if one of them is a batch.
template <class A, class B>
using common_lanes_t = typename std::conditional_t<
    Batch<A>, std::type_identity<A>,
    std::conditional_t<Batch<B>, std::type_identity<B>, std::common_type<A, B>>>::type;

template <class V>
inline constexpr std::size_t lane_count = 1;

template <Batch V>
inline constexpr std::size_t lane_count<V> = V::size;

/// The value as a V, which is a number or a batch. A truth value becomes 0 or 1.
template <class V, LaneValue T>
MONRO_INLINE constexpr V to_lanes(const T& value) {
  if constexpr (BatchOfBool<T>) {
    return xsimd::select(value, to_lanes<V>(1), to_lanes<V>(0));
  } else if constexpr (Batch<V> && !Batch<T>) {
    return V(static_cast<typename V::value_type>(value));
  } else {
    return static_cast<V>(value);
  }
}

template <class V, std::floating_point Real>
MONRO_INLINE V load_lanes(const Real* from) {
  if constexpr (Batch<V>) {
    return V::load_unaligned(from);
  } else {
    return *from;
  }
}

template <class V, std::floating_point Real>
MONRO_INLINE void store_lanes(const V& value, Real* to) {
  if constexpr (Batch<V>) {
    value.store_unaligned(to);
  } else {
    *to = value;
  }
}

}  // namespace detail

/// `condition ? a : b`, lane by lane. Both a and b are evaluated.
template <detail::LaneValue Condition, detail::LaneValue A, detail::LaneValue B>
MONRO_INLINE constexpr auto where(const Condition& condition, const A& a, const B& b) {
  if constexpr (detail::BatchOfBool<Condition>) {
    using lanes = typename Condition::batch_type;
    return xsimd::select(condition, detail::to_lanes<lanes>(a), detail::to_lanes<lanes>(b));
  } else {
    using lanes = detail::common_lanes_t<A, B>;
    return condition ? detail::to_lanes<lanes>(a) : detail::to_lanes<lanes>(b);
  }
}

/// The larger value, lane by lane. As with `std::max`, a NaN in a stays a NaN.
template <detail::LaneValue A, detail::LaneValue B>
MONRO_INLINE constexpr auto max(const A& a, const B& b) {
  using lanes = detail::common_lanes_t<A, B>;
  return monro::where(detail::to_lanes<lanes>(a) < detail::to_lanes<lanes>(b), b, a);
}

/// The smaller value, lane by lane. A NaN in a stays a NaN.
template <detail::LaneValue A, detail::LaneValue B>
MONRO_INLINE constexpr auto min(const A& a, const B& b) {
  using lanes = detail::common_lanes_t<A, B>;
  return monro::where(detail::to_lanes<lanes>(b) < detail::to_lanes<lanes>(a), b, a);
}

/// Each lane to one power.
template <detail::Batch V, std::floating_point Exponent>
MONRO_INLINE V pow(const V& x, Exponent exponent) {
  return xsimd::pow(x, detail::to_lanes<V>(exponent));
}

}  // namespace monro
