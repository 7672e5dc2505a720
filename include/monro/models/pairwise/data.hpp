#pragma once

#include <monro/math/require.hpp>
#include <monro/models/pairwise/graph.hpp>
#include <monro/models/pairwise/state_table.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace monro {

/// Weighted rows of states, of which any may be missing at random.
class pairwise_data {
 public:
  /// With no weights, each row weighs 1.
  pairwise_data(state_table rows, int states, std::vector<double> weights = {})
      : rows_(std::move(rows)), states_(states), cumulative_(std::move(weights)) {
    rows_.validate(rows_.sites(), states, true);
    if (cumulative_.empty()) cumulative_.assign(rows_.rows(), 1);
    detail::require(cumulative_.size() == rows_.rows(), "there are ", rows_.rows(), " rows and ",
                    cumulative_.size(), " weights");
    for (const double weight : cumulative_) detail::require_non_negative("a weight", weight);
    complete_ = select(true);
    incomplete_ = select(false);
    std::partial_sum(cumulative_.begin(), cumulative_.end(), cumulative_.begin());
    detail::require_positive("the total weight of the rows", cumulative_.empty() ? 0 : weight());
  }

  struct part {
    state_table rows;
    Eigen::VectorXd weights;
  };

  [[nodiscard]] const state_table& rows() const { return rows_; }
  [[nodiscard]] const part& complete() const { return complete_; }
  [[nodiscard]] const part& incomplete() const { return incomplete_; }
  [[nodiscard]] double weight() const { return cumulative_.back(); }

  void require_shape(const pairwise_graph& graph) const {
    detail::require(graph.sites() == rows_.sites() && graph.states() == states_, "the model has ",
                    graph.sites(), " sites with ", graph.states(), " states, and the data has ",
                    rows_.sites(), " with ", states_);
  }

  /// Rows drawn by weight, with their missing cells filled from others.
  [[nodiscard]] state_table draw(std::size_t count, generator& rng) const {
    state_table drawn(count, rows_.sites());
    for (std::size_t n = 0; n < count; ++n) drawn.copy_rows(n, rows_, pick(rng), 1);
    return filled(std::move(drawn), rng, true);
  }

  /// Fills the missing cells of each row, from one row of the data if asked, and else uniformly.
  [[nodiscard]] state_table filled(state_table x, generator& rng, bool from_data) const {
    for (std::size_t n = 0; n < x.rows(); ++n) {
      const std::size_t donor = pick(rng);
      for (std::size_t i = 0; i < x.sites(); ++i) {
        std::uint8_t& cell = x(n, i);
        if (cell == state_table::missing && from_data) cell = rows_(donor, i);
        if (cell == state_table::missing) cell = static_cast<std::uint8_t>(rng.below(states_));
      }
    }
    return x;
  }

 private:
  [[nodiscard]] std::size_t pick(generator& rng) const {
    const auto last = cumulative_.end() - 1;
    return std::upper_bound(cumulative_.begin(), last, rng.uniform() * *last) - cumulative_.begin();
  }

  [[nodiscard]] part select(bool complete) const {
    std::vector<std::size_t> chosen;
    for (std::size_t n = 0; n < rows_.rows(); ++n) {
      if (rows_.is_complete(n) == complete) chosen.push_back(n);
    }
    part found{state_table(chosen.size(), rows_.sites()), Eigen::VectorXd(chosen.size())};
    for (std::size_t n = 0; n < chosen.size(); ++n) {
      found.rows.copy_rows(n, rows_, chosen[n], 1);
      found.weights.data()[n] = cumulative_[chosen[n]];
    }
    return found;
  }

  state_table rows_;
  int states_;
  std::vector<double> cumulative_;
  part complete_;
  part incomplete_;
};

}  // namespace monro
