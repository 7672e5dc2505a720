#pragma once

#include <network/graph.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace network {

/// One statistic of a graph.
struct term {
  enum kind_type { edges, triangle, kstar2, nodematch, nodecov, gwesp };

  kind_type kind = edges;
  std::string column = {};          ///< Of nodematch and nodecov,
  std::vector<double> values = {};  ///< with each node's class (0, 1, ...) or covariate.
  double decay = 0;                 ///< Of gwesp.

  [[nodiscard]] bool counts_partners() const { return kind == triangle || kind == gwesp; }

  /// What an edge with s shared partners adds to triangle or gwesp.
  [[nodiscard]] double of_partners(double s) const {
    if (kind == triangle || s == 0) return s / 3;
    return -std::exp(decay) * std::expm1(s * std::log1p(-std::exp(-decay)));
  }

  /// The sums run in a fixed order, so equal graphs give equal bits.
  [[nodiscard]] double operator()(const graph& x) const {
    double sum = 0;
    std::uint64_t count = 0;
    if (kind == edges) {
      count = x.size();
    } else if (kind == nodematch) {
      x.for_each_edge([&](node i, node j) { count += values[i] == values[j] ? 1 : 0; });
    } else if (kind == kstar2) {
      for (node i = 0; i < x.nodes(); ++i) count += pairs_among(x.degree(i));
    } else if (kind == nodecov) {
      for (node i = 0; i < x.nodes(); ++i) sum += values[i] * x.degree(i);
    } else {
      for (double s = 0; const std::uint64_t with_s : x.partner_counts()) {
        if (with_s > 0) sum += static_cast<double>(with_s) * (kind == gwesp ? of_partners(s) : s);
        ++s;
      }
    }
    return kind == triangle ? sum / 3 : sum + static_cast<double>(count);
  }

  /// The statistic of the complete graph, which is too large to build.
  [[nodiscard]] double of_complete_graph(node nodes) const {
    const double n = nodes;
    const auto pairs = static_cast<double>(pairs_among(nodes));
    if (kind == edges) return pairs;
    if (kind == kstar2) return pairs * (n - 2);
    if (counts_partners()) return pairs * of_partners(n - 2);
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    double sum = 0;
    for (std::size_t i = 0, first = 0; i < sorted.size(); ++i) {
      if (sorted[i] != sorted[first]) first = i;
      sum += kind == nodecov ? (n - 1) * sorted[i] : static_cast<double>(i - first);
    }
    return sum;
  }
};

/// A term as --terms spells it, without its values.
inline term parse_term(const std::string& text) {
  constexpr std::array<std::string_view, 6> names{"edges",     "triangle", "kstar2",
                                                  "nodematch", "nodecov",  "gwesp"};
  const std::size_t colon = std::min(text.find(':'), text.size());
  const auto kind =
      std::ranges::find(names, support::lower_case(text.substr(0, colon))) - names.begin();
  const std::string argument = text.substr(std::min(colon + 1, text.size()));
  if (kind == std::ssize(names) || argument.empty() != (kind < term::nodematch)) {
    throw support::bad_input(support::shown(text) +
                             " is not a term; use edges, triangle, kstar2, nodematch:COLUMN, "
                             "nodecov:COLUMN or gwesp:DECAY");
  }
  if (kind != term::gwesp) return {static_cast<term::kind_type>(kind), argument};
  const double decay = support::to_number(argument).value_or(-1);
  if (decay < 0 || decay > 100) {
    throw support::bad_input("the decay in " + support::shown(text) + " must be from 0 to 100");
  }
  return {.kind = term::gwesp, .decay = decay};
}

}  // namespace network
