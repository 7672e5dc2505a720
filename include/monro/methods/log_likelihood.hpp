#pragma once

#include <monro/core/result.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/bridge.hpp>
#include <monro/parallel/thread_executor.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>

namespace monro {

struct bridge_options {
  double error = 0.025;  ///< The Monte Carlo error to reach, in nats.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 is all. The result is the same.
  std::uint64_t max_sweeps = 100'000'000;
};

struct likelihood_value {
  /// `converged` if the error was reached and the crossings in the two directions agree. Otherwise
  /// `out_of_budget` or `not_mixing` with the best estimate so far, or `diverged`.
  monro::status status = monro::status::out_of_budget;
  double value = math::not_a_number;
  double monte_carlo_error = math::not_a_number;  ///< The standard deviation of the value.
  std::uint64_t sweeps = 0;
};

namespace detail::likelihood {

// A chain that lags behind θ biases the two directions of crossing opposite ways.
template <bool clamped, class M>
likelihood_value log_partition_ratio(M& model, const Eigen::VectorXd& from,
                                     const Eigen::VectorXd& to, const bridge_options& options) {
  using ladder = bridge<M, clamped>;
  constexpr double replicas = ladder::replicas;
  ladder path(model, from, to, options.seed, thread_executor(options.threads));
  std::uint64_t k = 20;
  const bool laid_out = path.lay_out(k, options.max_sweeps / (3 * k * ladder::replicas));
  const std::uint64_t visits = path.rungs() * ladder::replicas;
  likelihood_value result{.sweeps = k * visits};
  const auto error_of = [&](const Eigen::ArrayXd& values) {
    return std::sqrt((values - values.mean()).square().sum() / (replicas * (replicas - 1)));
  };
  for (std::uint64_t last = 0; laid_out && k > last;) {
    const auto back = path.cross(k, true);
    const auto forth = path.cross(k, false);
    result.sweeps += 2 * k * visits;
    result.value = (back + forth).mean() / 2;
    result.monte_carlo_error = error_of((back + forth) / 2);
    if (!std::isfinite(result.value))
      return {status::diverged, math::not_a_number, math::not_a_number, result.sweeps};
    const double gap = std::abs((back - forth).mean());
    const bool agree = gap <= 3 * error_of(back - forth) + 1e-3 * options.error;
    if (!agree) result.monte_carlo_error = std::max(result.monte_carlo_error, gap / 2);
    result.status = agree ? status::out_of_budget : status::not_mixing;
    if (agree && result.monte_carlo_error <= options.error) {
      result.status = status::converged;
      break;
    }
    const double wanted = 1.5 * std::pow(result.monte_carlo_error / options.error, 2);
    last = k;
    k = std::min(static_cast<std::uint64_t>(static_cast<double>(k) * std::clamp(wanted, 2.0, 64.0)),
                 (options.max_sweeps - result.sweeps) / (2 * visits));
  }
  return result;
}

}  // namespace detail::likelihood

/// The log-likelihood at θ less that at `other`, by bridge sampling along the line between them.
/// The chains start at the data and at θ, which should be near the estimate.
template <ExponentialFamily M>
likelihood_value log_likelihood_ratio(M model, const Eigen::VectorXd& theta,
                                      const Eigen::VectorXd& other, bridge_options options = {}) {
  using detail::likelihood::log_partition_ratio;
  detail::require_positive("the error to reach", options.error);
  const Eigen::Index d = Eigen::VectorXd(model.statistics(model.data())).size();
  detail::require(theta.size() == d && other.size() == d && theta.allFinite() && other.allFinite(),
                  "the model needs ", d, " finite parameters, and was given ", theta.size(),
                  " and ", other.size());
  if constexpr (PartlyObserved<M>) {
    options.error /= std::sqrt(2.0);
    options.max_sweeps /= 2;
    const auto free = log_partition_ratio<false>(model, theta, other, options);
    options.seed = ~options.seed;
    const auto clamped = log_partition_ratio<true>(model, theta, other, options);
    return {free.status == status::converged ? clamped.status : free.status,
            free.value - clamped.value,
            std::hypot(free.monte_carlo_error, clamped.monte_carlo_error),
            free.sweeps + clamped.sweeps};
  } else {
    return log_partition_ratio<false>(model, theta, other, options);
  }
}

/// The log-likelihood at θ, for a family whose `reference(theta)` gives it at another point.
template <ExponentialFamily M>
requires requires(const M& model, const Eigen::VectorXd& theta) {
  { model.reference(theta) } -> std::same_as<known_likelihood>;
}
likelihood_value log_likelihood(const M& model, const Eigen::VectorXd& theta,
                                const bridge_options& options = {}) {
  const known_likelihood known = model.reference(theta);
  likelihood_value result = log_likelihood_ratio(model, theta, known.theta, options);
  result.value += known.log_likelihood;
  return result;
}

}  // namespace monro
