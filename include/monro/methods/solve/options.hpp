#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/result.hpp>
#include <monro/math/array.hpp>
#include <monro/math/require.hpp>
#include <monro/solver/field_archive.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace monro {

/// Vectors and matrices here follow the order in which θ stores its coefficients.
struct solve_options {
  /// The run ends when the interval of each component reaches no further from the estimate than
  /// the larger of `tolerance` · scale and `relative_tolerance` · |θ|. Give at least one.
  double tolerance = 0;
  double relative_tolerance = 0;
  Eigen::VectorXd scales = {};  ///< The unit of `tolerance` in each component; by default 1.
  double confidence = 0.95;     ///< Of each interval by itself.
  /// The Jacobian of the mean field, with the dependence of the chain's law on θ. It guides the
  /// preconditioner for as long as the run bears it out, and the intervals do not rest on it.
  std::function<Eigen::MatrixXd(const Eigen::VectorXd&)> jacobian = {};
  std::size_t dense_limit = 256;  ///< In a higher dimension time and memory are linear in it.
  std::uint64_t max_moves = 1'000'000'000;  ///< See `limits`.
  double max_seconds = math::infinity;
  int threads = 0;  ///< For the copies of a `markov_chain`; 0 is all. The result is the same.
};

/// A side of the box that holds the solution.
struct active_bound {
  std::size_t component;
  bool upper;

  friend bool operator==(const active_bound&, const active_bound&) = default;
};

/// The errors and intervals are asymptotic, and to be relied on only if the status is `converged`.
/// One that is not available is NaN.
template <Parameter Theta>
struct solution {
  monro::status status = monro::status::out_of_budget;
  std::string reason;         ///< Why the run ended, in a sentence.
  Theta theta{};              ///< The best estimate so far.
  Theta monte_carlo_error{};  ///< The standard deviation of the estimate about the root.
  Theta lower{};              ///< The confidence interval of each component.
  Theta upper{};
  Eigen::MatrixXd covariance;        ///< Of the estimate. Past `dense_limit` it is empty,
  Eigen::MatrixXd jacobian;          ///< and so is this.
  Eigen::VectorXd escape_direction;  ///< Which way θ went, if it left every bound.
  /// Directions, one to a column, in which f is identically 0, so that θ stays where it started.
  Eigen::MatrixXd unidentified;
  std::uint64_t steps = 0;
  std::uint64_t moves = 0;           ///< All moves, with those of the checks.
  std::uint64_t failed_step = 0;     ///< If f was not finite: the step,
  std::size_t failed_component = 0;  ///< and the first such component, counted from 0.
  std::vector<active_bound> active_bounds = {};
};

namespace detail::root {

inline constexpr std::size_t most_dense = 2048;

/// What the trailing arguments of `solve` add to the problem.
struct constraints {
  math::array low;
  math::array high;
  std::vector<std::size_t> fixed = {};
  /// The user's k for step n, or nothing.
  std::function<double(std::uint64_t n, const Eigen::VectorXd& theta)> least_length = {};
  std::function<void(field_archive&)> save_length = {};  ///< Its state, if it has one.
};

inline void validate(const solve_options& options, std::size_t d) {
  require_non_negative("the tolerance", options.tolerance);
  require_non_negative("the relative tolerance", options.relative_tolerance);
  require(options.tolerance > 0 || options.relative_tolerance > 0,
          "solve needs a precision: pass {.tolerance = ...} or {.relative_tolerance = ...}");
  require(options.confidence > 0 && options.confidence < 1,
          "the confidence must be between 0 and 1, not ", options.confidence);
  require(options.scales.size() == 0 || dimension(options.scales) == d, "there are ",
          options.scales.size(), " scales and theta has ", d, " components");
  for (const double scale : coefficients(options.scales)) require_positive("each scale", scale);
  require(options.max_moves > 0, "max_moves must be at least 1, not 0");
  require(d <= most_dense || (d > options.dense_limit && !options.jacobian),
          "a dense Jacobian may have up to ", most_dense, " columns, not ", d);
}

}  // namespace detail::root
}  // namespace monro
