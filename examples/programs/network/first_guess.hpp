#pragma once

#include <network/graph.hpp>
#include <network/terms.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace network {

/// The sum over paths of two edges of the odds of the edge that would close them, when only the
/// terms edges and nodematch count.
inline double odds_of_closing(const graph& x, const std::vector<term>& terms,
                              const Eigen::VectorXd& theta) {
  double sum = 0;
  for (node k = 0; k < x.nodes(); ++k) {
    // Each neighbour with the next stands for its share of all the pairs.
    for (std::uint32_t place = 1; place < x.degree(k); ++place) {
      const node i = x.neighbour(k, place - 1), j = x.neighbour(k, place);
      double log_odds = 0;
      for (Eigen::Index t = 0; t < theta.size(); ++t) {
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
inline Eigen::VectorXd first_guess(const graph& x, const std::vector<term>& terms) {
  const auto log_odds = [](double ties, double among) {
    return std::log((ties + 0.5) / (among - ties + 0.5));
  };
  const auto place_of = [&](term::kind_type kind) {
    return std::ranges::find(terms, kind, &term::kind) - terms.begin();
  };
  const auto ties = static_cast<double>(x.size());
  const auto all = static_cast<double>(pairs_among(x.nodes()));
  Eigen::VectorXd theta = Eigen::VectorXd::Zero(std::ssize(terms));
  const Eigen::Index edges = place_of(term::edges), gwesp = place_of(term::gwesp);
  if (edges == theta.size()) return theta;
  theta[edges] = log_odds(ties, all);
  for (Eigen::Index t = 0; t < theta.size(); ++t) {
    if (terms[t].kind != term::nodematch) continue;
    const double inside = terms[t](x);
    const double alike = terms[t].of_complete_graph(x.nodes());
    if (alike == 0 || alike == all) continue;
    const double outside = log_odds(ties - inside, all - alike);
    theta[t] = log_odds(inside, alike) - outside;
    theta[edges] += outside - log_odds(ties, all);
  }
  if (gwesp == theta.size() || ties == 0) return theta;
  const double closed = 3 * term{term::triangle}(x);
  const double expected = odds_of_closing(x, terms, theta) + 0.5;
  if (closed < 2 * expected) return theta;
  // The edges with no shared partner show the odds without gwesp, and a triangle adds 3 to it.
  const double alone = std::max(0.25, static_cast<double>(x.partner_counts()[0]) / ties);
  theta[edges] += std::log(alone);
  theta[gwesp] = std::log(closed / (expected * alone)) / 3;
  return theta;
}

}  // namespace network
