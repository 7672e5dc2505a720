#pragma once

#include <monro/math/deferred.hpp>
#include <monro/math/require.hpp>
#include <monro/models/pairwise/graph.hpp>
#include <monro/models/pairwise/state_table.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace monro {

/// Σ h_i(x_i) + Σ J_ij(x_i, x_j) for each row: its log-probability, up to one constant.
template <class Vector = Eigen::VectorXd>
Vector log_weights(const pairwise_graph& graph,
                   const detail::deferred_t<Eigen::VectorXf, Vector>& theta, const state_table& x) {
  graph.require_parameters(theta.size());
  x.validate(graph.sites(), graph.states());
  Vector sums = Vector::Zero(static_cast<Eigen::Index>(x.rows()));
  for (std::size_t i = 0; i < x.sites(); ++i) {
    for (Eigen::Index n = 0; n < sums.size(); ++n) sums[n] += theta[graph.field(i, x.site(i)[n])];
  }
  for (std::size_t e = 0; const auto at : graph.edges()) {
    const auto block = graph.couplings_of(theta, e++);
    const std::uint8_t* const left = x.site(at.i);
    const std::uint8_t* const right = x.site(at.j);
    for (Eigen::Index n = 0; n < sums.size(); ++n) sums[n] += block(right[n], left[n]);
  }
  return sums;
}

/// For each edge, the Frobenius norm of its couplings in the zero-sum gauge, less the average
/// product correction (Dunn, Wahl and Gloor). The gauge is set over all states, and the norm leaves
/// out the `gap`. A site's average is over the other sites, with 0 where there is no edge.
template <class Vector = Eigen::VectorXd>
Vector contact_scores(const pairwise_graph& graph,
                      const detail::deferred_t<Eigen::VectorXf, Vector>& theta,
                      std::optional<int> gap = std::nullopt) {
  graph.require_parameters(theta.size());
  detail::require(!gap || (*gap >= 0 && *gap < graph.states()), "the gap is not a state");
  Vector scores(graph.edges().size());
  Vector of_site = Vector::Zero(static_cast<Eigen::Index>(graph.sites()));
  detail::deferred_t<Eigen::MatrixXd, Vector> block;
  for (Eigen::Index e = 0; const auto at : graph.edges()) {
    block = graph.couplings_of(theta, e).template cast<double>();
    block.colwise() -= block.rowwise().mean().eval();
    block.rowwise() -= block.colwise().mean().eval();
    if (gap) block.row(*gap).setZero();
    if (gap) block.col(*gap).setZero();
    scores[e] = block.norm();
    of_site[at.i] += scores[e];
    of_site[at.j] += scores[e++];
  }
  if (of_site.sum() == 0) return scores;
  const auto sites = static_cast<double>(graph.sites());
  const double factor = sites / (sites - 1) / of_site.sum();
  for (Eigen::Index e = 0; const auto at : graph.edges()) {
    scores[e++] -= factor * of_site[at.i] * of_site[at.j];
  }
  return scores;
}

}  // namespace monro
