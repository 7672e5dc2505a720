#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/deferred.hpp>
#include <monro/math/power_iteration.hpp>
#include <monro/models/pairwise/centring.hpp>
#include <monro/models/pairwise/counts.hpp>
#include <monro/models/pairwise/scores.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cstddef>
#include <utility>

namespace monro::detail::pairwise {

/// An estimate of the largest curvature that `count` chains meet in the centred model once they
/// look like the data. A gain above twice its inverse is unstable. Since it is that of a sample, it
/// also covers the push that each chain gets from its own share of a step.
template <class Objective, Executor E>
double largest_curvature(const Objective& objective, std::size_t count, generator& rng,
                         const E& executor) {
  using Weights = deferred_t<Eigen::VectorXd, E>;
  constexpr int iterations = 9;  // A gain needs only the first digit.
  // That of one site with two even states. Data with less may be far from where the fit starts.
  constexpr double least_curvature = 0.5;
  const pairwise_graph& graph = objective.graph();
  const state_table x = objective.data().draw(count, rng);
  typename Objective::parameter_type direction(graph.parameters());
  Weights start(count);
  for (double& weight : start) weight = rng.uniform();
  start.array() -= start.mean();
  // The Gram matrix of the rows' statistics has the eigenvalues of their covariance, times count.
  math::power_iteration leading(std::move(start));
  double size = 0;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    size = leading.step([&](Weights& weights) {
      const frequencies change(x, graph.states(), weights);
      centred_step(graph, change.sites(), objective.centre(), direction, executor,
                   [&](std::size_t e, auto block) { change.pair(graph.edges()[e], block.data()); });
      weights = log_weights(graph, direction, x);
      weights.array() -= weights.mean();
    });
  }
  return std::max(size / static_cast<double>(count), least_curvature) + objective.ridge();
}

}  // namespace monro::detail::pairwise
