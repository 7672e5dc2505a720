#pragma once

#include <monro/math/require.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace monro {

/// A rectangle of sites, each with a colour 0, 1, ... or the mark `outside`.
class grid {
 public:
  static constexpr std::uint8_t outside = 255;
  static constexpr int max_colours = 16;
  static constexpr std::size_t max_sites = std::size_t{1} << 30;

  grid(std::size_t rows, std::size_t columns, std::uint8_t colour = 0)
      : grid(rows, columns, std::vector<std::uint8_t>(checked_size(rows, columns), colour)) {}

  /// The colours are given row by row.
  grid(std::size_t rows, std::size_t columns, std::vector<std::uint8_t> colours)
      : rows_(rows), columns_(columns), colours_(std::move(colours)) {
    detail::require(colours_.size() == checked_size(rows, columns), "a grid of ", rows, " by ",
                    columns, " cannot be made from ", colours_.size(), " colours");
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }

  std::uint8_t& operator()(std::size_t row, std::size_t column) {
    return colours_[row * columns_ + column];
  }
  std::uint8_t operator()(std::size_t row, std::size_t column) const {
    return colours_[row * columns_ + column];
  }

  friend bool operator==(const grid&, const grid&) = default;

 private:
  static std::size_t checked_size(std::size_t rows, std::size_t columns) {
    detail::require(rows > 0 && columns > 0 && rows <= max_sites / columns,
                    "a grid must have from 1 to 2^30 sites, not ", rows, " by ", columns);
    return rows * columns;
  }

  std::size_t rows_;
  std::size_t columns_;
  std::vector<std::uint8_t> colours_;
};

}  // namespace monro
