#pragma once

#include <monro/math/require.hpp>
#include <monro/models/pairwise/graph.hpp>

#include <Eigen/Core>

#include <cstddef>

/// A pairwise model with two states is p(s) ∝ exp(Σ h_i s_i + Σ_edges J_ij s_i s_j), where states 0
/// and 1 are the spins −1 and +1. Its θ in this form is the h_i, then the J_ij by edges.
namespace monro {

inline Eigen::Index spin_parameters(const pairwise_graph& graph) {
  detail::require(graph.states() == 2, "a spin has 2 states, not ", graph.states());
  return static_cast<Eigen::Index>(graph.sites() + graph.edges().size());
}

inline Eigen::VectorXd to_spin_form(const pairwise_graph& graph, const Eigen::VectorXf& theta) {
  graph.require_parameters(theta.size());
  Eigen::VectorXd spin(spin_parameters(graph));
  Eigen::Index next = 0;
  for (std::size_t i = 0; i < graph.sites(); ++i) {
    spin[next++] = (theta[graph.field(i, 1)] - theta[graph.field(i, 0)]) / 2;
  }
  for (std::size_t e = 0; const auto at : graph.edges()) {
    const auto cell = [&](int a, int b) { return double{theta[graph.coupling(e, a, b)]}; };
    spin[at.i] += (cell(1, 0) + cell(1, 1) - cell(0, 0) - cell(0, 1)) / 4;
    spin[at.j] += (cell(0, 1) + cell(1, 1) - cell(0, 0) - cell(1, 0)) / 4;
    spin[next++] = (cell(0, 0) + cell(1, 1) - cell(0, 1) - cell(1, 0)) / 4;
    ++e;
  }
  return spin;
}

inline Eigen::VectorXf from_spin_form(const pairwise_graph& graph, const Eigen::VectorXd& spin) {
  detail::require(spin.size() == spin_parameters(graph), "the graph has ", spin_parameters(graph),
                  " parameters in spin form and theta has ", spin.size());
  Eigen::VectorXf theta(graph.parameters());
  float* next = theta.data();
  for (Eigen::Index a = 0; a < spin.size(); ++a) {
    const auto v = static_cast<float>(spin[a]);
    if (static_cast<std::size_t>(a) >= graph.sites()) {
      *next++ = v;
      *next++ = -v;
    }
    *next++ = -v;
    *next++ = v;
  }
  return theta;
}

}  // namespace monro
