#pragma once

#include <monro/core/averaged_robbins_monro.hpp>
#include <monro/gain/constant_gain.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/dense_slope.hpp>
#include <monro/methods/solve/diagonal_slope.hpp>
#include <monro/methods/solve/find_root.hpp>
#include <monro/methods/solve/options.hpp>
#include <monro/methods/solve/refinement.hpp>
#include <monro/methods/solve/search.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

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
class staged_run final : public any_run {
 public:
  staged_run(const VectorXd& start, any_chain& chain, double epsilon, solve_options options)
      : options_(std::move(options)),
        dense_(options_.jacobian || dimension(start) <= options_.dense_limit),
        source_(chain, options_.max_moves, epsilon),
        block_(source_, dense_ ? std::max<Index>(64, 4 * start.size()) : 64),
        // Finding the root and bounding it take some thousands of mixing times.
        seek_(shared_, start, std::max(static_cast<double>(options_.max_moves) / 4096, 16.0)),
        run_{start} {}

  [[nodiscard]] bool started() const override { return run_.steps > 0; }

  solution<VectorXd> go_on(const watcher& watch) override {
    std::optional<status> verdict;
    try {
      while (!verdict && goes_on(run_.status)) run_stage(watch, verdict);
    } catch (const moves_spent&) {
      const bool unmixed =
          shared_.held_by >= obstacle::slow && shared_.held_by <= obstacle::history;
      run_.status = unmixed ? status::not_mixing : status::out_of_budget;
    }
    solution<VectorXd> fit = report();
    if (goes_on(run_.status)) {
      fit.status = *verdict;
      fit.reason = "a hook stopped the run";
    }
    return fit;
  }

  void serialize(any_archive& archive) override {
    archive(run_, source_, shared_.model, block_, length_, shared_.held_by, seek_);
    archive_optional(archive, refine_, [this] { refine_.emplace(shared_, options_, run_); });
  }

 private:
  // The stage judges each step before the user's verdict is heeded, so a pause changes nothing.
  void run_stage(const watcher& watch, std::optional<status>& verdict) {
    // It keeps the last good step for when a probe runs out of moves in the middle of the next.
    const auto record = [&](const step<VectorXd>& taken) {
      run_.theta = taken.theta;
      run_.steps = taken.n;
      verdict = watch({taken.n, taken.theta, taken.drift, taken.gain, taken.k, source_.moves()});
    };
    const auto obey = [&verdict](const step<VectorXd>& /*taken*/) { return verdict.has_value(); };
    const budget limits{.steps = unlimited, .moves = unlimited};
    if (!refine_) {
      run_ = averaged_robbins_monro(run_, block_, constant_gain{1}, length_, limits, record, seek_,
                                    obey);
      if (run_.status == status::completed) refine_.emplace(shared_, options_, run_);
      return;
    }
    refinement& stage = *refine_;
    run_ = averaged_robbins_monro(
        run_, stage, [&stage](std::uint64_t n) { return stage.gain(n); },
        [&stage](std::uint64_t, const VectorXd&) { return stage.length(); }, limits, record, stage,
        obey);
    if (run_.status == status::completed) refine_.reset();
  }

  [[nodiscard]] solution<VectorXd> report() const {
    const Index d = run_.theta.size();
    const bool repelled = shared_.held_by == obstacle::distance && seek_.repelled();
    solution<VectorXd> fit;
    fit.status = run_.status;
    fit.reason = reason_for(run_, repelled ? obstacle::repelled : shared_.held_by);
    fit.theta = run_.theta;
    fit.lower = fit.upper = fit.monte_carlo_error = VectorXd::Constant(d, math::not_a_number);
    if (dense_) fit.covariance.setConstant(d, d, math::not_a_number);
    if (shared_.held_by >= obstacle::no_root) fit.escape_direction = seek_.escape();
    fit.steps = run_.steps;
    fit.moves = source_.moves();
    fit.failed_step = run_.failed_step;
    fit.failed_component = run_.failed_component;
    if (refine_ && run_.status != status::diverged && run_.status != status::not_mixing)
      add_estimate(fit, *refine_, shared_);
    return fit;
  }

  solve_options options_;
  bool dense_;
  field source_;
  dense_slope whole_{source_, options_};
  diagonal_slope diagonal_{source_};
  survey block_;
  pace length_{block_.span()};
  context shared_{source_, dense_ ? static_cast<slope&>(whole_) : diagonal_, block_, length_,
                  dense_};
  search seek_;
  std::optional<refinement> refine_;
  result<VectorXd> run_;
};

// NOLINTNEXTLINE(misc-definitions-in-headers)
MONRO_SOLVE_LINKAGE std::unique_ptr<any_run> find_root(const VectorXd& start, any_chain& chain,
                                                       double epsilon,
                                                       const solve_options& options) {
  return std::make_unique<staged_run>(start, chain, epsilon, options);
}

}  // namespace monro::detail::solver
