#pragma once

#include <monro/math/config.hpp>
#include <monro/math/require.hpp>
#include <monro/models/network/graph.hpp>
#include <monro/models/network/node_queue.hpp>
#include <monro/models/network/proposals.hpp>
#include <monro/models/network/term_list.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace monro::detail::ergm {

template <network::Term... Own>
void require_parameters(const network::term_list<Own...>& terms, std::ptrdiff_t given) {
  require(given == std::ssize(terms), "the model has ", terms.size(), " terms and theta has ",
          given, " values");
}

/// What one chain needs besides its graph.
struct workspace {
  explicit workspace(node nodes) : due(nodes), picked(nodes) {}
  node_queue due;
  std::vector<std::uint16_t> picked;  // not bytes, which would alias everything
};

/// A Metropolis-Hastings update of every pair i < j in turn, in time proportional to the edges and
/// the paths of two edges. It proposes to toggle a pair that is tied or has a shared partner, and
/// any other only if `proposals` picks it, so nearly all pairs are passed over unseen.
template <network::Term... Own>
class sweeper {
 public:
  using terms_type = network::term_list<Own...>;

  /// What the proposals take a tie to be like. It decides the mixing, and not the law.
  struct typical_tie {
    double degree = 0;                             // of each end
    std::array<double, sizeof...(Own)> changes{};  // of the user's terms
  };

  /// A sweep gives up on a graph of more than `most_edges`.
  sweeper(node nodes, const terms_type& terms, typical_tie typical, std::uint64_t most_edges)
      : proposals_(nodes, terms.usual()),
        pull_(nodes),
        typical_(typical),
        most_edges_(most_edges),
        closure_(terms.counts_partners()) {
    for (node i = 0; i < nodes; ++i) {
      for (const term& each : terms.usual()) {
        if (each.kind == term::nodematch) classes_.push_back(static_cast<node>(each.values[i]));
      }
    }
  }

  void prepare(const terms_type& terms, std::span<const double> theta) {
    require_parameters(terms, std::ssize(theta));
    for (const double value : theta) require(std::isfinite(value), "theta has the value ", value);
    base_ = star_ = 0;
    match_.clear();
    std::ranges::fill(pull_, 0);
    partners_.assign(closure_ ? pull_.size() + 1 : 1, 0);
    for (std::size_t t = 0; t < terms.usual().size(); ++t) {
      const term& each = terms.usual()[t];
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
    steps_.resize(partners_.size());
    std::adjacent_difference(partners_.begin(), partners_.end(), steps_.begin());
    std::ranges::copy(theta.last(own_.size()), own_.begin());
    const double log_odds = std::inner_product(own_.begin(), own_.end(), typical_.changes.begin(),
                                               base_ + 2 * typical_.degree * star_);
    proposals_.prepare(log_odds, pull_, theta, most_edges_);
  }

  [[nodiscard]] bool is_prepared() const { return !steps_.empty(); }

  /// Returns false if it gave up.
  bool operator()(const terms_type& terms, graph& x, workspace& work, generator& rng) const {
    double ahead = proposals<>::wait(rng);
    for (node i = 0; i + 1 < x.nodes(); ++i) {
      x.focus(i);
      proposals_.draw_row(i, ahead, rng, [&](node j) {
        work.due.add(j);
        work.picked[j] = 1;
      });
      for (std::uint32_t place = 0; place < x.degree(i); ++place) {
        const node j = x.neighbour(i, place);
        work.due.add(j, j > i);
        // The nodes beyond j can wait until it is known whether j stays.
        if (closure_) add_partners(x, j, i, j > i ? j : x.nodes(), work.due);
      }
      work.due.drain(i, [&](node j) {
        const bool picked = std::exchange(work.picked[j], 0) != 0;
        if (x.size() > most_edges_) return;
        if (update(terms, x, i, j, picked, rng) && closure_)
          add_partners(x, j, j, x.nodes(), work.due);
      });
      if (x.size() > most_edges_) return false;
    }
    return true;
  }

 private:
  using term = network::term;

  // The parabola of `rough_log` that is nearest to the logarithm, within 0.006 of it.
  static constexpr double curvature = 0.3466;
  // Below this log rate the chance of a pick, 1 − exp(−rate), is within 2% of the rate.
  static constexpr double small_log_rate = -3.3;
  // Above the sum of those two errors, so a larger margin has the sign of the exact one.
  static constexpr double safe_margin = 0.03;
  // At log odds nearer 0 than this a toggle would be almost certain both ways, and the chain
  // periodic, so only a share of them is made.
  static constexpr double even_log_odds = 0.05;
  static constexpr double share_at_even_odds = 0.75;

  static void add_partners(const graph& x, node j, node above, node below, node_queue& due) {
    x.scan(j, [&](node k, std::uint32_t) { due.add(k, k - above - 1 < below - above - 1); });
  }

  // Nearly log u: a parabola between the powers of two.
  static double rough_log(double u) {
    const auto bits = std::bit_cast<std::int64_t>(u) - std::bit_cast<std::int64_t>(1.0);
    const double part = static_cast<double>(bits & ((std::int64_t{1} << 52) - 1)) * 0x1p-52;
    return std::numbers::ln2 *
           (static_cast<double>(bits) * 0x1p-52 + curvature * part * (1 - part));
  }

  // Returns whether i and j end up tied.
  MONRO_INLINE bool update(const terms_type& terms, graph& x, node i, node j, bool picked,
                           generator& rng) const {
    const double u = rng.uniform();
    const std::uint32_t tied = x.tied(j);
    double log_odds = 0;  // of the tie, given the rest of the graph
    std::uint32_t shared = 0;
    if (closure_ && (tied != 0 ? x.partners_with(j) : x.degree(i)) > 0) {
      x.scan(j, [&](node k, std::uint32_t s) {
        const std::uint32_t both = x.tied(k);
        shared += both;
        log_odds +=
            steps_[(s + 1 - tied) & -both] + steps_[(x.partners_with(k) + 1 - tied) & -both];
      });
    }
    if ((shared | tied | static_cast<std::uint32_t>(picked)) == 0) return false;
    const std::uint32_t others = x.degree(i) + x.degree(j) - 2 * tied;
    log_odds += partners_[shared] + base_ + pull_[i] + pull_[j] + star_ * others;
    std::uint64_t matches = 0;
    for (std::size_t c = 0, count = match_.size(); c < count; ++c) {
      const bool same = classes_[i * count + c] == classes_[j * count + c];
      log_odds += same * match_[c];
      matches |= std::uint64_t{same} << c;
    }
    terms.for_each_own([&](std::size_t t, const auto& each) {
      log_odds += own_[t] * each.change(std::as_const(x), i, j);
    });
    const double log_rate = proposals_.log_rate(i, j, matches) * (shared == 0);
    const double sign = 1 - 2.0 * tied;
    // The log of the acceptance ratio over u. Only a narrow one needs the exact logarithms.
    double margin = sign * (log_odds - log_rate) - rough_log(u);
    if (std::abs(margin) < safe_margin || ((log_rate > small_log_rate) & (shared == 0))) {
      const double chance = shared == 0 ? -std::expm1(-std::exp(log_rate)) : 1;
      margin = sign * (log_odds - std::log(chance)) - std::log(u);
    }
    const bool accepted =
        margin > 0 && (std::abs(log_odds) > even_log_odds || rng.uniform() < share_at_even_odds);
    if (accepted) x.toggle(j, shared > 0);
    return accepted != (tied != 0);
  }

  proposals<> proposals_;
  std::vector<node> classes_;     // node by node, for each nodematch
  std::vector<double> match_;     // θ of each nodematch
  std::vector<double> pull_;      // what each node adds to the log odds of its ties
  std::vector<double> partners_;  // what an edge with s shared partners adds to ⟨θ, T⟩
  std::vector<double> steps_;     // and what the s-th of them adds
  std::array<double, sizeof...(Own)> own_{};  // θ of the user's terms
  double base_ = 0;
  double star_ = 0;
  typical_tie typical_;
  std::uint64_t most_edges_;
  bool closure_;
};

}  // namespace monro::detail::ergm
