#pragma once

#include <monro/models/pairwise/graph.hpp>
#include <monro/models/pairwise/state_table.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace test {

/// A small pairwise model by enumeration. State number c has site i in digit i of c, in base q.
struct exact_pairwise {
  Eigen::MatrixXd statistics;  ///< A row of indicators for each state, in the layout of θ.
  Eigen::VectorXd law;
  std::size_t sites;
  int q;

  exact_pairwise(const monro::pairwise_graph& graph, const Eigen::VectorXf& theta)
      : sites(graph.sites()), q(graph.states()) {
    statistics.setZero(std::lround(std::pow(q, sites)), graph.parameters());
    for (Eigen::Index c = 0; c < statistics.rows(); ++c) {
      Eigen::Index at = 0;
      for (std::size_t i = 0; i < sites; ++i, at += q) statistics(c, at + digit(c, i)) = 1;
      for (const auto [i, j] : graph.edges()) {
        statistics(c, at + Eigen::Index{digit(c, i)} * q + digit(c, j)) = 1;
        at += Eigen::Index{q} * q;
      }
    }
    law = statistics.lazyProduct(theta.cast<double>());
    law = (law.array() - law.maxCoeff()).exp();
    law /= law.sum();
  }

  [[nodiscard]] int digit(Eigen::Index c, std::size_t i) const {
    return static_cast<int>(c / std::lround(std::pow(q, i)) % q);
  }

  [[nodiscard]] Eigen::VectorXd moments(const Eigen::VectorXd& of_law) const {
    return statistics.transpose().lazyProduct(of_law);
  }

  /// The share of the rows in each state.
  [[nodiscard]] Eigen::VectorXd shares(const monro::state_table& x) const {
    Eigen::VectorXd found = Eigen::VectorXd::Zero(law.size());
    for (std::size_t n = 0; n < x.rows(); ++n) {
      Eigen::Index c = 0;
      for (std::size_t i = sites; i-- > 0;) c = c * q + x(n, i);
      found[c] += 1 / static_cast<double>(x.rows());
    }
    return found;
  }

  [[nodiscard]] monro::state_table draw(std::size_t rows, monro::generator& rng) const {
    monro::state_table x(rows, sites);
    for (std::size_t n = 0; n < rows; ++n) {
      Eigen::Index c = 0;
      for (double u = rng.uniform(); c + 1 < law.size() && (u -= law[c]) > 0;) ++c;
      for (std::size_t i = 0; i < sites; ++i) x(n, i) = static_cast<std::uint8_t>(digit(c, i));
    }
    return x;
  }

  /// The law of the state of row n, given its cells that are not missing.
  [[nodiscard]] Eigen::VectorXd given(const monro::state_table& x, std::size_t n) const {
    Eigen::VectorXd found = law;
    for (Eigen::Index c = 0; c < law.size(); ++c) {
      for (std::size_t i = 0; i < sites; ++i) {
        if (x(n, i) != monro::state_table::missing && x(n, i) != digit(c, i)) found[c] = 0;
      }
    }
    return found / found.sum();
  }
};

inline Eigen::VectorXf random_parameters(const monro::pairwise_graph& graph, double size,
                                         monro::generator& rng) {
  Eigen::VectorXf theta(graph.parameters());
  for (float& value : theta) value = static_cast<float>(size * (2 * rng.uniform() - 1));
  return theta;
}

inline void hide_cells(monro::state_table& x, double share, monro::generator& rng) {
  for (std::size_t c = 0; c < x.rows() * x.sites(); ++c) {
    if (rng.uniform() < share) x(c / x.sites(), c % x.sites()) = monro::state_table::missing;
  }
}

}  // namespace test
