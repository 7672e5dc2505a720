#pragma once

#include <monro/math/require.hpp>
#include <monro/math/simd.hpp>
#include <monro/random/box_muller.hpp>
#include <monro/random/generator.hpp>
#include <monro/random/lane_generator.hpp>
#include <monro/random/ziggurat.hpp>

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>

namespace monro {

/// Fills arrays with random numbers, in SIMD lanes. Block i of a seed owns the streams 16i to
/// 16i + 8 of that seed: eight make up the lanes, at any register width, and one is scalar.
class block_generator {
 public:
  /// The size of every array is a multiple of this.
  static constexpr std::size_t granule = 32;

  block_generator(std::uint64_t seed, std::uint64_t block)
      : groups_(start(seed, 16 * block, std::make_index_sequence<streams / lanes>{})),
        scalar_(seed, 16 * block + streams) {}

  [[nodiscard]] generator& scalar() { return scalar_; }

  /// Standard normals: `box_muller`, or the ziggurat where registers hold under four values and it
  /// is the faster of the two.
  template <std::floating_point Real>
  void normals(std::span<Real> out) {
    if constexpr (simd::batch<Real>::size >= 4) {
      box_muller(out);
    } else {
      require_granules(out.size());
      generator rng = scalar_;
      for (Real& value : out) value = static_cast<Real>(standard_normal(rng));
      scalar_ = rng;
    }
  }

  /// Standard normals from 64 bits a pair, the same at any register width up to rounding. The
  /// radius takes 40 bits and reaches 7.5; in float, 31 bits and 6.5.
  template <std::floating_point Real>
  [[gnu::noinline]] void box_muller(std::span<Real> out) {
    constexpr std::size_t row = streams * sizeof(std::uint64_t) / sizeof(Real);
    fill<2 * row>(out, [](lane_generator& rng, Real* to) {
      const auto pair = draw_pair(rng, Real{});
      pair[0].store_unaligned(to);
      pair[1].store_unaligned(to + row);
    });
  }

  /// Sets each value to `shape(u)`, with u uniform on the odd multiples of 2⁻⁵¹ (float: 2⁻²²) in
  /// (−1, 1). `shape` maps a batch to a batch.
  template <std::floating_point Real, std::invocable<simd::batch<Real>> Shape>
  void from_uniforms(std::span<Real> out, Shape shape) {
    using word = typename detail::box_muller_terms<Real>::word;
    constexpr word mantissa = (word{1} << (std::numeric_limits<Real>::digits - 1)) - 1;
    constexpr word odd_from_two = std::bit_cast<word>(Real{2}) | 1;
    fill<streams * sizeof(std::uint64_t) / sizeof(Real)>(out, [&](lane_generator& rng, Real* to) {
      const auto bits = (simd::reinterpret<word>(rng()) & mantissa) | odd_from_two;
      shape(simd::reinterpret<Real>(bits) - Real{3}).store_unaligned(to);
    });
  }

 private:
  static constexpr std::size_t streams = 8;
  static constexpr std::size_t lanes = lane_generator::lanes;
  using group_array = std::array<lane_generator, streams / lanes>;

  template <std::size_t... group>
  static group_array start(std::uint64_t seed, std::uint64_t first, std::index_sequence<group...>) {
    return {lane_generator(seed, first + group * lanes)...};
  }

  static void require_granules(std::size_t size) {
    detail::require(size % granule == 0, "a block generator fills a multiple of ", granule,
                    " values, not ", size);
  }

  // One group of lanes at a time, so that its state stays in registers.
  template <std::size_t stride, class Real, class Draw>
  [[gnu::flatten]] void fill(std::span<Real> out, Draw draw) {
    require_granules(out.size());
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      lane_generator rng = groups_[group];
      for (std::size_t i = group * simd::batch<Real>::size; i < out.size(); i += stride) {
        draw(rng, &out[i]);
      }
      groups_[group] = rng;
    }
  }

  MONRO_INLINE static std::array<simd::batch<double>, 2> draw_pair(lane_generator& rng, double) {
    const auto word = rng();
    // The low 40 bits are the fraction of a number from 4096 on; half a unit keeps u off 0.
    const auto bits = (word & std::uint64_t{0xFF'FFFF'FFFF}) | std::bit_cast<std::uint64_t>(4096.0);
    return detail::box_muller(simd::reinterpret<double>(bits) - (4096 - 0x1p-41), word);
  }

  MONRO_INLINE static std::array<simd::batch<float>, 2> draw_pair(lane_generator& rng, float) {
    const auto odd = (simd::reinterpret<std::int32_t>(rng()) & 0x7FFF'FFFF) | 1;
    return detail::box_muller(xsimd::to_float(odd) * 0x1p-31F,
                              simd::reinterpret<std::uint32_t>(rng()));
  }

  group_array groups_;
  generator scalar_;
};

}  // namespace monro
