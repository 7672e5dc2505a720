#pragma once

#include <monro/core/result.hpp>
#include <monro/math/elementary.hpp>

#include <Eigen/Core>

#include <cstdint>
#include <optional>
#include <string>

namespace monro {

struct boltzmann_options {
  static constexpr double usual_tolerance = 0.05;

  /// `converged` means that, with about 95% confidence, θ is within this many standard errors of
  /// the exact maximum, as a root mean square over its components.
  double tolerance = usual_tolerance;
  double ridge = 0;  ///< Subtracts ridge · |θ|²/2 from the log-likelihood.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 is all. The result is the same.
  /// Stands for `max_moves` if that is not given.
  std::optional<std::uint64_t> max_sweeps = std::nullopt;
  /// As in `limits`. A move is a sweep of one free chain, after its burn-in. By default there are
  /// 100 rows/tolerance², and at least 50 million.
  std::optional<std::uint64_t> max_moves = std::nullopt;
  double max_seconds = math::infinity;
};

/// In the form of `to_spin_form`. The errors are NaN unless the fit came near the maximum.
struct boltzmann_fit {
  monro::status status = monro::status::out_of_budget;
  Eigen::VectorXd theta = {};
  Eigen::VectorXd standard_error = {};     ///< Of the exact maximum, from the Fisher information.
  Eigen::VectorXd monte_carlo_error = {};  ///< The standard deviation of θ about that maximum.
  /// With `no_finite_estimate`, a direction along which the likelihood never stops rising.
  Eigen::VectorXd escape_direction = {};
  std::uint64_t sweeps = 0;  ///< Another name for `moves`.
  std::string reason = {};   ///< Why it ended so, in words.
  std::uint64_t steps = 0;
  std::uint64_t moves = 0;
};

}  // namespace monro
