#pragma once

#include <monro/math/simd.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro::detail::lattice {

/// A site in one byte: twice its colour, or 1 if it is absent, so that on two colours the sum of
/// four neighbours is 4 plus the sum of their spins. The sign bit marks a cell that the vector
/// loops read and do not update.
using cell = std::int8_t;
using cells = simd::batch<cell>;
using cell_array = std::vector<cell, xsimd::aligned_allocator<cell, 64>>;

inline constexpr cell frozen = -128;
inline constexpr cell absent = frozen | 1;

constexpr cell cell_of(int colour) { return static_cast<cell>(2 * colour); }
constexpr cell freeze(cell value) { return static_cast<cell>(value | frozen); }
constexpr bool is_present(cell value) { return value != absent; }
constexpr int colour_of(cell value) { return (value & 127) / 2; }

/// A run of sites of one checkerboard parity. Site i has its neighbours at `beside[j][i]`.
struct band {
  static constexpr std::size_t max_size = 16384;

  cell* sites;
  std::array<const cell*, 4> beside;
  std::size_t size;              // a multiple of 64
  const cell* labels = nullptr;  // what was seen at each site, if the field is hidden
};

/// Where the cells of a rectangle lie in memory. Rows are padded to an odd stride and laid end to
/// end, which makes the parity of an index the checkerboard colour. The two parities are stored
/// apart, so each is one flat array whose neighbours lie at four fixed offsets in the other.
class layout {
 public:
  /// Rows −1 and `rows` exist, and so do columns −1 and `columns`: these two share their cells
  /// unless `apart` is set.
  layout(std::size_t rows, std::size_t columns, bool apart)
      : stride_((columns + (apart ? 2 : 1)) | 1),
        margin_(round_up(stride_ / 2 + 2)),
        span_(round_up(rows * stride_ / 2 + 1)) {}

  [[nodiscard]] std::size_t size() const { return 2 * half(); }
  [[nodiscard]] std::size_t bands() const { return (span_ + band::max_size - 1) / band::max_size; }

  [[nodiscard]] std::size_t position(std::ptrdiff_t row, std::ptrdiff_t column) const {
    const std::size_t index = 2 * margin_ + row * stride_ + column;
    return index % 2 * half() + index / 2;
  }

  [[nodiscard]] std::size_t stride() const { return stride_; }

  /// The line holds site (row, column) at row · stride + column, with the parities interleaved.
  [[nodiscard]] std::size_t line_size() const { return 2 * span_; }

  void to_line(const cell_array& all, cell* line) const {
    const cell* const even = all.data() + margin_;
    const cell* const odd = even + half();
    for (std::size_t i = 0, count = span_; i < count; ++i) {
      line[2 * i] = even[i];
      line[2 * i + 1] = odd[i];
    }
  }

  void from_line(const cell* line, cell_array& all) const {
    cell* const even = all.data() + margin_;
    cell* const odd = even + half();
    for (std::size_t i = 0, count = span_; i < count; ++i) {
      even[i] = line[2 * i];
      odd[i] = line[2 * i + 1];
    }
  }

  [[nodiscard]] band band_at(cell_array& all, std::size_t parity, std::size_t number) const {
    const std::size_t skipped = number * band::max_size;
    const cell* right = all.data() + (1 - parity) * half() + margin_ + skipped + parity;
    return {all.data() + parity * half() + margin_ + skipped,
            {right, right - 1, right + stride_ / 2, right - 1 - stride_ / 2},
            span_ - skipped < band::max_size ? span_ - skipped : band::max_size};
  }

 private:
  static std::size_t round_up(std::size_t count) { return (count + 63) / 64 * 64; }
  [[nodiscard]] std::size_t half() const { return span_ + 2 * margin_; }

  std::size_t stride_;
  std::size_t margin_;
  std::size_t span_;
};

}  // namespace monro::detail::lattice
