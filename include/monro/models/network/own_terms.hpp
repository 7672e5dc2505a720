#pragma once

#include <monro/math/require.hpp>
#include <monro/models/network/graph.hpp>
#include <monro/models/network/term_list.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

/// What a model finds out about a user's term from the data.
namespace monro::detail::ergm {

/// Throws unless `change` agrees with the statistic when pairs of x are toggled. The sampler reads
/// the one and the fit the other, so a slip in either would give a wrong estimate and no sign.
template <network::Term T>
void require_consistent(const T& statistic, std::size_t place, graph x) {
  // Each is toggled and toggled back, at two passes over the graph. Every other one is an edge.
  constexpr int pairs = 32;
  // Of the statistic, far above the rounding of a sum over a million edges.
  constexpr double relative_error = 1e-9;
  generator rng;
  double before = statistic(std::as_const(x));
  for (int trial = 0; trial < pairs; ++trial) {
    auto i = static_cast<node>(rng.below(x.nodes()));
    auto j = static_cast<node>((i + 1 + rng.below(x.nodes() - 1)) % x.nodes());
    if (trial % 2 == 0 && x.degree(i) > 0) j = x.neighbour(i, 0);
    if (i > j) std::swap(i, j);
    x.focus(i);
    for (int way = 0; way < 2; ++way) {
      const double claimed = statistic.change(std::as_const(x), i, j);
      x.toggle(j);
      const double after = statistic(std::as_const(x));
      const double found = x.tied(j) ? after - before : before - after;
      require(std::abs(claimed - found) <= relative_error * (std::abs(before) + std::abs(after)),
              "your term ", place, " (counted from 0) gives the change ", claimed, " for the ",
              x.tied(j) ? "absent" : "present", " edge (", i, ", ", j,
              "), but its statistic changes by ", found);
      before = after;
    }
  }
  require(std::isfinite(static_cast<double>(statistic.of_complete_graph(x.nodes()))), "your term ",
          place, " (counted from 0) is not finite on the complete graph");
}

/// The mean of `change` over the edges of x, or 0 if there are none.
template <network::Term T>
double mean_change(const T& statistic, graph x) {
  double sum = 0;
  for (node i = 0; i < x.nodes(); ++i) {
    x.focus(i);
    for (node place = 0; place < x.degree(i); ++place) {
      const node j = x.neighbour(i, place);
      if (j > i) sum += statistic.change(std::as_const(x), i, j);
    }
  }
  return sum / std::max(1.0, static_cast<double>(x.size()));
}

}  // namespace monro::detail::ergm
