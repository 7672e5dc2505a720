#pragma once

#include <monro/core/averaged_robbins_monro.hpp>
#include <monro/gain/constant_gain.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/solve/dense_slope.hpp>
#include <monro/methods/solve/diagonal_slope.hpp>
#include <monro/methods/solve/find_root.hpp>
#include <monro/methods/solve/options.hpp>
#include <monro/methods/solve/refinement.hpp>
#include <monro/methods/solve/search.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

namespace monro::detail::solver {

inline const char* describe(obstacle cause) {
  switch (cause) {
    case obstacle::distance: return "the mean of f is still far from 0";
    case obstacle::flat:
      return "the mean of f is lost in its noise and has no measurable attracting slope: the root "
             "may be degenerate or at infinity";
    case obstacle::slow: return "the chain stays correlated over the longest blocks it can afford";
    case obstacle::constant:
      return "f never varies for some component: the chain is stuck, or there is no noise to "
             "measure an error by";
    case obstacle::replicas: return "replicas from different starts disagree about the mean of f";
    case obstacle::history:
      return "a fresh chain disagrees with the persistent one about the mean of f";
    case obstacle::precision: return "a root was found, but not yet to the tolerance";
    case obstacle::no_root:
      return "theta left every bound: the field has no root that way, or the chain is trapped";
    case obstacle::repelled: return "the field repels theta: steps add f, so check its sign";
  }
  return "";
}

inline std::string reason_for(const result<VectorXd>& run, obstacle cause) {
  if (run.failed_step > 0) {
    return message("component ", run.failed_component, " was not finite in step ", run.failed_step);
  }
  if (run.status == status::converged) return "every interval is within the tolerance";
  if (run.status == status::out_of_budget) return message("the moves ran out: ", describe(cause));
  return describe(cause);
}

inline void add_estimate(solution<VectorXd>& fit, const refinement& refined,
                         const context& shared) {
  const estimate& found = refined.found();
  if (found.theta.size() == 0) return;
  fit.unidentified = shared.model.unidentified();
  VectorXd known = VectorXd::Ones(found.theta.size());
  if (fit.unidentified.cols() > 0)
    known = (row_norms(fit.unidentified) > 0).select(math::not_a_number, known);
  const VectorXd reach = refined.half_widths() * known.array();
  fit.theta = found.theta;
  fit.monte_carlo_error = found.error * known.array();
  fit.lower = found.theta - reach;
  fit.upper = found.theta + reach;
  fit.jacobian = shared.model.jacobian();
  if (!shared.dense) return;
  const MatrixXd scatter = known.asDiagonal() * found.scatter;
  fit.covariance = times(scatter, scatter.transpose());
}

/// Hands the run from the search to the refinement, and back for as long as that asks for it.
// NOLINTNEXTLINE(misc-definitions-in-headers)
MONRO_SOLVE_LINKAGE solution<VectorXd> find_root(const VectorXd& start, any_chain& chain,
                                                 double epsilon, const solve_options& options,
                                                 const watcher& watch) {
  const bool dense = options.jacobian || dimension(start) <= options.dense_limit;
  field source(chain, options.max_moves, epsilon);
  dense_slope whole(source, options);
  diagonal_slope diagonal(source);
  survey block(source, dense ? std::max<Index>(64, 4 * start.size()) : 64);
  pace length(block.span());
  context shared{source, dense ? static_cast<slope&>(whole) : diagonal, block, length, dense};
  // Finding the root and bounding it take some thousands of mixing times.
  search seek(shared, start, std::max(static_cast<double>(options.max_moves) / 4096, 16.0));
  std::optional<refinement> refine;

  result<VectorXd> run{start};
  std::optional<status> verdict;
  // It keeps the last good step for when a probe runs out of moves in the middle of the next.
  const auto record = [&](const step<VectorXd>& taken) {
    run.theta = taken.theta;
    run.steps = taken.n;
    verdict = watch({taken.n, taken.theta, taken.drift, taken.gain, taken.k, source.moves()});
  };
  const auto obey = [&verdict](const step<VectorXd>& /*taken*/) { return verdict; };
  const budget limits{.steps = unlimited, .moves = unlimited};
  try {
    while (run.status == status::completed && !verdict) {
      refine.reset();
      run =
          averaged_robbins_monro(run, block, constant_gain{1}, length, limits, record, obey, seek);
      if (run.status != status::completed || verdict) break;
      refinement& stage = refine.emplace(shared, options, run);
      run = averaged_robbins_monro(
          run, stage, [&stage](std::uint64_t n) { return stage.gain(n); },
          [&stage](std::uint64_t, const VectorXd&) { return stage.length(); }, limits, record, obey,
          stage);
    }
  } catch (const moves_spent&) {
    const bool unmixed = shared.held_by >= obstacle::slow && shared.held_by <= obstacle::history;
    run.status = unmixed ? status::not_mixing : status::out_of_budget;
  }

  const bool repelled = shared.held_by == obstacle::distance && seek.repelled();
  solution<VectorXd> fit;
  fit.status = run.status;
  fit.reason = verdict ? "a hook stopped the run"
                       : reason_for(run, repelled ? obstacle::repelled : shared.held_by);
  fit.theta = run.theta;
  fit.lower = fit.upper = fit.monte_carlo_error =
      VectorXd::Constant(start.size(), math::not_a_number);
  if (dense) fit.covariance.setConstant(start.size(), start.size(), math::not_a_number);
  if (shared.held_by >= obstacle::no_root) fit.escape_direction = seek.escape();
  fit.steps = run.steps;
  fit.moves = source.moves();
  fit.failed_step = run.failed_step;
  fit.failed_component = run.failed_component;
  if (refine && run.status != status::diverged && run.status != status::not_mixing)
    add_estimate(fit, *refine, shared);
  return fit;
}

}  // namespace monro::detail::solver
