#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/euler/estimates.hpp>
#include <monro/methods/euler/progress.hpp>
#include <monro/methods/euler/sampler.hpp>
#include <monro/methods/euler/sde.hpp>
#include <monro/parallel/thread_executor.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>

namespace monro {

struct euler_options {
  std::uint64_t steps = 0;  ///< N, up to 2³².
  std::uint64_t paths = 0;  ///< M, up to 2⁵². With antithetic paths it is rounded up to even.
  std::uint64_t seed = 0;
  double delta = 0.05;      ///< Each interval may miss with this probability.
  bool antithetic = false;  ///< Pairs each path with the one driven by −Y.
  /// Further pairs of paths, on N and 2N steps, that estimate the bias; 0 for no estimate. By
  /// default M/32, which adds a tenth to the time, but at least 256.
  std::optional<std::uint64_t> bias_pairs = std::nullopt;
};

namespace detail {

template <class Sampler>
euler_results estimate_with(const Sampler& sampler, const euler_options& options) {
  const std::uint64_t fewest = options.antithetic ? 3 : 2;
  require_steps(options.steps);
  require(options.paths >= fewest && options.paths <= most_paths, "paths must be from ", fewest,
          " to 2^52, not ", options.paths);
  require_level(options.delta);
  const auto pairs = options.bias_pairs.value_or(std::max<std::uint64_t>(options.paths / 32, 256));
  require(pairs != 1 && pairs <= most_paths, "bias_pairs must be 0 or from 2 to 2^52, not ", pairs);

  const euler_job job{options.steps, options.antithetic ? (options.paths + 1) / 2 : options.paths,
                      sampling_of(sampler, options.antithetic)};
  const job_tally tally = sampler.run(job);
  if (tally.stopped) return partial_results(sampler, job, tally, options.delta);
  auto results = summarise(sampler, job, tally, options.delta, options.delta);
  if (pairs == 0 || results[0].failure) return results;
  job_tally coupled = sampler.run({options.steps, pairs, pairing::coupled});
  if (coupled.failure) {
    coupled.failure->path += job.count;
    results = failed(job, coupled);
  } else if (!coupled.stopped) {
    add_bias(results, sampler, coupled);
  }
  return coupled.stopped ? marked_stopped(std::move(results)) : results;
}

}  // namespace detail

/// Estimates E f(X_N) for the Euler scheme of the model, in memory that does not grow with the
/// paths and with the same bits on any executor.
///
/// A payoff is `f(x)` or a `path_functional`, alone or in `with_constants`; it gives an
/// `euler_result`. A tuple, array or vector of payoffs shares the paths and gives a vector of them.
/// If `progress` stops the run, the result is `stopped` and rests on the paths made so far.
template <Sde Model, std::move_constructible Payoffs, Executor E = thread_executor>
auto euler_monte_carlo(const Model& model, const Payoffs& payoffs, const euler_options& options,
                       const E& executor = E{}, const euler_callback& progress = nullptr) {
  detail::euler_record record;
  return detail::run_euler(model, payoffs, options, executor, progress, record);
}

}  // namespace monro
