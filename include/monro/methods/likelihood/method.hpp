#pragma once

#include <monro/core/result.hpp>
#include <monro/length/adaptive_length.hpp>
#include <monro/length/recentred_kappa.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/elementary.hpp>
#include <monro/methods/likelihood/newton_search.hpp>
#include <monro/methods/likelihood/options.hpp>
#include <monro/methods/likelihood/refinement.hpp>
#include <monro/methods/likelihood/score_chain.hpp>
#include <monro/solver/allowance.hpp>
#include <monro/solver/solver.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace monro::detail::likelihood {

/// The `Method` of `maximum_likelihood`. It hands the run from a search to a refinement, and back
/// for as long as that asks for it. It is the preconditioner and stopping rule of both.
class method {
  using decision = refinement::decision;

  // 1 in a search, and then 1/2, 1/3, ...
  struct stage_gain {
    std::optional<std::uint64_t> steps_before;

    double operator()(std::uint64_t n) const {
      return steps_before ? 1 / static_cast<double>(n - *steps_before + 1) : 1;
    }
  };

  struct power_of_two {
    const recentred_kappa* kappa;

    double operator()(const Eigen::VectorXd& theta) const {
      return std::exp2(std::ceil(std::log2((*kappa)(theta))));
    }
  };

 public:
  using parameter_type = Eigen::VectorXd;
  using run_type = result<Eigen::VectorXd>;

  method(any_family family, const likelihood_options& options, const limits& given)
      : goal_{options.tolerance, options.confidence, family.hidden},
        longest_(std::max(given.max_moves / options.replicas / refinement::most_batches,
                          always_affordable)),
        chain_(std::move(family), options.ridge) {}
  method(const method&) = delete;
  method& operator=(const method&) = delete;

  auto stage(const allowance& /*left*/) {
    const stage_gain gain{refinement_ ? std::optional(steps_before_) : std::nullopt};
    return monro::stage(chain_, gain, length_, *this).of_replicas(chain_.family().replicas);
  }

  [[gnu::noinline]] void precondition(const Eigen::VectorXd& theta, Eigen::VectorXd& drift) {
    drift = (refinement_ ? refinement_->step(theta, drift, chain_.last())
                         : search_.step(theta, chain_.last(), chain_.seen(), kappa_))
                .vector();
  }

  std::optional<status> stop(const step<Eigen::VectorXd>& /*taken*/) {
    return stage_has_ended() ? std::optional(status::completed) : std::nullopt;
  }

  bool stage_has_ended() {
    return refinement_ ? refinement_->decide(goal_) != decision::go_on
                       : search_.verdict(longest_).has_value();
  }

  std::optional<status> next(const run_type& run, const allowance& /*left*/) {
    if (run.status == status::diverged) return status::diverged;
    if (!refinement_) {
      const std::optional<status> verdict = search_.verdict(longest_);
      if (verdict != status::completed) return verdict;
      start_refinement();
      kappa_.set_measured(static_cast<double>(chain_.last().k));
      steps_before_ = run.steps;
      return std::nullopt;
    }
    const decision made = refinement_->decide(goal_);
    if (made == decision::converged) return status::converged;
    if (made == decision::search_again) {
      kappa_.set_measured(refinement_->next_length());
      refinement_.reset();
      search_ = new_search();
    }
    return std::nullopt;
  }

  bool reopens(const run_type& /*run*/, status verdict, const allowance& /*left*/) {
    if (verdict == status::diverged) return false;
    return refinement_ ? refinement_->decide(goal_) != decision::converged
                       : search_.verdict(longest_) != verdict;
  }

  [[nodiscard, gnu::cold]] likelihood_fit report(const run_type& run, status outcome,
                                                 const allowance& left) const {
    if (outcome == status::out_of_budget && run.refused_length > longest_)
      outcome = status::not_mixing;
    likelihood_fit fit;
    fit.status = outcome;
    fit.reason = reason(run, outcome, left);
    fit.sweeps = left.moves();
    fit.theta = run.theta;
    if (outcome == status::no_finite_estimate)
      fit.escape_direction = chain_.seen().escape().vector();

    const index d = run.theta.size();
    array error(d, 1, math::not_a_number), covariance(d, d, math::not_a_number);
    if (refinement_ && !refinement_->estimate().theta.empty()) {
      const newton_estimate& found = refinement_->estimate();
      const array flat = chain_.last().ridge > 0 ? array(d, 0) : chain_.seen().flat();
      const array known = (flat.abs().row_sums() > 0).select(math::not_a_number, 1);
      fit.theta = found.theta.vector();
      fit.unidentified = flat.matrix();
      error = known * found.error;
      covariance = known * found.covariance * known.transpose();
    }
    fit.covariance = covariance.matrix();
    fit.standard_error = covariance.diagonal().sqrt().vector();
    fit.monte_carlo_error = error.vector();
    return fit;
  }

  /// Starts a search where another run stood, with its k and the statistics that it had seen.
  void resume_from(std::uint64_t k, std::uint64_t moves, const array& seen) {
    kappa_.set_measured(static_cast<double>(k));
    chain_.set_moves(moves);
    chain_.seen().add(seen);
    refinement_.reset();
    search_ = new_search();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_same(archive, chain_.family().replicas, "replicas");
    archive_fields(archive, "chain kappa length search steps_before", chain_, kappa_, length_,
                   search_, steps_before_);
    archive_optional(archive, refinement_, [this] { start_refinement(); });
  }

 private:
  /// A k up to this is never taken for slow mixing, however small the budget.
  static constexpr std::uint64_t always_affordable = 1024;

  [[nodiscard]] newton_search new_search() const {
    return newton_search(!chain_.family().dispersed.empty());
  }

  void start_refinement() {
    refinement_.emplace(chain_.seen().dimension(), chain_.family().replicas, chain_.seen().rank(),
                        chain_.last().k);
  }

  [[nodiscard]] std::string reason(const run_type& run, status outcome,
                                   const allowance& left) const {
    if (outcome == status::converged) return "the tolerance is met, and the replicas agree";
    if (outcome == status::no_finite_estimate)
      return "no simulated state beats the data along the escape direction";
    if (outcome == status::diverged)
      return message("a statistic or the step was not finite at step ", run.failed_step);
    const bool search_gave_up = !refinement_ && search_.verdict(longest_).has_value();
    if (search_gave_up && search_.length().unresolvable())
      return "the data holds too small a share of the information to measure";
    if (search_gave_up || outcome == status::not_mixing) {
      return message(outcome == status::not_mixing ? "the chains need" : "the search needs",
                     " over ", longest_, " sweeps a step, which is more than the budget allows");
    }
    return message(left.shortage(run), refinement_ ? " before the tolerance was met"
                                                   : " in the search for the maximum");
  }

  accuracy goal_;
  std::uint64_t longest_;  // the k past which a refinement could not finish within the budget
  score_chain chain_;
  recentred_kappa kappa_{static_cast<double>(score_chain::shortest)};
  adaptive_length<power_of_two> length_{power_of_two{&kappa_}};
  newton_search search_ = new_search();
  std::optional<refinement> refinement_;
  std::uint64_t steps_before_ = 0;  // the refinement
};

}  // namespace monro::detail::likelihood
