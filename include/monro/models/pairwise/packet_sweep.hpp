#pragma once

#include <monro/math/config.hpp>
#include <monro/math/deferred.hpp>
#include <monro/math/simd.hpp>
#include <monro/models/pairwise/graph.hpp>
#include <monro/models/pairwise/state_table.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numbers>

namespace monro::detail::pairwise {

static_assert(std::endian::native == std::endian::little, "two slots must read as one word");

/// Gibbs updates of one block of sites in one packet of chains, from a `coupling_table`. Energies
/// are summed with the states across the lanes, and drawn from with the chains across the lanes.
template <class Table>
class packet_sweep {
  using table_block = typename Table::block;

 public:
  /// `fields` has h_i(a) − h_i(0). Sites are `stride` apart in the tables of states.
  packet_sweep(const Table& table, const float* fields, int states, std::size_t stride)
      : table_(table), fields_(fields), q_(states), stride_(stride) {}

  /// `x` is the packet at site 0. If `seen` is not null, only its missing cells are drawn.
  void operator()(const table_block& block, std::uint8_t* x, const std::uint8_t* seen,
                  generator& stream) {
    const std::size_t last = block.chunks() - 1;
    for (std::size_t c = 0; c <= last; ++c) {
      sum_rows(block, c == 0 ? 0 : block.end_of(c - 1), block.end_of(c), x);
      for (std::size_t s = 0; c < last && s < block.sites; ++s) add_energies(block, c, s);
    }
    for (std::size_t s = 0; s < block.sites; ++s) {
      const std::size_t at = (block.first_site + s) * stride_;
      draw(add_energies(block, last, s), stream);
      for (std::size_t n = 0; seen != nullptr && n < chains; ++n) {
        if (seen[at + n] != state_table::missing) drawn_[n] = seen[at + n];
      }
      if (s + 1 < block.sites) {
        replace_rows(table_.rows(block) + (block.neighbours.size() - block.sites + s) * q_, x + at);
      }
      std::memcpy(x + at, drawn_.data(), chains);
    }
  }

 private:
  using words = simd::batch<deferred_t<std::uint32_t, Table>>;
  using ints = simd::batch<deferred_t<std::int32_t, Table>>;
  using floats = simd::batch<deferred_t<float, Table>>;
  using row = typename Table::row;
  template <class T>
  using per_chain = std::array<T, state_table::packet>;

  static constexpr std::size_t chains = state_table::packet;
  static constexpr std::size_t lanes = words::size;
  static constexpr std::size_t row_words = Table::slots / 2;
  static constexpr std::size_t parts = row_words / lanes;
  static constexpr float bits_a_nat = std::numbers::log2e_v<float>;  // Energies are in bits.
  // The rows of this many neighbours stay in the first cache while the packet reads them.
  static constexpr std::size_t tile = 16;

  MONRO_INLINE static words part_of(const row& cells, std::size_t p) {
    return simd::reinterpret<std::uint32_t>(
        simd::batch<std::uint16_t>::load_aligned(&cells.slot[2 * lanes * p]));
  }

  void sum_rows(const table_block& block, std::size_t begin, std::size_t end,
                const std::uint8_t* x) {
    constexpr std::size_t together = 8 / parts;
    for (std::size_t from = begin; from < end; from += tile) {
      const std::size_t to = std::min(end, from + tile);
      alignas(64) std::array<per_chain<std::uint8_t>, tile> near;
      for (std::size_t j = from; j < to; ++j)
        std::memcpy(&near[j - from], x + block.neighbours[j] * stride_, chains);
      for (std::size_t n = 0; n < chains; n += together) {
        std::array<words, 8> sum;
#pragma GCC unroll 8
        for (std::size_t v = 0; v < 8; ++v) {
          sum[v] =
              from == begin ? words(0U) : words::load_aligned(&sums_[n * row_words + v * lanes]);
        }
        const row* rows = table_.rows(block) + from * q_;
        for (std::size_t j = 0; j < to - from; ++j, rows += q_) {
          const std::uint8_t* const states = &near[j][n];
#pragma GCC unroll 8
          for (std::size_t v = 0; v < 8; ++v) sum[v] += part_of(rows[states[v / parts]], v % parts);
        }
#pragma GCC unroll 8
        for (std::size_t v = 0; v < 8; ++v) sum[v].store_aligned(&sums_[n * row_words + v * lanes]);
      }
    }
  }

  void replace_rows(const row* rows, const std::uint8_t* before) {
    for (std::size_t n = 0; n < chains; ++n) {
      const row& added = rows[drawn_[n]];
      const row& taken = rows[before[n]];
#pragma GCC unroll 8
      for (std::size_t p = 0; p < parts; ++p) {
        std::uint32_t* const sum = &sums_[n * row_words + p * lanes];
        (words::load_aligned(sum) + part_of(added, p) - part_of(taken, p)).store_aligned(sum);
      }
    }
  }

  // Adds the sums of chunk c to the energies of site s, and returns the first of these.
  per_chain<float>* add_energies(const table_block& block, std::size_t c, std::size_t s) {
    const std::size_t width = table_.width();
    const std::size_t first = s * (q_ - 1);
    const std::size_t first_word = first * width / 2;
    for (std::size_t w = first_word; 2 * w < (first + q_ - 1) * width; ++w) {
      std::uint32_t* const column = columns_[w - first_word].data();
#pragma GCC unroll 64
      for (std::size_t n = 0; n < chains; ++n) column[n] = sums_[n * row_words + w];
    }
    const ints offset(block.offsets[c * block.sites + s]);
    const words mask(width == 1 ? 0xFFFFU : ~0U);
    const floats step(table_.step() * bits_a_nat);
    per_chain<float>* const energies = &energies_[block.chunks() > 1 ? first : 0];
    for (std::size_t a = 0; a < q_ - 1; ++a) {
      const std::size_t slot = (first + a) * width;
      const floats field(fields_[(block.first_site + s) * q_ + a + 1] * bits_a_nat);
#pragma GCC unroll 4
      for (std::size_t n = 0; n < chains; n += lanes) {
        const words word = words::load_aligned(&columns_[slot / 2 - first_word][n]);
        const ints cell = simd::reinterpret<std::int32_t>((word >> int(slot % 2 * 16)) & mask);
        const floats before = c == 0 ? field : floats::load_aligned(&energies[a][n]);
        xsimd::fma(xsimd::to_float(cell - offset), step, before).store_aligned(&energies[a][n]);
      }
    }
    return energies;
  }

  // Inverts the cumulative law, which takes the place of the energies.
  void draw(per_chain<float>* energies, generator& stream) {
    alignas(64) per_chain<std::uint32_t> bits;
    generator rng = stream;
    for (std::size_t n = 0; n < chains; n += 2) {
      const std::uint64_t word = rng();
      std::memcpy(&bits[n], &word, sizeof word);
    }
    stream = rng;
    alignas(64) per_chain<std::uint32_t> states;
    for (std::size_t n = 0; n < chains; n += lanes) {
      floats highest(0.0F);
      for (std::size_t a = 0; a < q_ - 1; ++a) {
        highest = xsimd::max(highest, floats::load_aligned(&energies[a][n]));
      }
      floats total = weight(-highest);
      for (std::size_t a = 0; a < q_ - 1; ++a) {
        const floats energy = floats::load_aligned(&energies[a][n]);
        total.store_aligned(&energies[a][n]);
        total += weight(energy - highest);
      }
      const ints odd = simd::reinterpret<std::int32_t>(words::load_aligned(&bits[n]) >> 8 | 1U);
      const floats level = xsimd::to_float(odd) * 0x1p-24F * total;
      words state(0U);  // counts the sums below the level, by their signs
      for (std::size_t a = 0; a < q_ - 1; ++a) {
        const floats excess = floats::load_aligned(&energies[a][n]) - level;
        state += simd::reinterpret<std::uint32_t>(excess) >> 31;
      }
      state.store_aligned(&states[n]);
    }
    for (std::size_t n = 0; n < chains; ++n) drawn_[n] = static_cast<std::uint8_t>(states[n]);
  }

  // 2^energy within a relative 3e-7, in half the time of xsimd's, which also serves large and
  // infinite arguments. The floor keeps subnormal numbers, which are slow, out of the sums.
  MONRO_INLINE static floats weight(const floats& energy) {
    const floats x = xsimd::max(energy, floats(-90.0F));
    const floats shifted = x + 0x1.8p23F;  // Its low bits are the nearest integer.
    const floats rest = x - (shifted - 0x1.8p23F);
    // Interpolates 2^rest at six Chebyshev nodes.
    floats power = xsimd::fma(rest, floats(0.00133908634F), floats(0.00967603192F));
#pragma GCC unroll 4
    for (const float term : {0.0555035711F, 0.240221075F, 0.693147188F, 1.00000008F}) {
      power = xsimd::fma(rest, power, floats(term));
    }
    return simd::reinterpret<float>(simd::reinterpret<std::uint32_t>(power) +
                                    (simd::reinterpret<std::uint32_t>(shifted) << 23));
  }

  const Table& table_;
  const float* fields_;
  std::size_t q_;
  std::size_t stride_;
  alignas(64) std::array<std::uint32_t, chains * row_words> sums_;
  alignas(64) std::array<per_chain<std::uint32_t>, row_words> columns_;
  alignas(64) std::array<per_chain<float>, Table::slots> energies_;
  per_chain<std::uint8_t> drawn_;
};

}  // namespace monro::detail::pairwise
