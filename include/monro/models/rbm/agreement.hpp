#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/dense.hpp>
#include <monro/models/rbm/data.hpp>
#include <monro/models/rbm/free_energy.hpp>
#include <monro/models/rbm/layers.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro {

/// How 1,024 Gibbs chains from uniform starts compare with 1,024 started at rows of the data, in
/// the free energy and in each hidden unit's probability.
struct rbm_mixing {
  /// 4.5 standard errors of the difference between two such means of one law.
  static constexpr double limit = 0.2;

  std::uint64_t sweeps = 0;
  /// The largest difference between the two groups' means, in standard deviations.
  double difference = 1;
  /// The largest correlation between a chain's last state and its state half way. Two groups that
  /// are stuck can fill the modes in like shares by chance, but they cannot pass this.
  double memory = 1;

  [[nodiscard]] bool agrees() const { return difference <= limit && memory <= limit; }

  /// About the sweeps in which a chain forgets its start by the factor e.
  [[nodiscard]] double relaxation_time() const {
    const double left = std::clamp(agrees() ? memory : std::max(memory, difference), 0.05, 0.95);
    return static_cast<double>(sweeps) / 2 / -std::log(left);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(sweeps, difference, memory);
  }
};

namespace detail::restricted {

/// The two groups of chains, which go on from one look to the next.
class mixing_check {
 public:
  static constexpr std::size_t group_blocks = 8;

  mixing_check(const layers& model, const rbm_data& data, std::uint64_t seed) : model_(model) {
    generator rng(seed);
    for (std::size_t b = 0; b < 2 * group_blocks; ++b) {
      chain_block& chains = blocks_.emplace_back(model, rng());
      if (b < group_blocks) {
        chains.disperse();
      } else {
        data.gather(chains.visible, [&] { return rng.below(data.rows()); });
      }
    }
  }

  /// Doubles the sweeps until the groups agree, the next look would pass `most` sweeps, or
  /// `expired()` says that time is up. It returns the last look that was completed.
  template <Executor E, class Expired>
  rbm_mixing run(std::uint64_t most, const E& executor, const Expired& expired) {
    rbm_mixing found;
    Eigen::ArrayXXf before;
    Eigen::ArrayXXf now(model_.hidden.units + 1, blocks_.size() * block_rows);
    for (std::uint64_t sweeps = 1; !found.agrees() && (sweeps <= 2 || sweeps <= most);
         sweeps *= 2) {
      const auto abandoned = [&] { return sweeps > 2 && expired(); };
      executor(blocks_.size(), [&](std::size_t b) {
        for (std::uint64_t s = sweeps / 2; s < sweeps && !abandoned(); ++s)
          blocks_[b].sweep(model_);
        describe(blocks_[b].visible, &now(0, static_cast<Eigen::Index>(b * block_rows)));
      });
      if (abandoned()) break;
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
      out[r * stride + stride - 1] = static_cast<float>(logs.data()[r]);
    }
  }

  // Centres and scales each feature, and returns the largest difference between the groups. The
  // floor keeps a feature that hardly varies from being judged on a few chains.
  static double standardise(Eigen::ArrayXXf& features) {
    constexpr float least_variance = 1e-3F;
    const Eigen::ArrayXf mean = features.rowwise().mean();
    features.colwise() -= mean;
    const Eigen::ArrayXf spread = (features.square().rowwise().mean() + least_variance).sqrt();
    features.colwise() /= spread;
    return 2 * features.leftCols(features.cols() / 2).rowwise().mean().abs().maxCoeff();
  }

  const layers& model_;
  std::vector<chain_block> blocks_;
};

}  // namespace detail::restricted
}  // namespace monro
