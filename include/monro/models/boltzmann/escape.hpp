#pragma once

#include <monro/math/array.hpp>
#include <monro/models/boltzmann/form.hpp>
#include <monro/models/pairwise/data.hpp>
#include <monro/models/pairwise/graph.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>

namespace monro {

/// An edge whose two sites no row has together. The data may then not decide its coupling, and no
/// budget is enough for a fit without a ridge.
inline std::optional<pairwise_graph::edge> edge_never_seen(const pairwise_graph& graph,
                                                           const state_table& rows) {
  rows.validate(graph.sites(), graph.states(), true);
  for (const auto at : graph.edges()) {
    std::size_t n = 0;
    while (n < rows.rows() && std::max(rows(n, at.i), rows(n, at.j)) == state_table::missing) ++n;
    if (n == rows.rows()) return at;
  }
  return std::nullopt;
}

}  // namespace monro

namespace monro::detail::boltzmann {

/// If no row can have some spin, or some pair of spins on an edge, the likelihood rises for ever as
/// that is made rarer. Returns the direction, or nothing.
inline math::array escape_by_absence(const pairwise_graph& graph, const pairwise_data& data) {
  const state_table& x = data.rows();
  const auto never = [&](std::size_t i, int a, std::size_t j, int b) {
    for (std::size_t n = 0; n < x.rows(); ++n) {
      if (x(n, i) != 1 - a && x(n, j) != 1 - b) return false;
    }
    return true;
  };
  math::array direction(spin_parameters(graph));
  math::array::index next = 0;
  for (std::size_t i = 0; i < graph.sites(); ++i) {
    direction[next++] = int{never(i, 0, i, 0)} - int{never(i, 1, i, 1)};
  }
  if (direction.any()) return direction;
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
  if (!direction.any()) return {};
  return direction / direction.abs().largest();
}

/// What a step does to the log-probabilities of the states of a survey. Toward a face of the hull
/// it changes them by about 1 however small it is in standard errors, and all the data is on top.
struct step_reach {
  double nats = 0;     ///< The largest change, from that of the mean state.
  math::array escape;  ///< The step, if it `may_escape` and leads toward such a face.

  template <class Survey>
  step_reach(const Survey& seen, const math::array& step, bool may_escape) {
    const double largest = step.abs().largest();
    if (largest < least_step) return;
    const auto model = seen.of_model(step);
    const double mean = model.sum / static_cast<double>(seen.states()), gap = mean - model.lowest;
    nats = std::max(gap, model.highest - mean);
    if (may_escape && gap > least_gap &&
        model.highest - seen.of_data(step).lowest < depth_of_face * gap) {
      escape = (step.abs() > least_component * largest).select(step / largest, 0);
    }
  }

 private:
  /// A step toward a face moves some parameter by a quarter, so a far smaller one is not examined.
  static constexpr double least_step = 0.03;
  /// Well under the gap of 1 that such a step opens, and well over noise.
  static constexpr double least_gap = 0.3;
  /// The noise of the step may spread the data over this share of the gap,
  static constexpr double depth_of_face = 0.25;
  /// and give a component this share of the largest.
  static constexpr double least_component = 0.1;
};

}  // namespace monro::detail::boltzmann
