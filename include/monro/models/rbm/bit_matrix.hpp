#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/config.hpp>
#include <monro/models/rbm/strip.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace monro::detail::restricted {

/// A matrix of bits, padded to multiples of 16 both ways, in blocks of 4 × 4. Byte r of a block has
/// row r in its bits 3 to 6, where they serve as an address in a table of 16 strips.
class bit_matrix {
 public:
  using block = std::uint32_t;
  static constexpr unsigned first_bit = 3;

  bit_matrix(std::size_t rows, std::size_t columns)
      : quads_(padded(rows) / 4), panels_(strips_for(columns)), blocks_(quads_ * panels_ * 4) {}

  /// The groups of 4 rows, and the panels of 16 columns.
  [[nodiscard]] std::size_t quads() const { return quads_; }
  [[nodiscard]] std::size_t panels() const { return panels_; }

  /// The block of rows 4·quad, ... and columns 4·group, ... Those of one panel and quad adjoin.
  [[nodiscard]] block& at(std::size_t quad, std::size_t group) {
    return blocks_[index(quad, group)];
  }
  [[nodiscard]] const block& at(std::size_t quad, std::size_t group) const {
    return blocks_[index(quad, group)];
  }

  [[nodiscard]] bool operator()(std::size_t row, std::size_t column) const {
    return (at(row / 4, column / 4) >> (8 * (row % 4) + first_bit + column % 4) & 1) != 0;
  }

  /// Becomes the transpose of a matrix of the transposed shape.
  void transpose(const bit_matrix& other) {
    const auto swap_bits = [](block x, block mask, int distance) {
      const block differ = (x ^ x >> distance) & mask << first_bit;
      return x ^ differ ^ differ << distance;
    };
    for (std::size_t p = 0; p < panels_; ++p) {
      for (std::size_t q = 0; q < other.panels_; ++q) {
        const block* from = &other.at(4 * p, 4 * q);
        std::array<block, 16> square;
        for (std::size_t i = 0; i < 16; ++i) {
          square[i] = swap_bits(swap_bits(from[i], 0x000A000A, 7), 0x00000C0C, 14);
        }
        block* to = &at(4 * q, 4 * p);
        for (std::size_t i = 0; i < 16; ++i) to[i] = square[i % 4 * 4 + i / 4];
      }
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_block(archive, std::span(blocks_));
    const auto in_table = [](block each) { return (each & ~(0x0F0F0F0FU << first_bit)) == 0; };
    require_sound(std::ranges::all_of(blocks_, in_table), "the state of a chain");
  }

 private:
  [[nodiscard]] std::size_t index(std::size_t quad, std::size_t group) const {
    return (group / 4 * quads_ + quad) * 4 + group % 4;
  }

  std::size_t quads_;
  std::size_t panels_;
  std::vector<block> blocks_;
};

/// Adds the share of `count` panels of bits, from `first` on, to the product.
template <std::size_t count>
MONRO_INLINE void add_panels(const bit_matrix& bits, std::size_t first, const strip* right,
                             const strip* start, strip* out) {
  std::array<strip, 64 * count> sums;
  for (std::size_t g = 0; g < 4 * count; ++g) {
    const strip* four = right + strip::units * first + 4 * g;
    const std::array<strip, 4> low{strip::all(0), four[0], four[1], four[0] + four[1]};
    const std::array<strip, 4> high{strip::all(0), four[2], four[3], four[2] + four[3]};
#pragma GCC unroll 16
    for (std::size_t i = 0; i < 16; ++i) sums[16 * g + i] = low[i % 4] + high[i / 4];
  }
  const auto* tables = reinterpret_cast<const std::byte*>(sums.data());
  const std::size_t quads = bits.quads();
  const bit_matrix::block* blocks = &bits.at(0, 4 * first);
  for (std::size_t quad = 0; quad < quads; ++quad, blocks += 4, out += 4) {
    std::array<strip, 4> total;
#pragma GCC unroll 4
    for (std::size_t r = 0; r < 4; ++r) total[r] = start != nullptr ? *start : out[r];
#pragma GCC unroll 16
    for (std::size_t g = 0; g < 4 * count; ++g) {
      const bit_matrix::block block = blocks[g / 4 * 4 * quads + g % 4];
#pragma GCC unroll 4
      for (std::size_t r = 0; r < 4; ++r) {
        const std::size_t offset =
            (block >> 8 * r & 0xFF) * (sizeof(strip) >> bit_matrix::first_bit);
        total[r] += reinterpret_cast<const strip*>(tables + offset)[16 * g];
      }
      // Else g++ finishes one total before the next, and spills the offsets of the others.
      std::atomic_signal_fence(std::memory_order_seq_cst);
    }
#pragma GCC unroll 4
    for (std::size_t r = 0; r < 4; ++r) out[r] = total[r];
  }
}

/// Sets each row of `out` to `*start`, or leaves it if that is null, and adds bits × right. It
/// tabulates the 16 sums of each 4 rows of `right` (the method of the Four Russians), so that one
/// addition does the work of four multiplications. The tables in use stay in the first cache.
[[gnu::noinline, gnu::flatten]] inline void multiply(const bit_matrix& bits,
                                                     std::span<const strip> right,
                                                     const strip* start, std::span<strip> out) {
  std::size_t p = 0;
  for (; p + 4 <= bits.panels(); p += 4, start = nullptr) {
    add_panels<4>(bits, p, right.data(), start, out.data());
  }
  for (; p < bits.panels(); ++p, start = nullptr) {
    add_panels<1>(bits, p, right.data(), start, out.data());
  }
}

}  // namespace monro::detail::restricted
