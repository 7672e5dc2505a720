#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>
#include <monro/models/network/dispersed.hpp>
#include <monro/models/network/first_guess.hpp>
#include <monro/models/network/graph.hpp>
#include <monro/models/network/own_terms.hpp>
#include <monro/models/network/sweeper.hpp>
#include <monro/models/network/term_list.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace monro::network {

/// An exponential random graph model p(x) ∝ exp Σ θ_t T_t(x) and its data, as an
/// `ExponentialFamily`. Fit it with `network::fit`, which also tests it for degeneracy.
///
/// A chain that passes `most_edges()` has run away: it stays where it is, so that the fit steps
/// back, and starts again from the data at the next θ.
template <Term... Own>
class model {
 public:
  struct state_type {
    graph x;
    detail::ergm::workspace work{x.nodes()};
    std::uint64_t ran_away_at = 0;  ///< Counts calls of `prepare`.

    template <class Archive>
    void serialize(Archive& archive) {
      saving::archive_fields(archive, "graph ran_away_at", x, ran_away_at);
    }
  };

  /// θ has the `usual` terms first. The `change` of each of your own is tried on a few pairs of the
  /// data, and refused if it disagrees with the statistic.
  model(node nodes, const edge_list& edges, std::vector<term> usual, Own... own)
      : terms_(nodes, std::move(usual), std::move(own)...),
        data_(state_of(nodes, edges)),
        sweeper_(nodes, terms_, typical_tie(), most_edges()) {
    terms_.for_each_own([&](std::size_t t, const auto& each) {
      detail::ergm::require_consistent(each, t, data_.x);
    });
  }

  [[nodiscard]] const state_type& data() const { return data_; }
  [[nodiscard]] const term_list<Own...>& terms() const { return terms_; }
  [[nodiscard]] std::uint64_t pairs() const { return pairs_among(data_.x.nodes()); }
  [[nodiscard]] std::uint64_t most_edges() const {
    return runaway_factor * data_.x.size() + runaway_slack;
  }
  /// Whether no chain can run away. Then one starts at the complete graph.
  [[nodiscard]] bool is_small() const { return pairs() <= most_edges(); }

  /// How often the chains of this model and its copies have run away.
  [[nodiscard]] std::uint64_t runaways() const { return *runaways_; }
  /// Counts from 0 again, apart from the copies made so far.
  void reset_runaways() { runaways_ = std::make_shared<counter>(0); }

  /// A budget for a fit: sweeps that visit 10⁹ nodes, edges and paths of two edges, but at least
  /// the 10⁵ that slow chains need, and at most 4 · 10⁶, past which more seldom help.
  [[nodiscard]] std::uint64_t affordable_sweeps() const {
    constexpr std::uint64_t visits = 1'000'000'000, fewest = 100'000, most = 4'000'000;
    const graph& x = data_.x;
    const double paths = terms_.counts_partners() ? term{term::kstar2}(x) : 0;
    return std::clamp(visits / (x.nodes() + x.size() + static_cast<std::uint64_t>(paths)), fewest,
                      most);
  }

  [[nodiscard]] Eigen::VectorXd statistics(const state_type& state) const {
    Eigen::VectorXd all = Eigen::VectorXd::Zero(std::ssize(terms_));
    add_statistics(state.x, all);
    return all;
  }

  void prepare(const Eigen::VectorXd& theta) {
    sweeper_.prepare(terms_, {theta.data(), static_cast<std::size_t>(theta.size())});
    ++version_;
  }

  /// Updates every pair of nodes, in time proportional to nodes + edges + paths of two edges.
  void sweep(state_type& state, generator& rng, Eigen::VectorXd& sum) const {
    detail::require(sweeper_.is_prepared(), "call prepare(theta) before the first sweep");
    detail::require(state.x.nodes() == data_.x.nodes() && sum.size() == std::ssize(terms_),
                    "the state must have the data's nodes, and the sum theta's size");
    if (state.ran_away_at != version_) {
      if (state.ran_away_at != 0) state = data_;
      if (!sweeper_(terms_, state.x, state.work, rng)) {
        state.ran_away_at = version_;
        ++*runaways_;
      }
    }
    add_statistics(state.x, sum);
  }

  /// It errs on the sparse side: the density of the data, the odds ratio of each nodematch, and for
  /// gwesp the odds ratio of closing a path. The other terms start at 0.
  [[nodiscard]] Eigen::VectorXd initial_estimate() const {
    Eigen::VectorXd theta = Eigen::VectorXd::Zero(std::ssize(terms_));
    std::ranges::copy(detail::ergm::first_guess(data_.x, terms_.usual()), theta.data());
    return theta;
  }

  [[nodiscard]] std::size_t dispersed_count() const { return first_path + terms_.usual().size(); }

  /// The empty graph, a random one, and the complete graph or else a strip of triangles. Then, for
  /// each usual term, a path in the order of its values, so that every statistic is seen to vary.
  [[nodiscard]] state_type dispersed(std::size_t which, generator& rng) const {
    using namespace detail::ergm;
    const node n = data_.x.nodes();
    edge_list edges;
    if (which == random_graph) edges = random_edges(n, data_.x.size(), rng);
    // The strip has a triangle even if the data has no edge.
    if (which == clustered)
      edges = is_small() ? band(n, n, pairs()) : band(n, 2, data_.x.size() + 3);
    if (which >= first_path) edges = path_by(terms_.usual().at(which - first_path).values);
    return state_of(n, edges);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    std::uint64_t count = runaways();
    saving::archive_fields(archive, "prepared runaways", version_, count);
    *runaways_ = count;
  }

 private:
  using sweeper = detail::ergm::sweeper<Own...>;
  using counter = std::atomic<std::uint64_t>;

  enum start : std::size_t { empty_graph, random_graph, clustered, first_path };

  // A model that fits has about the data's edges. The slack lets a network of up to 32 nodes
  // reach every graph.
  static constexpr std::uint64_t runaway_factor = 3, runaway_slack = 500;

  [[nodiscard]] state_type state_of(node nodes, const edge_list& edges) const {
    return {graph(nodes, edges, terms_.counts_partners())};
  }

  [[nodiscard]] typename sweeper::typical_tie typical_tie() const {
    typename sweeper::typical_tie tie{2 * static_cast<double>(data_.x.size()) / data_.x.nodes()};
    terms_.for_each_own([&](std::size_t t, const auto& each) {
      tie.changes[t] = detail::ergm::mean_change(each, data_.x);
    });
    return tie;
  }

  void add_statistics(const graph& x, Eigen::VectorXd& sum) const {
    terms_.for_each([&](std::size_t t, const auto& each) { sum.data()[t] += each(x); });
  }

  term_list<Own...> terms_;
  state_type data_;
  sweeper sweeper_;
  std::uint64_t version_ = 0;
  std::shared_ptr<counter> runaways_ = std::make_shared<counter>(0);
};

}  // namespace monro::network
