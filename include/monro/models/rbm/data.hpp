#pragma once

#include <monro/math/require.hpp>
#include <monro/models/rbm/bit_matrix.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace monro {

/// Rows of bits for a restricted Boltzmann machine, at four to a byte.
class rbm_data {
 public:
  /// `cells` has the rows one after another, and each cell is 0 or 1.
  rbm_data(std::span<const std::uint8_t> cells, std::size_t columns)
      : columns_(columns), groups_(detail::restricted::padded(columns) / 4) {
    detail::require(columns > 0 && !cells.empty() && cells.size() % columns == 0, "the ",
                    cells.size(), " cells do not make one or more rows of ", columns);
    codes_.resize(cells.size() / columns * groups_);
    ones_.resize(columns);
    for (std::size_t row = 0; row < rows(); ++row) {
      for (std::size_t i = 0; i < columns; ++i) {
        const unsigned cell = cells[row * columns + i];
        detail::require(cell <= 1, "row ", row, ", column ", i, " is ", cell, ", not 0 or 1");
        codes_[row * groups_ + i / 4] |= static_cast<std::uint8_t>(cell << (first_bit + i % 4));
        ones_[i] += cell;
      }
    }
  }

  [[nodiscard]] std::size_t rows() const { return codes_.size() / groups_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }

  [[nodiscard]] bool operator()(std::size_t row, std::size_t column) const {
    return (codes_[row * groups_ + column / 4] >> (first_bit + column % 4) & 1) != 0;
  }

  /// The share of ones in each column, with `pseudocount` more of each value.
  template <class Array = Eigen::ArrayXd>
  [[nodiscard]] Array means(double pseudocount = 0) const {
    return (Array::Map(ones_.data(), std::ssize(ones_)) + pseudocount) /
           (static_cast<double>(rows()) + 2 * pseudocount);
  }

  /// Fills a matrix of this many columns, in order, with the rows whose numbers `next()` gives.
  template <std::invocable Next>
  void gather(detail::restricted::bit_matrix& into, Next next) const {
    for (std::size_t quad = 0; quad < into.quads(); ++quad) {
      std::array<const std::uint8_t*, 4> from{};
      for (auto& row : from) row = &codes_[next() * groups_];
      for (std::size_t g = 0; g < groups_; g += 4) {
        std::array<std::uint32_t, 4> blocks{};
        for (std::size_t r = 0; r < 4; ++r) {
          for (std::size_t i = 0; i < 4; ++i) blocks[i] |= std::uint32_t{from[r][g + i]} << 8 * r;
        }
        std::copy_n(blocks.begin(), 4, &into.at(quad, g));
      }
    }
  }

 private:
  static constexpr unsigned first_bit = detail::restricted::bit_matrix::first_bit;

  std::size_t columns_;
  std::size_t groups_;
  std::vector<std::uint8_t> codes_;
  std::vector<double> ones_;
};

}  // namespace monro
