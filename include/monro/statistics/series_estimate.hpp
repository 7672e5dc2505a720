#pragma once

#include <monro/math/dense.hpp>
#include <monro/math/elementary.hpp>

#include <cstdint>

namespace monro {

/// Estimates from one stationary series; none is a guarantee. What the series cannot tell is NaN,
/// which passes no comparison: so it is for a component that never changed, or under 16 samples.
struct series_estimate {
  std::uint64_t count = 0;
  Eigen::VectorXd mean;
  Eigen::VectorXd standard_deviation;
  Eigen::VectorXd monte_carlo_error;  ///< The standard error of `mean`.
  Eigen::VectorXd effective_size;     ///< Independent draws that would give that error.
  /// S, the limit of count · Cov(mean), if the option `joint` is on. Being in squared units, it
  /// alone can leave the range of a double.
  Eigen::MatrixXd covariance;
  /// count · (det Cov / det S)^(1/d), of Vats, Flegal and Jones, if `joint` is on. Components that
  /// are constant or linear in the others are left out. It needs 16 batches for each component.
  double joint_effective_size = math::not_a_number;
  /// Whether the series spans enough autocorrelation times, about 100, for its errors to be used.
  bool long_enough = false;

  /// A test for stopping: the series is long enough, and every error is known and within tolerance.
  [[nodiscard]] bool error_within(double tolerance) const {
    return long_enough && (monte_carlo_error.array() <= tolerance).all();
  }
};

}  // namespace monro
