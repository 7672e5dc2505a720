#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/result.hpp>
#include <monro/math/elementary.hpp>
#include <monro/methods/maximum_likelihood.hpp>
#include <monro/models/lattice/affordable_sweeps.hpp>
#include <monro/models/noisy_lattice.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <concepts>

namespace monro {

struct noisy_lattice_fit {
  likelihood_fit seen;  ///< Of the field, with the labels taken for it.
  /// Of the field and the fidelity. If `noiseless` it is `seen` with a fidelity of NaN and the
  /// status `no_finite_estimate`, and the escape direction raises the fidelity.
  likelihood_fit hidden;
  /// Whether the likelihood falls as noise is first added, so that there is nothing to restore.
  bool noiseless = false;
  /// The probability that a label is wrong: 0 if `noiseless`, and else NaN unless `hidden`
  /// converged.
  double noise_rate = math::not_a_number;
  double noise_rate_error = math::not_a_number;  ///< Its standard error, by the delta method.
};

namespace detail::lattice {

/// The fit of a field that is seen, as that of a hidden one whose fidelity escapes. As a
/// template, it is compiled only where it is called.
template <std::same_as<likelihood_fit> Fit>
Fit without_noise(Fit fit) {
  const Eigen::Index d = fit.theta.size();
  const auto lengthen = [d](auto& values, double missing, double last) {
    const auto old = values;
    values.setConstant(d + 1, missing);
    std::copy_n(old.data(), old.size(), values.data());
    values[d] = last;
  };
  constexpr double unknown = math::not_a_number;
  fit.status = status::no_finite_estimate;
  fit.reason = "the likelihood is highest with no noise";
  lengthen(fit.escape_direction, 0, 1);
  for (auto* values : {&fit.theta, &fit.standard_error, &fit.monte_carlo_error}) {
    lengthen(*values, unknown, unknown);
  }
  const auto of_field = fit.covariance;
  fit.covariance.setConstant(d + 1, d + 1, unknown);
  for (Eigen::Index j = 0; j < d; ++j) std::copy_n(&of_field(0, j), d, &fit.covariance(0, j));
  fit.unidentified.resize(d + 1, 0);
  return fit;
}

}  // namespace detail::lattice

/// Fits a hidden field in two stages, each by `maximise(family, options)` with the whole budget.
/// The first takes the labels for the field, and `options.start` is its start. With no ridge, the
/// labels are then `noiseless` if they are extreme, or if `slope_at_no_noise` is not positive at
/// that maximum. Otherwise the second starts from there and fits the fidelity too.
template <Executor E, std::invocable<const noisy_lattice<E>&, const likelihood_options&> Maximise>
noisy_lattice_fit fit_noisy_lattice(const noisy_lattice<E>& model, likelihood_options options,
                                    Maximise maximise) {
  noisy_lattice_fit fit;
  fit.seen = maximise(model.field(), options);
  const bool has_maximum = fit.seen.status == status::converged;
  fit.noiseless =
      options.ridge == 0 && (fit.seen.status == status::no_finite_estimate ||
                             (has_maximum && model.slope_at_no_noise(fit.seen.theta) <= 0));
  if (fit.noiseless) {
    fit.hidden = detail::lattice::without_noise(fit.seen);
    fit.noise_rate = 0;
    return fit;
  }

  const Eigen::Index fidelity = fit.seen.theta.size();
  options.start = model.initial_estimate();
  if (has_maximum) std::copy_n(fit.seen.theta.data(), fidelity, options.start.data());
  fit.hidden = maximise(model, options);
  if (fit.hidden.status != status::converged) return fit;
  fit.noise_rate = model.noise_rate(fit.hidden.theta[fidelity]);
  fit.noise_rate_error =
      fit.noise_rate * (1 - fit.noise_rate) * fit.hidden.standard_error[fidelity];
  return fit;
}

/// The same with `maximum_likelihood` for each stage.
template <Executor E>
noisy_lattice_fit fit_noisy_lattice(const noisy_lattice<E>& model,
                                    const likelihood_options& options = {}) {
  return fit_noisy_lattice(model, options, [](const auto& family, const likelihood_options& own) {
    return maximum_likelihood(family, own);
  });
}

}  // namespace monro
