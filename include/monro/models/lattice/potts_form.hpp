#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/models/lattice/counts.hpp>
#include <monro/models/lattice/site_law.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace monro::detail::lattice {

/// What θ means: the fields of colours 1, 2, ... against colour 0, if any, then the coupling. On
/// two colours it is in the ±1 form, whose values are half those of the Potts form.
struct potts_form {
  int colours;
  bool field;

  [[nodiscard]] int fields() const { return field ? colours - 1 : 0; }
  [[nodiscard]] int dimension() const { return fields() + 1; }
  [[nodiscard]] double scale() const { return colours == 2 ? 2 : 1; }

  [[nodiscard]] site_law law(const Eigen::VectorXd& theta, double fidelity = 0) const {
    require(theta.size() == dimension(), "this lattice model has ", dimension(),
            " parameters, not ", theta.size());
    require(all_finite(theta), "a lattice model's parameters must be finite");
    // The clamp only keeps sums of parameters from overflowing.
    const auto at = [&](int i) { return scale() * std::clamp(theta[i], -1e300, 1e300); };
    by_colour potts_field{};
    for (int c = 1; c <= fields(); ++c) potts_field[c] = at(c - 1);
    return {colours, potts_field, at(fields()), fidelity};
  }

  /// How each cyclic shift of the colours maps the statistics, as [A b]; `extra` more are
  /// untouched.
  [[nodiscard]] std::vector<Eigen::MatrixXd> shifts(std::int64_t sites, int extra) const {
    std::vector<Eigen::MatrixXd> maps;
    const int d = dimension() + extra;
    for (int shift = 1; shift <= fields(); ++shift) {
      Eigen::MatrixXd& map = maps.emplace_back(d, d + 1);
      std::fill_n(map.data(), map.size(), 0.0);
      for (int i = fields(); i < d; ++i) map(i, i) = 1;
      for (int c = 1; c < colours; ++c) {
        if (c != shift) map(c - 1, (c + colours - shift) % colours - 1) = 1;
      }
      // The count of colour 0 is what the others leave, and Σs just changes sign.
      for (int c = 0; c < fields(); ++c) map(shift - 1, c) = -1;
      if (colours > 2) map(shift - 1, d) = static_cast<double>(sites);
    }
    return maps;
  }

  /// Adds the statistics that go with θ: Σs and Σss on two colours, and otherwise the counts.
  void add(const counts& seen, std::int64_t sites, std::int64_t pairs, Eigen::VectorXd& sum) const {
    const auto value = [&](std::int64_t count, std::int64_t out_of) {
      return static_cast<double>(colours == 2 ? 2 * count - out_of : count);
    };
    for (int c = 1; c <= fields(); ++c) sum[c - 1] += value(seen.colour[c], sites);
    sum[fields()] += value(seen.equal_pairs, pairs);
  }
};

}  // namespace monro::detail::lattice
