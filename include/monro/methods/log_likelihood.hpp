#pragma once

#include <monro/core/hook.hpp>
#include <monro/core/hook_calls.hpp>
#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/partition_ratio.hpp>

#include <Eigen/Core>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>

namespace monro {

/// The log-likelihood at θ, from that at another point, by bridge sampling along the line between
/// them. The chains start at the data and at θ, which should be near the estimate.
template <ExponentialFamily M>
class log_likelihood_solver {
 public:
  log_likelihood_solver(M model, Eigen::VectorXd theta, const known_likelihood& known,
                        bridge_options options = {})
      : model_(std::move(model)), theta_(std::move(theta)), known_(known.log_likelihood) {
    detail::require_positive("the error to reach", options.error);
    const Eigen::Index d = Eigen::VectorXd(model_.statistics(model_.data())).size();
    detail::require(theta_.size() == d && known.theta.size() == d && theta_.allFinite() &&
                        known.theta.allFinite(),
                    "the model needs ", d, " finite parameters, and was given ", theta_.size(),
                    " and ", known.theta.size());
    if constexpr (PartlyObserved<M>) {
      options.error /= std::sqrt(2.0);
      options.max_sweeps /= 2;
    }
    free_.emplace(model_, theta_, known.theta, options);
    options.seed = ~options.seed;
    if constexpr (PartlyObserved<M>) clamped_.emplace(model_, theta_, known.theta, options);
  }
  log_likelihood_solver(const log_likelihood_solver&) = delete;
  log_likelihood_solver& operator=(const log_likelihood_solver&) = delete;

  /// Goes on to the end, or until a hook stops it. A step is a visit to one point of the line,
  /// which is its θ; its gain and drift are 0.
  template <Watcher<Eigen::VectorXd>... Hooks>
  likelihood_value run(Hooks&&... hooks) {
    if (steps_ == 0) (detail::start(hooks, theta_), ...);
    const Eigen::VectorXd no_drift = Eigen::VectorXd::Zero(theta_.size());
    std::optional<status> verdict;
    const auto go_on = [&](auto& part) {
      while (!verdict && !part.ended()) {
        const std::uint64_t k = part.advance();
        moves_ += k;
        verdict = detail::watch(
            step<Eigen::VectorXd>{++steps_, part.theta(), no_drift, 0, k, moves_}, hooks...);
      }
      return part.ended();
    };
    bool ended = go_on(*free_);
    likelihood_value found = free_->found();
    if constexpr (PartlyObserved<M>) {
      ended = go_on(*clamped_) && ended;
      const likelihood_value& clamped = clamped_->found();
      found = {found.status == status::converged ? clamped.status : found.status,
               found.value - clamped.value,
               std::hypot(found.monte_carlo_error, clamped.monte_carlo_error),
               found.sweeps + clamped.sweeps};
    }
    found.value += known_;
    if (!ended) found.status = *verdict;
    return found;
  }

  /// Loads into a solver that was constructed with the same model and options, but for the
  /// threads. The line is saved too, as sums along two lines could not be added.
  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_same(archive, theta_.size(), "parameters");
    detail::archive_if_stateful(archive, model_);
    archive(known_, steps_, moves_, *free_);
    if constexpr (PartlyObserved<M>) archive(*clamped_);
  }

 private:
  M model_;
  Eigen::VectorXd theta_;
  double known_;
  std::optional<detail::likelihood::partition_ratio<M, false>> free_;
  std::optional<detail::likelihood::partition_ratio<M, PartlyObserved<M>>> clamped_;
  std::uint64_t steps_ = 0;
  std::uint64_t moves_ = 0;
};

/// The log-likelihood at θ less that at `other`.
template <ExponentialFamily M, Watcher<Eigen::VectorXd>... Hooks>
likelihood_value log_likelihood_ratio(M model, const Eigen::VectorXd& theta,
                                      const Eigen::VectorXd& other,
                                      const bridge_options& options = {}, Hooks&&... hooks) {
  return log_likelihood_solver<M>(std::move(model), theta, {other}, options).run(hooks...);
}

/// The log-likelihood at θ, for a family whose `reference(theta)` gives it at another point.
template <ExponentialFamily M, Watcher<Eigen::VectorXd>... Hooks>
requires requires(const M& model, const Eigen::VectorXd& theta) {
  { model.reference(theta) } -> std::same_as<known_likelihood>;
}
likelihood_value log_likelihood(const M& model, const Eigen::VectorXd& theta,
                                const bridge_options& options = {}, Hooks&&... hooks) {
  return log_likelihood_solver<M>(model, theta, model.reference(theta), options).run(hooks...);
}

}  // namespace monro
