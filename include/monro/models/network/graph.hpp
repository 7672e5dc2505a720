#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace monro::network {

using node = std::uint32_t;  ///< Nodes are numbered from 0.
using edge_list = std::vector<std::pair<node, node>>;

constexpr std::uint64_t pairs_among(std::uint64_t nodes) { return nodes * (nodes - 1) / 2; }

/// A simple undirected graph in memory proportional to its nodes and edges. It is edited one node
/// at a time: `focus` on a node, then `toggle` its ties.
class graph {
 public:
  /// Repeated edges count once, and none may be a loop. Shared partners cost time in proportion to
  /// the degrees, so they are counted only on request.
  graph(node nodes, edge_list edges, bool count_partners)
      : rows_(nodes),
        links_(std::size_t{group} * nodes, {nodes}),
        tie_(std::size_t{nodes} + 1),
        count_partners_(count_partners) {
    for (node i = 0; i < nodes; ++i) rows_[i].first = group * i;
    std::sort(edges.begin(), edges.end());
    for (const auto& [i, j] : edges) {
      detail::require(i != j && std::max(i, j) < nodes, "the edge (", i, ", ", j,
                      ") must join two different nodes below ", nodes);
      if (i != focus_) focus(i);
      if (!tied(j)) toggle(j);
    }
  }

  [[nodiscard]] node nodes() const { return static_cast<node>(rows_.size()); }
  /// The number of edges.
  [[nodiscard]] std::uint64_t size() const { return edges_.size() - 1 - unused_.size(); }
  [[nodiscard]] std::uint32_t degree(node i) const { return rows_[i].degree; }
  /// For `place` below `degree(i)`, in no particular order.
  [[nodiscard]] node neighbour(node i, std::uint32_t place) const {
    return links_[rows_[i].first + place].to;
  }
  /// Entry s is the number of edges whose ends have s shared partners.
  [[nodiscard]] std::span<const std::uint64_t> partner_counts() const { return with_partners_; }

  /// Calls `visit(i, j)` once for each edge.
  template <class Visit>
  void for_each_edge(Visit visit) const {
    for (const edge& each : edges_) {
      if (each.ends[0] != each.ends[1]) visit(each.ends[0], each.ends[1]);
    }
  }

  /// Calls `visit(k, s)` for each neighbour k of i, with their number of shared partners, and up to
  /// four times with k = `nodes()`, which is tied to nothing. Going in groups makes the end of the
  /// loop predictable.
  template <class Visit>
  void scan(node i, Visit visit) const {
    for_each_link(i, [&](link each) { visit(each.to, partners_[each.edge]); });
  }

  void focus(node i) {
    for_each_link(focus_, [&](link each) { tie_[each.to] = 0; });
    for_each_link(i, [&](link each) { tie_[each.to] = each.edge; });
    focus_ = i;
  }

  /// Whether j is tied to the focus.
  [[nodiscard]] bool tied(node j) const { return tie_[j] != 0; }
  /// The shared partners of the edge from the focus to j, or 0 if there is none.
  [[nodiscard]] std::uint32_t partners_with(node j) const { return partners_[tie_[j]]; }

  /// Adds or removes the edge between the focus and another node j. A caller who knows that they
  /// have no shared partner saves the search for one.
  void toggle(node j, bool may_have_partners = true) {
    const bool removing = tied(j);
    const std::uint32_t partners = count_partners_ && may_have_partners ? recount(j, removing) : 0;
    if (removing) {
      const std::uint32_t id = std::exchange(tie_[j], 0);
      const edge gone = std::exchange(edges_[id], {});
      for (int side = 0; side < 2; ++side) unlink(gone.ends[side], gone.places[side]);
      unused_.push_back(id);
      --with_partners_[partners];
      return;
    }
    if (unused_.empty()) {
      unused_.push_back(static_cast<std::uint32_t>(edges_.size()));
      edges_.emplace_back();
      partners_.emplace_back();
    }
    const std::uint32_t id = tie_[j] = unused_.back();
    unused_.pop_back();
    edges_[id] = {{focus_, j}, {append(focus_, {j, id}), append(j, {focus_, id})}};
    count(partners_[id] = partners);
  }

  /// Saves the edges in their order, here and in each row, as that decides the rounding of sums.
  template <class Archive>
  void serialize(Archive& archive) {
    saving::archive_same(archive, nodes(), "nodes");
    saved_edges edges{edges_};
    std::vector<std::uint32_t> unused = unused_;
    saving::archive_fields(archive, "edges unused", edges, unused);
    *this = rebuilt(edges.all, std::move(unused));
  }

 private:
  static constexpr std::uint32_t group = 4;

  struct link {
    node to;
    std::uint32_t edge = 0;
  };
  struct row {
    std::uint32_t first = 0;  // in links_
    std::uint32_t degree = 0;
    std::uint32_t room = group;
  };
  struct edge {
    std::array<node, 2> ends{};             // equal when it is unused
    std::array<std::uint32_t, 2> places{};  // in the row of each end
  };

  // A count and then four numbers for each edge, in one block.
  struct saved_edges {
    std::vector<edge> all;

    template <class Archive>
    void serialize(Archive& archive) {
      std::uint64_t size = all.size();
      saving::archive_fields(archive, "size", size);
      saving::require_sound(
          size == all.size() || size <= saving::bytes_left(archive) / sizeof(edge),
          "the number of edges");
      all.resize(size);
      std::vector<std::uint32_t> words;
      for (const auto& [ends, places] : all) {
        words.insert(words.end(), {ends[0], ends[1], places[0], places[1]});
      }
      saving::archive_block(archive, std::span(words));
      for (const std::uint32_t* word = words.data(); edge & each : all) {
        each = {{word[0], word[1]}, {word[2], word[3]}};
        word += 4;
      }
    }
  };

  // Everything else follows from these two, so it cannot be loaded wrong.
  template <class Edges>  // so that only a program which saves compiles it
  [[nodiscard]] graph rebuilt(const Edges& edges, std::vector<std::uint32_t> unused) const {
    using saving::require_sound;
    require_sound(!edges.empty(), "the number of edges");
    graph x(nodes(), {}, count_partners_);
    x.edges_.resize(edges.size());
    x.partners_.resize(edges.size());
    std::vector<std::uint32_t> gaps;
    for (std::uint32_t id = 1; id < edges.size(); ++id) {
      const auto [i, j] = edges[id].ends;
      (i == j ? gaps : x.unused_).push_back(id);
      if (i == j) continue;
      require_sound(i < nodes() && j < nodes(), "a node");
      x.focus(i);
      require_sound(!x.tied(j), "the number of edges between two nodes");
      x.toggle(j);
    }
    x.unused_ = unused;
    std::sort(unused.begin(), unused.end());
    require_sound(unused == gaps, "an unused edge");

    std::ranges::fill(x.links_, link{nodes()});
    for (std::uint32_t id = 1; id < edges.size(); ++id) {
      const auto [ends, places] = edges[id];
      for (int side = 0; side < 2 && ends[0] != ends[1]; ++side) {
        const row& own = x.rows_[ends[side]];
        require_sound(places[side] < own.degree && x.links_[own.first + places[side]].edge == 0,
                      "the place of an edge");
        x.links_[own.first + places[side]] = {ends[1 - side], id};
        x.edges_[id].places = places;
      }
    }
    return x;
  }

  template <class Visit>
  void for_each_link(node i, Visit visit) const {
    const link* at = &links_[rows_[i].first];
    const link* const end = at + rows_[i].degree;
    do {
      for (std::uint32_t g = 0; g < group; ++g) visit(at[g]);
    } while ((at += group) < end);
  }

  void count(std::uint32_t partners) {
    if (partners >= with_partners_.size()) with_partners_.resize(std::size_t{partners} + 1);
    ++with_partners_[partners];
  }

  std::uint32_t recount(node j, bool removing) {
    std::uint32_t found = 0;
    for (const link each : std::span(links_).subspan(rows_[j].first, rows_[j].degree)) {
      if (!tied(each.to)) continue;
      ++found;
      for (const std::uint32_t id : {each.edge, tie_[each.to]}) {
        --with_partners_[partners_[id]];
        count(removing ? --partners_[id] : ++partners_[id]);
      }
    }
    return found;
  }

  std::uint32_t append(node i, link added) {
    row& own = rows_[i];
    if (own.degree == own.room) [[unlikely]] {
      const auto end = static_cast<std::uint32_t>(links_.size());
      own.room *= 2;
      links_.resize(links_.size() + own.room, {nodes()});
      std::copy_n(&links_[std::exchange(own.first, end)], own.degree, &links_[end]);
    }
    links_[own.first + own.degree] = added;
    return own.degree++;
  }

  void unlink(node i, std::uint32_t place) {
    link* const own = &links_[rows_[i].first];
    link& last = own[--rows_[i].degree];
    edge& moved = edges_[last.edge];
    moved.places[moved.ends[1] == i ? 1 : 0] = place;
    own[place] = last;
    last = {nodes()};
  }

  std::vector<row> rows_;
  std::vector<link> links_;
  std::vector<edge> edges_{edge{}};  // number 0 stands for no edge
  std::vector<std::uint32_t> partners_{0};
  std::vector<std::uint32_t> unused_;  // places in edges_
  std::vector<std::uint32_t> tie_;     // the edge from the focus to each node
  std::vector<std::uint64_t> with_partners_;
  node focus_ = 0;
  bool count_partners_;
};

}  // namespace monro::network

/// The sampler of exponential random graph models.
namespace monro::detail::ergm {
using network::graph;
using network::node;
}  // namespace monro::detail::ergm
