#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/hook.hpp>
#include <monro/core/hook_calls.hpp>
#include <monro/core/result.hpp>
#include <monro/methods/solve/any_archive.hpp>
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
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace monro {

/// An attracting root of h(θ) = E f(θ, X), with confidence intervals, and with no gain or k to
/// choose. A named chain is used by reference and keeps its state, and a temporary one is kept. If
/// it can be copied, it also is: the copies measure the Jacobian, with common random numbers. f
/// should be NaN where θ is outside its domain.
template <Parameter Theta, Chain<Theta> C>
class root_solver {
 public:
  root_solver(std::type_identity_t<Theta> theta0, C&& chain, const solve_options& options)
      : start_(std::move(theta0)), chain_(std::forward<C>(chain)), erased_(chain_, start_) {
    detail::require(dimension(start_) > 0, "theta has no components");
    detail::solver::validate(options, dimension(start_));
    Eigen::VectorXd flat(dimension(start_));
    detail::solver::copy_values(start_, flat);
    const double epsilon = std::max<double>(std::numeric_limits<scalar_t<Theta>>::epsilon(),
                                            std::numeric_limits<double>::epsilon());
    run_ = detail::solver::find_root(flat, erased_, epsilon, options);
  }
  root_solver(const root_solver&) = delete;
  root_solver& operator=(const root_solver&) = delete;

  /// Goes on to the end, or until a hook stops it. The hooks see every step of the driver.
  template <Watcher<Theta>... Hooks>
  solution<Theta> run(Hooks&&... hooks) {
    if (!run_->started()) (detail::start(hooks, start_), ...);
    auto fit = run_->go_on([&]([[maybe_unused]] const step<Eigen::VectorXd>& flat) {
      if constexpr (sizeof...(Hooks) > 0) {
        return detail::watch(step<Theta>{flat.n, shaped(flat.theta), shaped(flat.drift), flat.gain,
                                         flat.k, flat.moves},
                             hooks...);
      } else {
        return std::optional<status>();
      }
    });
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

  /// Saves the chain too. It loads into a solver that was constructed with the same arguments,
  /// with the chain as it was then.
  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_same(archive, dimension(start_), "parameters");
    archive(chain_);
    auto erased = detail::solver::any_archive::of(archive);
    run_->serialize(erased);
  }

 private:
  [[nodiscard]] Theta shaped(const Eigen::VectorXd& values) const {
    Theta theta = start_;
    detail::solver::copy_values(values, theta);
    return theta;
  }

  Theta start_;
  C chain_;
  detail::solver::erased_chain<std::remove_reference_t<C>&, Theta> erased_;
  std::unique_ptr<detail::solver::any_run> run_;
};

template <ParameterValue Start, class C>
root_solver(const Start&, C&&, const solve_options&) -> root_solver<detail::plain_t<Start>, C>;

/// Runs a `root_solver`.
template <ParameterValue Start, Chain<detail::plain_t<Start>> C,
          Watcher<detail::plain_t<Start>>... Hooks>
solution<detail::plain_t<Start>> solve(const Start& theta0, C&& chain, const solve_options& options,
                                       Hooks&&... hooks) {
  return root_solver<detail::plain_t<Start>, C&>(theta0, chain, options).run(hooks...);
}

}  // namespace monro
