#pragma once

#include <monro/chain/ensemble.hpp>
#include <monro/core/concepts.hpp>
#include <monro/core/hook.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/bridge_method.hpp>
#include <monro/methods/likelihood/rung.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/solver/allowance.hpp>
#include <monro/solver/solver.hpp>
#include <monro/solver/version_1.hpp>

#include <Eigen/Core>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace monro {

/// The log-likelihood at θ, from that at another point, by bridge sampling along the line between
/// them. The chains start at the data and at θ, which should be near the estimate.
template <ExponentialFamily M, Executor E = thread_executor>
class log_likelihood_solver {
 public:
  log_likelihood_solver(M model, Eigen::VectorXd theta, const known_likelihood& known,
                        const bridge_options& options = {})
      : log_likelihood_solver(std::move(model), std::move(theta), known, options,
                              E(options.threads)) {}

  /// The replicas run on this executor, in place of `options.threads`.
  log_likelihood_solver(M model, Eigen::VectorXd theta, const known_likelihood& known,
                        const bridge_options& options, const E& executor)
      : model_(std::move(model)),
        theta_(std::move(theta)),
        solver_(theta_, allowance(detail::limits_of(options), executor),
                start_chains(known, options, executor), theta_, known, options.error,
                detail::limits_of(options)) {}

  /// Goes on to the end, or until a hook stops it. A step is a visit to one point of the line,
  /// which is its θ; its gain and drift are 0.
  template <Watcher<Eigen::VectorXd>... Hooks>
  likelihood_value run(Hooks&&... hooks) {
    return solver_.run(hooks...);
  }

  /// Loads into a solver that was constructed with the same model; the limits, the error and the
  /// executor may differ. The line is saved too, as sums along two lines could not be added.
  template <class Archive>
  void serialize(Archive& archive) {
    for (auto& each : chains_) each.gather();
    const bool is_current = detail::archive_solver(archive, theta_.size(), solver_);
    detail::archive_if_stateful(archive, model_);
    if (is_current) {
      for (auto& each : chains_) archive(each);
      return;
    }
    const auto counts =
        solver_.method().read_version_1(archive, [&](std::size_t i) { archive(chains_[i]); });
    solver_.resume_at(theta_, counts.steps, counts.moves, counts.moves * replicas);
  }

 private:
  using rung = detail::likelihood::rung<M>;
  static constexpr std::size_t replicas = detail::likelihood::bridge::replicas;

  // The free chains, and then the clamped ones if there are any.
  std::vector<detail::likelihood::rung_sampler> start_chains(const known_likelihood& known,
                                                             const bridge_options& options,
                                                             const E& executor) {
    detail::require_positive("the error to reach", options.error);
    const Eigen::VectorXd observed = model_.statistics(model_.data());
    const Eigen::Index d = observed.size();
    detail::require(theta_.size() == d && known.theta.size() == d && all_finite(theta_) &&
                        all_finite(known.theta),
                    "the model needs ", d, " finite parameters, and was given ", theta_.size(),
                    " and ", known.theta.size());
    std::vector<detail::likelihood::rung_sampler> samplers;
    for (std::size_t i = 0; i < (PartlyObserved<M> ? 2 : 1); ++i) {
      chains_.emplace_back(rung{{}, model_, i > 0, observed},
                           typename rung::state_type(model_, model_.data()), replicas,
                           i > 0 ? ~options.seed : options.seed, executor);
      samplers.emplace_back([this, i](const Eigen::VectorXd& at, const auto& order) {
        Eigen::VectorXd no_drift;
        chains_[i].kernel().order = order;
        chains_[i].average(at, order.k, no_drift);
        return chains_[i].kernel().kept;
      });
    }
    return samplers;
  }

  M model_;
  Eigen::VectorXd theta_;
  std::vector<ensemble<rung, E>> chains_;
  solver<detail::likelihood::bridge_method> solver_;
};

/// The log-likelihood at θ less that at `other`.
template <ExponentialFamily M, TrailingExecutor<Eigen::VectorXd> E,
          Watcher<Eigen::VectorXd>... Hooks>
likelihood_value log_likelihood_ratio(M model, const Eigen::VectorXd& theta,
                                      const Eigen::VectorXd& other, const bridge_options& options,
                                      const E& executor, Hooks&&... hooks) {
  return log_likelihood_solver<M, E>(std::move(model), theta, {other}, options, executor)
      .run(hooks...);
}

/// The same on `options.threads`.
template <ExponentialFamily M, Watcher<Eigen::VectorXd>... Hooks>
likelihood_value log_likelihood_ratio(M model, const Eigen::VectorXd& theta,
                                      const Eigen::VectorXd& other,
                                      const bridge_options& options = {}, Hooks&&... hooks) {
  return log_likelihood_solver<M>(std::move(model), theta, {other}, options).run(hooks...);
}

/// A family whose `reference(theta)` gives the log-likelihood at another point.
template <class M>
concept HasReference = ExponentialFamily<M> &&
    requires(const M& model, const Eigen::VectorXd& theta) {
  { model.reference(theta) } -> std::same_as<known_likelihood>;
};

/// The log-likelihood at θ.
template <HasReference M, TrailingExecutor<Eigen::VectorXd> E, Watcher<Eigen::VectorXd>... Hooks>
likelihood_value log_likelihood(const M& model, const Eigen::VectorXd& theta,
                                const bridge_options& options, const E& executor,
                                Hooks&&... hooks) {
  return log_likelihood_solver<M, E>(model, theta, model.reference(theta), options, executor)
      .run(hooks...);
}

/// The same on `options.threads`.
template <HasReference M, Watcher<Eigen::VectorXd>... Hooks>
likelihood_value log_likelihood(const M& model, const Eigen::VectorXd& theta,
                                const bridge_options& options = {}, Hooks&&... hooks) {
  return log_likelihood(model, theta, options, thread_executor(options.threads), hooks...);
}

}  // namespace monro
