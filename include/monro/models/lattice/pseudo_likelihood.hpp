#pragma once

#include <monro/math/whitening.hpp>
#include <monro/models/lattice/layout.hpp>
#include <monro/models/lattice/potts_form.hpp>
#include <monro/models/lattice/region.hpp>
#include <monro/models/lattice/site_law.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>

namespace monro::detail::lattice {

/// How often each colour stands among each set of neighbours.
inline std::map<std::uint32_t, by_colour> neighbourhoods(const region& sites, const cell_array& x) {
  std::map<std::uint32_t, by_colour> seen;
  sites.for_each_site(x, [&](cell site, std::array<cell, 4> beside) {
    for (cell& value : beside) value = freeze(value);
    for (const auto [i, j] : {std::array{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}}) {
      const cell low = std::min(beside[i], beside[j]);
      beside[j] = std::max(beside[i], beside[j]);
      beside[i] = low;
    }
    ++seen[std::bit_cast<std::uint32_t>(beside)][colour_of(site)];
  });
  return seen;
}

/// Maximises Besag's pseudo-likelihood, the product of the sites' conditional laws, minus
/// ridge · |θ|²/2. The ridge keeps the answer finite.
inline Eigen::VectorXd pseudo_likelihood_estimate(const region& sites, const cell_array& x,
                                                  const potts_form& form, double ridge) {
  const auto patterns = neighbourhoods(sites, x);
  const int d = form.dimension();
  Eigen::VectorXd theta = Eigen::VectorXd::Zero(d);
  Eigen::VectorXd mean(d);
  Eigen::MatrixXd statistics = Eigen::MatrixXd::Zero(d, form.colours);  // a column for each colour
  for (int c = 1; c <= form.fields(); ++c) statistics(c - 1, c) = form.scale();

  for (int iteration = 0; iteration < 100; ++iteration) {
    const site_law law = form.law(theta);
    Eigen::VectorXd score = -ridge * theta;
    Eigen::MatrixXd information = ridge * Eigen::MatrixXd::Identity(d, d);
    for (const auto& [key, times] : patterns) {
      const auto beside = std::bit_cast<std::array<cell, 4>>(key);
      const auto alike = colours_among(beside);
      by_colour weight{};
      const double total_weight = law.weights(beside, weight);
      double total_times = 0;
      mean.setZero();
      for (int c = 0; c < form.colours; ++c) {
        statistics(d - 1, c) = form.scale() * alike[c];
        mean += weight[c] / total_weight * statistics.col(c);
        total_times += times[c];
      }
      for (int c = 0; c < form.colours; ++c) {
        const auto centred = statistics.col(c) - mean;
        score += times[c] * centred;
        information +=
            total_times * weight[c] / total_weight * centred.lazyProduct(centred.transpose());
      }
    }
    const Eigen::VectorXd newton = math::whitening(information).solve(score).vector();
    const double size = newton.cwiseAbs().maxCoeff();
    theta += newton / std::max(1.0, 2 * form.scale() * size);
    if (size < 1e-6) break;
  }
  return theta;
}

}  // namespace monro::detail::lattice
