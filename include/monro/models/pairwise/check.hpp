#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/elementary.hpp>
#include <monro/models/pairwise/centring.hpp>
#include <monro/models/pairwise/counts.hpp>
#include <monro/models/pairwise/objective.hpp>
#include <monro/models/pairwise/trial.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro {

/// What new chains say of a pairwise model. Distances are Euclidean, over site frequencies and
/// connected pair frequencies f_ij − f_i f_j, relative to the size of the data's connected ones.
struct pairwise_check {
  /// An estimate with the sampling noise taken out, and asymptotic 97.5% limits on each side.
  struct distance {
    double estimate = math::not_a_number;
    double lower = math::not_a_number;
    double upper = math::not_a_number;
  };

  distance error;         ///< From the objective's targets to chains with uniform starts.
  distance disagreement;  ///< From those chains to ones that start at the data.
  /// An estimate of Pearson's r between the connected pair frequencies of the targets and those of
  /// 10,000 chains with uniform starts.
  double pearson = math::not_a_number;
  std::uint64_t sweeps = 0;  ///< Of each chain. The second half is measured.

  template <class Archive>
  void serialize(Archive& archive) {
    for (distance* d : {&error, &disagreement}) archive(d->estimate, d->lower, d->upper);
    archive(pearson, sweeps);
  }
};

namespace detail::pairwise {

/// Judges a trial from the inner products of its groups' residuals. The product of two different
/// groups has no term from their noise, so a thousand chains tell what a naive check needs tens of
/// thousands for.
class judge {
 public:
  template <Executor E>
  judge(const pairwise_objective& objective, const Eigen::VectorXf& theta, const trial& run,
        const E& executor)
      : objective_(objective), theta_(theta), sweeps_(run.sweeps()) {
    const pairwise_graph& graph = objective.graph();
    Eigen::MatrixXf at_sites = Eigen::MatrixXf::Zero(graph.field(graph.sites()), columns);
    centres_.fill(Eigen::MatrixXf::Zero(graph.states(), Eigen::Index(graph.sites())));
    for (int g = 0; g < groups; ++g) {
      models_.emplace_back(run.sample(g), graph.states());
      completed_.push_back(objective.count(run.completed(g)));
      changes_.emplace_back(objective.sites(completed_[g]) - models_[g].sites());
      at_sites.col(g) = changes_[g].reshaped();
      // About this centre, the mean residual is exactly a difference of connected frequencies.
      centres_[g >= fresh] +=
          (models_[g].sites() + changes_[g] / 2) / float(g < fresh ? fresh : groups - fresh);
    }
    changes_.emplace_back(objective.ridge() * graph.fields_of(theta));
    at_sites.col(penalty) = changes_[penalty].reshaped();
    changes_.push_back(objective.sites(completed_[0]));
    half_target_ = changes_[target] / 2;
    of_sites_ = inner_products(at_sites);

    std::vector<products> parts(graph.sites(), products::Zero());
    graph.for_each_edge(executor, [&](std::size_t e, auto at) { parts[at.i] += of_edge(e, at); });
    for (const products& part : parts) of_pairs_ += part;
  }

  [[nodiscard]] pairwise_check verdict() const {
    const products all = of_sites_ + of_pairs_;
    const auto error = [&](int without) {
      const auto chosen = share(0, fresh, without);
      return square(all, chosen) - 2 * chosen.dot(all.col(penalty)) + all(penalty, penalty);
    };
    const auto disagreement = [&](int without) {
      const auto one = share(0, fresh, without);
      const auto other = share(fresh, groups, without);
      return square(all, one) + square(all, other) - 2 * one.dot(all * other);
    };
    const auto chosen = share(0, fresh, -1);
    const double noise = objective_.pair_variance() / 10'000;
    const double scale = objective_.squared_scale();
    const double size = of_pairs_(target, target);
    const double along = chosen.dot(of_pairs_.col(target));
    const double of_model = size - 2 * along + std::max(square(of_pairs_, chosen), 0.0) + noise;
    return {jackknife(error, scale), jackknife(disagreement, scale),
            std::clamp((size - along) / std::sqrt(size * of_model), -1.0, 1.0), sweeps_};
  }

 private:
  static constexpr int groups = trial::groups;
  static constexpr int fresh = trial::fresh_groups;
  // After the groups' residuals come the ridge's term and the targets.
  static constexpr int penalty = groups;
  static constexpr int target = groups + 1;
  static constexpr int columns = groups + 2;
  using products = Eigen::Matrix<double, columns, columns>;
  using shares = Eigen::Matrix<double, columns, 1>;

  static products inner_products(const Eigen::MatrixXf& vectors) {
    products found;
    for (int g = 0; g < columns; ++g) {
      for (int h = 0; h <= g; ++h) found(g, h) = found(h, g) = vectors.col(g).dot(vectors.col(h));
    }
    return found;
  }

  [[nodiscard]] products of_edge(std::size_t e, pairwise_graph::edge at) const {
    const Eigen::Index q = objective_.graph().states();
    Eigen::MatrixXf vectors(q * q, columns);
    const auto block = [&](int g) { return Eigen::MatrixXf::Map(&vectors(0, g), q, q); };
    for (int g = groups - 1; g >= 0; --g) {
      objective_.pair(completed_[g], e, block(target));
      models_[g].pair(at, &vectors(0, g));
      vectors.col(g) = vectors.col(target) - vectors.col(g);
      centre_pair(block(g), at, changes_[g], centres_[g >= fresh]);
    }
    block(penalty) = objective_.ridge() * objective_.graph().couplings_of(theta_, e);
    centre_pair(block(penalty), at, changes_[penalty], centres_[0]);
    centre_pair(block(target), at, changes_[target], half_target_);
    return inner_products(vectors);
  }

  // Equal shares of the groups from `begin` to `end`, but for one.
  static shares share(int begin, int end, int without) {
    shares chosen = shares::Zero();
    for (int g = begin; g < end; ++g) chosen[g] = g == without ? 0 : 1;
    return chosen / chosen.sum();
  }

  // The mean product of two different chosen groups.
  static double square(const products& all, const shares& chosen) {
    return (chosen.dot(all * chosen) - chosen.cwiseAbs2().dot(all.diagonal())) /
           (1 - chosen.squaredNorm());
  }

  template <class Square>
  static pairwise_check::distance jackknife(Square without, double scale) {
    constexpr double student = 2.2;  // 97.5% with 11 degrees of freedom
    const double whole = without(-1);
    double variance = 0;
    for (int g = 0; g < groups; ++g) {
      const double among = g < fresh ? fresh : groups - fresh;
      variance += std::pow(without(g) - whole, 2) * (among - 1) / among;
    }
    const auto root = [&](double errors) {
      return std::sqrt(std::max(whole + errors * std::sqrt(variance), 0.0) / scale);
    };
    return {root(0), root(-student), root(student)};
  }

  const pairwise_objective& objective_;
  const Eigen::VectorXf& theta_;
  std::uint64_t sweeps_;
  std::vector<frequencies> models_;
  std::vector<frequencies> completed_;
  std::vector<Eigen::MatrixXf> changes_;  // of site frequencies, for each column
  std::array<Eigen::MatrixXf, 2> centres_;
  Eigen::MatrixXf half_target_;
  products of_sites_;
  products of_pairs_ = products::Zero();
};

}  // namespace detail::pairwise
}  // namespace monro
