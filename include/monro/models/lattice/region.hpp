#pragma once

#include <monro/models/lattice/grid.hpp>
#include <monro/models/lattice/layout.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro::detail::lattice {

/// The sites of a grid and how they adjoin. A periodic edge reads the far side from frozen ghost
/// cells. An odd period has no checkerboard, so its last row or column is a seam of frozen sites,
/// updated one by one. A side under 3 does not wrap, since it would only repeat its own pairs.
class region {
 public:
  /// The sites are updated in three phases: even, odd, and this one before both.
  static constexpr std::size_t seam_phase = 2;

  struct seam_site {
    std::uint32_t at;
    std::array<std::uint32_t, 4> beside;
  };
  using link = std::array<std::uint32_t, 2>;

  region(const grid& shape, bool periodic)
      : rows_(static_cast<std::ptrdiff_t>(shape.rows())),
        columns_(static_cast<std::ptrdiff_t>(shape.columns())),
        wrap_rows_(periodic && rows_ > 2),
        wrap_columns_(periodic && columns_ > 2),
        layout_(shape.rows(), shape.columns(), wrap_columns_) {
    for_each_place([&](std::ptrdiff_t row, std::ptrdiff_t column) {
      if (shape(row, column) != grid::outside) join(shape, row, column);
    });
  }

  [[nodiscard]] const layout& memory() const { return layout_; }
  [[nodiscard]] std::int64_t sites() const { return sites_; }
  [[nodiscard]] std::int64_t pairs() const { return ends_ / 2; }
  /// The pairs with an end in the odd phase, which counts them. The rest are `seam_pairs`.
  [[nodiscard]] std::int64_t odd_pairs() const { return pairs() - std::ssize(seam_pairs_); }
  [[nodiscard]] std::int64_t odd_sites() const { return odd_sites_; }
  [[nodiscard]] const std::vector<seam_site>& seam() const { return seam_; }
  [[nodiscard]] const std::vector<link>& seam_pairs() const { return seam_pairs_; }

  /// The pairs across a periodic edge, as places in the layout's line.
  [[nodiscard]] const std::vector<link>& wrapped_pairs() const { return wrapped_pairs_; }

  void refresh_ghosts(cell_array& all, std::size_t phase) const {
    cell* const memory = all.data();
    for (const auto [ghost, source] : ghosts_[phase]) memory[ghost] = freeze(memory[source]);
  }

  /// The cells in which site (row, column) has `colour(row, column)`, which may be `outside`.
  template <class Colour>
  [[nodiscard]] cell_array encode(Colour colour) const {
    cell_array all(layout_.size(), absent);
    for_each_place([&](std::ptrdiff_t row, std::ptrdiff_t column) {
      const int value = colour(row, column);
      if (value != grid::outside) all[layout_.position(row, column)] = cell_of(value);
    });
    for (const seam_site& site : seam_) all[site.at] = freeze(all[site.at]);
    for (std::size_t phase = 0; phase <= seam_phase; ++phase) refresh_ghosts(all, phase);
    return all;
  }

  [[nodiscard]] grid decode(const cell_array& all) const {
    grid colours(rows_, columns_, grid::outside);
    for_each_place([&](std::ptrdiff_t row, std::ptrdiff_t column) {
      const cell value = all[layout_.position(row, column)];
      if (is_present(value)) colours(row, column) = static_cast<std::uint8_t>(colour_of(value));
    });
    return colours;
  }

  template <class Visit>
  void for_each_place(Visit visit) const {
    for (std::ptrdiff_t row = 0; row < rows_; ++row) {
      for (std::ptrdiff_t column = 0; column < columns_; ++column) visit(row, column);
    }
  }

  /// Calls `visit(site, neighbours)` with the cells of each site that is present.
  template <class Visit>
  void for_each_site(const cell_array& all, Visit visit) const {
    for_each_place([&](std::ptrdiff_t row, std::ptrdiff_t column) {
      const cell value = all[layout_.position(row, column)];
      if (!is_present(value)) return;
      std::array<cell, 4> beside{};
      for (std::size_t i = 0; i < 4; ++i) {
        beside[i] = all[layout_.position(row + steps[i][0], column + steps[i][1])];
      }
      visit(value, beside);
    });
  }

 private:
  static constexpr std::array<std::array<int, 2>, 4> steps{{{0, 1}, {0, -1}, {1, 0}, {-1, 0}}};

  [[nodiscard]] std::uint32_t position(std::ptrdiff_t row, std::ptrdiff_t column) const {
    return static_cast<std::uint32_t>(layout_.position(row, column));
  }

  [[nodiscard]] std::size_t phase_of(std::ptrdiff_t row, std::ptrdiff_t column) const {
    const bool on_seam = (wrap_rows_ && rows_ % 2 == 1 && row == rows_ - 1) ||
                         (wrap_columns_ && columns_ % 2 == 1 && column == columns_ - 1);
    return on_seam ? seam_phase : static_cast<std::size_t>(row + column) % 2;
  }

  static std::ptrdiff_t wrapped(std::ptrdiff_t i, std::ptrdiff_t size, bool wraps) {
    if (i >= 0 && i < size) return i;
    return wraps ? (i + size) % size : -1;
  }

  void join(const grid& shape, std::ptrdiff_t row, std::ptrdiff_t column) {
    const std::size_t phase = phase_of(row, column);
    seam_site site{position(row, column), {}};  // position 0 is always absent
    ++sites_;
    odd_sites_ += phase == 1 ? 1 : 0;
    for (std::size_t i = 0; i < 4; ++i) {
      const std::ptrdiff_t r = wrapped(row + steps[i][0], rows_, wrap_rows_);
      const std::ptrdiff_t c = wrapped(column + steps[i][1], columns_, wrap_columns_);
      if (r < 0 || c < 0 || shape(r, c) == grid::outside) continue;
      ++ends_;
      if (r != row + steps[i][0] || c != column + steps[i][1]) {
        ghosts_[phase_of(r, c)].push_back(
            {position(row + steps[i][0], column + steps[i][1]), position(r, c)});
      }
      if (r < row + steps[i][0] || c < column + steps[i][1]) {
        wrapped_pairs_.push_back({static_cast<std::uint32_t>(row * layout_.stride() + column),
                                  static_cast<std::uint32_t>(r * layout_.stride() + c)});
      }
      if (phase != seam_phase) continue;
      site.beside[i] = position(r, c);
      if (phase_of(r, c) == 0 || (phase_of(r, c) == seam_phase && site.at < site.beside[i])) {
        seam_pairs_.push_back({site.at, site.beside[i]});
      }
    }
    if (phase == seam_phase) seam_.push_back(site);
  }

  std::ptrdiff_t rows_;
  std::ptrdiff_t columns_;
  bool wrap_rows_;
  bool wrap_columns_;
  layout layout_;
  std::int64_t sites_ = 0;
  std::int64_t odd_sites_ = 0;
  std::int64_t ends_ = 0;
  std::array<std::vector<link>, 3> ghosts_;
  std::vector<seam_site> seam_;
  std::vector<link> seam_pairs_;
  std::vector<link> wrapped_pairs_;
};

}  // namespace monro::detail::lattice
