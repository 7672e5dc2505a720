#pragma once

#include <monro/core/result.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/solve/estimate.hpp>
#include <monro/methods/solve/field.hpp>
#include <monro/methods/solve/options.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

/// From the coordinates z of the method to what the user gets.
namespace monro::detail::root {

/// What last kept the run from converging.
enum class obstacle : std::uint8_t {
  distance,
  slow_return,
  precision,
  silent,
  correlated,
  replicas,
  history,
  no_noise,
  no_root,
  repelled,
};

constexpr bool is_about_mixing(obstacle cause) {
  return cause >= obstacle::correlated && cause <= obstacle::no_noise;
}

inline const char* describe(obstacle cause) {
  switch (cause) {
    case obstacle::distance: return "the mean of f is not yet near 0";
    case obstacle::slow_return:
      return "theta has not yet been seen to return when it is displaced, in every direction";
    case obstacle::precision: return "a root was found, but not yet to the tolerance";
    case obstacle::silent:
      return "a component of f has always been 0, and may be waiting for a rare event";
    case obstacle::correlated: return "f stays correlated over the longest blocks that were tried";
    case obstacle::replicas: return "replicas of the chain disagree about the mean of f";
    case obstacle::history:
      return "a fresh chain disagrees with the persistent one about the mean of f";
    case obstacle::no_noise:
      return "f never varies where theta has been held: it has no noise there to measure an error "
             "by, or the chain is stuck";
    case obstacle::no_root:
      return "theta left every bound: the field has no root that way, or the chain is trapped";
    case obstacle::repelled: return "the field repels theta: steps add f, so check its sign";
  }
  return "";
}

inline std::string reason_for(const solution<VectorXd>& fit, obstacle cause, const char* shortage) {
  if (fit.failed_step > 0) {
    return message("component ", fit.failed_component, " was not finite in step ", fit.failed_step);
  }
  if (fit.status == status::converged) return "every interval is within the tolerance";
  if (fit.status == status::out_of_budget) return message(shortage, ": ", describe(cause));
  return describe(cause);
}

/// A matrix over the free coordinates, as one over all of them.
inline array with_fixed(const field& source, const array& part, double others) {
  array all(source.whole_size(), source.whole_size(), others);
  for (Index j = 0; j < part.cols(); ++j) {
    all.set_block(0, source.free().at(j), source.with_fixed(part.col(j), others));
  }
  return all;
}

/// The errors come from the iterates alone. Only their correlations are those of J⁻¹SJ⁻ᵀ.
inline array covariance_of(const estimate& found, const array& errors) {
  const array inverse = inverted(found.jacobian);
  const array sizes = deviations(inverse, found.noise);
  const array factor = (sizes > 0).select(errors / sizes, errors * 0) * inverse;
  array covariance = outer(times(factor, found.noise), factor);
  for (Index i = 0; i < errors.size(); ++i) covariance(i, i) = errors[i] * errors[i];
  return covariance;
}

/// Sets all the fields of a solution that come from the estimate. The columns of `unidentified` are
/// in the free coordinates.
[[gnu::cold]] inline void add_estimate(solution<VectorXd>& fit, const field& source,
                                       const estimate& found, const array& unidentified,
                                       bool dense) {
  const array unknown(source.size(), 1, math::not_a_number);
  const array inside = source.clipped(found.centre);
  fit.theta = source.theta_at(found.centre);
  for (Index i = 0; i < source.size(); ++i) {
    if (inside[i] == found.centre[i]) continue;
    fit.active_bounds.push_back(
        {static_cast<std::size_t>(source.free()[i]), found.centre[i] > inside[i]});
  }

  array errors = unknown, lower = unknown, upper = unknown;
  if (!found.error.empty()) {
    // Iterates that no noise reaches stop where their steps are lost in rounding.
    constexpr double rounding = 16 * std::numeric_limits<double>::epsilon();
    const array reach = found.reach().max(rounding * found.centre.abs());
    lower = source.clipped(found.centre - reach);
    upper = source.clipped(found.centre + reach);
    errors = (lower == upper && inside != found.centre).select(0, found.error);
  }
  array directions(source.whole_size(), unidentified.cols());
  for (Index j = 0; j < unidentified.cols(); ++j) {
    directions.set_block(0, j, source.with_fixed(unidentified.col(j), 0));
    for (array* values : {&errors, &lower, &upper}) {
      *values = (unidentified.col(j) != 0).select(unknown, *values);
    }
  }
  fit.unidentified = directions.matrix();
  fit.monte_carlo_error = source.with_fixed(errors, 0).vector();
  fit.lower = source.with_fixed(lower, fit.theta).vector();
  fit.upper = source.with_fixed(upper, fit.theta).vector();
  if (!dense) return;

  const bool measured = !found.error.empty() && !found.jacobian.empty();
  fit.covariance = with_fixed(source, measured ? covariance_of(found, errors) : array(),
                              measured ? 0 : math::not_a_number)
                       .matrix();
  if (!measured) return;
  // f has not been seen to depend on a component that is held at a bound.
  const array seen = (inside == found.centre).select(1, unknown);
  fit.jacobian =
      with_fixed(source, found.jacobian / source.units() * seen.transpose(), math::not_a_number)
          .matrix();
}

}  // namespace monro::detail::root
