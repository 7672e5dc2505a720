#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/quantiles.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/euler/estimates.hpp>
#include <monro/methods/euler/progress.hpp>
#include <monro/methods/euler/sampler.hpp>
#include <monro/methods/euler/sde.hpp>
#include <monro/parallel/thread_executor.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace monro {

struct tolerance_options {
  double tolerance = math::not_a_number;  ///< For |estimate − E f(X_T)|, bias included.
  double delta = 0.05;
  std::uint64_t seed = 0;
  bool antithetic = false;
  /// The coarsest grid tried. It must see whatever the coefficients do in time.
  std::uint64_t first_steps = 8;
  double max_path_steps = 1e10;  ///< The budget, summed over all the grids and runs.
};

namespace detail {

/// Doubles N until the bias is under half the tolerance, then finds the paths for the rest. Each
/// attempt runs on fresh paths, so its size is fixed before it starts.
template <class Sampler>
class tolerance_search {
 public:
  tolerance_search(Sampler sampler, const tolerance_options& options)
      : sampler_(std::move(sampler)),
        options_(options),
        pairs_(sampling_of(sampler_, options.antithetic)),
        left_(options.max_path_steps),
        bias_bounds_(sampler_.payoffs.size()) {
    require_positive("the tolerance", options.tolerance);
    require_level(options.delta);
    require_steps(options.first_steps);
    job_ = {options.first_steps, pilot, pairing::coupled};
    require(left_ >= cost(job_) && left_ <= 1e15, "max_path_steps must be from ", cost(job_),
            " to 1e15, not ", left_);
    z_ = -math::normal_quantile(options.delta / 4);
  }

  euler_results run() {
    // The many paths of the last stage can meet a failure that the pairs before it did not.
    for (auto steps = options_.first_steps; choose_steps(steps); steps = 2 * job_.steps) {
      choose_paths();
      if (tally_.stopped || !tally_.failure || job_.steps >= steps_to_believe_a_failure) break;
    }
    return results_;
  }

 private:
  static constexpr std::uint64_t pilot = 4096;
  // A scheme may overflow on a coarse grid and not on a fine one.
  static constexpr std::uint64_t steps_to_believe_a_failure = 1024;

  static double cost(const euler_job& job) {
    const int grids = job.pairs == pairing::coupled ? 3 : job.pairs == pairing::antithetic ? 2 : 1;
    return grids * static_cast<double>(job.count) * static_cast<double>(job.steps);
  }

  // The guaranteed intervals of all the attempts hold together, as Σ 1/(k(k + 1)) = 1.
  bool simulate(const euler_job& job, double attempt) {
    if (cost(job) > left_ || job.steps > most_scheme_steps) return false;
    left_ -= cost(job);
    tally_ = sampler_.run(job);
    if (tally_.stopped) {
      const bool better =
          results_.empty() || results_[0].failure || tally_.failure || tally_.count() > job_.count;
      results_ = better ? partial_results(sampler_, job, tally_, options_.delta)
                        : marked_stopped(std::move(results_));
      return false;
    }
    job_ = job;
    results_ = summarise(sampler_, job, tally_, options_.delta,
                         options_.delta / (attempt * (attempt + 1)));
    for (euler_result& result : results_) {
      if (!result.failure) result.status = status::out_of_budget;
      if (job.pairs == pairing::coupled) result.guaranteed.reset();
    }
    return true;
  }

  // How many times more paths bring this noise down to the allowance, or 0 if it is there.
  [[nodiscard]] double growth_for(double noise, double allowance, std::size_t payoff) const {
    if (!tally_.payoffs[payoff].first.well_spread()) return 4;
    return noise <= allowance ? 0 : std::max(1.25, 1.1 * square(noise / allowance));
  }

  // A large growth is taken in two stages, as the first sharpens the estimate of the variance.
  bool grow(euler_job& job, double growth) const {
    if (growth * cost(job) > left_) return false;
    const double stage = growth > 256 ? 16 : growth;
    job.count = static_cast<std::uint64_t>(std::ceil(stage * static_cast<double>(job.count)));
    return true;
  }

  void choose_paths() {
    const job_tally coupled = std::move(tally_);
    euler_job next{job_.steps, pilot, pairs_};
    while (simulate(next, ++attempts_) && !tally_.failure) {
      add_bias(results_, sampler_, coupled);
      double growth = 0;
      for (std::size_t i = 0; i < results_.size(); ++i) {
        const double noise = z_ * results_[i].standard_error;
        results_[i].total_error = bias_bounds_[i] + noise;
        growth = std::max(growth, growth_for(noise, options_.tolerance - bias_bounds_[i], i));
      }
      if (growth == 0) {
        for (euler_result& result : results_) result.status = status::converged;
        break;
      }
      if (!grow(next, growth)) break;
    }
  }

  bool choose_steps(std::uint64_t first) {
    std::vector<double> inherited(bias_bounds_.size(), math::infinity);
    for (euler_job next{first, pilot, pairing::coupled}; simulate(next, 1);) {
      if (tally_.failure && job_.steps >= steps_to_believe_a_failure) return false;
      const verdict found =
          tally_.failure || states_disagree() ? verdict{.refine = true} : judge(inherited);
      if (found.beyond_budget) return false;
      if (found.refine) {
        inherited = found.for_next_grid;
        inherited.resize(bias_bounds_.size(), math::infinity);
        next = {2 * job_.steps, pilot, pairing::coupled};
      } else if (found.growth == 0) {
        return true;
      } else if (!grow(next, found.growth)) {
        return false;
      }
    }
    return false;
  }

  // Two grids that are both too coarse for a stiff drift can agree on a bounded payoff, so the
  // states are compared too. A small component must differ by more, since it may be nothing but the
  // scheme's error, or rounding.
  [[nodiscard]] bool states_disagree() const {
    double largest = 0;
    for (const auto& [coarse, fine] : tally_.sizes) largest = std::max({largest, coarse, fine});
    return std::ranges::any_of(tally_.sizes, [&](const auto& size) {
      const auto [low, high] = std::ranges::minmax(size);
      return high > std::min(1.5 * low + 1e-2 * largest, 10 * low + 1e-6 * largest);
    });
  }

  struct verdict {
    bool refine = false;
    bool beyond_budget = false;
    double growth = 0;
    std::vector<double> for_next_grid = {};
  };

  // The bias may vanish on one grid by chance, so what the coarser grid predicts counts too.
  verdict judge(const std::vector<double>& inherited) {
    const double allowance = options_.tolerance / 2;
    verdict found;
    for (std::size_t i = 0; i < inherited.size(); ++i) {
      const auto& [coarse, fine, difference] = tally_.payoffs[i];
      const double factor = bias_per_difference(sampler_.payoffs[i]);
      const double bias = factor * std::abs(difference.mean);
      // The second term stands for differences too rare to have been seen, as of a digital payoff.
      const double noise = factor * (z_ * difference.standard_error() +
                                     z_ * (coarse.high - coarse.low) / difference.count);
      const double at_least = std::max(bias - noise, 0.0);
      const bool stable = coarse.spread <= 2 * fine.spread && fine.spread <= 2 * coarse.spread;
      bias_bounds_[i] = std::max(bias + noise, inherited[i]);
      found.for_next_grid.push_back(at_least * std::exp2(-sampler_.payoffs[i].weak_order));
      if (bias_bounds_[i] > allowance) {
        found.refine |=
            !stable || std::max(at_least, inherited[i]) > allowance || noise <= allowance / 2;
      }
      const double target = bias_bounds_[i] > allowance ? allowance / 2 : allowance;
      found.growth = std::max(found.growth, growth_for(noise, target, i));
      const double paths = square(z_ * coarse.deviation() / options_.tolerance);
      found.beyond_budget |= stable && coarse.well_spread() && pairs_ == pairing::none &&
                             paths * static_cast<double>(job_.steps) > left_;
    }
    return found;
  }

  Sampler sampler_;
  tolerance_options options_;
  pairing pairs_;
  double left_;
  double z_ = 0;
  double attempts_ = 0;
  std::vector<double> bias_bounds_;
  euler_job job_{};
  job_tally tally_;
  euler_results results_;
};

template <class Sampler>
euler_results estimate_with(Sampler sampler, const tolerance_options& options) {
  return tolerance_search(std::move(sampler), options).run();
}

}  // namespace detail

/// Estimates E f(X_T) of the diffusion itself, choosing the steps and the paths. The arguments and
/// the result are as for `euler_monte_carlo`.
///
/// `converged` says that every payoff's `total_error` is within the tolerance. That error is an
/// asymptotic bound at level 1 − δ: it rests on the central limit theorem and on the payoff's weak
/// order. A payoff that is constant, or dominated by a few paths, never converges.
///
/// A `stopped` result is that of the last pass that was finished, or of the one that was not if it
/// has more paths.
template <Sde Model, std::move_constructible Payoffs, Executor E = thread_executor>
auto euler_to_tolerance(const Model& model, const Payoffs& payoffs,
                        const tolerance_options& options, const E& executor = E{},
                        const euler_callback& progress = nullptr) {
  detail::euler_record record;
  return detail::run_euler(model, payoffs, options, executor, progress, record);
}

}  // namespace monro
