#pragma once

#include <monro/core/result.hpp>
#include <monro/math/elementary.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace monro {

struct interval {
  double low = math::not_a_number;
  double high = math::not_a_number;

  static constexpr interval around(double centre, double radius) {
    return {centre - radius, centre + radius};
  }
  [[nodiscard]] constexpr double radius() const { return (high - low) / 2; }
  [[nodiscard]] constexpr bool contains(double x) const { return low <= x && x <= high; }
};

/// The first path that was not finite.
struct euler_failure {
  std::uint64_t path = 0;   ///< Counted from 0; an antithetic or coupled pair counts as one.
  std::uint64_t step = 0;   ///< The step that failed, counted from 1,
  std::uint64_t steps = 0;  ///< of this many: 2N on the fine grid of a coupled pair.
  /// The component of the state, or if `in_payoff` the payoff, counted from 0.
  std::size_t component = 0;
  bool in_payoff = false;  ///< The state stayed finite and a payoff did not.

  template <class Archive>
  void serialize(Archive& archive) {
    archive(path, step, steps, component, in_payoff);
  }
};

/// An estimate of E f(X_N) − E f(X_T), from pairs of paths on grids of N and 2N steps.
struct euler_bias {
  double estimate = 0;
  double standard_error = 0;
  double extrapolated = 0;        ///< Richardson's estimate of E f(X_T): the mean less the bias.
  double extrapolated_error = 0;  ///< Its standard error.
  std::uint64_t pairs = 0;
};

/// One payoff's result, with the two errors of Frikha and Menozzi's equation 1.4 kept apart. Both
/// intervals are for E f(X_N), the scheme's own mean, and neither covers the bias.
struct euler_result {
  monro::status status = monro::status::completed;
  std::uint64_t steps = 0;
  std::uint64_t paths = 0;
  double estimate = math::not_a_number;  ///< The mean over the paths; NaN if `diverged`.
  /// Infinite if every path gave the same value, since such a sample says nothing of rare ones.
  double standard_error = math::not_a_number;
  interval central_limit = {};                        ///< Asymptotic, at level 1 − δ.
  std::optional<interval> guaranteed = std::nullopt;  ///< Holds with probability at least 1 − δ.
  std::optional<euler_bias> bias = std::nullopt;
  /// From `euler_to_tolerance`: its asymptotic bound on |estimate − E f(X_T)|.
  std::optional<double> total_error = std::nullopt;
  std::optional<euler_failure> failure = std::nullopt;
};

}  // namespace monro
