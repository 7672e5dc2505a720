#pragma once

#include <monro/core/result.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace monro {

struct likelihood_options {
  /// `converged` means that, with this confidence, every component of θ is within `tolerance`
  /// standard errors of the exact maximum.
  double tolerance = 0.05;
  double confidence = 0.95;
  Eigen::VectorXd start = {};  ///< By default the family's `initial_estimate()`, or else 0.
  double ridge = 0;            ///< Subtracts ridge · |θ|²/2 from the log-likelihood.
  std::uint64_t seed = 0;
  int threads = 0;                         ///< For the replicas; 0 is all. The result is the same.
  std::size_t replicas = 4;                ///< From 2 to 4096.
  std::uint64_t max_sweeps = 100'000'000;  ///< Stands for `max_moves` if that is not given.
  /// As in `limits`. A move is a sweep of one replica, with its clamped sweep if it has one.
  std::optional<std::uint64_t> max_moves = std::nullopt;
  double max_seconds = math::infinity;
};

/// An error that is not available is NaN.
struct likelihood_fit {
  monro::status status = monro::status::out_of_budget;
  Eigen::VectorXd theta;              ///< The estimate, or where the run stood when it ended.
  Eigen::VectorXd standard_error;     ///< Of the exact maximum, from the Fisher information.
  Eigen::VectorXd monte_carlo_error;  ///< The standard deviation of θ about that maximum.
  Eigen::MatrixXd covariance;         ///< The inverse of the Fisher information.
  /// With `no_finite_estimate`, a direction along which the likelihood never stops rising.
  Eigen::VectorXd escape_direction;
  /// Directions, one to a column, along which θ does not change the model.
  Eigen::MatrixXd unidentified;
  std::uint64_t sweeps = 0;  ///< Another name for `moves`.
  std::string reason = {};   ///< Why it ended so, in words.
  std::uint64_t steps = 0;
  std::uint64_t moves = 0;
};

namespace detail::likelihood {

inline const likelihood_options& validated(const likelihood_options& options) {
  constexpr std::size_t most_replicas = 4096;
  require_positive("the tolerance", options.tolerance);
  require_non_negative("the ridge", options.ridge);
  require(options.confidence > 0 && options.confidence < 1,
          "the confidence must be between 0 and 1, not ", options.confidence);
  require(options.replicas >= 2 && options.replicas <= most_replicas, "replicas must be from 2 to ",
          most_replicas, ", not ", options.replicas);
  return options;
}

}  // namespace detail::likelihood
}  // namespace monro
