#pragma once

#include <monro/models/network/graph.hpp>
#include <monro/models/network/sweeper.hpp>
#include <monro/models/network/term_list.hpp>
#include <monro/random/generator.hpp>

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace monro::network {

/// The graph that `sweeps` sweeps at θ make from the empty one: a draw from the model, if they are
/// enough for the chain to forget its start. Nothing limits its edges.
template <Term... Own>
edge_list simulate(node nodes, std::span<const double> theta, std::uint64_t sweeps, generator& rng,
                   std::vector<term> usual, Own... own) {
  // With no data to go by, the proposals suit a sparse graph.
  constexpr double sparse_degree = 2;
  const term_list<Own...> terms(nodes, std::move(usual), std::move(own)...);
  detail::ergm::sweeper<Own...> sweep(nodes, terms, {sparse_degree}, pairs_among(nodes));
  sweep.prepare(terms, theta);
  graph x(nodes, {}, terms.counts_partners());
  detail::ergm::workspace work(nodes);
  for (std::uint64_t made = 0; made < sweeps; ++made) sweep(terms, x, work, rng);
  edge_list edges;
  x.for_each_edge([&](node i, node j) { edges.emplace_back(i, j); });
  return edges;
}

}  // namespace monro::network
