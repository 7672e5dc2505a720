#pragma once

#include <monro/math/simd.hpp>
#include <monro/models/lattice/counts.hpp>
#include <monro/models/lattice/layout.hpp>
#include <monro/models/lattice/region.hpp>
#include <monro/models/lattice/site_law.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace monro::detail::lattice {

inline std::int64_t sites_of(const region& sites, const cell_array& x, cell colour) {
  std::int64_t total = 0;
  for (std::size_t begin = 0; begin < x.size(); begin += 255 * cells::size) {
    cells lanes(cell{0});
    const std::size_t end = std::min(begin + 255 * cells::size, x.size());
    for (std::size_t at = begin; at < end; at += cells::size) {
      count(lanes, cells::load_aligned(&x[at]) == cells(colour));
    }
    total += total_of(lanes);
  }
  for (const auto& site : sites.seam()) total += x[site.at] == freeze(colour) ? 1 : 0;
  return total;
}

/// The Metropolis move that exchanges two random colours everywhere. It keeps every pair, so only
/// the fields decide it, and it costs a fraction of a sweep.
inline void swap_colours(const region& sites, const site_law& law, cell_array& x, generator& rng) {
  const auto one = static_cast<int>(rng.below(law.colours()));
  const int other = (one + 1 + static_cast<int>(rng.below(law.colours() - 1))) % law.colours();
  const auto excess =
      static_cast<double>(sites_of(sites, x, cell_of(one)) - sites_of(sites, x, cell_of(other)));
  if (rng.uniform() > std::exp(excess * (law.log_weight(other, 0) - law.log_weight(one, 0))))
    return;
  const cells first(cell_of(one));
  const cells second(cell_of(other));
  cell* const memory = x.data();
  for (std::size_t at = 0, size = x.size(); at < size; at += cells::size) {
    const cells old = cells::load_aligned(memory + at);
    const cells colour = old & cell{127};
    xsimd::select((colour == first) | (colour == second), old ^ first ^ second, old)
        .store_aligned(memory + at);
  }
}

}  // namespace monro::detail::lattice
