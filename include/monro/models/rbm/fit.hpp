#pragma once

#include <monro/core/result.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/models/rbm/agreement.hpp>
#include <monro/models/rbm/annealing.hpp>
#include <monro/models/rbm/machine.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

namespace monro {

struct rbm_options {
  /// The change in log-likelihood, in nats a row, below which it has levelled off. 0 asks for
  /// 0.001 for each visible unit, and at least 0.05.
  double tolerance = 0;
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 means all.
  /// The length of the training, in sweeps of each of the 128 chains. 0 asks for 4e10 over the
  /// number of weights, kept from 10⁴ to 10⁶.
  std::uint64_t max_sweeps = 0;
  /// The `limits`, in which a move is a sweep of one chain. The last fifth of either is for
  /// assessing the last machine, whose shortest check is made even when the time is over.
  std::uint64_t max_moves = unlimited;
  double max_seconds = math::infinity;
  double max_bytes = 16e9;  ///< A fit that needs more is refused before it allocates.
};

struct rbm_fit {
  /// `converged` promises two things. The log-likelihood changed by less than the tolerance in each
  /// of the last two stages, each of which doubled the sum of the gains, the second at half the
  /// gain of the first. And `mixing.agrees()`. The likelihood is not concave and may have no
  /// maximum, so another seed or a much longer run can do better. When the budget ends first, the
  /// status is `not_mixing` if the chains disagree, and else `out_of_budget`.
  monro::status status = monro::status::out_of_budget;
  rbm machine;                                 ///< The best that was assessed.
  double log_likelihood = math::not_a_number;  ///< Its mean over the rows of the data.
  rbm_partition log_partition;                 ///< Its error is that of the log-likelihood too.
  rbm_mixing mixing;
  double last_change = math::not_a_number;  ///< Of the log-likelihood, in the last whole stage.
  double tolerance = 0;                     ///< The one that was used.
  std::uint64_t steps = 0;
  std::uint64_t sweeps = 0;  ///< Of each training chain.
  std::string reason = {};
  std::uint64_t moves = 0;  ///< The sweeps of all the chains together, with those of the checks.

  /// Whether annealing may have missed a mode. The log-likelihood can then be too high by more than
  /// its error.
  [[nodiscard]] bool may_overstate_likelihood() const {
    return log_partition.temperatures > 0 && (log_partition.degenerate || !mixing.agrees());
  }
};

/// A bound on the bytes that a fit allocates beside its data.
inline double rbm_bytes(std::size_t rows, std::size_t visible, std::size_t hidden) {
  const double v = static_cast<double>(visible) + 16;
  const double h = static_cast<double>(hidden) + 16;
  constexpr double a_weight = 14 * sizeof(float);  // copies of θ, and layouts for sampling
  constexpr double a_visible_unit = 4096, a_hidden_unit = 32768;  // the chains of a check
  return a_weight * v * h + a_visible_unit * v + a_hidden_unit * h +
         sizeof(std::size_t) * static_cast<double>(rows);
}

namespace detail::restricted {

/// The options with their defaults filled in. Throws if they or the sizes are unusable.
inline rbm_options settled(rbm_options options, const rbm_data& data, std::size_t hidden) {
  require(hidden > 0, "a machine needs at least 1 hidden unit, not 0");
  require_non_negative("the tolerance", options.tolerance);
  const double bytes = rbm_bytes(data.rows(), data.columns(), hidden);
  require(bytes <= options.max_bytes, "a machine of ", data.columns(), " visible and ", hidden,
          " hidden units needs ", std::ceil(bytes / 1e7) / 100, " GB of memory, and the limit is ",
          std::floor(options.max_bytes / 1e7) / 100, " GB");
  const auto visible = static_cast<double>(data.columns());
  // The log-likelihood of a row, and its noise, grow with the columns.
  constexpr double least_tolerance = 0.05, units_a_nat = 1000;
  if (options.tolerance == 0) options.tolerance = std::max(least_tolerance, visible / units_a_nat);
  if (options.max_sweeps == 0) {
    constexpr double weight_sweeps = 4e10;  // some minutes of one core
    constexpr double fewest = 1e4, most = 1e6;
    const double affordable = weight_sweeps / visible / static_cast<double>(hidden);
    options.max_sweeps = static_cast<std::uint64_t>(std::clamp(affordable, fewest, most));
  }
  return options;
}

}  // namespace detail::restricted
}  // namespace monro
