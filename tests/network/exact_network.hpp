#pragma once

#include <Eigen/Core>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

namespace test {

/// All 32,768 graphs on six nodes, with their statistics straight from the definitions: edges,
/// triangle, kstar2, nodematch of `group`, nodematch of `side`, nodecov of `age`, and gwesp(0.5).
class exact_network {
 public:
  using edge_list = std::vector<std::pair<std::uint32_t, std::uint32_t>>;
  static inline const std::vector<double> group{0, 0, 0, 1, 1, 1}, side{0, 1, 0, 0, 1, 0},
      age{-1, 0.5, 2, 0, 1.25, -0.5};

  exact_network() : all_(7, 1 << 15) {
    for (unsigned code = 0; code < 1 << 15; ++code) all_.col(code) = statistics(edges_of(code));
  }

  static edge_list edges_of(unsigned code) {
    edge_list edges;
    for (unsigned j = 0, bit = 0; j < 6; ++j) {
      for (unsigned i = 0; i < j; ++i) {
        if ((code >> bit++ & 1) != 0) edges.emplace_back(i, j);
      }
    }
    return edges;
  }

  static Eigen::VectorXd statistics(const edge_list& edges) {
    std::array<unsigned, 6> rows{};
    for (const auto& [i, j] : edges) rows[i] |= 1U << j, rows[j] |= 1U << i;
    Eigen::VectorXd sum = Eigen::VectorXd::Zero(7);
    for (const auto& [i, j] : edges) {
      const int shared = std::popcount(rows[i] & rows[j]);
      sum[0] += 1;
      sum[1] += shared / 3.0;
      sum[2] += (std::popcount(rows[i]) + std::popcount(rows[j]) - 2) / 2.0;
      sum[3] += group[i] == group[j] ? 1 : 0;
      sum[4] += side[i] == side[j] ? 1 : 0;
      sum[5] += age[i] + age[j];
      sum[6] += std::exp(0.5) * (1 - std::pow(1 - std::exp(-0.5), shared));
    }
    return sum;
  }

  /// The mean and covariance of the chosen statistics in the model that has only those.
  [[nodiscard]] std::pair<Eigen::VectorXd, Eigen::MatrixXd> moments(
      const std::vector<int>& chosen, const Eigen::VectorXd& theta) const {
    Eigen::MatrixXd values(theta.size(), all_.cols());
    for (Eigen::Index t = 0; t < theta.size(); ++t) values.row(t) = all_.row(chosen[t]);
    Eigen::VectorXd law = values.transpose().lazyProduct(theta).array().exp();
    law /= law.sum();
    const Eigen::VectorXd mean = values.lazyProduct(law);
    values.colwise() -= mean;
    const Eigen::MatrixXd weighted = values * law.asDiagonal();
    return {mean, weighted.lazyProduct(values.transpose())};
  }

 private:
  Eigen::MatrixXd all_;
};

inline const exact_network& six_nodes() {
  static const exact_network all;
  return all;
}

}  // namespace test
