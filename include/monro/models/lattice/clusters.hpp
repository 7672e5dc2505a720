#pragma once

#include <monro/math/config.hpp>
#include <monro/models/lattice/layout.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace monro::detail::lattice {

/// The connected components of random bonds, by union-find over the horizontal runs. Bonds are
/// unpredictable, so the loops list their work instead of branching on it.
class clusters {
 public:
  static constexpr std::uint8_t left = 1;
  static constexpr std::uint8_t up = 2;

  /// `bonds[i]` says whether site i is joined to site i − 1 and to site i − stride.
  void find(const std::vector<std::uint8_t>& bonds, std::size_t stride) {
    const std::size_t sites = bonds.size();
    run_.resize(sites);
    parent_.resize(sites);
    size_.resize(sites + 1);
    std::uint32_t* const run = run_.data();
    std::uint32_t* const end = size_.data() + 1;
    std::uint32_t current = ~std::uint32_t{0};
    for (std::size_t begin = 0; begin < sites; begin += chunk) {
      std::array<std::uint32_t, chunk> rising;
      std::size_t count = 0;
      const std::uint32_t first_new = current + 1;
      for (std::size_t i = begin, last = std::min(begin + chunk, sites); i < last; ++i) {
        const std::uint32_t bond = bonds[i];
        run[i] = current += ~bond & left;
        end[current] = static_cast<std::uint32_t>(i + 1);
        rising[count] = static_cast<std::uint32_t>(i);
        count += bond / up;
      }
      std::iota(parent_.data() + first_new, parent_.data() + (current + 1), first_new);
      for (std::size_t j = 0; j < count; ++j) join_sites(rising[j], rising[j] - stride);
    }
    runs_ = current + 1;
    size_[0] = 0;
    for (std::size_t r = 0, runs = runs_; r < runs; ++r) size_[r] = size_[r + 1] - size_[r];
  }

  MONRO_INLINE void join_sites(std::size_t one, std::size_t other) {
    const std::uint32_t a = root(run_[one]);
    const std::uint32_t b = root(run_[other]);
    const std::uint32_t low = a < b ? a : b;
    parent_[a ^ b ^ low] = parent_[run_[one]] = parent_[run_[other]] = low;
  }

  /// Gives each cluster the colour `draw(its size)`.
  template <class Draw>
  void colour(Draw draw) {
    std::uint32_t* const parent = parent_.data();
    std::uint32_t* const size = size_.data();
    const std::uint32_t runs = runs_;
    // A parent comes before its children, so one pass reaches the roots.
    for (std::uint32_t r = 0; r < runs; ++r) {
      const std::uint32_t own = std::exchange(size[r], 0);
      size[parent[r] = parent[parent[r]]] += own;
    }
    for (std::uint32_t begin = 0; begin < runs; begin += chunk) {
      std::array<std::uint32_t, chunk> roots;
      std::size_t count = 0;
      for (std::uint32_t r = begin, last = std::min(begin + chunk, runs); r < last; ++r) {
        roots[count] = r;
        count += size[r] != 0 ? 1 : 0;
      }
      for (std::size_t j = 0; j < count; ++j)
        size[roots[j]] = static_cast<std::uint8_t>(draw(size[roots[j]]));
    }
  }

  void write_colours(cell* sites) const {
    const std::uint32_t* const run = run_.data();
    const std::uint32_t* const parent = parent_.data();
    const std::uint32_t* const colour = size_.data();
    for (std::size_t i = 0, count = run_.size(); i < count; ++i) {
      sites[i] = static_cast<cell>(colour[parent[run[i]]]);
    }
  }

 private:
  static constexpr std::uint32_t chunk = 1024;

  MONRO_INLINE std::uint32_t root(std::uint32_t r) {
    r = parent_[parent_[r]];
    while (parent_[r] != r) [[unlikely]] r = parent_[r] = parent_[parent_[r]];
    return r;
  }

  std::vector<std::uint32_t> run_;     // of each site
  std::vector<std::uint32_t> parent_;  // of each run
  std::vector<std::uint32_t> size_;    // of each run, then of each cluster, and last its colour
  std::uint32_t runs_ = 0;
};

}  // namespace monro::detail::lattice
