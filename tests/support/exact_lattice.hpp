#pragma once

#include <monro/models/lattice_field.hpp>
#include <support/vector_of.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstddef>
#include <vector>

/// Lattice models computed from their definition, sharing no code with the library's.
namespace test {

using support::vector_of;

inline Eigen::VectorXd lattice_statistics(const monro::grid& x, monro::lattice_options options) {
  const bool spins = options.colours == 2;
  Eigen::VectorXd t = Eigen::VectorXd::Zero(options.colours);
  const auto pair = [&](int one, int other) {
    if (other != monro::grid::outside) t[t.size() - 1] += one == other ? 1 : spins ? -1 : 0;
  };
  for (std::size_t r = 0; r < x.rows(); ++r) {
    for (std::size_t c = 0; c < x.columns(); ++c) {
      const int colour = x(r, c);
      if (colour == monro::grid::outside) continue;
      if (colour > 0) t[colour - 1] += 1;
      if (colour == 0 && spins) t[0] -= 1;
      if (r + 1 < x.rows() || (options.periodic && r > 1)) pair(colour, x((r + 1) % x.rows(), c));
      if (c + 1 < x.columns() || (options.periodic && c > 1)) {
        pair(colour, x(r, (c + 1) % x.columns()));
      }
    }
  }
  return t.tail(options.field ? t.size() : 1);
}

/// Calls `visit(x)` for every colouring of the region, counting with the first site fastest.
template <class Visit>
void for_each_colouring(monro::grid x, int colours, Visit visit) {
  std::vector<std::uint8_t*> sites;
  for (std::size_t i = 0; i < x.rows() * x.columns(); ++i) {
    std::uint8_t& site = x(i / x.columns(), i % x.columns());
    if (site != monro::grid::outside) *sites.emplace_back(&site) = 0;
  }
  for (std::size_t carry = 0; carry < sites.size();) {
    visit(x);
    for (carry = 0; carry < sites.size() && ++*sites[carry] == colours; ++carry) *sites[carry] = 0;
  }
}

/// log Z of the Potts form with a free boundary, by a transfer recursion that adds one site at a
/// time. θ holds the fields of colours 1, 2, ... and then the coupling.
inline double log_partition(int rows, int columns, const Eigen::VectorXd& theta) {
  const auto q = static_cast<std::size_t>(theta.size());
  const double bond = std::exp(theta[theta.size() - 1]);
  std::vector<double> weight(static_cast<std::size_t>(std::lround(std::pow(q, rows))));
  weight[0] = 1;
  double log_z = 0;
  for (int site = 0; site < rows * columns; ++site) {
    // The lowest digit of a front is the newest site, and the highest is the new site's left.
    std::vector<double> next(weight.size());
    double total = 0;
    for (std::size_t colour = 0; colour < q; ++colour) {
      const double field = colour > 0 ? std::exp(theta[static_cast<int>(colour) - 1]) : 1;
      for (std::size_t front = 0; front < weight.size(); ++front) {
        double w = weight[front] * field;
        if (site % rows > 0 && front % q == colour) w *= bond;
        if (site >= rows && front / (weight.size() / q) == colour) w *= bond;
        next[(front * q + colour) % weight.size()] += w;
        total += w;
      }
    }
    for (std::size_t front = 0; front < weight.size(); ++front) weight[front] = next[front] / total;
    log_z += std::log(total);
  }
  return log_z;
}

}  // namespace test
