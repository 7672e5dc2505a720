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

namespace monro {

struct rbm_options {
  /// The change in log-likelihood, in nats a row, below which it has levelled off. 0 asks for
  /// 0.001 for each visible unit, and at least 0.05.
  double tolerance = 0;
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 means all.
  /// The most sweeps of the 128 training chains. 0 asks for 4e10 over the number of weights, kept
  /// from 10⁴ to 10⁶.
  std::uint64_t max_sweeps = 0;
  /// The wall time that all calls of one solver's `run` may take, checks included. A fit
  /// that ends by it cannot be reproduced. The time is not saved with the solver.
  double max_seconds = math::infinity;
  double max_bytes = 16e9;  ///< A fit that needs more is refused before it allocates.
};

struct rbm_fit {
  /// `converged` promises two things. The log-likelihood changed by less than the tolerance in each
  /// of the last two stages, each of which doubled the sum of the gains, the second at half the
  /// gain of the first. And `mixing.agrees()`. The likelihood is not concave and may have no
  /// maximum, so another seed or a much longer run can do better. When the budget ends first, the
  /// status is `out_of_budget` if the chains agree and `not_mixing` if they do not.
  monro::status status = monro::status::out_of_budget;
  rbm machine;                                 ///< The best that was assessed.
  double log_likelihood = math::not_a_number;  ///< Its mean over the rows of the data.
  rbm_partition log_partition;                 ///< Its error is that of the log-likelihood too.
  rbm_mixing mixing;
  double last_change = math::not_a_number;  ///< Of the log-likelihood, in the last whole stage.
  double tolerance = 0;                     ///< The one that was used.
  std::uint64_t steps = 0;
  std::uint64_t sweeps = 0;  ///< Of the training chains.
};

/// A bound on the bytes that a fit allocates beside its data.
inline double rbm_bytes(std::size_t rows, std::size_t visible, std::size_t hidden) {
  const double v = static_cast<double>(visible) + 16;
  const double h = static_cast<double>(hidden) + 16;
  return 56 * v * h + 4096 * v + 32768 * h + 8 * static_cast<double>(rows);
}

namespace detail::restricted {

/// The options with their defaults filled in. Throws if they or the sizes are unusable.
inline rbm_options settled(rbm_options options, const rbm_data& data, std::size_t hidden) {
  require(hidden > 0, "a machine needs at least 1 hidden unit, not 0");
  require_non_negative("the tolerance", options.tolerance);
  require(options.max_seconds >= 0, "max_seconds must be at least 0, not ", options.max_seconds);
  const double bytes = rbm_bytes(data.rows(), data.columns(), hidden);
  require(bytes <= options.max_bytes, "a machine of ", data.columns(), " visible and ", hidden,
          " hidden units needs ", std::ceil(bytes / 1e7) / 100, " GB of memory, and the limit is ",
          std::floor(options.max_bytes / 1e7) / 100, " GB");
  const auto visible = static_cast<double>(data.columns());
  if (options.tolerance == 0) options.tolerance = std::max(0.05, visible / 1000);
  if (options.max_sweeps == 0) {
    const double affordable = 4e10 / visible / static_cast<double>(hidden);
    options.max_sweeps = static_cast<std::uint64_t>(std::clamp(affordable, 1e4, 1e6));
  }
  return options;
}

}  // namespace detail::restricted
}  // namespace monro
