#pragma once

#include <monro/models/boltzmann/form.hpp>
#include <monro/models/pairwise/data.hpp>
#include <monro/models/pairwise/graph.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <cstdint>

namespace monro::detail::boltzmann {

/// If no row can have some spin, or some pair of spins on an edge, the likelihood rises for ever as
/// that is made rarer. Returns the direction, or nothing.
inline Eigen::VectorXd escape_by_absence(const pairwise_graph& graph, const pairwise_data& data) {
  const state_table& x = data.rows();
  const auto never = [&](std::size_t i, int a, std::size_t j, int b) {
    for (std::size_t n = 0; n < x.rows(); ++n) {
      if (x(n, i) != 1 - a && x(n, j) != 1 - b) return false;
    }
    return true;
  };
  Eigen::VectorXd direction = Eigen::VectorXd::Zero(spin_parameters(graph));
  Eigen::Index next = 0;
  for (std::size_t i = 0; i < graph.sites(); ++i) {
    direction[next++] = int{never(i, 0, i, 0)} - int{never(i, 1, i, 1)};
  }
  if (!direction.isZero()) return direction;
  for (const auto at : graph.edges()) {
    for (int cell = 0; cell < 4; ++cell) {
      if (!never(at.i, cell / 2, at.j, cell % 2)) continue;
      // The indicator of the pair (s, t) is (1 + s s_i)(1 + t s_j)/4.
      const int s = cell / 2 * 2 - 1;
      const int t = cell % 2 * 2 - 1;
      direction[at.i] -= s;
      direction[at.j] -= t;
      direction[next] -= s * t;
    }
    ++next;
  }
  if (direction.isZero()) return {};
  return direction / direction.cwiseAbs().maxCoeff();
}

}  // namespace monro::detail::boltzmann
