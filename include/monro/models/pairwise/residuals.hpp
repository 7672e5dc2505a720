#pragma once

#include <monro/core/concepts.hpp>
#include <monro/models/pairwise/centring.hpp>
#include <monro/models/pairwise/check.hpp>
#include <monro/models/pairwise/counts.hpp>
#include <monro/models/pairwise/fresh_chains.hpp>
#include <monro/models/pairwise/objective.hpp>
#include <monro/statistics/fresh_chain_check.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro::detail::pairwise {

/// The inner products of what each group of fresh chains lacks of the target frequencies. They are
/// summed edge by edge, so no residual is ever whole in memory.
template <class Objective>
class residual_products {
  using Theta = typename Objective::parameter_type;
  using Matrix = typename Objective::matrix_type;

 public:
  template <Executor E>
  residual_products(const Objective& objective, const Theta& theta, const fresh_chains& chains,
                    const E& executor)
      : objective_(objective), theta_(theta), sweeps_(chains.sweeps()) {
    const pairwise_graph& graph = objective.graph();
    centres_.fill(Matrix::Zero(graph.states(), Eigen::Index(graph.sites())));
    for (int g = 0; g < groups; ++g) {
      models_.emplace_back(chains.sample(g), graph.states());
      completed_.push_back(objective.count(chains.completed(g)));
      changes_.emplace_back(objective.sites(completed_[g]) - models_[g].sites());
      // About this centre, the mean residual is exactly a difference of connected frequencies.
      centres_[g >= uniform.end] += (models_[g].sites() + changes_[g] / 2) /
                                    float(g < uniform.end ? uniform.size() : from_data.size());
    }
    changes_.emplace_back(objective.ridge() * graph.fields_of(theta));
    Matrix at_sites = Matrix::Zero(graph.field(graph.sites()), columns);
    for (int g = 0; g <= penalty; ++g) {
      std::copy_n(changes_[g].data(), at_sites.rows(), &at_sites(0, g));
    }
    add_products(at_sites, of_sites_);
    changes_.push_back(objective.sites(completed_[0]));
    half_target_ = changes_[target] / 2;

    std::vector<products> parts(graph.sites(), products{});
    graph.for_each_edge(executor,
                        [&](std::size_t e, auto at) { add_products(of_edge(e, at), parts[at.i]); });
    for (const products& part : parts) {
      for (std::size_t c = 0; c < part.size(); ++c) of_pairs_[c] += part[c];
    }
  }

  [[nodiscard]] pairwise_check summary() const {
    const auto product = [this](int g, int h) {
      return of_sites_[index(g, h)] + of_pairs_[index(g, h)];
    };
    return {relative(squared_distance(product, uniform, {penalty, penalty + 1})),
            relative(squared_distance(product, uniform, from_data)), pearson(), sweeps_};
  }

 private:
  static constexpr int groups = fresh_chains::groups;
  static constexpr chain_groups uniform = fresh_chains::from_uniform;
  static constexpr chain_groups from_data = fresh_chains::from_data;
  // After the groups' residuals come the ridge's term, which they equal at the root, and the
  // targets.
  static constexpr int penalty = groups;
  static constexpr int target = groups + 1;
  static constexpr int columns = groups + 2;
  static constexpr double level = 0.05;  // of both limits together
  using products = std::array<double, std::size_t{columns} * columns>;

  static std::size_t index(int g, int h) { return std::max(g, h) * columns + std::min(g, h); }

  static void add_products(const Matrix& vectors, products& sums) {
    for (int g = 0; g < columns; ++g) {
      for (int h = 0; h <= g; ++h) sums[index(g, h)] += vectors.col(g).dot(vectors.col(h));
    }
  }

  [[nodiscard]] Matrix of_edge(std::size_t e, pairwise_graph::edge at) const {
    const Eigen::Index q = objective_.graph().states();
    Matrix vectors(q * q, columns);
    const auto block = [&](int g) { return Matrix::Map(&vectors(0, g), q, q); };
    for (int g = groups - 1; g >= 0; --g) {
      objective_.pair(completed_[g], e, block(target));
      models_[g].pair(at, &vectors(0, g));
      vectors.col(g) = vectors.col(target) - vectors.col(g);
      centre_pair(block(g), at, changes_[g], centres_[g >= uniform.end]);
    }
    block(penalty) = objective_.ridge() * objective_.graph().couplings_of(theta_, e);
    centre_pair(block(penalty), at, changes_[penalty], centres_[0]);
    centre_pair(block(target), at, changes_[target], half_target_);
    return vectors;
  }

  [[nodiscard]] pairwise_check::distance relative(const fresh_chain_check& squared) const {
    const auto root = [&](double shift) {
      return std::sqrt(std::max(squared.difference + shift, 0.0) / objective_.squared_scale());
    };
    return {root(0), root(-squared.margin(level)), root(squared.margin(level))};
  }

  // From the triangle of the targets t, the residual r and the model t − r, to which a finite
  // sample adds its noise.
  [[nodiscard]] double pearson() const {
    const auto product = [this](int g, int h) { return of_pairs_[index(g, h)]; };
    const double size = product(target, target);
    double along = 0;
    for (int g = uniform.first; g < uniform.end; ++g) along += product(g, target) / uniform.size();
    const double of_model =
        std::max(squared_distance(product, uniform, {target, target + 1}).difference,
                 size - 2 * along) +
        objective_.pair_variance() / pairwise_reference_rows;
    return std::clamp((size - along) / std::sqrt(size * of_model), -1.0, 1.0);
  }

  const Objective& objective_;
  const Theta& theta_;
  std::uint64_t sweeps_;
  std::vector<frequencies> models_;
  std::vector<frequencies> completed_;
  std::vector<Matrix> changes_;  // of site frequencies, for each column
  std::array<Matrix, 2> centres_;
  Matrix half_target_;
  products of_sites_{};
  products of_pairs_{};
};

}  // namespace monro::detail::pairwise
