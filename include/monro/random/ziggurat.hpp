#pragma once

#include <monro/math/elementary.hpp>
#include <monro/random/generator.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace monro {
namespace detail {

/// Marsaglia and Tsang's cover of exp(−x²/2) by 1024 layers of equal area. Layer i has width
/// `edge[i]` and lies wholly under the curve up to `edge[i + 1]`; layer 0 stands for the tail too.
struct ziggurat {
  static constexpr std::size_t layers = 1024;
  static constexpr double tail_start = 4.038849846109505;
  static constexpr double layer_area = 0.0012263246463530852;

  std::array<double, layers + 1> edge{};
  std::array<double, layers + 1> height{};  // the curve at each edge

  constexpr ziggurat() {
    edge[1] = tail_start;
    height[1] = math::exp(-tail_start * tail_start / 2);
    edge[0] = layer_area / height[1];
    for (std::size_t i = 2; i < layers; ++i) {
      height[i] = height[i - 1] + layer_area / edge[i - 1];
      edge[i] = math::sqrt(-2 * math::log(height[i]));
    }
    height[layers] = 1;
  }
};

// A template, so that only programs which draw normals pay for building the table.
template <class Table = ziggurat>
inline constexpr Table ziggurat_table{};

}  // namespace detail

/// A standard normal draw, by the ziggurat method.
template <class Table = detail::ziggurat>
MONRO_INLINE constexpr double standard_normal(generator& rng) {
  constexpr const Table& table = detail::ziggurat_table<Table>;
  while (true) {
    const std::uint64_t word = rng();
    const std::size_t layer = word % Table::layers;
    const double u = static_cast<double>(static_cast<std::int64_t>(word) >> 10 | 1) * 0x1p-53;
    const double x = u * table.edge[layer];
    if (math::abs(x) < table.edge[layer + 1]) [[likely]]
      return x;
    if (layer == 0) {
      double excess = 0;
      do {
        excess = -math::log(rng.uniform()) / Table::tail_start;
      } while (-2 * math::log(rng.uniform()) < excess * excess);
      return x < 0 ? -Table::tail_start - excess : Table::tail_start + excess;
    }
    const double rise = table.height[layer + 1] - table.height[layer];
    if (table.height[layer] + rng.uniform() * rise < math::exp(-x * x / 2)) return x;
  }
}

}  // namespace monro
