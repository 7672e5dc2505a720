#pragma once

#include <monro/models/lattice/grid.hpp>
#include <monro/models/lattice/layout.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace monro::detail::lattice {

using by_colour = std::array<double, grid::max_colours>;

/// How many of four neighbours have each colour.
inline std::array<int, grid::max_colours> colours_among(const std::array<cell, 4>& beside) {
  std::array<int, grid::max_colours> count{};
  for (const cell value : beside) count[colour_of(value)] += is_present(value) ? 1 : 0;
  return count;
}

/// The law of one site given its neighbours, in double precision: colour c has the weight
/// exp(field[c] + coupling · n), where n neighbours have that colour, times exp(fidelity) if c is
/// the label seen at the site.
class site_law {
 public:
  site_law() = default;

  site_law(int colours, const by_colour& field, double coupling, double fidelity = 0)
      : colours_(colours),
        field_(field),
        coupling_(coupling),
        fidelity_(fidelity),
        label_factors_{std::exp(-std::max(fidelity, 0.0)), std::exp(std::min(fidelity, 0.0))} {
    const double largest =
        *std::max_element(field.begin(), field.begin() + colours) + std::max(0.0, 4 * coupling);
    for (int c = 0; c < colours; ++c) {
      for (int n = 0; n <= 4; ++n) weight_[c][n] = std::exp(log_weight(c, n) - largest);
    }
  }

  [[nodiscard]] int colours() const { return colours_; }
  [[nodiscard]] double coupling() const { return coupling_; }
  /// For a colour that is, or is not, the label. The larger is 1.
  [[nodiscard]] double label_factor(bool is_label) const {
    return label_factors_[is_label ? 1 : 0];
  }
  [[nodiscard]] double log_weight(int colour, int n) const {
    return field_[colour] + coupling_ * n;
  }
  /// Scaled so that the largest of all is 1.
  [[nodiscard]] double weight(int colour, int n) const { return weight_[colour][n]; }

  /// Writes weights in proportion to the probabilities, and returns their sum.
  double weights(const std::array<cell, 4>& beside, by_colour& each, cell label = absent) const {
    const auto n = colours_among(beside);
    double total = 0;
    for (int c = 0; c < colours_; ++c)
      total += each[c] = weight_[c][n[c]] * label_factor(freeze(label) == freeze(cell_of(c)));
    if (total > 1e-200) return total;

    for (int c = 0; c < colours_; ++c)
      each[c] = log_weight(c, n[c]) + (freeze(label) == freeze(cell_of(c)) ? fidelity_ : 0);
    double largest = -std::numeric_limits<double>::infinity();
    for (int c = 0; c < colours_; ++c) largest = std::max(largest, each[c]);
    total = 0;
    for (int c = 0; c < colours_; ++c) total += each[c] = std::exp(each[c] - largest);
    return total;
  }

  /// The colour at which the distribution function first exceeds u.
  [[nodiscard]] int draw(const std::array<cell, 4>& beside, double u, cell label = absent) const {
    by_colour each;
    double rest = u * weights(beside, each, label);
    int colour = 0;
    for (int c = 0; c + 1 < colours_; ++c) colour += (rest -= each[c]) >= 0 ? 1 : 0;
    return colour;
  }

 private:
  int colours_ = 0;
  by_colour field_{};
  double coupling_ = 0;
  double fidelity_ = 0;
  std::array<double, 2> label_factors_{};
  std::array<std::array<double, 5>, grid::max_colours> weight_{};
};

}  // namespace monro::detail::lattice
