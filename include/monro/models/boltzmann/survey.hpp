#pragma once

#include <monro/models/boltzmann/form.hpp>
#include <monro/models/boltzmann/spin_bits.hpp>
#include <monro/models/pairwise/data.hpp>
#include <monro/models/pairwise/gibbs.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro::detail::boltzmann {

/// What new chains see at one θ. They form independent groups, of which the first half start at
/// uniformly random spins and the others at the data.
class survey {
 public:
  static constexpr int groups = 32;
  static constexpr std::uint64_t chains = groups * state_table::packet;

  /// Each chain makes k sweeps after a burn-in, and keeps its state after `kept` ≤ k of them.
  survey(const pairwise_graph& graph, const pairwise_data& data, const Eigen::VectorXd& theta,
         std::uint64_t k, std::uint64_t kept, std::uint64_t seed, const thread_executor& executor)
      : data_(data),
        executor_(executor),
        gibbs_(graph, thread_executor(1), 1e-4 / std::sqrt(data.weight() / 1000 + 1)),
        fields_(theta.head(Eigen::Index(graph.sites())).cast<float>()),
        residuals_(theta.size(), groups),
        complete_(graph, data.complete().rows.packets()),
        states_(graph, groups * kept),
        kept_completions_(std::min(clamped_sweeps(k), 1 + 128 * kept / data.rows().rows())),
        completions_(groups,
                     spin_bits(graph, kept_completions_ * data.incomplete().rows.packets())) {
    gibbs_.prepare(from_spin_form(graph, theta));
    complete_.set(0, data.complete().rows);
    Eigen::VectorXd known = Eigen::VectorXd::Zero(theta.size());
    complete_.count_negative(known);
    executor(groups, [&](std::size_t g) {
      generator rng(seed, g);
      const Eigen::VectorXd of_data = (known + complete(g, k, rng)) / data.weight();
      residuals_.col(Eigen::Index(g)) = 2 * (roam(g, k, kept, rng) - of_data);
    });
  }

  /// For each group, the mean statistics of the data less those of the model.
  [[nodiscard]] const Eigen::MatrixXd& residuals() const { return residuals_; }
  [[nodiscard]] std::size_t states() const { return 64 * states_.words(); }

  /// The lower triangle of the covariance of the statistics.
  [[nodiscard]] Eigen::MatrixXd covariance() const {
    const auto count = static_cast<double>(states());
    Eigen::VectorXd mean = Eigen::VectorXd::Zero(residuals_.rows());
    states_.count_negative(mean);
    mean = 1 - 2 * mean.array() / count;
    Eigen::MatrixXd sums = -mean.lazyProduct(mean.transpose());
    states_.add_products(states_, 1 / count, sums, executor_);
    return sums;
  }

  /// Takes from a covariance the information in the missing cells (Louis): the mean over rows of
  /// half the squared difference between two completions.
  void subtract_missing(Eigen::MatrixXd& information) const {
    const double differences = 0.5 * groups * static_cast<double>(kept_completions_);
    for (int c = 0; c < 2 * groups; ++c) {
      const int one = c / 4 * 2 + c % 2;
      const int other = c / 4 * 2 + c / 2 % 2;
      const double factor = (one == other ? -0.5 : 0.5) / (differences * data_.weight());
      completions_[one].add_products(completions_[other], factor, information, executor_);
    }
  }

  /// The range of v · T over states.
  struct span {
    double lowest = math::infinity;
    double highest = -math::infinity;
    double sum = 0;
    void add(double x) { *this = {std::min(lowest, x), std::max(highest, x), sum + x}; }
  };

  [[nodiscard]] span of_model(const Eigen::VectorXd& v) const {
    span found;
    states_.project(v, states(), [&](double x) { found.add(x); });
    return found;
  }

  [[nodiscard]] span of_data(const Eigen::VectorXd& v) const {
    span found;
    const auto add = [&](double x) { found.add(x); };
    complete_.project(v, data_.complete().rows.rows(), add);
    completions_.back().project(v, data_.incomplete().rows.rows(), add);
    return found;
  }

 private:
  // Returns the mean of `count_negative` over k moves that follow a burn-in, and calls `keep(slot)`
  // after `kept` of them, evenly spread.
  template <class Move, class Keep>
  Eigen::VectorXd follow(const state_table& x, std::uint64_t k, std::uint64_t kept, Move move,
                         Keep keep) const {
    spin_bits bits(gibbs_.graph(), x.packets());
    Eigen::VectorXd counts = Eigen::VectorXd::Zero(residuals_.rows());
    for (std::uint64_t n = 0; n < 4 + k / 8; ++n) move();
    for (std::uint64_t left = k, stride = k / kept; left-- > 0;) {
      move();
      bits.set(0, x);
      bits.count_negative(counts);
      if (left % stride == 0 && left / stride < kept) keep(left / stride);
    }
    return counts / static_cast<double>(k);
  }

  Eigen::VectorXd roam(std::size_t g, std::uint64_t k, std::uint64_t kept, generator& rng) {
    constexpr std::size_t size = state_table::packet;
    pairwise_chains own = g < groups / 2 ? pairwise_chains(gibbs_.graph(), size, rng)
                                         : pairwise_chains(data_.draw(size, rng), rng);
    const auto move = [&] {
      gibbs_.sweep(own);
      reverse_some(own.x, rng);
    };
    const auto keep = [&](std::uint64_t slot) { states_.set(g * kept + slot, own.x); };
    return follow(own.x, k, kept, move, keep) / size;
  }

  // The rows are many chains, so fewer sweeps match the precision of the free ones.
  [[nodiscard]] std::uint64_t clamped_sweeps(std::uint64_t k) const {
    return 8 + k * 64 / std::max<std::uint64_t>(data_.rows().rows(), 16);
  }

  Eigen::VectorXd complete(std::size_t g, std::uint64_t k, generator& rng) {
    const state_table& seen = data_.incomplete().rows;
    if (seen.rows() == 0) return Eigen::VectorXd::Zero(residuals_.rows());
    pairwise_chains own(data_.filled(seen, rng, g >= groups / 2), rng);
    const auto keep = [&](std::uint64_t slot) {
      completions_[g].set(slot * seen.packets(), own.x);
    };
    return follow(
        own.x, clamped_sweeps(k), kept_completions_, [&] { gibbs_.sweep(own, 1, &seen); }, keep);
  }

  // A heat-bath move between s and −s, which crosses between the two phases of an ordered model.
  void reverse_some(state_table& x, generator& rng) const {
    using per_chain = Eigen::Array<float, state_table::packet, 1>;
    using states = Eigen::Array<std::uint8_t, state_table::packet, 1>;
    per_chain energy = per_chain::Constant(-fields_.sum());
    for (std::size_t i = 0; const float h : fields_) {
      energy += 2 * h * states::Map(x.site(i++)).cast<float>();
    }
    const per_chain chance = 0x1p31F / (1 + (2 * energy).min(80.0F).exp());
    std::array<std::uint8_t, state_table::packet> reversed;
    for (int n = 0; n < chance.size(); ++n) {
      reversed[n] = static_cast<float>(static_cast<std::int32_t>(rng() >> 33)) < chance[n];
    }
    for (std::size_t i = 0; i < x.sites(); ++i) {
      std::uint8_t* const spins = x.site(i);
      for (std::size_t n = 0; n < reversed.size(); ++n) spins[n] ^= reversed[n];
    }
  }

  const pairwise_data& data_;
  const thread_executor& executor_;
  pairwise_gibbs<> gibbs_;
  Eigen::VectorXf fields_;
  Eigen::MatrixXd residuals_;
  spin_bits complete_;
  spin_bits states_;
  std::uint64_t kept_completions_;
  std::vector<spin_bits> completions_;
};

}  // namespace monro::detail::boltzmann
