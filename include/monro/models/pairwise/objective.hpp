#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/require.hpp>
#include <monro/models/pairwise/counts.hpp>
#include <monro/models/pairwise/data.hpp>
#include <monro/models/pairwise/graph.hpp>
#include <monro/models/pairwise/state_table.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cstddef>
#include <utility>

namespace monro {

/// The size of the sample that a pairwise model's errors are compared with, as is usual for
/// protein families.
inline constexpr double pairwise_reference_rows = 10'000;

struct pairwise_penalty {
  double pseudocount = 1;  ///< The weight of an added row that is spread over all states.
  double ridge = 0;        ///< Subtracts ridge · |θ|²/2 from the log-likelihood.
};

/// The penalised log-likelihood of a pairwise model, through the frequencies that it asks for.
template <class Matrix = Eigen::MatrixXf>
class basic_pairwise_objective {
  using Theta = Eigen::Matrix<typename Matrix::Scalar, Eigen::Dynamic, 1>;
  using Weights = Eigen::Matrix<double, Matrix::RowsAtCompileTime, 1>;

 public:
  using matrix_type = Matrix;
  using parameter_type = Theta;

  template <Executor E = thread_executor>
  basic_pairwise_objective(pairwise_graph graph, pairwise_data data, pairwise_penalty penalty = {},
                           const E& executor = E{})
      : graph_(std::move(graph)), data_(std::move(data)) {
    data_.require_shape(graph_);
    detail::require_non_negative("the pseudocount", penalty.pseudocount);
    detail::require_non_negative("the ridge", penalty.ridge);
    const int q = graph_.states();
    const double total = data_.weight() + penalty.pseudocount;
    const auto spread = static_cast<float>(penalty.pseudocount / total / q);
    ridge_ = static_cast<float>(penalty.ridge / total);
    incomplete_weights_ = shares(data_.incomplete().weights, total);

    const Weights weights = shares(data_.complete().weights, total);
    const detail::pairwise::frequencies seen(data_.complete().rows, q, weights);
    known_.resize(graph_.parameters());
    const Matrix& of_sites = seen.sites();
    graph_.fields_of(known_) = of_sites.array() + spread;
    graph_.for_each_edge(executor, [&](std::size_t e, pairwise_graph::edge at) {
      auto block = graph_.couplings_of(known_, e);
      seen.pair(at, block.data());
      block.array() += spread / static_cast<float>(q);
    });
    generator rng;
    const state_table guess = data_.filled(data_.incomplete().rows, rng, true);
    measure(count(guess));
  }

  [[nodiscard]] const pairwise_graph& graph() const { return graph_; }
  [[nodiscard]] const pairwise_data& data() const { return data_; }
  [[nodiscard]] float ridge() const { return ridge_; }  ///< For each unit of weight.

  /// The frequencies of the sites, roughly so where cells are missing.
  [[nodiscard]] const Matrix& centre() const { return centre_; }

  /// About the summed variance of the connected pair frequencies of one row.
  [[nodiscard]] double pair_variance() const { return pair_variance_; }

  /// The squared size that errors are measured against: that of the connected pair frequencies, or
  /// if that is less, that of the chance errors in 10,000 rows.
  [[nodiscard]] double squared_scale() const { return squared_scale_; }

  /// θ of independent sites.
  [[nodiscard]] Theta start() const {
    Theta theta = Theta::Zero(graph_.parameters());
    constexpr double unseen_count = 0.01;  // for a state that no row has, to keep its field finite
    const auto rarest = static_cast<float>(unseen_count / graph_.states() / (1 + data_.weight()));
    auto fields = graph_.fields_of(theta);
    fields = centre_.array().max(rarest).log();
    fields.rowwise() -= fields.colwise().mean().eval();
    return theta;
  }

  /// Counts one or more completions of the incomplete rows, for `sites` and `pair`.
  [[nodiscard]] detail::pairwise::frequencies count(const state_table& completed) const {
    return {completed, graph_.states(), incomplete_weights_};
  }

  [[nodiscard]] Matrix sites(const detail::pairwise::frequencies& completed) const {
    return graph_.fields_of(known_) + completed.sites();
  }

  /// Sets `out` to the target frequencies of edge number e.
  void pair(const detail::pairwise::frequencies& completed, std::size_t e,
            Eigen::Map<Matrix> out) const {
    if (incomplete_weights_.size() == 0) {
      out = graph_.couplings_of(known_, e);
    } else {
      completed.pair(graph_.edges()[e], out.data());
      out += graph_.couplings_of(known_, e);
    }
  }

 private:
  static Weights shares(const Weights& weights, double total) { return weights / total; }

  void measure(const detail::pairwise::frequencies& completed) {
    centre_ = sites(completed);
    const Weights spread = (1 - centre_.colwise().squaredNorm().array()).template cast<double>();
    Matrix block(graph_.states(), graph_.states());
    for (std::size_t e = 0; const auto at : graph_.edges()) {
      pair(completed, e++, {block.data(), block.rows(), block.cols()});
      squared_scale_ +=
          (block - centre_.col(at.j).lazyProduct(centre_.col(at.i).transpose())).squaredNorm();
      pair_variance_ += spread[at.i] * spread[at.j];
    }
    squared_scale_ =
        std::max(squared_scale_, (pair_variance_ + spread.sum() + 1) / pairwise_reference_rows);
  }

  pairwise_graph graph_;
  pairwise_data data_;
  float ridge_ = 0;
  Weights incomplete_weights_;
  Theta known_;  // from the complete rows and the pseudocount
  Matrix centre_;
  double pair_variance_ = 0;
  double squared_scale_ = 0;
};

using pairwise_objective = basic_pairwise_objective<>;

}  // namespace monro
