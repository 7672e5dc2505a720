#pragma once

#include <monro/math/dense.hpp>
#include <monro/math/require.hpp>
#include <monro/math/stochastic_matrix.hpp>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>
#include <vector>

namespace monro {

/// The closed classes of a finite chain, numbered from 0 in the order of their first states.
template <std::ptrdiff_t States = detail::dynamic>
struct chain_classes {
  static constexpr std::ptrdiff_t transient = -1;

  std::ptrdiff_t count = 0;
  detail::index_list<States> class_of{};  ///< For each state its closed class, or `transient`.
  detail::index_list<States> period{};    ///< For each closed class; 1 means aperiodic.

  /// Whether Pⁿ converges to one law from every start: one closed class, of period 1.
  [[nodiscard]] constexpr bool ergodic() const { return count == 1 && period[0] == 1; }

  /// The states of a closed class, or the `transient` ones.
  [[nodiscard]] std::vector<std::ptrdiff_t> members(std::ptrdiff_t which) const {
    std::vector<std::ptrdiff_t> states;
    for (std::ptrdiff_t x = 0; x < std::ssize(class_of); ++x) {
      if (class_of[x] == which) states.push_back(x);
    }
    return states;
  }
};

namespace detail {

/// Tarjan's strong components, without recursion. `successor(x, cursor)` gives the next state that
/// x leads to, or −1, and advances a cursor that starts at 0.
template <index_t States, class Successor>
constexpr chain_classes<States> find_classes(index_t n, Successor successor) {
  const auto unset = filled<States>(n, -1);
  auto depth = unset, number = unset, low = unset, root = unset, path = unset, open = unset;
  auto cursor = filled<States>(n, 0);
  index_t visited = 0, top = -1, waiting = 0;
  const auto enter = [&](index_t x) {
    number[x] = low[x] = visited++;
    path[depth[x] = ++top] = open[waiting++] = x;
  };
  for (index_t first = 0; first < n; ++first) {
    if (number[first] < 0) enter(first);
    while (top >= 0) {
      const index_t x = path[top];
      if (const index_t y = successor(x, cursor[x]); y >= 0) {
        if (number[y] < 0) enter(y);
        if (root[y] < 0) low[x] = std::min(low[x], number[y]);
        continue;
      }
      while (low[x] == number[x] && root[x] < 0) root[open[--waiting]] = x;
      if (--top >= 0) low[path[top]] = std::min(low[path[top]], low[x]);
    }
  }

  // A component is a subtree of the search, so its period divides each edge's defect in depth.
  auto period = filled<States>(n, 0);  // by root; −1 once an edge leaves the component
  for (index_t x = 0; x < n; ++x) {
    index_t& own = period[root[x]];
    for (index_t at = 0, y = 0; own >= 0 && (y = successor(x, at)) >= 0;) {
      if (root[y] != root[x]) own = -1;
      if (own == 0 || own > 1) own = std::gcd(own, depth[x] + 1 - depth[y]);
    }
  }

  chain_classes<States> classes{0, unset, filled<States>(n, 0)};
  for (index_t x = 0; x < n; ++x) {
    if (period[root[x]] < 0) continue;
    index_t& label = classes.class_of[root[x]];
    if (label < 0) classes.period[label = classes.count++] = period[root[x]];
    classes.class_of[x] = label;
  }
  if constexpr (States == dynamic) classes.period.resize(classes.count);
  return classes;
}

template <class M>
constexpr chain_classes<rows_of<M>> dense_classes(const M& p) {
  return find_classes<rows_of<M>>(p.rows(), [&p](index_t x, index_t& y) {
    while (y < p.cols() && p(x, y) == 0) ++y;
    return y < p.cols() ? y++ : -1;
  });
}

template <index_t States>
[[noreturn]] void refuse_several_classes(const chain_classes<States>& classes) {
  constexpr index_t most = 8;
  std::string list;
  for (index_t c = 0; c < std::min(classes.count, most); ++c) {
    const auto states = classes.members(c);
    for (index_t i = 0; i < std::min(std::ssize(states), most); ++i) {
      list += message(i > 0 ? ", " : " {", states[i]);
    }
    list += std::ssize(states) > most ? ", ...}" : "}";
  }
  misuse("the chain has no single stationary law, since it has ", classes.count,
         " closed classes (states counted from 0):", list, classes.count > most ? " ..." : "");
}

}  // namespace detail

/// The closed classes of a transition matrix and their periods. Any positive entry is an edge.
template <Matrix M>
constexpr auto closed_classes(const M& p) {
  return detail::dense_classes(detail::checked_transitions(p));
}

}  // namespace monro
