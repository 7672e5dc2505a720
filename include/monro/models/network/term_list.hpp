#pragma once

#include <monro/math/require.hpp>
#include <monro/models/network/graph.hpp>
#include <monro/models/network/terms.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <tuple>
#include <utility>
#include <vector>

namespace monro::network {

/// A statistic T of your own. `statistic(x)` is T(x), and `of_complete_graph(nodes)` is T of the
/// graph with every edge, which the test for degeneracy needs and which may be too large to build.
/// `change(x, i, j)` is T with the edge between i and j less T without it. There i < j and the
/// focus is on i, so `x.tied(j)` tells whether the edge is in x now. Replicas call these at once.
///
/// A term that reads shared partners from the graph declares `static constexpr bool
/// counts_partners = true`.
template <class T>
concept Term = std::copy_constructible<T> &&
    requires(const T& statistic, const graph& x, node i, node j, node nodes) {
  { statistic(x) } -> std::convertible_to<double>;
  { statistic.change(x, i, j) } -> std::convertible_to<double>;
  { statistic.of_complete_graph(nodes) } -> std::convertible_to<double>;
};

/// The terms of a model in the order of θ: the usual ones, and then your own.
template <Term... Own>
class term_list {
 public:
  /// The sampler has a bit of one word for each nodematch.
  static constexpr std::size_t most_usual = 64;

  /// Throws `std::invalid_argument` unless they make a model on so many nodes.
  term_list(node nodes, std::vector<term> usual, Own... own)
      : usual_(std::move(usual)), own_(std::move(own)...) {
    detail::require(nodes >= 2, "a network needs two nodes or more, not ", nodes);
    detail::require(size() > 0, "a model needs a term");
    detail::require(usual_.size() <= most_usual, "a model may have at most ", most_usual,
                    " terms, not ", usual_.size());
    for (const term& each : usual_) each.require_valid(nodes);
  }

  [[nodiscard]] std::size_t size() const { return usual_.size() + sizeof...(Own); }
  [[nodiscard]] const std::vector<term>& usual() const { return usual_; }

  /// Whether a graph must count shared partners for them.
  [[nodiscard]] bool counts_partners() const {
    return (asks_for_partners<Own> || ...) || std::ranges::any_of(usual_, &term::counts_partners);
  }

  /// Calls `visit(t, each)` for your own terms, with t from 0.
  template <class Visit>
  void for_each_own(Visit visit) const {
    [[maybe_unused]] std::size_t t = 0;
    std::apply([&](const Own&... each) { (visit(t++, each), ...); }, own_);
  }

  /// Calls `visit(t, each)` for all terms, with t the place in θ.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t t = 0; t < usual_.size(); ++t) visit(t, usual_[t]);
    for_each_own([&](std::size_t t, const auto& each) { visit(usual_.size() + t, each); });
  }

 private:
  template <class T>
  static constexpr bool asks_for_partners = requires {
    requires T::counts_partners;
  };

  std::vector<term> usual_;
  std::tuple<Own...> own_;
};

}  // namespace monro::network
