#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/array.hpp>
#include <monro/models/boltzmann/form.hpp>
#include <monro/models/boltzmann/spin_bits.hpp>
#include <monro/models/pairwise/data.hpp>
#include <monro/models/pairwise/gibbs.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/random/generator.hpp>
#include <monro/statistics/observed_information.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace monro::detail::boltzmann {

inline constexpr int survey_groups = 32;
inline constexpr std::uint64_t survey_chains = survey_groups * state_table::packet;

/// The states that each chain must keep for a covariance to be of use in a Newton step.
inline std::uint64_t fewest_kept(const pairwise_graph& graph) {
  constexpr std::uint64_t states_a_parameter = 8;
  return 1 + states_a_parameter * spin_parameters(graph) / survey_chains;
}

/// `boost` times as many of k states as take a quarter of the time of the sweeps to multiply out.
inline std::uint64_t kept_states(const pairwise_graph& graph, std::uint64_t k,
                                 std::uint64_t boost) {
  constexpr std::uint64_t products_in_quarter_update = 600;
  constexpr std::uint64_t most = 16'384;  // 4 MiB for each site
  const auto d = static_cast<std::uint64_t>(spin_parameters(graph));
  const std::uint64_t stride = 2 + d * d / products_in_quarter_update / graph.sites();
  return std::clamp<std::uint64_t>(std::max(fewest_kept(graph), k / stride) * boost, 1,
                                   std::min(k, most));
}

/// What new chains see at one θ. They form independent groups, of which the first half start at
/// uniformly random spins and the others at the data.
template <Executor E>
class survey {
  using array = math::array;
  static constexpr int groups = survey_groups;

 public:
  /// Each chain makes k sweeps after a burn-in, and keeps its state after `kept` ≤ k of them.
  survey(const pairwise_graph& graph, const pairwise_data& data, const Eigen::VectorXd& theta,
         std::uint64_t k, std::uint64_t kept, std::uint64_t seed, const E& executor)
      : data_(data),
        executor_(executor),
        gibbs_(graph, thread_executor(1), resolution(data.weight())),
        fields_(theta.data(), theta.data() + graph.sites()),
        residuals_(theta.size(), groups),
        complete_(graph, data.complete().rows.packets()),
        states_(graph, groups * kept),
        kept_completions_(
            std::min(clamped_sweeps(k), 1 + 2 * state_table::packet * kept / data.rows().rows())),
        completions_(groups,
                     spin_bits(graph, kept_completions_ * data.incomplete().rows.packets())) {
    gibbs_.prepare(from_spin_form(graph, theta));
    complete_.set(0, data.complete().rows);
    array known(theta.size());
    complete_.count_negative(known);
    executor(groups, [&](std::size_t g) {
      generator rng(seed, g);
      const array of_data = (known + clamped_counts(g, k, rng)) / data.weight();
      residuals_.set_block(0, array::index(g), 2 * (free_shares(g, k, kept, rng) - of_data));
    });
  }

  /// For each group, the mean statistics of the data less those of the model.
  [[nodiscard]] const array& residuals() const { return residuals_; }
  [[nodiscard]] std::size_t states() const { return state_table::packet * states_.words(); }

  /// That of one row. The missing part is the mean over rows of half the squared difference between
  /// two completions.
  [[nodiscard]] louis_information information() const {
    const auto count = static_cast<double>(states());
    array mean(residuals_.rows());
    states_.count_negative(mean);
    mean = 1 - 2 * mean / count;
    louis_information parts{-mean * mean.transpose()};
    states_.add_products(states_, 1 / count, parts.complete, executor_);
    mirror(parts.complete);
    if (data_.incomplete().rows.rows() == 0) return parts;

    parts.missing = array(mean.size(), mean.size());
    const double factor = 1 / (groups * static_cast<double>(kept_completions_) * data_.weight());
    for (int one = 0; one < groups; ++one) {
      const spin_bits& own = completions_[one];
      own.add_products(own, factor, parts.missing, executor_);
      own.add_products(completions_[one ^ 1], -factor, parts.missing, executor_);
    }
    mirror(parts.missing);
    return parts;
  }

  /// The range of v · T over states.
  struct span {
    double lowest = math::infinity;
    double highest = -math::infinity;
    double sum = 0;
    void add(double x) { *this = {std::min(lowest, x), std::max(highest, x), sum + x}; }
  };

  [[nodiscard]] span of_model(const array& v) const {
    span found;
    states_.project(v, states(), [&](double x) { found.add(x); });
    return found;
  }

  [[nodiscard]] span of_data(const array& v) const {
    span found;
    const auto add = [&](double x) { found.add(x); };
    complete_.project(v, data_.complete().rows.rows(), add);
    completions_.back().project(v, data_.incomplete().rows.rows(), add);
    return found;
  }

 private:
  // Of the couplings in the sampler. It is under a hundredth of any standard error.
  static double resolution(double rows) {
    constexpr double coarsest = 1e-4, rows_at_coarsest = 1000;
    return coarsest / std::sqrt(rows / rows_at_coarsest + 1);
  }
  // It grows with k, so the bias of the starts falls faster than the noise.
  static std::uint64_t burn_in(std::uint64_t k) {
    constexpr std::uint64_t least = 4, sweeps_to_one = 8;
    return least + k / sweeps_to_one;
  }

  // Copies the lower triangle to the upper.
  static void mirror(array& matrix) {
    for (array::index j = 0; j < matrix.cols(); ++j) {
      for (array::index i = 0; i < j; ++i) matrix(i, j) = matrix(j, i);
    }
  }

  // Returns the mean of `count_negative` over k moves that follow a burn-in, and calls `keep(slot)`
  // after `kept` of them, evenly spread.
  template <class Move, class Keep>
  array follow(const state_table& x, std::uint64_t k, std::uint64_t kept, Move move,
               Keep keep) const {
    spin_bits bits(gibbs_.graph(), x.packets());
    array counts(residuals_.rows());
    for (std::uint64_t n = 0; n < burn_in(k); ++n) move();
    for (std::uint64_t left = k, stride = k / kept; left-- > 0;) {
      move();
      bits.set(0, x);
      bits.count_negative(counts);
      if (left % stride == 0 && left / stride < kept) keep(left / stride);
    }
    return counts / static_cast<double>(k);
  }

  array free_shares(std::size_t g, std::uint64_t k, std::uint64_t kept, generator& rng) {
    constexpr std::size_t size = state_table::packet;
    pairwise_chains own = g < groups / 2 ? pairwise_chains(gibbs_.graph(), size, rng)
                                         : pairwise_chains(data_.draw(size, rng), rng);
    const auto move = [&] {
      gibbs_.sweep(own);
      reverse_some(own.x, rng);
    };
    const auto keep = [&](std::uint64_t slot) { states_.set(g * kept + slot, own.x); };
    return follow(own.x, k, kept, move, keep) / double{size};
  }

  // The rows are many chains, so fewer sweeps match the precision of the free ones.
  [[nodiscard]] std::uint64_t clamped_sweeps(std::uint64_t k) const {
    constexpr std::uint64_t least = 8, fewest_rows = state_table::packet / 4;
    return least +
           k * state_table::packet / std::max<std::uint64_t>(data_.rows().rows(), fewest_rows);
  }

  array clamped_counts(std::size_t g, std::uint64_t k, generator& rng) {
    const state_table& seen = data_.incomplete().rows;
    if (seen.rows() == 0) return array(residuals_.rows());
    pairwise_chains own(data_.filled(seen, rng, g >= groups / 2), rng);
    const auto keep = [&](std::uint64_t slot) {
      completions_[g].set(slot * seen.packets(), own.x);
    };
    return follow(
        own.x, clamped_sweeps(k), kept_completions_, [&] { gibbs_.sweep(own, 1, &seen); }, keep);
  }

  // A heat-bath move between s and −s, which crosses between the two phases of an ordered model.
  template <int size = state_table::packet>
  void reverse_some(state_table& x, generator& rng) const {
    constexpr float largest_exponent = 80;  // a float overflows at 88
    using per_chain = Eigen::Array<float, size, 1>;
    using states = Eigen::Array<std::uint8_t, size, 1>;
    per_chain energy = per_chain::Constant(-std::accumulate(fields_.begin(), fields_.end(), 0.0F));
    for (std::size_t i = 0; const float h : fields_) {
      energy += 2 * h * states::Map(x.site(i++)).template cast<float>();
    }
    const per_chain chance = 0x1p31F / (1 + (2 * energy).min(largest_exponent).exp());
    std::array<std::uint8_t, size> reversed;
    for (int n = 0; n < chance.size(); ++n) {
      reversed[n] = static_cast<float>(static_cast<std::int32_t>(rng() >> 33)) < chance[n];
    }
    for (std::size_t i = 0; i < x.sites(); ++i) {
      std::uint8_t* const spins = x.site(i);
      for (std::size_t n = 0; n < reversed.size(); ++n) spins[n] ^= reversed[n];
    }
  }

  const pairwise_data& data_;
  const E& executor_;
  pairwise_gibbs<> gibbs_;
  std::vector<float> fields_;
  array residuals_;
  spin_bits complete_;
  spin_bits states_;
  std::uint64_t kept_completions_;
  std::vector<spin_bits> completions_;
};

}  // namespace monro::detail::boltzmann
