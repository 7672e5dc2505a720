#pragma once

#include <monro/math/require.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

namespace monro {

/// The shape of p(x) ∝ exp(Σ_i h_i(x_i) + Σ_edges J_ij(x_i, x_j)), and the layout of its θ: h_i(a)
/// by sites, then for each edge in order J_ij(a, b) by rows a. Moments have the same layout.
class pairwise_graph {
 public:
  static constexpr int max_states = 32;
  static constexpr std::size_t max_cells = std::size_t{max_states} * max_states;  ///< Of an edge.
  static constexpr std::uint64_t max_sites = 1 << 24;
  static constexpr std::uint64_t max_edges = 1 << 24;

  struct edge {
    std::uint32_t i;
    std::uint32_t j;
    friend bool operator==(const edge&, const edge&) = default;
    friend bool operator<(edge a, edge b) { return std::pair(a.i, a.j) < std::pair(b.i, b.j); }
  };

  /// The complete graph.
  pairwise_graph(std::size_t sites, int states) : pairwise_graph(sites, states, {}) {
    require_edges(pairs(sites));
    edges_.reserve(pairs(sites));
    for (std::uint32_t i = 0; i < sites; ++i) {
      for (std::uint32_t j = i + 1; j < sites; ++j) edges_.push_back({i, j});
    }
  }

  /// The edges may come in any order and direction. `edges()` has them sorted, with i < j.
  pairwise_graph(std::size_t sites, int states, std::vector<edge> edges)
      : sites_(sites), states_(states), edges_(std::move(edges)) {
    detail::require(sites >= 1 && sites <= max_sites, "a pairwise model has from 1 to ", max_sites,
                    " sites, not ", sites);
    detail::require(states >= 2 && states <= max_states, "a site has from 2 to ", max_states,
                    " states, not ", states);
    require_edges(edges_.size());
    for (edge& each : edges_) {
      detail::require(each.i != each.j && std::max(each.i, each.j) < sites, "the edge ", each.i,
                      "-", each.j, " does not join two of the ", sites, " sites");
      if (each.j < each.i) std::swap(each.i, each.j);
    }
    std::sort(edges_.begin(), edges_.end());
    if (const auto twice = std::adjacent_find(edges_.begin(), edges_.end());
        twice != edges_.end()) {
      detail::misuse("the edge ", twice->i, "-", twice->j, " is given twice");
    }
  }

  static constexpr std::uint64_t pairs(std::uint64_t sites) { return sites * (sites - 1) / 2; }

  [[nodiscard]] std::size_t sites() const { return sites_; }
  [[nodiscard]] int states() const { return states_; }
  [[nodiscard]] const std::vector<edge>& edges() const { return edges_; }
  [[nodiscard]] Eigen::Index parameters() const { return coupling(edges_.size()); }
  [[nodiscard]] Eigen::Index couplings() const { return parameters() - coupling(0); }

  /// Where h_i(a) is in θ.
  [[nodiscard]] Eigen::Index field(std::size_t i, int a = 0) const {
    return static_cast<Eigen::Index>(i) * states_ + a;
  }

  /// Where J(a, b) of edge number e is in θ.
  [[nodiscard]] Eigen::Index coupling(std::size_t e, int a = 0, int b = 0) const {
    return field(sites_) + (static_cast<Eigen::Index>(e) * states_ + a) * states_ + b;
  }

  /// The number of the first edge that is not before i-j.
  [[nodiscard]] std::size_t edge_from(std::size_t i, std::size_t j = 0) const {
    const edge wanted{static_cast<std::uint32_t>(i), static_cast<std::uint32_t>(j)};
    return std::lower_bound(edges_.begin(), edges_.end(), wanted) - edges_.begin();
  }

  /// The fields of θ as a matrix, with a column for each site.
  template <class Vector>
  [[nodiscard]] auto fields_of(Vector& theta) const {
    return view(theta.data(), static_cast<Eigen::Index>(sites_));
  }

  /// The couplings of edge number e as a matrix, with J(a, b) in column a.
  template <class Vector>
  [[nodiscard]] auto couplings_of(Vector& theta, std::size_t e) const {
    return view(theta.data() + coupling(e), states_);
  }

  /// Calls `visit(e, edge)` for every edge. One task takes all the edges of a site i, in order.
  template <class Executor, class Visit>
  void for_each_edge(const Executor& executor, Visit visit) const {
    // Sites with many edges and with few take turns, so that equal ranges of tasks are equal work.
    executor(sites_, [&](std::size_t task) {
      const std::size_t i = task % 2 == 0 ? task / 2 : sites_ - 1 - task / 2;
      for (std::size_t e = edge_from(i); e < edges_.size() && edges_[e].i == i; ++e) {
        visit(e, edges_[e]);
      }
    });
  }

  void require_parameters(Eigen::Index size) const {
    detail::require(size == parameters(), "the graph has ", parameters(),
                    " parameters and theta has ", size);
  }

 private:
  template <class Float, class Matrix = std::conditional_t<std::is_const_v<Float>,
                                                           const Eigen::MatrixXf, Eigen::MatrixXf>>
  Eigen::Map<Matrix> view(Float* first, Eigen::Index columns) const {
    return {first, states_, columns};
  }

  static void require_edges(std::uint64_t count) {
    detail::require(count <= max_edges, "a pairwise model has at most ", max_edges, " edges, not ",
                    count);
  }

  std::size_t sites_;
  int states_;
  std::vector<edge> edges_;
};

}  // namespace monro
