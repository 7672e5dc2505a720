#pragma once

#include <monro/math/quantiles.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/euler/result.hpp>
#include <monro/methods/euler/sampler.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

/// From tallies to results.
namespace monro::detail {

using euler_results = std::vector<euler_result>;

inline constexpr std::uint64_t most_scheme_steps = std::uint64_t{1} << 32;
inline constexpr std::uint64_t most_paths = std::uint64_t{1} << 52;

inline void require_steps(std::uint64_t steps) {
  require(steps >= 1 && steps <= most_scheme_steps, "steps must be from 1 to 2^32, not ", steps);
}

inline void require_level(double delta) {
  require_delta(delta);
  require(delta >= 1e-40, "delta must be at least 1e-40, not ", delta);
}

inline pairing sampling_of(const euler_sampler& sampler, bool antithetic) {
  require(!antithetic || sampler.symmetric_noise,
          "antithetic paths need a symmetric noise: declare static constexpr bool is_symmetric");
  return antithetic ? pairing::antithetic : pairing::none;
}

inline std::uint64_t paths_of(const euler_job& job) {
  return job.pairs == pairing::antithetic ? 2 * job.count : job.count;
}

/// With a bias of cΔ^order, halving Δ removes the share 1 − 2^−order of it.
inline double bias_per_difference(const payoff_facts& payoff) {
  return 1 / (1 - std::exp2(-payoff.weak_order));
}

inline euler_results failed(const euler_job& job, const job_tally& tally) {
  return euler_results(tally.payoffs.size(), {.status = status::diverged,
                                              .steps = job.steps,
                                              .paths = paths_of(job),
                                              .failure = tally.failure});
}

/// The means and their intervals. A coupled job gives those of its coarse paths.
inline euler_results summarise(const euler_sampler& sampler, const euler_job& job,
                               const job_tally& tally, double delta, double guaranteed_delta) {
  if (tally.failure) return failed(job, tally);
  const double quantile = -math::student_quantile(delta / 2, static_cast<double>(job.count - 1));
  euler_results results;
  for (std::size_t i = 0; const payoff_tally& payoff : tally.payoffs) {
    const moments& sample = job.pairs == pairing::coupled ? payoff.first : payoff.combined;
    euler_result result{.steps = job.steps, .paths = paths_of(job), .estimate = sample.mean};
    const bool varies = payoff.first.varies() || sample.varies();
    result.standard_error = varies ? sample.standard_error() : math::infinity;
    result.central_limit = interval::around(sample.mean, quantile * result.standard_error);
    // An antithetic pair's mean is as concentrated as one path, by convexity, and counts as one.
    if (const auto& bound = sampler.payoffs[i++].bound) {
      const double radius = bound(job.steps).after(job.count).radius(guaranteed_delta);
      result.guaranteed = interval::around(sample.mean, radius);
    }
    results.push_back(result);
  }
  return results;
}

inline euler_results marked_stopped(euler_results results) {
  for (euler_result& result : results) result.status = status::stopped;
  return results;
}

/// The results of a job that was stopped. They have no guarantee, which needs a number of paths
/// that was fixed beforehand.
inline euler_results partial_results(const euler_sampler& sampler, euler_job job,
                                     const job_tally& tally, double delta) {
  job.count = tally.count();
  euler_results results(tally.payoffs.size(), {.steps = job.steps, .paths = paths_of(job)});
  if (job.count >= 2 || tally.failure) results = summarise(sampler, job, tally, delta, delta);
  for (euler_result& result : results) result.guaranteed.reset();
  return marked_stopped(std::move(results));
}

inline void add_bias(euler_results& results, const euler_sampler& sampler,
                     const job_tally& coupled) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto& [coarse, fine, difference] = coupled.payoffs[i];
    const double factor = bias_per_difference(sampler.payoffs[i]);
    const double bias = factor * difference.mean;
    // Where the grids always agreed, as they may on a digital payoff, the error is that of one pair
    // that does not.
    const double error =
        factor * (difference.varies() ? difference.standard_error()
                                      : (coarse.high - coarse.low) / difference.count);
    results[i].bias = {bias, error, results[i].estimate - bias,
                       std::hypot(results[i].standard_error, error),
                       static_cast<std::uint64_t>(difference.count)};
  }
}

/// One result for one payoff, and a vector of them for a tuple, array or vector of payoffs.
template <class Payoffs>
auto shaped_like(euler_results results) {
  if constexpr (Entries<Payoffs>) {
    return results;
  } else {
    return results.front();
  }
}

/// Goes on from the record, with the `estimate_with` that takes these options.
template <Sde Model, class Payoffs, class Options, Executor E>
auto run_euler(const Model& model, const Payoffs& payoffs, const Options& options,
               const E& executor, const euler_callback& progress, euler_record& record) {
  return shaped_like<Payoffs>(estimate_with(
      make_sampler(model, payoffs, options.seed, executor, progress, record), options));
}

}  // namespace monro::detail
