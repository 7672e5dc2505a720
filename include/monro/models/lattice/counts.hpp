#pragma once

#include <monro/math/simd.hpp>
#include <monro/models/lattice/grid.hpp>
#include <monro/models/lattice/layout.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace monro::detail::lattice {

/// The sufficient statistics in the Potts form. Colour 0 is the reference, and need not be counted.
struct counts {
  std::array<std::int64_t, grid::max_colours> colour{};
  std::int64_t equal_pairs = 0;
  std::int64_t right_labels = 0;
};

/// Lanes of one byte can add up to 8 this many times before they overflow.
inline constexpr std::size_t strip_vectors = 31;
inline constexpr std::size_t strip_size = strip_vectors * cells::size;

/// The sum of the unsigned bytes of one vector from each strip of a band.
class byte_total {
 public:
  MONRO_INLINE void add(const cells& bytes) {
    const words all = simd::reinterpret<std::uint64_t>(bytes);
    const words even(0x00FF00FF00FF00FF);
    quarters_ += (all & even) + (all >> 8 & even);
  }

  [[nodiscard]] MONRO_INLINE std::int64_t value() const {
    const words even(0x0000FFFF0000FFFF);
    const std::uint64_t halves = simd::sum((quarters_ & even) + (quarters_ >> 16 & even));
    return static_cast<std::int64_t>((halves & 0xFFFFFFFF) + (halves >> 32));
  }

 private:
  using words = simd::batch<std::uint64_t>;
  static_assert((band::max_size / strip_size + 1) * 2 * 255 < 65536);

  words quarters_ = words(std::uint64_t{0});
};

MONRO_INLINE void count(cells& total, const cells::batch_bool_type& where) {
  total = xsimd::select(where, total + cell{1}, total);
}

MONRO_INLINE std::int64_t total_of(const cells& bytes) {
  byte_total total;
  total.add(bytes);
  return total.value();
}

}  // namespace monro::detail::lattice
