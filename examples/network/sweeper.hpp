#pragma once

#include <monro/random/generator.hpp>
#include <network/graph.hpp>
#include <network/node_queue.hpp>
#include <network/proposals.hpp>
#include <network/terms.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace network {

/// A Metropolis-Hastings update of every pair i < j in turn, in time proportional to the edges and
/// the paths of two edges. It proposes to toggle a pair that is tied or has a shared partner, and
/// any other only if `proposals` picks it, so nearly all pairs are passed over unseen.
class sweeper {
 public:
  /// What one chain needs besides its graph.
  struct workspace {
    explicit workspace(node nodes) : due(nodes), picked(nodes) {}
    node_queue due;
    std::vector<std::uint16_t> picked;  // not bytes, which would alias everything
  };

  /// A sweep gives up on a graph of more than `most_edges`.
  sweeper(node nodes, const std::vector<term>& terms, double mean_degree, std::uint64_t most_edges)
      : proposals_(nodes, terms),
        pull_(nodes),
        mean_degree_(mean_degree),
        most_edges_(most_edges),
        closure_(std::ranges::any_of(terms, &term::counts_partners)) {
    for (node i = 0; i < nodes; ++i) {
      for (const term& each : terms) {
        if (each.kind == term::nodematch) classes_.push_back(each.values[i]);
      }
    }
  }

  void prepare(const std::vector<term>& terms, std::span<const double> theta) {
    base_ = star_ = 0;
    match_.clear();
    std::ranges::fill(pull_, 0);
    partners_.assign(closure_ ? pull_.size() : 1, 0);
    for (std::size_t t = 0; t < terms.size(); ++t) {
      const term& each = terms[t];
      if (each.kind == term::edges) base_ += theta[t];
      if (each.kind == term::kstar2) star_ += theta[t];
      if (each.kind == term::nodematch) match_.push_back(theta[t]);
      for (node i = 0; each.kind == term::nodecov && i < pull_.size(); ++i) {
        pull_[i] += theta[t] * each.values[i];
      }
      for (node s = 0; each.counts_partners() && s < partners_.size(); ++s) {
        partners_[s] += theta[t] * each.of_partners(s);
      }
    }
    proposals_.prepare(base_ + 2 * mean_degree_ * star_, pull_, theta, most_edges_);
  }

  /// Returns false if it gave up.
  bool operator()(graph& x, workspace& work, monro::generator& rng) const {
    double ahead = proposals::wait(rng);
    for (node i = 0; i + 1 < x.nodes(); ++i) {
      x.focus(i);
      proposals_.draw_row(i, ahead, rng, [&](node j) {
        work.due.add(j);
        work.picked[j] = 1;
      });
      for (const auto [j, edge] : x.links(i)) {
        work.due.add(j, j > i);
        // The nodes beyond j can wait until it is known whether j stays.
        if (closure_) add_partners(x, j, i, j > i ? j : x.nodes(), work.due);
      }
      work.due.drain(i, [&](node j) {
        const bool picked = std::exchange(work.picked[j], 0) != 0;
        if (x.size() > most_edges_) return;
        if (update(x, i, j, picked, rng) && closure_) add_partners(x, j, j, x.nodes(), work.due);
      });
      if (x.size() > most_edges_) return false;
    }
    return true;
  }

 private:
  static void add_partners(const graph& x, node j, node above, node below, node_queue& due) {
    for (const auto [k, edge] : x.links(j)) due.add(k, k - above - 1 < below - above - 1);
  }

  // Returns whether i and j end up tied.
  bool update(graph& x, node i, node j, bool picked, monro::generator& rng) const {
    const std::uint32_t tied = x.tied(j) ? 1 : 0;
    double log_odds = 0;  // of the tie, given the rest of the graph
    std::uint32_t shared = 0;
    if (closure_) {
      x.for_each_partner(j, [&](std::uint32_t s, std::uint32_t t) {
        ++shared;
        log_odds += partners_[s - tied + 1] - partners_[s - tied];
        log_odds += partners_[t - tied + 1] - partners_[t - tied];
      });
    }
    if (shared == 0 && tied == 0 && !picked) return false;
    const auto others = static_cast<double>(std::ssize(x.links(i)) + std::ssize(x.links(j)));
    log_odds += partners_[shared] + base_ + pull_[i] + pull_[j] + star_ * (others - 2.0 * tied);
    std::uint64_t matches = 0;
    for (std::size_t c = 0, count = match_.size(); c < count; ++c) {
      const bool same = classes_[i * count + c] == classes_[j * count + c];
      log_odds += same * match_[c];
      matches |= std::uint64_t{same} << c;
    }
    double ratio = std::exp(log_odds);
    if (shared == 0) ratio /= -std::expm1(-proposals_.rate(i, j, matches));
    // A toggle that is certain both ways would make the chain periodic.
    const double u = rng.uniform();
    const bool accepted = (tied != 0 ? u * ratio < 1 : u < ratio) &&
                          (shared == 0 || (tied != 0 ? u * ratio : u) < 0.45 * (1 + ratio));
    if (accepted) x.toggle(j, shared > 0);
    return accepted != (tied != 0);
  }

  proposals proposals_;
  std::vector<double> classes_;   // node by node, for each nodematch
  std::vector<double> match_;     // θ of each nodematch
  std::vector<double> pull_;      // what each node adds to the log odds of its ties
  std::vector<double> partners_;  // what an edge with s shared partners adds to ⟨θ, T⟩
  double base_ = 0;
  double star_ = 0;
  double mean_degree_;
  std::uint64_t most_edges_;
  bool closure_;
};

}  // namespace network
