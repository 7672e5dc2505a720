#pragma once

#include <monro/math/require.hpp>
#include <monro/models/network/graph.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace monro::network {

/// One of the usual statistics of a graph.
struct term {
  enum kind_type {
    edges,      ///< The number of edges.
    triangle,   ///< The number of triangles.
    kstar2,     ///< The number of pairs of edges that share a node.
    nodematch,  ///< The number of edges whose ends are of one class.
    nodecov,    ///< The sum over edges of the covariates at both ends.
    gwesp,      ///< eᵗ Σ over edges of 1 − (1 − e⁻ᵗ)^(shared partners), for the decay t.
  };

  /// Long before this decay, gwesp is three times triangle to rounding.
  static constexpr double largest_decay = 100;

  kind_type kind = edges;
  std::string column = {};  ///< The name of the values, for messages.
  /// Each node's class (0, 1, ...) for nodematch, or its covariate for nodecov.
  std::vector<double> values = {};
  double decay = 0;  ///< Of gwesp.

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
    std::sort(sorted.begin(), sorted.end());
    double sum = 0;
    for (std::size_t i = 0, first = 0; i < sorted.size(); ++i) {
      if (sorted[i] != sorted[first]) first = i;
      sum += kind == nodecov ? (n - 1) * sorted[i] : static_cast<double>(i - first);
    }
    return sum;
  }

  /// Throws `std::invalid_argument` unless the term suits a graph of so many nodes.
  void require_valid(node nodes) const {
    using detail::require;
    require(decay >= 0 && decay <= largest_decay, "the decay must be from 0 to ", largest_decay,
            ", not ", decay);
    const std::size_t wanted = kind == nodematch || kind == nodecov ? nodes : 0;
    require(values.size() == wanted, "the term '", column.c_str(), "' has ", values.size(),
            " values, not ", wanted);
    for (const double value : values) {
      const bool is_class =
          value >= 0 && value <= std::numeric_limits<node>::max() && value == std::floor(value);
      require(kind == nodematch ? is_class : std::isfinite(value), "the term '", column.c_str(),
              "' needs ", kind == nodematch ? "classes 0, 1, ..." : "finite values", ", not ",
              value);
    }
  }
};

}  // namespace monro::network
