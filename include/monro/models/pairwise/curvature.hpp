#pragma once

#include <monro/core/concepts.hpp>
#include <monro/models/pairwise/centring.hpp>
#include <monro/models/pairwise/counts.hpp>
#include <monro/models/pairwise/objective.hpp>
#include <monro/models/pairwise/scores.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cstddef>

namespace monro::detail::pairwise {

/// An estimate of the largest curvature that `count` chains meet in the centred model once they
/// look like the data. A gain above twice its inverse is unstable. Since it is that of a sample, it
/// also covers the push that each chain gets from its own share of a step.
template <Executor E>
double largest_curvature(const pairwise_objective& objective, std::size_t count, generator& rng,
                         const E& executor) {
  const pairwise_graph& graph = objective.graph();
  const state_table x = objective.data().draw(count, rng);
  Eigen::VectorXf direction(graph.parameters());
  Eigen::VectorXd weights(count);
  for (double& weight : weights) weight = rng.uniform();
  double size = 0;
  for (int iteration = 0; iteration < 10; ++iteration) {
    weights.array() -= weights.mean();
    size = weights.norm() / static_cast<double>(count);
    weights.normalize();
    const frequencies change(x, graph.states(), weights);
    centred_step(graph, change.sites(), objective.centre(), direction, executor,
                 [&](std::size_t e, auto block) { change.pair(graph.edges()[e], block.data()); });
    weights = log_weights(graph, direction, x);
  }
  // One site with two even states has ½, and data with less may be far from where the fit starts.
  return std::max(size, 0.5) + objective.ridge();
}

}  // namespace monro::detail::pairwise
