#pragma once

#include <monro/core/averaged_robbins_monro.hpp>
#include <monro/gain/constant_gain.hpp>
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

inline void validate(const likelihood_options& options) {
  require_positive("the tolerance", options.tolerance);
  require_non_negative("the ridge", options.ridge);
  require(options.confidence > 0 && options.confidence < 1,
          "the confidence must be between 0 and 1, not ", options.confidence);
  require(options.replicas >= 2 && options.replicas <= 4096,
          "replicas must be from 2 to 4096, not ", options.replicas);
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

/// The maximum-likelihood estimate of an exponential family, with no gain, start or k to choose.
/// The hooks see every step of the driver; their `moves` and `k` count the sweeps of one replica.
template <ExponentialFamily M, Watcher<Eigen::VectorXd>... Hooks>
likelihood_fit maximum_likelihood(M model, const likelihood_options& options = {},
                                  Hooks&&... hooks) {
  using namespace detail::likelihood;
  validate(options);
  sampler chain(model, options.ridge, options.replicas, options.seed,
                thread_executor(options.threads));
  const hull& seen = chain.seen();
  pace length;
  result<Eigen::VectorXd> run{starting_point(model, options.start, chain.dimension())};
  const std::uint64_t moves = options.max_sweeps / options.replicas;
  // The second stage takes about 32 steps, so a longer k could not finish within the budget.
  const std::uint64_t longest = std::max<std::uint64_t>(moves / 32, 1024);
  const auto run_stage = [&](const auto& gain, auto& stage) {
    run = averaged_robbins_monro(run, chain, gain, length,
                                 {.steps = unlimited, .moves = moves - run.moves}, stage, hooks...);
    if (run.refused_length > longest) run.status = status::not_mixing;
    return run.status != status::completed;
  };

  while (true) {
    newton_search search(chain, length, longest);
    if (run_stage(constant_gain{1}, search)) return report(run, options, seen, nullptr);

    refinement refine(chain.last(), seen.rank(), length, options.tolerance, options.confidence);
    const auto gain = [before = run.steps](std::uint64_t n) {
      return 1 / static_cast<double>(n - before + 1);
    };
    if (run_stage(gain, refine)) return report(run, options, seen, &refine);
  }
}

}  // namespace monro
