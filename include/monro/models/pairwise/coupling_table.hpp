#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/models/pairwise/graph.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro::detail::pairwise {

/// The couplings as integers, arranged so that vector additions give conditional energies.
///
/// The sites form blocks. For each neighbour of a block and each of its states there is one row,
/// with what it adds to the energies of states 1, 2, ... of every site in the block, relative to
/// state 0. A cell takes one 16-bit slot, or two where one would round too coarsely. Cells are
/// offset to be positive, so rows can be added as 32-bit words with no carry between cells, a chunk
/// of neighbours at a time.
template <class Theta>
class coupling_table {
 public:
  static constexpr std::size_t slots = 64;
  static constexpr std::size_t chunk = 64;

  struct alignas(128) row {
    std::array<std::uint16_t, slots> slot;
  };

  struct block {
    std::uint32_t first_site;
    std::uint32_t sites;
    std::size_t first_row;
    /// The block's own sites are the last ones, and lie in the last chunk.
    std::vector<std::uint32_t> neighbours = {};
    struct link {
      std::uint32_t edge;
      std::uint32_t site;       // in the block
      std::uint32_t neighbour;  // its place in the list
    };
    std::vector<link> links = {};
    std::vector<std::int32_t> offsets = {};  ///< For each chunk and site, the sum of the offsets.

    [[nodiscard]] std::size_t chunks() const { return (neighbours.size() + chunk - 1) / chunk; }
    [[nodiscard]] std::size_t chunk_of(std::size_t neighbour) const {
      return chunks() - 1 - (neighbours.size() - 1 - neighbour) / chunk;
    }
    [[nodiscard]] std::size_t end_of(std::size_t c) const {
      return neighbours.size() - (chunks() - 1 - c) * chunk;
    }
  };

  /// Rounds each coupling to a multiple of a step that is at most `resolution`. J_ij and J_ji round
  /// alike, so the conditional laws are exactly those of one model.
  template <Executor E>
  void build(const pairwise_graph& graph, const Theta& theta, double resolution,
             const E& executor) {
    const int q = graph.states();
    ranges_.resize(graph.edges().size());
    graph.for_each_edge(executor, [&](std::size_t e, pairwise_graph::edge /*at*/) {
      const auto values = graph.couplings_of(theta, e);
      const float lowest = values.minCoeff();
      // The sum brings in any NaN.
      ranges_[e] = {lowest, values.maxCoeff() - lowest + 0 * values.sum()};
    });
    if (blocks_.empty()) arrange(graph, 1);
    if (choose_scale() * resolution < 1 && width_ == 1) {
      arrange(graph, 2);
      choose_scale();
    }
    require(scale_ * resolution >= 1, "the couplings are too large to round to within ",
            resolution);
    rows_.resize(blocks_.back().first_row + blocks_.back().neighbours.size() * q);
    executor(blocks_.size(), [&](std::size_t b) { fill(graph, theta, blocks_[b]); });
  }

  [[nodiscard]] const std::vector<block>& blocks() const { return blocks_; }
  [[nodiscard]] const row* rows(const block& of) const { return &rows_[of.first_row]; }
  [[nodiscard]] std::size_t width() const { return width_; }  ///< The slots of a cell.
  [[nodiscard]] float step() const { return 1 / scale_; }
  /// Goes back to narrow cells, so that the next table depends on θ alone.
  void narrow() {
    if (width_ > 1) blocks_.clear();
  }

 private:
  struct range {
    float lowest;
    float size;
  };

  void arrange(const pairwise_graph& graph, std::size_t width) {
    width_ = width;
    rows_ = std::vector<row>();
    blocks_.clear();
    const std::size_t size = slots / width / (graph.states() - 1);
    for (std::size_t i = 0; i < graph.sites(); i += size) {
      blocks_.push_back({narrowed(i), narrowed(std::min(size, graph.sites() - i)), 0});
    }
    for (std::uint32_t e = 0; const auto [i, j] : graph.edges()) {
      blocks_[i / size].links.push_back({e, narrowed(i % size), j});
      blocks_[j / size].links.push_back({e++, narrowed(j % size), i});
    }
    for (std::size_t next_row = 0; block & each : blocks_) {
      const auto is_own = [&](std::uint32_t site) { return site - each.first_site < each.sites; };
      std::ranges::sort(each.links, {}, &block::link::neighbour);
      for (auto& link : each.links) {
        if (is_own(link.neighbour)) continue;
        if (each.neighbours.empty() || each.neighbours.back() != link.neighbour) {
          each.neighbours.push_back(link.neighbour);
        }
      }
      const std::size_t outside = each.neighbours.size();
      for (auto& link : each.links) {
        link.neighbour = narrowed(is_own(link.neighbour)
                                      ? outside + link.neighbour - each.first_site
                                      : std::ranges::lower_bound(each.neighbours, link.neighbour) -
                                            each.neighbours.begin());
      }
      for (std::uint32_t s = 0; s < each.sites; ++s) each.neighbours.push_back(each.first_site + s);
      each.first_row = next_row;
      next_row += each.neighbours.size() * graph.states();
    }
  }

  // A cell is at most twice its edge's range, and the cells of a chunk must add up within a cell.
  double choose_scale() {
    double widest = 1e-3;
    std::vector<double> sums;
    for (const block& each : blocks_) {
      sums.assign(each.chunks() * each.sites, 0);
      for (const auto& link : each.links) {
        const double size = ranges_[link.edge].size;
        require(math::is_finite(size), "the couplings of edge ", link.edge, " are not finite");
        widest = std::max(widest,
                          sums[each.chunk_of(link.neighbour) * each.sites + link.site] += 2 * size);
      }
    }
    scale_ = static_cast<float>((width_ == 1 ? 65'000 : 2e9) / widest);
    return scale_;
  }

  void fill(const pairwise_graph& graph, const Theta& theta, block& into) {
    const std::size_t q = graph.states();
    into.offsets.assign(into.chunks() * into.sites, 0);
    std::array<std::int32_t, pairwise_graph::max_cells> whole;
    for (const auto& link : into.links) {
      const auto [lowest, size] = ranges_[link.edge];
      const float* const values = &theta[graph.coupling(link.edge)];
      // x is at least 0, and lround does not vectorise.
      // NOLINTNEXTLINE(bugprone-incorrect-roundings)
      const auto rounded = [scale = scale_](float x) { return std::int32_t(x * scale + 0.5F); };
      for (std::size_t c = 0; c < q * q; ++c) whole[c] = rounded(values[c] - lowest);
      const std::int32_t offset = rounded(size) + 1;
      into.offsets[into.chunk_of(link.neighbour) * into.sites + link.site] += offset;

      const auto write = [&](std::size_t own_stride, std::size_t other_stride) {
        for (std::size_t b = 0; b < q; ++b) {
          auto* const cells =
              &rows_[into.first_row + link.neighbour * q + b].slot[link.site * (q - 1) * width_];
          const std::int32_t* const from = &whole[b * other_stride];
          const auto cell = [&, base = offset - from[0]](std::size_t a) {
            return from[(a + 1) * own_stride] + base;
          };
          if (width_ == 1) {
            for (std::size_t a = 0; a < q - 1; ++a) cells[a] = static_cast<std::uint16_t>(cell(a));
            continue;
          }
          for (std::size_t a = 0; a < q - 1; ++a) {
            cells[2 * a] = static_cast<std::uint16_t>(cell(a));
            cells[2 * a + 1] = static_cast<std::uint16_t>(cell(a) >> 16);
          }
        }
      };
      graph.edges()[link.edge].i == into.first_site + link.site ? write(q, 1) : write(1, q);
    }
  }

  static std::uint32_t narrowed(std::size_t count) { return static_cast<std::uint32_t>(count); }

  std::size_t width_ = 1;
  float scale_ = 1;
  std::vector<range> ranges_;
  std::vector<block> blocks_;
  std::vector<row> rows_;
};

}  // namespace monro::detail::pairwise
