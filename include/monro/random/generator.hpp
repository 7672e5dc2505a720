#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/config.hpp>

#include <array>
#include <bit>
#include <cstdint>

namespace monro {
namespace detail {

inline constexpr std::uint64_t golden_gamma = 0x9E3779B97F4A7C15;

/// The output function of SplitMix64 (Steele, Lea and Flood), a bijection.
constexpr std::uint64_t mix(std::uint64_t z) {
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return z ^ (z >> 31);
}

/// One step of xoshiro256++ (Blackman and Vigna), on words or on SIMD batches of words.
template <class Word, class Rotate>
MONRO_INLINE constexpr Word xoshiro_step(std::array<Word, 4>& s, Rotate rotate_left) {
  const Word output = rotate_left(s[0] + s[3], 23) + s[0];
  const Word shifted = s[1] << 17;
  s[2] ^= s[0];
  s[3] ^= s[1];
  s[1] ^= s[2];
  s[0] ^= s[3];
  s[2] ^= shifted;
  s[3] = rotate_left(s[3], 45);
  return output;
}

struct wide_product {
  std::uint64_t high, low;

  friend constexpr bool operator==(const wide_product&, const wide_product&) = default;
};

/// All 128 bits of a b, from the products of their halves.
constexpr wide_product multiply_by_halves(std::uint64_t a, std::uint64_t b) {
  constexpr std::uint64_t half = 0xFFFF'FFFF;
  const std::uint64_t first = (a >> 32) * (b & half) + ((a & half) * (b & half) >> 32);
  const std::uint64_t second = (a & half) * (b >> 32) + (first & half);
  return {(a >> 32) * (b >> 32) + (first >> 32) + (second >> 32), a * b};
}

/// The same in one instruction, where the compiler has a 128-bit integer.
MONRO_INLINE constexpr wide_product multiply_wide(std::uint64_t a, std::uint64_t b) {
#if defined(__SIZEOF_INT128__)
  __extension__ using wide = unsigned __int128;
  const wide product = wide{a} * b;
  return {static_cast<std::uint64_t>(product >> 64), static_cast<std::uint64_t>(product)};
#else
  return multiply_by_halves(a, b);
#endif
}

/// The state of stream (seed, index). Distinct names give distinct states, and none is all zero.
constexpr std::array<std::uint64_t, 4> stream_state(std::uint64_t seed, std::uint64_t index) {
  const std::uint64_t key = mix(seed + golden_gamma);
  const std::uint64_t first = mix(key + index * golden_gamma);
  const std::uint64_t second = mix(first ^ std::rotl(key, 32));
  return {first, second, mix(second + golden_gamma), mix(second + 2 * golden_gamma)};
}

}  // namespace detail

/// The random stream named (seed, index): xoshiro256++, the same on every platform. It models
/// `std::uniform_random_bit_generator`.
class generator {
 public:
  using result_type = std::uint64_t;

  constexpr explicit generator(std::uint64_t seed = 0, std::uint64_t index = 0)
      : state_(detail::stream_state(seed, index)) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }

  MONRO_INLINE constexpr result_type operator()() {
    return detail::xoshiro_step(state_, [](result_type x, int by) { return std::rotl(x, by); });
  }

  /// Uniform on the odd multiples of 2⁻⁵³ in (0, 1), so never 0 or 1.
  MONRO_INLINE constexpr double uniform() {
    return static_cast<double>(static_cast<std::int64_t>((*this)() >> 11 | 1)) * 0x1p-53;
  }

  /// Exactly uniform on 0, ..., n − 1, for n ≥ 1 (Lemire's multiply and reject).
  MONRO_INLINE constexpr std::uint64_t below(std::uint64_t n) {
    detail::wide_product product = detail::multiply_wide((*this)(), n);
    while (product.low < n && product.low < (0 - n) % n) {
      product = detail::multiply_wide((*this)(), n);
    }
    return product.high;
  }

  friend constexpr bool operator==(const generator&, const generator&) = default;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(state_[0], state_[1], state_[2], state_[3]);
    // From all zeros it would give only zeros, and `below` would never return.
    saving::require_sound((state_[0] | state_[1] | state_[2] | state_[3]) != 0, "a generator");
  }

 private:
  std::array<std::uint64_t, 4> state_;
};

}  // namespace monro
