#pragma once

#include <monro/models/network/graph.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

/// Graphs that lie far apart, for chains to start from.
namespace monro::detail::ergm {

/// `draws` uniform pairs, some of which may be the same.
inline network::edge_list random_edges(node nodes, std::uint64_t draws, generator& rng) {
  network::edge_list edges;
  for (std::uint64_t e = 0; e < draws; ++e) {
    const auto i = static_cast<node>(rng.below(nodes));
    edges.emplace_back(i, static_cast<node>((i + 1 + rng.below(nodes - 1)) % nodes));
  }
  return edges;
}

/// Ties each node to the `width` before it, until there are `enough` edges.
inline network::edge_list band(node nodes, node width, std::uint64_t enough) {
  network::edge_list edges;
  for (node j = 1; j < nodes && edges.size() < enough; ++j) {
    for (node i = j - std::min(j, width); i < j; ++i) edges.emplace_back(i, j);
  }
  return edges;
}

/// A path through the nodes in the order of their values.
template <class Values>
network::edge_list path_by(const Values& values) {
  std::vector<std::pair<typename Values::value_type, node>> order;
  for (node i = 0; i < values.size(); ++i) order.emplace_back(values[i], i);
  std::sort(order.begin(), order.end());
  network::edge_list edges;
  for (node i = 1; i < order.size(); ++i) edges.emplace_back(order[i - 1].second, order[i].second);
  return edges;
}

}  // namespace monro::detail::ergm
