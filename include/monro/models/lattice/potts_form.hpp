#pragma once

#include <monro/math/require.hpp>
#include <monro/models/lattice/counts.hpp>
#include <monro/models/lattice/site_law.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cstdint>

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
    require(theta.allFinite(), "a lattice model's parameters must be finite");
    // The clamp only keeps sums of parameters from overflowing.
    const auto at = [&](int i) { return scale() * std::clamp(theta[i], -1e300, 1e300); };
    by_colour potts_field{};
    for (int c = 1; c <= fields(); ++c) potts_field[c] = at(c - 1);
    return {colours, potts_field, at(fields()), fidelity};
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
