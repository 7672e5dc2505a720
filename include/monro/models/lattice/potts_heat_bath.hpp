#pragma once

#include <monro/math/simd.hpp>
#include <monro/models/lattice/counts.hpp>
#include <monro/models/lattice/layout.hpp>
#include <monro/models/lattice/site_law.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace monro::detail::lattice {

/// The heat bath on three or more colours, or given noisy labels. It inverts each site's
/// distribution function in float lanes at the first 16 bits of a uniform. Where the other bits or
/// rounding could change the colour, about once in 40,000 for each colour, `site_law` decides with
/// the whole uniform.
class potts_heat_bath {
 public:
  potts_heat_bath() = default;

  explicit potts_heat_bath(const site_law& law) : law_(law) {
    for (int c = 0; c < law.colours(); ++c) {
      for (int n = 0; n <= 4; ++n) {
        weight_[c][n] = bits_of(law.weight(c, n));
      }
    }
    label_factor_ = {bits_of(law.label_factor(false)), bits_of(law.label_factor(true))};
  }

  /// Updates a band, and adds its colours to `seen`, with its equal pairs if `with_pairs`. `Fixed`
  /// is the number of colours, or 0 to read it at run time. If `labelled`, the band has labels.
  template <int Fixed, bool labelled, class Random>
  MONRO_INLINE void update(const band part, bool with_pairs, Random& random, generator& rest,
                           counts& seen) const {
    const int colours = Fixed > 0 ? Fixed : law_.colours();
    const cells zero(cell{0});
    for (std::size_t begin = 0; begin < part.size; begin += strip_size) {
      per_colour<Fixed, cells> strip_counts;
      std::fill_n(strip_counts.begin(), colours, zero);
      cells strip_pairs = zero;
      cells strip_right = zero;
      const std::size_t end = std::min(begin + strip_size, part.size);
      for (std::size_t at = begin; at < end; at += cells::size) {
        std::array<cells, 4> beside;
        for (std::size_t i = 0; i < 4; ++i) {
          beside[i] = cells::load_unaligned(part.beside[i] + at) & cell{127};
        }
        const std::array<ints, 2> bits{simd::reinterpret<std::int32_t>(random()),
                                       simd::reinterpret<std::int32_t>(random())};
        const cells old = cells::load_aligned(part.sites + at);
        const cells label = labelled ? cells::load_aligned(part.labels + at) & cell{127} : zero;
        cells now =
            xsimd::select(old < zero, old, draw<Fixed, labelled>(colours, beside, label, bits));
        now.store_aligned(part.sites + at);
        if (xsimd::any(now == cells(undecided))) [[unlikely]] {
          decide(part, at, bits, rest);
          now = cells::load_aligned(part.sites + at);
        }
        for (int c = 1; c < colours; ++c) count(strip_counts[c], now == cells(cell_of(c)));
        for (std::size_t i = 0; i < 4 && with_pairs; ++i) count(strip_pairs, now == beside[i]);
        if constexpr (labelled) count(strip_right, now == label);
      }
      for (int c = 1; c < colours; ++c) seen.colour[c] += total_of(strip_counts[c]);
      seen.equal_pairs += total_of(strip_pairs);
      if constexpr (labelled) seen.right_labels += total_of(strip_right);
    }
  }

 private:
  using ints = simd::batch<std::int32_t>;
  using floats = simd::batch<float>;
  template <int Fixed, class T>
  using per_colour = std::array<T, (Fixed > 0 ? Fixed : grid::max_colours)>;

  static constexpr cell undecided = 127;
  static_assert(std::endian::native == std::endian::little);

  static std::int32_t bits_of(double weight) {
    return std::bit_cast<std::int32_t>(weight < 1e-32 ? 0 : static_cast<float>(weight));
  }

  // A 32-bit lane holds four sites, which take their turns.
  template <int Fixed, bool labelled>
  MONRO_INLINE cells draw(int colours, const std::array<cells, 4>& beside, const cells& label,
                          const std::array<ints, 2>& bits) const {
    per_colour<Fixed, ints> alike;
    for (int c = 0; c < colours; ++c) {
      cells n(cell{0});
      for (const cells& other : beside) count(n, other == cells(cell_of(c)));
      if constexpr (labelled) n = xsimd::select(label == cells(cell_of(c)), n + cell{8}, n);
      alike[c] = simd::reinterpret<std::int32_t>(n);
    }
    return simd::reinterpret<cell>(draw_turn<Fixed, labelled, 0>(colours, alike, bits[0]) |
                                   draw_turn<Fixed, labelled, 1>(colours, alike, bits[0]) |
                                   draw_turn<Fixed, labelled, 2>(colours, alike, bits[1]) |
                                   draw_turn<Fixed, labelled, 3>(colours, alike, bits[1]));
  }

  template <int Fixed, bool labelled, int turn>
  MONRO_INLINE ints draw_turn(int colours, const per_colour<Fixed, ints>& alike,
                              const ints& bits) const {
    constexpr std::int32_t one = 1 << (8 * turn);
    per_colour<Fixed, floats> cumulative;
    floats total(-0.0F);
    for (int c = 0; c < colours; ++c) {
      const ints n = alike[c] & ints(7 * one);
      ints weight(weight_[c][0]);
      for (int i = 1; i <= 4; ++i) {
        weight = xsimd::select(n == ints(i * one), ints(weight_[c][i]), weight);
      }
      floats scaled = simd::reinterpret<float>(weight);
      if constexpr (labelled) {
        scaled *= simd::reinterpret<float>(xsimd::select(
            (alike[c] & ints(8 * one)) == ints(0), ints(label_factor_[0]), ints(label_factor_[1])));
      }
      cumulative[c] = total += scaled;
    }
    // The middle of the interval that the 16 bits leave, counted from −2¹⁵ if they are the high
    // ones.
    const ints lead = turn % 2 == 0 ? bits & ints(0xFFFF) : bits >> 16;
    const floats u = xsimd::to_float(lead) * 0x1p-16F + (turn % 2 == 0 ? 0x1p-17F : 0x1.0001p-1F);
    const floats target = u * total;
    ints drawn(0);
    floats nearest(1.0F);
    for (int c = 0; c + 1 < colours; ++c) {
      const floats past = target - cumulative[c];
      drawn = xsimd::select(simd::reinterpret<std::int32_t>(past) > ints(-1),
                            ints(cell_of(c + 1) * one), drawn);
      nearest = xsimd::min(nearest, xsimd::abs(past));
    }
    // Half that interval is 2⁻¹⁷, and rounding adds under 2⁻¹⁸.
    const floats margin = total * 0x1.8p-17F + 1e-30F;
    return xsimd::select(
        simd::reinterpret<std::int32_t>(margin) > simd::reinterpret<std::int32_t>(nearest),
        ints(undecided * one), drawn);
  }

  [[gnu::noinline]] void decide(const band part, std::size_t at, const std::array<ints, 2> bits,
                                generator& rest) const {
    std::array<std::array<std::int32_t, ints::size>, 2> words;
    for (std::size_t i = 0; i < 2; ++i) bits[i].store_unaligned(words[i].data());
    for (std::size_t lane = 0; lane < cells::size; ++lane) {
      const std::size_t i = at + lane;
      if (part.sites[i] != undecided) continue;
      const std::int32_t word = words[lane / 2 % 2][lane / 4];
      const int lead = lane % 2 == 0 ? word & 0xFFFF : (word >> 16) + 0x8000;
      const std::array beside{part.beside[0][i], part.beside[1][i], part.beside[2][i],
                              part.beside[3][i]};
      part.sites[i] = cell_of(law_.draw(beside, (lead + rest.uniform()) * 0x1p-16,
                                        part.labels != nullptr ? part.labels[i] : absent));
    }
  }

  site_law law_;
  std::array<std::int32_t, 2> label_factor_{};
  std::array<std::array<std::int32_t, 5>, grid::max_colours> weight_{};  // the bits of floats
};

}  // namespace monro::detail::lattice
