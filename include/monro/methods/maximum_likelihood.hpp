#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/hook.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/method.hpp>
#include <monro/methods/likelihood/options.hpp>
#include <monro/methods/likelihood/sampler.hpp>
#include <monro/methods/likelihood/version_1.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/solver/allowance.hpp>
#include <monro/solver/solver.hpp>
#include <monro/solver/version_1.hpp>

#include <Eigen/Core>

#include <cstdint>
#include <utility>

namespace monro {

/// The maximum-likelihood estimate of an exponential family, with no gain, start or k to choose.
template <ExponentialFamily M, Executor E = thread_executor>
class likelihood_solver {
 public:
  explicit likelihood_solver(M model, const likelihood_options& options = {})
      : likelihood_solver(std::move(model), options, E(options.threads)) {}

  /// The replicas run on this executor, in place of `options.threads`.
  likelihood_solver(M model, const likelihood_options& options, const E& executor)
      : model_(std::move(model)),
        replicas_(detail::likelihood::validated(options).replicas),
        sampler_(model_, replicas_, options.seed, executor),
        solver_(starting_point(options.start), allowance(detail::limits_of(options), executor),
                sampler_.erased(), options, detail::limits_of(options)) {}

  /// Goes on to the end, or until a hook stops it. The hooks see every step of the driver; their
  /// `moves` and `k` count the sweeps of one replica.
  template <Watcher<Eigen::VectorXd>... Hooks>
  likelihood_fit run(Hooks&&... hooks) {
    return solver_.run(hooks...);
  }

  /// The result as it stands, with no further move.
  [[nodiscard]] likelihood_fit so_far() const { return solver_.so_far(); }

  /// Saves the chains too. It loads into a solver that was constructed with the same arguments; the
  /// limits, the tolerance, the confidence and the executor may differ.
  template <class Archive>
  void serialize(Archive& archive) {
    const bool is_current = detail::archive_solver(archive, sampler_.dimension(), solver_);
    sampler_.serialize(archive);
    if (is_current) return;
    const auto [run, seen, k] = detail::likelihood::read_fit_of_version_1(
        archive, sampler_.dimension(), static_cast<Eigen::Index>(replicas_));
    solver_.resume_at(run.theta, run.steps, run.moves, run.moves * replicas_);
    solver_.method().resume_from(k, run.moves, seen);
  }

 private:
  [[nodiscard]] Eigen::VectorXd starting_point(const Eigen::VectorXd& given) const {
    Eigen::VectorXd start = given;
    if (given.size() == 0) {
      if constexpr (requires { model_.initial_estimate(); }) {
        start = model_.initial_estimate();
      } else {
        start = math::array(sampler_.dimension()).vector();
      }
    }
    detail::require(start.size() == sampler_.dimension(), "the start has ", start.size(),
                    " values and the model has ", sampler_.dimension(), " parameters");
    return start;
  }

  M model_;
  std::uint64_t replicas_;
  detail::likelihood::sampler<M, E> sampler_;
  solver<detail::likelihood::method> solver_;
};

/// Runs a `likelihood_solver`.
template <ExponentialFamily M, TrailingExecutor<Eigen::VectorXd> E,
          Watcher<Eigen::VectorXd>... Hooks>
likelihood_fit maximum_likelihood(M model, const likelihood_options& options, const E& executor,
                                  Hooks&&... hooks) {
  return likelihood_solver<M, E>(std::move(model), options, executor).run(hooks...);
}

/// The same on `options.threads`.
template <ExponentialFamily M, Watcher<Eigen::VectorXd>... Hooks>
likelihood_fit maximum_likelihood(M model, const likelihood_options& options = {},
                                  Hooks&&... hooks) {
  return likelihood_solver<M>(std::move(model), options).run(hooks...);
}

}  // namespace monro
