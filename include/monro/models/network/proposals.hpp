#pragma once

#include <monro/models/network/graph.hpp>
#include <monro/models/network/terms.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

namespace monro::detail::ergm {

/// Picks pairs of nodes, each at about the odds that it has with no shared partner, in time
/// proportional to the number picked. It is a Poisson process on the pairs i < j whose rate is
/// a_i a_j Π (1 + m_c [i and j match in column c]). Multiplied out, the product has a layer for
/// each set of columns, in which only the pairs that match in all of them have a rate.
template <class Term = network::term>  // so that only a program which sweeps compiles it
class proposals {
 public:
  /// Further columns are left out of the rate, which slows the mixing but keeps the law.
  static constexpr std::size_t most_columns = 4;

  proposals(node nodes, const std::vector<Term>& terms) : weights_(nodes), row_rates_(nodes) {
    std::vector<double> one_class(nodes);
    layers_.push_back(split({}, one_class));
    for (std::size_t t = 0; t < terms.size(); ++t) {
      uniform_ = uniform_ && terms[t].kind != Term::nodecov;
      if (terms[t].kind != Term::nodematch || columns_.size() == most_columns) continue;
      columns_.push_back(t);
      for (std::size_t l = 0, count = layers_.size(); l < count; ++l) {
        layers_.push_back(split(layers_[l], terms[t].values));
      }
    }
  }

  /// Follows the log odds `base + pull[i] + pull[j]` plus θ of each matching column, but picks from
  /// 1 to about `most` pairs in each layer.
  void prepare(double base, std::span<const double> pull, std::span<const double> theta,
               std::uint64_t most) {
    const double top = *std::ranges::max_element(pull);
    std::ranges::transform(pull, weights_.begin(), [top](double w) { return std::exp(w - top); });
    const double least = least_share * std::reduce(weights_.begin(), weights_.end()) /
                         static_cast<double>(weights_.size());
    for (double& weight : weights_) weight = std::max(weight, least);
    std::ranges::fill(row_rates_, 0);
    log_weights_.resize(weights_.size());
    std::ranges::transform(weights_, log_weights_.begin(), [](double a) { return std::log(a); });
    log_rates_.resize(layers_.size());
    for (std::size_t l = 0; l < layers_.size(); ++l) {
      layer& each = layers_[l];
      double wanted = base + 2 * top;
      for (std::size_t c = 0; c < columns_.size(); ++c) {
        const double gain = std::max(0.0, theta[columns_[c]]);
        if ((l >> c & 1) != 0) wanted += gain + std::log(-std::expm1(-gain));
      }
      const double mass = sum_tails(each);
      const auto ceiling = static_cast<double>(2 * std::min(each.pairs, most));
      each.rate =
          mass > 0 ? std::clamp(std::exp(wanted), l == 0 ? 1 / mass : 0, ceiling / mass) : 0;
      for (node i = 0; i < weights_.size(); ++i) {
        row_rates_[i] += each.rate * weights_[i] * each.tails[each.places[i]];
      }
      double total = 0;
      for (std::size_t part = 0; part <= l; ++part)
        total += (part & l) == part ? layers_[part].rate : 0;
      log_rates_[l] = std::log(total);
    }
  }

  /// The log of the mean number of times that a pair is picked. Bit c of `matches` is for the c-th
  /// nodematch.
  [[nodiscard]] double log_rate(node i, node j, std::uint64_t matches) const {
    return log_weights_[i] + log_weights_[j] + log_rates_[matches & (log_rates_.size() - 1)];
  }

  static double wait(generator& rng) { return -std::log(rng.uniform()); }

  /// Calls `pick(j)` for the picked j > i. `ahead` starts as a `wait` and goes from row to row.
  template <class Pick>
  void draw_row(node i, double& ahead, generator& rng, Pick pick) const {
    for (; ahead < row_rates_[i]; ahead += wait(rng)) pick(locate(i, ahead / weights_[i]));
    ahead -= row_rates_[i];
  }

 private:
  // Of the mean weight, so that no node is so far below the others that it is never tried.
  static constexpr double least_share = 0.125;

  struct layer {
    std::vector<node> order;    // by class, then by number
    std::vector<node> places;   // of each node in the order
    std::vector<node> lasts;    // for each node, the last place of its class
    std::vector<double> tails;  // for each place, the weight of the later ones in its class
    std::uint64_t pairs = 0;
    double rate = 0;
  };

  // The layer whose classes are those of `coarse`, divided by one more column.
  static layer split(const layer& coarse, const std::vector<double>& column) {
    const std::vector<node> zeros(column.size());
    layer fine{zeros, zeros, zeros, column};
    const auto class_of = [&](node i) {
      return std::pair(coarse.lasts.empty() ? 0 : coarse.lasts[i], column[i]);
    };
    std::iota(fine.order.begin(), fine.order.end(), 0);
    std::ranges::sort(fine.order, {}, [&](node i) { return std::pair(class_of(i), i); });
    for (auto place = static_cast<node>(column.size()), last = place - 1; place-- > 0;) {
      const node i = fine.order[place];
      if (class_of(i) != class_of(fine.order[last])) last = place;
      fine.places[i] = place;
      fine.lasts[i] = last;
      fine.pairs += last - place;
    }
    return fine;
  }

  // Returns the sum of a_i a_j over the pairs of the layer.
  double sum_tails(layer& each) const {
    double mass = 0;
    for (std::size_t place = each.order.size(); place-- > 0;) {
      const node i = each.order[place];
      each.tails[place] =
          each.lasts[i] == place ? 0 : each.tails[place + 1] + weights_[each.order[place + 1]];
      mass += weights_[i] * each.tails[place];
    }
    return mass;
  }

  // The node at this distance along row i, whose layers lie end to end.
  [[nodiscard]] node locate(node i, double distance) const {
    const layer* in = layers_.data();
    for (; in != &layers_.back(); ++in) {
      const double length = in->rate * in->tails[in->places[i]];
      if (distance < length) break;
      distance -= length;
    }
    const node first = in->places[i] + 1;
    const node last = in->lasts[i];
    const double tail = distance / in->rate;
    if (!(tail < in->tails[first - 1])) return i + 1;  // past the end, by rounding
    if (uniform_) return in->order[last - static_cast<node>(tail)];
    const auto tails = in->tails.begin();
    return in->order[std::lower_bound(tails + first, tails + last, tail, std::greater{}) - tails];
  }

  std::vector<std::size_t> columns_;  // their places among the terms
  std::vector<layer> layers_;         // bit c of the index is for column c
  std::vector<double> log_rates_;     // for each set of matching columns
  std::vector<double> weights_;       // a_i
  std::vector<double> log_weights_;
  std::vector<double> row_rates_;
  bool uniform_ = true;
};

}  // namespace monro::detail::ergm
