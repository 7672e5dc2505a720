#pragma once

#include <monro/math/config.hpp>
#include <monro/math/simd.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace monro::detail::restricted {

using floats = simd::batch<float>;

/// The values of 16 neighbouring units: one cache line, at any register width.
struct alignas(64) strip {
  static constexpr std::size_t units = 16;
  static constexpr std::size_t parts = units / floats::size;

  std::array<floats, parts> part;

  /// The strip whose registers are `make(i)`.
  template <class Make>
  MONRO_INLINE static strip of(Make make) {
    strip made;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < parts; ++i) made.part[i] = make(i);
    return made;
  }

  MONRO_INLINE static strip all(float value) {
    return of([value](std::size_t) { return floats(value); });
  }

  /// Up to 16 of `count` values, and `padding` after them.
  MONRO_INLINE static strip load(const float* from, std::size_t count, float padding = 0) {
    std::array<float, units> padded;
    if (count < units) {
      padded.fill(padding);
      std::copy_n(from, count, padded.begin());
      from = padded.data();
    }
    return of([from](std::size_t i) { return floats::load_unaligned(from + i * floats::size); });
  }

  /// Writes up to 16 of `count` values.
  MONRO_INLINE void store(float* to, std::size_t count) const {
    if (count >= units) {
      std::memcpy(to, this, sizeof(strip));
    } else {
      std::memcpy(to, this, count * sizeof(float));
    }
  }

  [[nodiscard]] MONRO_INLINE float sum() const {
    floats total = part[0];
    for (std::size_t i = 1; i < parts; ++i) total += part[i];
    return simd::sum(total);
  }

  MONRO_INLINE friend strip operator+(const strip& a, const strip& b) {
    return of([&](std::size_t i) { return a.part[i] + b.part[i]; });
  }
  MONRO_INLINE friend strip operator-(const strip& a, const strip& b) {
    return of([&](std::size_t i) { return a.part[i] - b.part[i]; });
  }
  MONRO_INLINE friend strip operator*(const strip& a, const strip& b) {
    return of([&](std::size_t i) { return a.part[i] * b.part[i]; });
  }
  MONRO_INLINE friend strip operator*(float a, const strip& b) { return all(a) * b; }
  MONRO_INLINE void operator+=(const strip& other) { *this = *this + other; }
};

/// The strips that hold this many units.
constexpr std::size_t strips_for(std::size_t units) {
  return (units + strip::units - 1) / strip::units;
}

constexpr std::size_t padded(std::size_t units) { return strips_for(units) * strip::units; }

/// A matrix as panels of 16 columns, each of which lies in one piece of memory. It starts at 0.
class panel_matrix {
 public:
  panel_matrix(std::size_t rows, std::size_t columns)
      : rows_(padded(rows)), strips_(rows_ * strips_for(columns), strip::all(0)) {}

  [[nodiscard]] std::span<strip> panel(std::size_t p) { return {&strips_[p * rows_], rows_}; }
  [[nodiscard]] std::span<const strip> panel(std::size_t p) const {
    return {&strips_[p * rows_], rows_};
  }

 private:
  std::size_t rows_;
  std::vector<strip> strips_;
};

/// e^(−x) for x within ±60, to a relative error of 5e-6, and its value at the nearer end beyond.
/// It is several times cheaper than xsimd's `exp`, which has special cases to serve.
MONRO_INLINE floats exp_of_minus(const floats& x) {
  constexpr float rounder = 0x1.8p23F;
  const floats y = xsimd::min(xsimd::max(x, floats(-60.F)), floats(60.F)) * -1.44269504F;
  const floats whole = y + rounder;
  const floats r = y - (whole - rounder);
  floats power(9.570102e-3F);
  for (const float term : {5.591786e-2F, 0.24024745F, 0.6931218F, 0.99999926F}) {
    power = xsimd::fma(power, r, floats(term));
  }
  return simd::reinterpret<float>(simd::reinterpret<std::uint32_t>(power) +
                                  (simd::reinterpret<std::uint32_t>(whole) << 23));
}

/// 1 / (1 + e^(−x)).
MONRO_INLINE strip logistic(const strip& x) {
  return strip::of([&](std::size_t i) { return 1.F / (1.F + exp_of_minus(x.part[i])); });
}

}  // namespace monro::detail::restricted
