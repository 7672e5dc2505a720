#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/deferred.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/models/rbm/check_budget.hpp>
#include <monro/models/rbm/data.hpp>
#include <monro/models/rbm/free_energy.hpp>
#include <monro/models/rbm/layers.hpp>
#include <monro/models/rbm/machine.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace monro {

/// log Z of a machine.
struct rbm_partition {
  double value = math::not_a_number;
  double error = math::not_a_number;  ///< The Monte Carlo standard error; 0 for an exact sum.
  std::uint64_t temperatures = 0;     ///< Those of the annealing; 0 for an exact sum.
  /// Set if fewer than 10 runs in effect carry the weight. The error is then only a rough guide.
  bool degenerate = false;

  template <class Archive>
  void serialize(Archive& archive) {
    // A binary archive would believe any byte as a bool.
    auto flag = static_cast<std::uint8_t>(degenerate);
    detail::archive_fields(archive, "value error temperatures degenerate", value, error,
                           temperatures, flag);
    degenerate = flag != 0;
  }
};

namespace detail::restricted {

/// Annealed importance sampling (Neal) on the pairs (v, h), along the straight line to θ from the
/// machine with no weights whose visible units have the data's means.
template <class Array = Eigen::ArrayXd>
class annealing {
  using Floats = Eigen::Array<float, Array::RowsAtCompileTime, 1>;

 public:
  static constexpr std::size_t blocks = 4;

  annealing(const layers& model, const rbm_data& data) : model_(model) {
    const Array means = data.means<Array>(1);
    const Floats bias = (means / (1 - means)).log().template cast<float>();
    const Floats none = Floats::Zero(static_cast<Eigen::Index>(model.hidden.units));
    visible_start_ = strips_of(bias);
    hidden_start_ = strips_of(none);
    start_log_partition_ = (1 + bias.template cast<double>().exp()).log().sum() +
                           std::log(2.0) * static_cast<double>(none.size());
  }

  /// The estimate from 512 runs, or nothing if they do not fit this share of the budget.
  template <Executor E>
  std::optional<rbm_partition> run(std::uint64_t temperatures, std::uint64_t seed,
                                   const E& executor, check_budget& budget, double share) const {
    std::vector<chain_block> chains;
    for (std::size_t b = 0; b < blocks; ++b) chains.emplace_back(model_, generator(seed, b)());
    Array logs = Array::Zero(blocks * block_rows);
    const auto cool = [&](std::size_t b, std::uint64_t t) {
      sweep(chains[b], static_cast<float>(t) / static_cast<float>(temperatures),
            logs.data() + b * block_rows);
    };
    if (!budget.run(model_, blocks, 0, temperatures, share, executor, cool)) return std::nullopt;
    return summary(logs /= static_cast<double>(temperatures), temperatures);
  }

 private:
  static std::vector<strip> strips_of(const Floats& bias) {
    std::vector<strip> strips;
    for (Eigen::Index i = 0; i < bias.size(); i += strip::units) {
      strips.push_back(strip::load(bias.data() + i, bias.size() - i, padding_bias));
    }
    return strips;
  }

  // One sweep at β, which adds the slope in β of each chain's new log weight to its sum. The slope
  // is (b − b₀)·v + h·(c + Wᵀv), so each half of the sweep has one of the terms at hand.
  void sweep(chain_block& chains, float beta, double* sums) const {
    block_panel slopes;
    slopes.fill(strip::all(0));
    block_panel fields;
    block_panel tempered;
    const auto draw = [&](const layer& own, const bit_matrix& other, const strip& start,
                          bit_matrix& states, std::size_t p, auto slope) {
      own.fields(other, p, fields);
      for (std::size_t r = 0; r < block_rows; ++r) tempered[r] = start + beta * (fields[r] - start);
      draw_panel(tempered, chains.take(1), states, p,
                 [&](std::size_t r, std::size_t i, const auto& on, const floats&) {
                   slopes[r].part[i] += xsimd::select(on, slope(r).part[i], floats(0.F));
                 });
    };
    for (std::size_t p = 0; p < visible_start_.size(); ++p) {
      const strip change = model_.visible.bias[p] - visible_start_[p];
      draw(model_.visible, chains.hidden, visible_start_[p], chains.visible, p,
           [&](std::size_t) { return change; });
    }
    for (std::size_t p = 0; p < hidden_start_.size(); ++p) {
      draw(model_.hidden, chains.visible, hidden_start_[p], chains.hidden, p,
           [&](std::size_t r) { return fields[r] - hidden_start_[p]; });
    }
    for (std::size_t r = 0; r < block_rows; ++r) sums[r] += slopes[r].sum();
  }

  // The usual error comes from the spread of the weights, which is too small as soon as a few runs
  // dominate; that of their logarithms is not. In the worst case the estimate is too low as well,
  // and the error covers the distance to what normal log weights would give.
  [[nodiscard]] rbm_partition summary(const Array& logs, std::uint64_t temperatures) const {
    const auto runs = static_cast<double>(logs.size());
    const Array weights = (logs - logs.maxCoeff()).exp();
    const double log_mean = logs.maxCoeff() + std::log(weights.mean());
    const double spread = (weights / weights.mean() - 1).square().mean();
    const double log_spread = (logs - logs.mean()).square().mean();
    const double effective_runs = runs / (1 + spread);
    double error = std::sqrt(std::max(spread / (runs - 1), log_spread / effective_runs));
    constexpr double fewest_runs = 10;  // from which a spread can be estimated
    const bool degenerate = effective_runs < fewest_runs;
    if (degenerate) error = std::max(error, logs.mean() + log_spread / 2 - log_mean);
    return {start_log_partition_ + log_mean, error, temperatures, degenerate};
  }

  const layers& model_;
  std::vector<strip> visible_start_;
  std::vector<strip> hidden_start_;
  double start_log_partition_;
};

}  // namespace detail::restricted

/// log Z by annealed importance sampling, with 512 runs through this many temperatures. The data
/// gives the law that they start from. The estimate is too low if no run finds a heavy mode.
template <Executor E = thread_executor>
rbm_partition annealed_log_partition(const rbm& machine, const rbm_data& data,
                                     std::uint64_t temperatures, std::uint64_t seed = 0,
                                     const E& executor = E{}) {
  using namespace detail::restricted;
  require_matching(machine, data);
  detail::require(temperatures > 0, "annealing needs at least 1 temperature, not 0");
  const layers model(machine);
  allowance left(limits{});
  check_budget budget(left);
  const auto found = annealing<detail::deferred_t<Eigen::ArrayXd, E>>(model, data)
                         .run(temperatures, seed, executor, budget, 1);
  detail::require(found.has_value(), temperatures, " temperatures are too many to count");
  return *found;
}

}  // namespace monro
