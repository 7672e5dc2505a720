#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/array.hpp>
#include <monro/models/boltzmann/form.hpp>
#include <monro/models/pairwise/graph.hpp>
#include <monro/models/pairwise/state_table.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace monro::detail::boltzmann {

/// Rows of spins, 64 to a word, with a set bit for −1. A statistic s_i s_j is then an exclusive or,
/// and its sum a count of bits.
class spin_bits {
 public:
  /// All +1.
  spin_bits(const pairwise_graph& graph, std::size_t words)
      : graph_(&graph), words_(words), bits_(words * graph.sites()) {}

  /// Sets the words from `first` on. Rows past the end of x are all +1.
  void set(std::size_t first, const state_table& x) {
    for (std::size_t p = 0; p < x.packets(); ++p) {
      const std::size_t spare = 64 - std::min<std::size_t>(64, x.rows() - 64 * p);
      for (std::size_t i = 0; i < x.sites(); ++i) {
        std::uint64_t word = 0;
        for (std::size_t byte = 0; byte < 8; ++byte) {
          std::uint64_t states = 0;
          std::memcpy(&states, x.site(i) + 64 * p + 8 * byte, 8);
          word |= states * low_bits_to_top >> 56 << 8 * byte;
        }
        bits_[(first + p) * x.sites() + i] = ~word << spare >> spare;
      }
    }
  }

  [[nodiscard]] std::size_t words() const { return words_; }

  /// Adds to each count the rows in which that statistic is −1.
  void count_negative(math::array& totals) const {
    double* const counts = totals.column(0, spin_parameters(*graph_));
    for (std::size_t w = 0; w < words_; ++w) {
      for_each_statistic(w, [&](auto a, std::uint64_t word) { counts[a] += std::popcount(word); });
    }
  }

  /// Calls `visit(direction · T)` for each of the first rows, with T the statistics.
  template <class Visit>
  void project(const math::array& direction, std::size_t rows, Visit visit) const {
    const double* const v = direction.column(0, spin_parameters(*graph_));
    const double all_positive = direction.sum();
    for (std::size_t w = 0; 64 * w < rows; ++w) {
      std::array<double, 64> negative{};
      for_each_statistic(w, [&](auto a, std::uint64_t word) {
        for (; word != 0; word &= word - 1) negative[std::countr_zero(word)] += v[a];
      });
      for (std::size_t n = 0; n < 64 && 64 * w + n < rows; ++n) {
        visit(all_positive - 2 * negative[n]);
      }
    }
  }

  /// Adds `factor` times the sum over rows of T_a(here) T_b(other) to the lower triangle.
  template <Executor E>
  void add_products(const spin_bits& other, double factor, math::array& sums,
                    const E& executor) const {
    const auto d = static_cast<std::size_t>(sums.rows());
    for (std::size_t first = 0; first < words_; first += block) {
      const std::size_t size = std::min(block, words_ - first);
      const auto left = statistics(first, size);
      const auto right = other.statistics(first, size);
      executor((d + tile - 1) / tile, [&](std::size_t task) {
        for (std::size_t a = task * tile; a < d; ++a) {
          for (std::size_t b = task * tile; b <= a && b < (task + 1) * tile; ++b) {
            std::int64_t differ = 0;
            for (std::size_t w = 0; w < size; ++w) {
              differ += std::popcount(left[a * size + w] ^ right[b * size + w]);
            }
            sums.data()[b * d + a] += factor * double(64 * std::int64_t(size) - 2 * differ);
          }
        }
      });
    }
  }

 private:
  // A product with this gathers the low bit of each byte in the top byte.
  static constexpr std::uint64_t low_bits_to_top = 0x0102040810204080;
  // A tile of statistics, each a block of words long, stays in the first cache.
  static constexpr std::size_t block = 256;
  static constexpr std::size_t tile = 8;

  template <class Visit>
  void for_each_statistic(std::size_t w, Visit visit) const {
    const std::uint64_t* const site = &bits_[w * graph_->sites()];
    math::array::index a = 0;
    for (std::size_t i = 0; i < graph_->sites(); ++i) visit(a++, site[i]);
    for (const auto at : graph_->edges()) visit(a++, site[at.i] ^ site[at.j]);
  }

  [[nodiscard]] std::vector<std::uint64_t> statistics(std::size_t first, std::size_t size) const {
    std::vector<std::uint64_t> found(spin_parameters(*graph_) * size);
    for (std::size_t w = 0; w < size; ++w) {
      for_each_statistic(first + w,
                         [&](auto a, std::uint64_t word) { found[a * size + w] = word; });
    }
    return found;
  }

  const pairwise_graph* graph_;
  std::size_t words_;
  std::vector<std::uint64_t> bits_;  // by words, then sites
};

}  // namespace monro::detail::boltzmann
