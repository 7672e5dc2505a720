#pragma once

#include <monro/models/network/graph.hpp>
#include <monro/models/network/terms.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro::detail::ergm {

/// Haldane's correction, which keeps the log odds of a count of 0 finite.
inline constexpr double half_a_count = 0.5;

/// The sum over paths of two edges of the odds of the edge that would close them, when only the
/// terms edges and nodematch count.
inline double odds_of_closing(const graph& x, const std::vector<network::term>& terms,
                              const std::vector<double>& theta) {
  using network::term;
  double sum = 0;
  for (node k = 0; k < x.nodes(); ++k) {
    // Each neighbour with the next stands for its share of all the pairs.
    for (std::uint32_t place = 1; place < x.degree(k); ++place) {
      const node i = x.neighbour(k, place - 1), j = x.neighbour(k, place);
      double log_odds = 0;
      for (std::size_t t = 0; t < terms.size(); ++t) {
        const term& each = terms[t];
        if (each.kind == term::edges ||
            (each.kind == term::nodematch && each.values[i] == each.values[j]))
          log_odds += theta[t];
      }
      sum += std::exp(log_odds) * x.degree(k) / 2;
    }
  }
  return sum;
}

/// A start that errs on the sparse side: the density of the data, the odds ratio of each nodematch,
/// and for gwesp the odds ratio of closing a path. The other terms start at 0.
inline std::vector<double> first_guess(const graph& x, const std::vector<network::term>& terms) {
  using network::term;
  // With fewer times the closed paths that independent ties would have, gwesp starts at 0 too.
  constexpr double clear_clustering = 2;
  // The least share of edges taken to have no shared partner: where all have one, its log is −∞.
  constexpr double least_share_alone = 0.25;

  const auto log_odds = [](double ties, double among) {
    return std::log((ties + half_a_count) / (among - ties + half_a_count));
  };
  const auto place_of = [&](term::kind_type kind) {
    std::size_t t = 0;
    while (t < terms.size() && terms[t].kind != kind) ++t;
    return t;
  };
  const auto ties = static_cast<double>(x.size());
  const auto all = static_cast<double>(network::pairs_among(x.nodes()));
  std::vector<double> theta(terms.size());
  const std::size_t edges = place_of(term::edges), gwesp = place_of(term::gwesp);
  if (edges == terms.size()) return theta;
  theta[edges] = log_odds(ties, all);
  for (std::size_t t = 0; t < terms.size(); ++t) {
    if (terms[t].kind != term::nodematch) continue;
    const double inside = terms[t](x);
    const double alike = terms[t].of_complete_graph(x.nodes());
    if (alike == 0 || alike == all) continue;
    const double outside = log_odds(ties - inside, all - alike);
    theta[t] = log_odds(inside, alike) - outside;
    theta[edges] += outside - log_odds(ties, all);
  }
  if (gwesp == terms.size() || ties == 0) return theta;
  const double closed = 3 * term{term::triangle}(x);
  const double expected = odds_of_closing(x, terms, theta) + half_a_count;
  if (closed < clear_clustering * expected) return theta;
  // The edges with no shared partner show the odds without gwesp, and a triangle adds 3 to it.
  const double alone =
      std::max(least_share_alone, static_cast<double>(x.partner_counts()[0]) / ties);
  theta[edges] += std::log(alone);
  theta[gwesp] = std::log(closed / (expected * alone)) / 3;
  return theta;
}

}  // namespace monro::detail::ergm
