#pragma once

#include <monro/math/config.hpp>

#include <xsimd/xsimd.hpp>

#include <bit>
#include <cstdint>

/// The one place that includes xsimd, and what differs between its versions 8 to 14.
namespace monro::simd {

/// As many T as fit the widest register that the compiler flags allow.
template <class T>
using batch = xsimd::batch<T>;

/// The same bits, read as lanes of another type.
template <class To, class From>
MONRO_INLINE batch<To> reinterpret(const batch<From>& x) {
#if XSIMD_VERSION_MAJOR < 11
  return xsimd::bitwise_cast<batch<To>>(x);
#else
  return xsimd::bitwise_cast<To>(x);
#endif
}

/// The sum of the lanes.
template <class T>
MONRO_INLINE T sum(const batch<T>& x) {
#if XSIMD_VERSION_MAJOR < 9
  return xsimd::hadd(x);
#else
  return xsimd::reduce_add(x);
#endif
}

/// `std::rotl` of each word by 1 to 63 bits, for any type with shifts.
template <class Words>
MONRO_INLINE Words rotate_by_shifts(const Words& x, int by) {
  return x << by | x >> (64 - by);
}

/// The same for a batch. On the compiler's own vector type the two shifts become one instruction,
/// where the processor has it.
MONRO_INLINE batch<std::uint64_t> rotate_left(const batch<std::uint64_t>& x, int by) {
#if defined(__GNUC__)
  using vector [[gnu::vector_size(sizeof(x))]] = std::uint64_t;
  return std::bit_cast<batch<std::uint64_t>>(rotate_by_shifts(std::bit_cast<vector>(x), by));
#else
  return rotate_by_shifts(x, by);
#endif
}

}  // namespace monro::simd
