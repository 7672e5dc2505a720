#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/hook.hpp>
#include <monro/core/hook_calls.hpp>
#include <monro/core/result.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/dispersed.hpp>
#include <monro/methods/solve/find_root.hpp>
#include <monro/methods/solve/options.hpp>
#ifndef MONRO_SEPARATE_SOLVE
#include <monro/methods/solve/run.hpp>
#endif

#include <Eigen/Core>

#include <algorithm>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

namespace monro {

/// An attracting root of h(θ) = E f(θ, X), with confidence intervals, and with no gain or k to
/// choose. The chain is used by reference and keeps its state. If it can be copied, it also is: the
/// copies measure the Jacobian, with common random numbers. f should be NaN where θ is outside its
/// domain. The hooks see every step of the driver.
template <ParameterValue Start, Chain<detail::plain_t<Start>> C,
          Watcher<detail::plain_t<Start>>... Hooks>
solution<detail::plain_t<Start>> solve(const Start& theta0, C&& chain, const solve_options& options,
                                       Hooks&&... hooks) {
  using namespace detail::solver;
  using Theta = detail::plain_t<Start>;
  const Theta& shape = theta0;
  const auto shaped = [&shape](const VectorXd& values) {
    Theta theta = shape;
    copy_values(values, theta);
    return theta;
  };
  detail::require(dimension(shape) > 0, "theta has no components");
  validate(options, dimension(shape));
  VectorXd start(dimension(shape));
  copy_values(shape, start);
  erased_chain<std::remove_reference_t<C>&, Theta> erased(chain, shape);

  (detail::start(hooks, shape), ...);
  const auto watch = [&]([[maybe_unused]] const step<VectorXd>& flat) -> std::optional<status> {
    if constexpr (sizeof...(Hooks) > 0) {
      const Theta theta = shaped(flat.theta);
      const Theta drift = shaped(flat.drift);
      const step<Theta> taken{flat.n, theta, drift, flat.gain, flat.k, flat.moves};
      (detail::observe(hooks, taken), ...);
      status verdict{};
      if ((detail::stops(hooks, taken, verdict) || ...)) return verdict;
    }
    return std::nullopt;
  };
  const auto epsilon = static_cast<double>(std::numeric_limits<scalar_t<Theta>>::epsilon());
  solution<VectorXd> fit = find_root(
      start, erased, std::max(epsilon, std::numeric_limits<double>::epsilon()), options, watch);
  return {fit.status,
          std::move(fit.reason),
          shaped(fit.theta),
          shaped(fit.monte_carlo_error),
          shaped(fit.lower),
          shaped(fit.upper),
          std::move(fit.covariance),
          std::move(fit.jacobian),
          std::move(fit.escape_direction),
          std::move(fit.unidentified),
          fit.steps,
          fit.moves,
          fit.failed_step,
          fit.failed_component};
}

}  // namespace monro
