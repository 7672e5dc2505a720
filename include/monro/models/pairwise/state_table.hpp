#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace monro {

/// Rows of states, one for each site: data, or the states of chains. They are stored by site, in
/// whole packets of rows, so that the rows of a packet fill SIMD lanes.
class state_table {
 public:
  static constexpr std::uint8_t missing = 255;
  static constexpr std::size_t packet = 64;

  state_table() = default;

  /// All in state 0.
  state_table(std::size_t rows, std::size_t sites)
      : rows_(rows), sites_(sites), cells_(sites * stride()) {}

  /// From cells that are given row by row.
  state_table(std::span<const std::uint8_t> cells, std::size_t sites)
      : state_table(sites > 0 ? cells.size() / sites : 0, sites) {
    detail::require(cells.size() == rows_ * sites, cells.size(), " cells do not make rows of ",
                    sites);
    for (std::size_t c = 0; c < cells.size(); ++c) (*this)(c / sites, c % sites) = cells[c];
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t sites() const { return sites_; }
  [[nodiscard]] std::size_t packets() const { return (rows_ + packet - 1) / packet; }

  /// The distance between two sites of a row. An odd number of cache lines spreads the sites over
  /// the sets of the cache.
  [[nodiscard]] std::size_t stride() const { return (packets() | 1) * packet; }

  std::uint8_t& operator()(std::size_t row, std::size_t i) { return site(i)[row]; }
  std::uint8_t operator()(std::size_t row, std::size_t i) const { return site(i)[row]; }
  [[nodiscard]] std::uint8_t* site(std::size_t i) { return cells_.data() + i * stride(); }
  [[nodiscard]] const std::uint8_t* site(std::size_t i) const {
    return cells_.data() + i * stride();
  }

  /// Copies `count` rows of `source`, from `first` on, to the rows from `to` on.
  void copy_rows(std::size_t to, const state_table& source, std::size_t first, std::size_t count) {
    for (std::size_t i = 0; i < sites_; ++i) {
      std::copy_n(source.site(i) + first, count, site(i) + to);
    }
  }

  [[nodiscard]] bool is_complete(std::size_t row) const {
    for (std::size_t i = 0; i < sites_; ++i) {
      if ((*this)(row, i) == missing) return false;
    }
    return true;
  }

  /// Throws unless it has this many sites, and every cell is a state or is allowed to be missing.
  void validate(std::size_t sites, int states, bool may_miss = false) const {
    detail::require(sites == sites_, "the model has ", sites, " sites and the rows have ", sites_);
    std::uint8_t highest = 0;
    for (const std::uint8_t cell : cells_) highest = std::max(highest, cell);
    for (std::size_t c = 0; highest >= states && c < cells_.size(); ++c) {
      if (cells_[c] < states || (may_miss && cells_[c] == missing)) continue;
      detail::misuse("row ", c % stride(), " has state ", int{cells_[c]}, " at site ", c / stride(),
                     ", and the model has ", states, " states");
    }
  }

  friend bool operator==(const state_table&, const state_table&) = default;

  /// Loads into a table of the same shape.
  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_block(archive, std::span(cells_));
  }

 private:
  std::size_t rows_ = 0;
  std::size_t sites_ = 0;
  std::vector<std::uint8_t> cells_;
};

}  // namespace monro
