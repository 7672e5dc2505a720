#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace network {

using node = std::uint32_t;
using edge_list = std::vector<std::pair<node, node>>;

constexpr std::uint64_t pairs_among(std::uint64_t nodes) { return nodes * (nodes - 1) / 2; }

/// A simple undirected graph in memory proportional to its nodes and edges. It is edited one node
/// at a time: `focus` on a node, then `toggle` its ties.
class graph {
 public:
  struct link {
    node to;
    std::uint32_t edge;
  };

  /// Repeated edges count once, and none may be a loop. Shared partners cost time in proportion to
  /// the degrees, so they are counted only on request.
  graph(node nodes, edge_list edges, bool count_partners)
      : links_(nodes), tie_(nodes, none), count_partners_(count_partners) {
    std::ranges::sort(edges);
    for (const auto& [i, j] : edges) {
      if (i != focus_) focus(i);
      if (!tied(j)) toggle(j);
    }
  }

  [[nodiscard]] node nodes() const { return static_cast<node>(links_.size()); }
  [[nodiscard]] std::uint64_t size() const { return edges_.size() - unused_.size(); }
  [[nodiscard]] std::span<const link> links(node i) const { return links_[i]; }
  /// Entry s is the number of edges whose ends have s shared partners.
  [[nodiscard]] std::span<const std::uint64_t> partner_counts() const { return with_partners_; }

  template <class Visit>
  void for_each_edge(Visit visit) const {
    for (const edge& each : edges_) {
      if (each.ends[0] != none) visit(each.ends[0], each.ends[1]);
    }
  }

  void focus(node i) {
    for (const link& each : links_[focus_]) tie_[each.to] = none;
    focus_ = i;
    for (const link& each : links_[i]) tie_[each.to] = each.edge;
  }

  /// Whether j is tied to the focus.
  [[nodiscard]] bool tied(node j) const { return tie_[j] != none; }

  /// Calls `visit(s, t)` for each shared partner of the focus and j, with the numbers of shared
  /// partners of its edges to those two.
  template <class Visit>
  void for_each_partner(node j, Visit visit) const {
    for (const link& each : links_[j]) {
      if (tied(each.to)) visit(edges_[tie_[each.to]].partners, edges_[each.edge].partners);
    }
  }

  /// Adds or removes the edge between the focus and j. A caller who knows that they have no shared
  /// partner saves the search for one.
  void toggle(node j, bool may_have_partners = true) {
    const bool removing = tied(j);
    const std::uint32_t partners = count_partners_ && may_have_partners ? recount(j, removing) : 0;
    if (removing) {
      const std::uint32_t id = std::exchange(tie_[j], none);
      for (int side = 0; side < 2; ++side) unlink(edges_[id].ends[side], edges_[id].places[side]);
      edges_[id].ends[0] = none;
      unused_.push_back(id);
      --with_partners_[partners];
      return;
    }
    if (unused_.empty()) {
      unused_.push_back(static_cast<std::uint32_t>(edges_.size()));
      edges_.emplace_back();
    }
    const std::uint32_t id = tie_[j] = unused_.back();
    unused_.pop_back();
    edges_[id] = {{focus_, j}, {append(focus_, {j, id}), append(j, {focus_, id})}, partners};
    count(partners);
  }

 private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  struct edge {
    node ends[2];
    std::uint32_t places[2];  // in the links of each end
    std::uint32_t partners;
  };

  void count(std::uint32_t partners) {
    if (partners >= with_partners_.size()) with_partners_.resize(std::size_t{partners} + 1);
    ++with_partners_[partners];
  }

  std::uint32_t recount(node j, bool removing) {
    std::uint32_t found = 0;
    for (const link& each : links_[j]) {
      if (!tied(each.to)) continue;
      ++found;
      for (const std::uint32_t id : {each.edge, tie_[each.to]}) {
        std::uint32_t& partners = edges_[id].partners;
        --with_partners_[partners];
        count(removing ? --partners : ++partners);
      }
    }
    return found;
  }

  std::uint32_t append(node i, link added) {
    links_[i].push_back(added);
    return static_cast<std::uint32_t>(links_[i].size() - 1);
  }

  void unlink(node i, std::uint32_t place) {
    const link last = links_[i][place] = links_[i].back();
    edge& moved = edges_[last.edge];
    moved.places[moved.ends[1] == i ? 1 : 0] = place;
    links_[i].pop_back();
  }

  std::vector<std::vector<link>> links_;
  std::vector<edge> edges_;
  std::vector<std::uint32_t> unused_;  // places in edges_
  std::vector<std::uint32_t> tie_;     // the edge from the focus to each node
  std::vector<std::uint64_t> with_partners_;
  node focus_ = 0;
  bool count_partners_;
};

}  // namespace network
