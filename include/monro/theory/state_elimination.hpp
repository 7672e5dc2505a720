#pragma once

#include <monro/math/dense.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/chain_classes.hpp>

#include <algorithm>
#include <utility>

namespace monro::detail {

/// The factors of I − P by the elimination of Grassmann, Taksar and Heyman. A pivot is the sum of
/// the remaining off-diagonal entries of its row, so the diagonal is never read and nothing is
/// subtracted: every entry of the factors has a small relative error, however weak the coupling.
///
/// Large pivots go first, which leaves a recurrent state of high probability for last. Updates are
/// put off for a panel of steps, so that most of the work is one matrix product.
template <index_t States>
class state_elimination {
  using column = dense_column<States>;
  static constexpr index_t panel = 48;

 public:
  template <Matrix M>
  constexpr explicit state_elimination(const M& p)
      : a_(checked_transitions(p)), state_(filled<States>(size(), 0)) {
    if (eliminate()) return;
    const auto classes = closed_classes(p);
    if (classes.count > 1) refuse_several_classes(classes);
    misuse(
        "the chain is too close to reducible: the chance of passing between two of its parts "
        "is below the range of a double");
  }

  [[nodiscard]] constexpr column law() const {
    column weight = zeros<column>(size());
    double total = weight[size() - 1] = 1;
    for (index_t k = size() - 2; k >= 0; --k) {
      double sum = 0;
      for (index_t i = k + 1; i < size(); ++i) sum += weight[i] * a_(i, k);
      total += weight[k] = sum;
      if (total > 0x1p500) weight *= 1 / std::exchange(total, 1);
    }
    column law = weight;
    for (index_t k = 0; k < size(); ++k) law[state_[k]] = weight[k] / total;
    return law;
  }

  /// Replaces each column g, which must have mean 0, by a solution of (I − P)ρ = g.
  template <class Table>
  constexpr void solve(Table& table) const {
    column g = zeros<column>(size());
    for (index_t c = 0; c < table.cols(); ++c) {
      for (index_t k = 0; k < size(); ++k) g[k] = table(state_[k], c);
      for (index_t k = 0; k < size(); ++k) {
        for (index_t i = k + 1; i < size(); ++i) g[i] += a_(i, k) * g[k];
      }
      for (index_t k = size() - 1; k >= 0; --k) {
        const double rho = table(state_[k], c) = k == size() - 1 ? 0 : g[k] / a_(k, k);
        for (index_t i = 0; i < k; ++i) g[i] += a_(i, k) * rho;
      }
    }
  }

 private:
  struct range {
    index_t first, size;
  };

  [[nodiscard]] constexpr index_t size() const { return a_.rows(); }

  /// Whether it reached a single last state.
  constexpr bool eliminate() {
    // `leaving` follows each row's pivot by subtraction, only to choose the order. When half of its
    // digits have cancelled, it falls under `stale` and is summed afresh.
    for (index_t x = 0; x < size(); ++x) {
      state_[x] = x;
      a_(x, x) = 0;
    }
    column leaving = row_sums(a_);
    column stale = 1e-8 * leaving, row = leaving;
    for (index_t k = 0, first = 0; k < size() - 1; ++k) {
      const index_t best = std::max_element(&leaving[k], leaving.data() + size()) - leaving.data();
      if (leaving[k] < 0.9 * leaving[best]) {  // for less, an exchange is not worth its time
        exchange(k, best);
        leaving[best] = leaving[k];
        stale[best] = stale[k];
      }
      const range rest{k + 1, size() - k - 1};
      catch_up({k, 1}, rest, {first, k - first});
      catch_up(rest, {k, 1}, {first, k - first});
      double pivot = 0;
      for (index_t j = k + 1; j < size(); ++j) pivot += row[j] = a_(k, j);
      if (pivot == 0) return false;
      a_(k, k) = pivot;
      index_t cancelled = 0;
      for (index_t i = k + 1; i < size(); ++i) {
        cancelled += (leaving[i] -= (a_(i, k) /= pivot) * row[i]) < stale[i];
      }
      if (cancelled == 0 && k + 1 - first < panel) continue;
      catch_up(rest, rest, {first, k + 1 - first});
      first = k + 1;
      for (index_t i = k + 1; i < size(); ++i) {
        if (leaving[i] < stale[i]) stale[i] = 1e-8 * (leaving[i] = leaving_sum(i, k + 1));
      }
    }
    return true;
  }

  [[nodiscard]] constexpr double leaving_sum(index_t row, index_t from) const {
    double sum = 0;
    for (index_t j = from; j < size(); ++j) sum += j == row ? 0 : a_(row, j);
    return sum;
  }

  constexpr void exchange(index_t x, index_t y) {
    for (index_t j = 0; j < size(); ++j) std::swap(a_(x, j), a_(y, j));
    for (index_t i = 0; i < size(); ++i) std::swap(a_(i, x), a_(i, y));
    std::swap(state_[x], state_[y]);
  }

  /// Adds to a block the paths that pass through the states eliminated in `steps`.
  constexpr void catch_up(range rows, range cols, range steps) {
    if constexpr (States == dynamic) {
      const auto block = [this](range r, range c) {
        return a_.block(r.first, c.first, r.size, c.size);
      };
      block(rows, cols).noalias() += block(rows, steps) * block(steps, cols);
    } else {
      double* const a = a_.data();
      for (index_t i = rows.first; i < rows.first + rows.size; ++i) {
        for (index_t j = cols.first; j < cols.first + cols.size; ++j) {
          for (index_t k = steps.first; k < steps.first + steps.size; ++k)
            a[i * States + j] += a[i * States + k] * a[k * States + j];
        }
      }
    }
  }

  dense<States> a_;           // multipliers below the diagonal, pivots on it, transitions above it
  index_list<States> state_;  // the state eliminated at each step
};

}  // namespace monro::detail
