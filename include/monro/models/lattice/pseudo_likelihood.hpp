#pragma once

#include <monro/math/array.hpp>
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

/// Adds the score and the information of the sites that have these neighbours.
inline void add_neighbourhood(const potts_form& form, const site_law& law,
                              const std::array<cell, 4>& beside, const by_colour& times,
                              math::array& score, math::array& information) {
  const int d = form.dimension();
  const auto alike = colours_among(beside);
  by_colour chance{}, mean{};  // there are no more statistics than colours
  const double total_weight = law.weights(beside, chance);
  double sites = 0;
  for (int c = 0; c < form.colours; ++c) {
    chance[c] /= total_weight;
    if (c > 0 && form.field) mean[c - 1] = form.scale() * chance[c];
    mean[d - 1] += form.scale() * alike[c] * chance[c];
    sites += times[c];
  }
  double* const slope = score.column(0, d);
  for (int c = 0; c < form.colours; ++c) {
    // A colour adds to the statistic of its own field and to that of the coupling, and no other.
    const double pairs = form.scale() * alike[c] - mean[d - 1];
    slope[d - 1] += times[c] * pairs;
    information(d - 1, d - 1) += sites * chance[c] * pairs * pairs;
    if (c == 0 || !form.field) continue;
    slope[c - 1] += form.scale() * times[c] - sites * mean[c - 1];
    double* const column = information.column(c - 1, d);
    for (int i = 0; i < d - 1; ++i) {
      column[i] += sites * mean[c - 1] * ((i == c - 1 ? form.scale() : 0) - mean[i]);
    }
    information(c - 1, d - 1) = column[d - 1] += sites * mean[c - 1] * pairs;
  }
}

/// Maximises Besag's pseudo-likelihood, the product of the sites' conditional laws, minus
/// ridge · |θ|²/2. The ridge keeps the answer finite.
inline Eigen::VectorXd pseudo_likelihood_estimate(const region& sites, const cell_array& x,
                                                  const potts_form& form, double ridge) {
  constexpr int most_iterations = 100;
  constexpr double negligible_step = 1e-6;  // Newton's next one would be about its square
  constexpr double trust_radius = 0.5;      // in the Potts form, where it is a factor e^½ of odds
  const auto patterns = neighbourhoods(sites, x);
  math::array theta(form.dimension());
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    const site_law law = form.law(theta.vector());
    math::array score = -ridge * theta;
    math::array information = math::array(theta.size(), 1, ridge).as_diagonal();
    for (const auto& [key, times] : patterns) {
      add_neighbourhood(form, law, std::bit_cast<std::array<cell, 4>>(key), times, score,
                        information);
    }
    const math::array newton = math::whitening(information).solve(score);
    const double size = newton.abs().largest();
    theta += newton / std::max(1.0, form.scale() * size / trust_radius);
    if (size < negligible_step) break;
  }
  return theta.vector();
}

}  // namespace monro::detail::lattice
