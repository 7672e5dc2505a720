#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/hook.hpp>
#include <monro/core/hook_calls.hpp>
#include <monro/core/result.hpp>
#include <monro/hooks/fixed_coordinates.hpp>
#include <monro/hooks/projection.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/constraints.hpp>
#include <monro/methods/solve/dispersed.hpp>
#include <monro/methods/solve/options.hpp>
#include <monro/methods/solve/run.hpp>
#include <monro/methods/solve/version_1.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/solver/allowance.hpp>
#include <monro/solver/version_1.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

namespace monro {

/// An attracting root of h(θ) = E f(θ, X), with confidence intervals, and with no gain or k to
/// choose. A named chain is used by reference and keeps its state, and a temporary one is kept. If
/// it can be copied, it also is: the copies share its steps over threads, and check the answer. f
/// should be NaN where θ is outside a domain that is not a box.
template <Parameter Theta, Chain<Theta> C, Executor E = thread_executor>
class root_solver {
 public:
  template <Constraint<Theta>... Constraints>
  root_solver(std::type_identity_t<Theta> theta0, C&& chain, const solve_options& options,
              const Constraints&... constraints)
      : root_solver(std::move(theta0), std::forward<C>(chain), options, E(options.threads),
                    constraints...) {}

  /// The copies of the chain run on this executor, in place of `options.threads`.
  template <Constraint<Theta>... Constraints>
  root_solver(std::type_identity_t<Theta> theta0, C&& chain, const solve_options& options,
              const E& executor, const Constraints&... constraints)
      : start_(std::move(theta0)),
        chain_(std::forward<C>(chain)),
        erased_(chain_, start_, executor) {
    detail::require(dimension(start_) > 0, "theta has no components");
    detail::require(all_finite(start_), "component ", first_non_finite(start_),
                    " of the starting theta is not finite");
    detail::root::validate(options, dimension(start_));
    Eigen::VectorXd flat(dimension(start_));
    detail::root::copy_values(start_, flat);
    const math::array unbounded(flat.size(), 1, math::infinity);
    detail::root::constraints all{-unbounded, unbounded};
    (detail::root::add_constraint(all, start_, constraints), ...);
    const double epsilon = std::max<double>(std::numeric_limits<scalar_t<Theta>>::epsilon(),
                                            std::numeric_limits<double>::epsilon());
    run_.emplace(flat, erased_, epsilon, options, all, allowance_on(options, executor));
  }
  root_solver(const root_solver&) = delete;
  root_solver& operator=(const root_solver&) = delete;

  /// Goes on to the end, or until a hook stops it. The hooks see every step of the driver, on the
  /// calling thread.
  template <Watcher<Theta>... Hooks>
  solution<Theta> run(Hooks&&... hooks) {
    if (!run_->started()) (detail::start(hooks, start_), ...);
    detail::root::watcher watch;
    if constexpr (sizeof...(Hooks) > 0) {
      watch = [&](const step<Eigen::VectorXd>& flat) {
        return detail::watch(step<Theta>{flat.n, shaped(flat.theta), shaped(flat.drift), flat.gain,
                                         flat.k, flat.moves},
                             hooks...);
      };
    }
    auto fit = run_->go_on(watch);
    for (double& end : fit.lower)
      end = detail::root::rounded<scalar_t<Theta>>(end, -math::infinity);
    for (double& end : fit.upper) end = detail::root::rounded<scalar_t<Theta>>(end, math::infinity);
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
            fit.failed_component,
            std::move(fit.active_bounds)};
  }

  /// Saves the chain too. It loads into a solver that was constructed with the same arguments,
  /// with the chain as it was then; the limits, the tolerances and the executor may differ.
  template <class Archive>
  void serialize(Archive& archive) {
    if (detail::archive_solver(archive, dimension(start_), *run_))
      return erased_.serialize(archive);
    archive(chain_);
    run_->resume_from(
        detail::root::read_version_1(archive, static_cast<Eigen::Index>(dimension(start_))));
  }

 private:
  // The chain may be an ensemble that is spread over processes by an executor of its own.
  [[nodiscard]] allowance allowance_on(const solve_options& options, const E& executor) const {
    const limits given{options.max_moves, options.max_seconds};
    if constexpr (requires {
                    requires SpreadingExecutor<std::decay_t<decltype(chain_.executor())>>;
                  }) {
      return {given, chain_.executor()};
    } else {
      return {given, executor};
    }
  }

  [[nodiscard]] Theta shaped(const Eigen::VectorXd& values) const {
    Theta theta = start_;
    detail::root::copy_values(values, theta);
    return theta;
  }

  Theta start_;
  C chain_;
  detail::root::erased_chain<std::remove_reference_t<C>, Theta, E> erased_;
  std::optional<detail::root::run<>> run_;
};

/// A trailing argument of `solve`.
template <class T, class Theta>
concept SolveArgument = Constraint<T, Theta> || Watcher<T, Theta>;

/// An executor that follows the options. A length could be called like one, and is not.
template <class E, class Theta>
concept SolveExecutor = !SolveArgument<E, Theta> && Executor<E>;

template <ParameterValue Start, class C, Constraint<detail::plain_t<Start>>... Constraints>
root_solver(const Start&, C&&, const solve_options&, const Constraints&...)
    -> root_solver<detail::plain_t<Start>, C>;

template <ParameterValue Start, class C, SolveExecutor<detail::plain_t<Start>> E,
          class... Constraints>
root_solver(const Start&, C&&, const solve_options&, const E&, const Constraints&...)
    -> root_solver<detail::plain_t<Start>, C, E>;

/// Runs a `root_solver`, which is given the constraints among the trailing arguments.
template <ParameterValue Start, Chain<detail::plain_t<Start>> C,
          SolveExecutor<detail::plain_t<Start>> E,
          SolveArgument<detail::plain_t<Start>>... Arguments>
solution<detail::plain_t<Start>> solve(const Start& theta0, C&& chain, const solve_options& options,
                                       const E& executor, Arguments&&... arguments) {
  using Theta = detail::plain_t<Start>;
  const auto those = [&]<bool constraints>(std::bool_constant<constraints>) {
    return std::tuple_cat([]<class T>(T& argument) {
      if constexpr (Constraint<T, Theta> == constraints) {
        return std::tie(argument);
      } else {
        return std::tuple();
      }
    }(arguments)...);
  };
  return std::apply(
      [&](auto&... constraints) {
        root_solver<Theta, C&, E> solver(theta0, chain, options, executor, constraints...);
        return std::apply([&](auto&... hooks) { return solver.run(hooks...); },
                          those(std::false_type{}));
      },
      those(std::true_type{}));
}

/// The same on `options.threads`.
template <ParameterValue Start, Chain<detail::plain_t<Start>> C,
          SolveArgument<detail::plain_t<Start>>... Arguments>
solution<detail::plain_t<Start>> solve(const Start& theta0, C&& chain, const solve_options& options,
                                       Arguments&&... arguments) {
  return solve(theta0, chain, options, thread_executor(options.threads), arguments...);
}

}  // namespace monro
