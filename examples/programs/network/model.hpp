#pragma once

#include <monro/random/generator.hpp>
#include <network/first_guess.hpp>
#include <network/graph.hpp>
#include <network/sweeper.hpp>
#include <network/terms.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

namespace network {

/// An exponential random graph model and its data, as a `monro::ExponentialFamily`. A chain that
/// passes `most_edges()` has run away: it stays where it is, so that the fit steps back, and
/// starts again from the data at the next θ.
class model {
 public:
  struct state_type {
    graph x;
    sweeper::workspace work{x.nodes()};
    std::uint64_t ran_away_at = 0;  ///< Counts calls of `prepare`.

    template <class Archive>
    void serialize(Archive& archive) {
      archive(x, ran_away_at);
    }
  };

  /// Needs 2 nodes or more, and at most 64 terms.
  model(node nodes, const edge_list& edges, std::vector<term> terms)
      : terms_(std::move(terms)),
        data_(state_of(nodes, edges)),
        sweeper_(nodes, terms_, 2 * static_cast<double>(data_.x.size()) / nodes, most_edges()) {}

  [[nodiscard]] const state_type& data() const { return data_; }
  [[nodiscard]] const std::vector<term>& terms() const { return terms_; }
  [[nodiscard]] std::uint64_t pairs() const { return pairs_among(data_.x.nodes()); }
  [[nodiscard]] std::uint64_t most_edges() const { return 3 * data_.x.size() + 500; }
  /// How often the chains of this model and its copies have run away.
  [[nodiscard]] std::uint64_t runaways() const { return *runaways_; }

  [[nodiscard]] Eigen::VectorXd statistics(const state_type& state) const {
    Eigen::VectorXd all = Eigen::VectorXd::Zero(std::ssize(terms_));
    add_statistics(state.x, all);
    return all;
  }

  void prepare(const Eigen::VectorXd& theta) {
    sweeper_.prepare(terms_, {theta.data(), terms_.size()});
    ++version_;
  }

  void sweep(state_type& state, monro::generator& rng, Eigen::VectorXd& sum) const {
    if (state.ran_away_at != version_) {
      if (state.ran_away_at != 0) state = data_;
      if (!sweeper_(state.x, state.work, rng)) {
        state.ran_away_at = version_;
        ++*runaways_;
      }
    }
    add_statistics(state.x, sum);
  }

  [[nodiscard]] Eigen::VectorXd initial_estimate() const { return first_guess(data_.x, terms_); }

  [[nodiscard]] std::size_t dispersed_count() const { return 3 + terms_.size(); }

  /// The empty graph, a random one, and the complete graph or else a strip of triangles. Then, for
  /// each term, a path in the order of its values, so that every statistic is seen to vary.
  [[nodiscard]] state_type dispersed(std::size_t which, monro::generator& rng) const {
    const node n = data_.x.nodes();
    edge_list edges;
    if (which == 1) {
      for (std::uint64_t e = 0; e < data_.x.size(); ++e) {
        const auto i = static_cast<node>(rng.below(n));
        edges.emplace_back(i, static_cast<node>((i + 1 + rng.below(n - 1)) % n));
      }
    } else if (which == 2) {
      const bool small = pairs() <= most_edges();
      for (node j = 1; j < n && (small || edges.size() < data_.x.size() + 3); ++j) {
        for (node i = small || j < 2 ? 0 : j - 2; i < j; ++i) edges.emplace_back(i, j);
      }
    } else if (which > 2 && !terms_[which - 3].values.empty()) {
      std::vector<node> order(n);
      std::iota(order.begin(), order.end(), 0);
      const auto& values = terms_[which - 3].values;
      std::ranges::sort(order, {}, [&](node i) { return std::pair(values[i], i); });
      for (node i = 1; i < n; ++i) edges.emplace_back(order[i - 1], order[i]);
    }
    return state_of(n, edges);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    std::uint64_t count = runaways();
    archive(version_, count);
    *runaways_ = count;
  }

 private:
  [[nodiscard]] state_type state_of(node nodes, const edge_list& edges) const {
    return {graph(nodes, edges, std::ranges::any_of(terms_, &term::counts_partners))};
  }

  void add_statistics(const graph& x, Eigen::VectorXd& sum) const {
    for (Eigen::Index t = 0; t < sum.size(); ++t) sum[t] += terms_[t](x);
  }

  std::vector<term> terms_;
  state_type data_;
  sweeper sweeper_;
  std::uint64_t version_ = 0;
  std::shared_ptr<std::atomic<std::uint64_t>> runaways_ =
      std::make_shared<std::atomic<std::uint64_t>>(0);
};

}  // namespace network
