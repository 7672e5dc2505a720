#pragma once

#include <monro/core/averaged_robbins_monro.hpp>
#include <monro/core/hook_calls.hpp>
#include <monro/gain/constant_gain.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/hull.hpp>
#include <monro/methods/likelihood/newton_search.hpp>
#include <monro/methods/likelihood/pace.hpp>
#include <monro/methods/likelihood/refinement.hpp>
#include <monro/methods/likelihood/sampler.hpp>
#include <monro/parallel/thread_executor.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

namespace monro {

struct likelihood_options {
  /// `converged` means that, with this confidence, every component of θ is within `tolerance`
  /// standard errors of the exact maximum.
  double tolerance = 0.05;
  double confidence = 0.95;
  Eigen::VectorXd start = {};  ///< By default the family's `initial_estimate()`, or else 0.
  double ridge = 0;            ///< Subtracts ridge · |θ|²/2 from the log-likelihood.
  std::uint64_t seed = 0;
  int threads = 0;                         ///< For the replicas; 0 is all. The result is the same.
  std::size_t replicas = 4;                ///< From 2 to 4096.
  std::uint64_t max_sweeps = 100'000'000;  ///< Over all replicas.
};

/// An error that is not available is NaN.
struct likelihood_fit {
  monro::status status = monro::status::out_of_budget;
  Eigen::VectorXd theta;              ///< The estimate, or where the run stood when it ended.
  Eigen::VectorXd standard_error;     ///< Of the exact maximum, from the Fisher information.
  Eigen::VectorXd monte_carlo_error;  ///< The standard deviation of θ about that maximum.
  Eigen::MatrixXd covariance;         ///< The inverse of the Fisher information.
  /// With `no_finite_estimate`, a direction along which the likelihood never stops rising.
  Eigen::VectorXd escape_direction;
  /// Directions, one to a column, along which θ does not change the model.
  Eigen::MatrixXd unidentified;
  std::uint64_t sweeps = 0;
};

namespace detail::likelihood {

inline const likelihood_options& validated(const likelihood_options& options) {
  require_positive("the tolerance", options.tolerance);
  require_non_negative("the ridge", options.ridge);
  require(options.confidence > 0 && options.confidence < 1,
          "the confidence must be between 0 and 1, not ", options.confidence);
  require(options.replicas >= 2 && options.replicas <= 4096,
          "replicas must be from 2 to 4096, not ", options.replicas);
  return options;
}

template <class M>
Eigen::VectorXd starting_point(const M& model, const Eigen::VectorXd& given, Eigen::Index d) {
  require(given.size() == 0 || given.size() == d, "the start has ", given.size(),
          " values and the model has ", d, " parameters");
  if (given.size() > 0) return given;
  if constexpr (requires { model.initial_estimate(); }) return model.initial_estimate();
  return Eigen::VectorXd::Zero(d);
}

inline likelihood_fit report(const result<Eigen::VectorXd>& run, const likelihood_options& options,
                             const hull& seen, const refinement* refined) {
  const Eigen::Index d = run.theta.size();
  const Eigen::VectorXd unknown = Eigen::VectorXd::Constant(d, math::not_a_number);
  likelihood_fit fit{run.status,
                     run.theta,
                     unknown,
                     unknown,
                     unknown.replicate(1, d),
                     {},
                     {},
                     run.moves * options.replicas};
  if (run.status == status::no_finite_estimate) fit.escape_direction = seen.escape();
  if (refined == nullptr || refined->estimate().size() == 0) return fit;

  fit.unidentified = options.ridge > 0 ? Eigen::MatrixXd(d, 0) : seen.flat();
  const Eigen::VectorXd known =
      (fit.unidentified.cwiseAbs().rowwise().sum().array() > 0).select(unknown, 1);
  fit.theta = refined->estimate();
  fit.covariance = known.asDiagonal() * refined->inverse_information() * known.asDiagonal();
  fit.standard_error = fit.covariance.diagonal().cwiseSqrt();
  fit.monte_carlo_error = refined->monte_carlo_error().cwiseProduct(known);
  return fit;
}

}  // namespace detail::likelihood

/// The maximum-likelihood estimate of an exponential family, with no gain, start or k to choose. It
/// hands the run from a search to a refinement, and back for as long as that asks for it.
template <ExponentialFamily M>
class likelihood_solver {
 public:
  explicit likelihood_solver(M model, const likelihood_options& options = {})
      : model_(std::move(model)),
        options_(detail::likelihood::validated(options)),
        chain_(model_, options.ridge, options.replicas, options.seed,
               thread_executor(options.threads)),
        run_{detail::likelihood::starting_point(model_, options.start, chain_.dimension())} {
    start_search();
  }
  likelihood_solver(const likelihood_solver&) = delete;
  likelihood_solver& operator=(const likelihood_solver&) = delete;

  /// Goes on to the end, or until a hook stops it. The hooks see every step of the driver; their
  /// `moves` and `k` count the sweeps of one replica.
  template <Watcher<Eigen::VectorXd>... Hooks>
  likelihood_fit run(Hooks&&... hooks) {
    if (run_.steps == 0) (detail::start(hooks, run_.theta), ...);
    const auto verdict =
        go_on([&](const step<Eigen::VectorXd>& taken) { return detail::watch(taken, hooks...); });
    likelihood_fit fit =
        detail::likelihood::report(run_, options_, chain_.seen(), refine_ ? &*refine_ : nullptr);
    if (detail::goes_on(run_.status)) fit.status = *verdict;
    return fit;
  }

  /// Loads into a solver that was constructed with the same arguments, but for the threads.
  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_same(archive, chain_.dimension(), "parameters");
    detail::archive_if_stateful(archive, model_);
    archive(chain_, run_);
    detail::require(run_.moves <= moves(), "the saved state has made more than max_sweeps");
    detail::archive_optional(archive, refine_, [this] { start_refinement(); });
    // Starting a refinement sets these, so they come after it.
    archive(*search_, length_, steps_before_);
  }

 private:
  [[nodiscard]] std::uint64_t moves() const { return options_.max_sweeps / options_.replicas; }
  // The second stage takes about 32 steps, so a longer k could not finish within the budget.
  [[nodiscard]] std::uint64_t longest() const {
    return std::max<std::uint64_t>(moves() / 32, 1024);
  }

  void start_search() {
    refine_.reset();
    search_.emplace(chain_, length_, longest());
  }

  void start_refinement() {
    refine_.emplace(chain_.last(), chain_.seen().rank(), length_, options_.tolerance,
                    options_.confidence);
    steps_before_ = run_.steps;
  }

  // The stage judges each step before the user's verdict is heeded, so a pause changes nothing.
  std::optional<status> go_on(
      const std::function<std::optional<status>(const step<Eigen::VectorXd>&)>& watch) {
    std::optional<status> verdict;
    const auto show = [&](const step<Eigen::VectorXd>& taken) { verdict = watch(taken); };
    const auto obey = [&](const step<Eigen::VectorXd>& /*taken*/) { return verdict.has_value(); };
    const auto run_stage = [&](const auto& gain, auto& stage) {
      run_ = averaged_robbins_monro(run_, chain_, gain, length_,
                                    {.steps = unlimited, .moves = moves() - run_.moves}, stage,
                                    show, obey);
      if (run_.refused_length > longest()) run_.status = status::not_mixing;
      return run_.status == status::completed;
    };
    const auto falling = [this](std::uint64_t n) {
      return 1 / static_cast<double>(n - steps_before_ + 1);
    };
    while (!verdict && detail::goes_on(run_.status)) {
      if (refine_) {
        if (run_stage(falling, *refine_)) start_search();
      } else if (run_stage(constant_gain{1}, *search_)) {
        start_refinement();
      }
    }
    return verdict;
  }

  M model_;
  likelihood_options options_;
  detail::likelihood::sampler<M, thread_executor> chain_;
  result<Eigen::VectorXd> run_;
  detail::likelihood::pace length_;
  std::optional<detail::likelihood::newton_search> search_;
  std::optional<detail::likelihood::refinement> refine_;
  std::uint64_t steps_before_ = 0;  // the refinement
};

/// Runs a `likelihood_solver`.
template <ExponentialFamily M, Watcher<Eigen::VectorXd>... Hooks>
likelihood_fit maximum_likelihood(M model, const likelihood_options& options = {},
                                  Hooks&&... hooks) {
  return likelihood_solver<M>(std::move(model), options).run(hooks...);
}

}  // namespace monro
