#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/elementary.hpp>
#include <monro/models/rbm/check_budget.hpp>
#include <monro/models/rbm/data.hpp>
#include <monro/models/rbm/free_energy.hpp>
#include <monro/models/rbm/layers.hpp>
#include <monro/random/generator.hpp>
#include <monro/statistics/fresh_chain_check.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro {

/// How 1,024 Gibbs chains from uniform starts compare with 1,024 started at rows of the data, in
/// the free energy and in each hidden unit's probability.
struct rbm_mixing {
  static constexpr std::size_t chains = 1024;  ///< Of each group.
  /// The chance that one feature of chains that mix fails. It is small, since there may be
  /// thousands.
  static constexpr double level = 6.03e-6;
  /// The largest difference that passes at that level, 4.5 standard errors, and the largest memory.
  static constexpr double limit = 0.2;

  std::uint64_t sweeps = 0;
  /// The largest difference between the two groups' means, in standard deviations.
  double difference = math::not_a_number;
  /// The largest correlation between a chain's last state and its state half way. Two groups that
  /// are stuck can fill the modes in like shares by chance, but they cannot pass this.
  double memory = math::not_a_number;

  [[nodiscard]] bool agrees() const {
    return fresh_chain_check{difference, std::sqrt(2.0 / chains)}.agrees(level) && memory <= limit;
  }

  /// About the sweeps in which a chain forgets its start by the factor e.
  [[nodiscard]] double relaxation_time() const {
    constexpr double noise = 0.05;  // Within this of 0 or 1, a correlation tells no more.
    const double left =
        std::clamp(agrees() ? memory : std::max(memory, difference), noise, 1 - noise);
    return static_cast<double>(sweeps) / 2 / -std::log(left);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "sweeps difference memory", sweeps, difference, memory);
  }
};

namespace detail::restricted {

/// The two groups of chains, which go on from one look to the next.
template <class Features = Eigen::ArrayXXf>
class mixing_check {
 public:
  static constexpr std::size_t blocks = 2 * rbm_mixing::chains / block_rows;

  mixing_check(const layers& model, const rbm_data& data, std::uint64_t seed) : model_(model) {
    generator rng(seed);
    for (std::size_t b = 0; b < blocks; ++b) {
      chain_block& chains = blocks_.emplace_back(model, rng());
      if (b < blocks / 2) {
        chains.disperse();
      } else {
        data.gather(chains.visible, [&] { return rng.below(data.rows()); });
      }
    }
  }

  /// Doubles the sweeps until the groups agree, or the next look would pass `most` sweeps or the
  /// budget. It returns the last look that was completed.
  template <Executor E>
  rbm_mixing run(std::uint64_t most, const E& executor, check_budget& budget) {
    constexpr std::uint64_t shortest = 2;  // since the memory needs a look before
    rbm_mixing found;
    Features before;
    Features now(model_.hidden.units + 1, blocks * block_rows);
    for (std::uint64_t sweeps = 1; !found.agrees() && sweeps <= std::max(most, shortest);
         sweeps *= 2) {
      const auto sweep = [&](std::size_t b, std::uint64_t) { blocks_[b].sweep(model_); };
      const double share = sweeps <= shortest ? check_budget::essential : 1;
      if (!budget.run(model_, blocks, sweeps / 2, sweeps, share, executor, sweep)) break;
      executor(blocks, [&](std::size_t b) {
        describe(blocks_[b].visible, &now(0, static_cast<Eigen::Index>(b * block_rows)));
      });
      const double difference = standardise(now);
      if (sweeps > 1) found = {sweeps, difference, (before * now).rowwise().mean().maxCoeff()};
      before = now;
    }
    return found;
  }

 private:
  // Writes the hidden probabilities and the free energy of each chain in turn.
  void describe(const bit_matrix& visible, float* out) const {
    const std::size_t stride = model_.hidden.units + 1;
    block_panel fields;
    for (std::size_t p = 0; p < model_.hidden.panels(); ++p) {
      model_.hidden.fields(visible, p, fields);
      for (std::size_t r = 0; r < block_rows; ++r) {
        logistic(fields[r]).store(out + r * stride + p * strip::units, model_.hidden.from(p));
      }
    }
    const block_values logs = log_weights(model_, visible);
    for (std::size_t r = 0; r < block_rows; ++r) {
      out[r * stride + stride - 1] = static_cast<float>(logs[r]);
    }
  }

  // Centres and scales each feature, and returns the largest difference between the groups. The
  // floor keeps a feature that hardly varies from being judged on a few chains.
  static double standardise(Features& features) {
    using Column = Eigen::Array<typename Features::Scalar, Eigen::Dynamic, 1>;
    constexpr float least_variance = 1e-3F;
    const Column mean = features.rowwise().mean();
    features.colwise() -= mean;
    const Column spread = (features.square().rowwise().mean() + least_variance).sqrt();
    features.colwise() /= spread;
    return 2 * features.leftCols(features.cols() / 2).rowwise().mean().abs().maxCoeff();
  }

  const layers& model_;
  std::vector<chain_block> blocks_;
};

}  // namespace detail::restricted
}  // namespace monro
