#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/result.hpp>
#include <monro/gain/constant_gain.hpp>
#include <monro/hooks/newton_trust_region.hpp>
#include <monro/length/adaptive_length.hpp>
#include <monro/length/recentred_kappa.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/elementary.hpp>
#include <monro/models/boltzmann/escape.hpp>
#include <monro/models/boltzmann/information.hpp>
#include <monro/models/boltzmann/options.hpp>
#include <monro/models/boltzmann/step_errors.hpp>
#include <monro/models/boltzmann/survey.hpp>
#include <monro/random/generator.hpp>
#include <monro/solver/allowance.hpp>
#include <monro/solver/solver.hpp>
#include <monro/solver/version_1.hpp>
#include <monro/statistics/start_bias.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

namespace monro::detail::boltzmann {

/// The `Method` of `fit_boltzmann`. It is its own stopping rule, and its own chain, whose drift is
/// a Newton step within a trust region. Every step has new chains, so its error owes nothing to the
/// last. The graph and the data must outlive it.
template <Executor E>
class method {
  using array = math::array;

 public:
  using parameter_type = Eigen::VectorXd;
  using run_type = result<Eigen::VectorXd>;
  static constexpr bool starts_with_next = true;

  method(const pairwise_graph& graph, const pairwise_data& data, const boltzmann_options& options,
         E executor)
      : graph_(graph),
        data_(data),
        goal_(options.tolerance * options.tolerance),
        ridge_(options.ridge / data.weight()),
        executor_(std::move(executor)),
        rng_(options.seed),
        kappa_(static_cast<double>(std::max(shortest, 2 * fewest_kept(graph)))),
        escape_(ridge_ == 0 ? escape_by_absence(graph, data) : array()) {}
  method(const method&) = delete;
  method& operator=(const method&) = delete;

  auto stage(const allowance& /*left*/) {
    return monro::stage(*this, constant_gain{1}, length_, *this).of_replicas(survey_chains);
  }

  void average(const Eigen::VectorXd& theta, std::uint64_t k, Eigen::VectorXd& drift) {
    const survey<E> seen(graph_, data_, theta, k, kept_states(graph_, k, boost_), rng_(),
                         executor_);
    const factored_information<> information(seen.information(), ridge_, seen.states());
    const array gradients = seen.residuals() - ridge_ * array(theta);
    const array whitened = information.whiten(gradients), steps = information.unwhiten(whitened);
    const array newton = steps.row_means();
    const start_bias sizes(std::sqrt(data_.weight()) * whitened);
    const step_reach reach(seen, newton, ridge_ == 0 && sizes.signal < 1);
    escape_ = reach.escape;
    errors_ = {sizes, false};
    standard_error_ = monte_carlo_error_ = {};
    if (information.is_observed() && errors_.may_meet(std::max(goal_, usual_goal)) &&
        escape_.empty())
      measure_errors(information, steps, reach.nats < quadratic_nats);

    drift = newton.vector();
    if (verdict()) return;
    lengthen(static_cast<double>(k));
    drift = confined(theta, gradients.row_means(), newton, reach.nats).vector();
    if (region_.shortened()) errors_.cut();
  }

  [[nodiscard]] std::optional<status> stop(const step<Eigen::VectorXd>& /*taken*/) const {
    return verdict();
  }
  [[nodiscard]] bool stage_has_ended() const { return verdict().has_value(); }
  std::optional<status> next(const run_type& run, const allowance& /*left*/) {
    if (run.status == status::diverged) return status::diverged;
    if (!verdict() && errors_.trusted()) lengthen(kappa_.measured());
    return verdict();
  }
  [[nodiscard]] bool reopens(const run_type& /*run*/, status ended,
                             const allowance& /*left*/) const {
    return ended == status::converged && !verdict();
  }

  [[nodiscard]] boltzmann_fit report(const run_type& run, status outcome,
                                     const allowance& left) const {
    if (outcome == status::out_of_budget && errors_.starts_disagree(goal_))
      outcome = status::not_mixing;
    const array unknown(run.theta.size(), 1, math::not_a_number);
    const bool known = !standard_error_.empty();
    return {outcome,
            run.theta,
            (known ? standard_error_ : unknown).vector(),
            (known ? monte_carlo_error_ : unknown).vector(),
            escape_.vector(),
            left.moves(),
            reason(run, outcome, left)};
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive,
                   "rng kappa length boost region errors standard_error monte_carlo_error escape",
                   rng_, kappa_, length_, boost_, region_, errors_, standard_error_,
                   monte_carlo_error_, escape_);
    const auto fits = [&](const array& x) { return x.size() == spin_parameters(graph_); };
    require_sound(
        (escape_.empty() || fits(escape_)) &&
            (standard_error_.empty() || (fits(standard_error_) && fits(monte_carlo_error_))),
        "a size");
  }

  /// Reads version 1 from after its first word to its end, and returns θ and the counts. It takes
  /// over k, and draws on from a stream that the saved one names.
  template <class Archive>
  run_type read_version_1(Archive& archive, std::uint64_t first_word) {
    using word = std::uint64_t;
    version_1_reader in(archive);
    rng_ = generator(first_word);
    in.template skip<word, word, word>();
    kappa_.set_measured(static_cast<double>(in.template next<word>()));
    boost_ = in.template next<word>();
    in.template skip<double, double, std::uint8_t, word>();
    for (int vectors = 4; vectors > 0; --vectors) {
      const auto size = in.matrix().size();
      require_sound(size == 0 || size == spin_parameters(graph_), "a size");
    }
    return in.run(spin_parameters(graph_));
  }

 private:
  static constexpr std::uint64_t shortest = 16;  // whose burn-in is under half of it
  /// The errors are measured from where the default tolerance would, so that a run to a smaller one
  /// has them if it is cut short.
  static constexpr double usual_goal =
      boltzmann_options::usual_tolerance * boltzmann_options::usual_tolerance;
  static constexpr std::uint64_t largest_boost = 1024;
  /// The covariance is taken as constant over a step that changes no log-probability by this much.
  static constexpr double quadratic_nats = 0.5;
  /// A step of the largest trust radius is one standard error of a single row. It may also change a
  /// state's log-probability by 8, and a coupling by ½, past which a model may freeze.
  static constexpr trust_radii radii{.first = 1, .most = 1, .growth = 1.5};
  static constexpr double trusted_nats = 8;
  static constexpr double trusted_coupling = 0.5;

  [[nodiscard]] std::optional<status> verdict() const {
    if (!escape_.empty()) return status::no_finite_estimate;
    return errors_.meet(goal_) ? std::optional(status::converged) : std::nullopt;
  }

  void lengthen(double k) { kappa_.set_measured(std::floor(k * errors_.lengthening(goal_))); }

  template <class Information>
  void measure_errors(const Information& information, const array& steps, bool is_quadratic) {
    const std::optional<array> variances = information.variances();
    if (!variances) {
      boost_ = std::min(2 * boost_, largest_boost);
      return;
    }
    standard_error_ = (*variances / data_.weight()).sqrt();
    const start_bias sizes(steps / standard_error_);
    monte_carlo_error_ = sizes.error * standard_error_;
    errors_ = {sizes, is_quadratic};
  }

  array confined(const array& theta, const array& gradient, const array& newton, double nats) {
    if (!region_.fell_short(gradient)) kappa_.centre_on(theta, newton);
    region_.overshot(gradient) ? region_.shrink() : region_.grow();
    double length = std::max(std::sqrt(dot(newton, gradient)), nats / trusted_nats);
    for (auto a = static_cast<array::index>(graph_.sites()); a < newton.size(); ++a)
      length = std::max(length, std::abs(newton[a]) / trusted_coupling);
    return region_.step(gradient, newton, length);
  }

  [[nodiscard]] std::string reason(const run_type& run, status outcome,
                                   const allowance& left) const {
    if (outcome == status::converged) return "the tolerance is met, from both kinds of start";
    if (outcome == status::diverged) return message("step ", run.failed_step, " was not finite");
    if (outcome == status::no_finite_estimate) {
      return run.steps == 0 ? "a value, or a pair of values on an edge, never occurs"
                            : "no simulated state beats the data along the escape direction";
    }
    return message(left.shortage(run),
                   outcome == status::not_mixing
                       ? " while chains from random starts and from the data disagreed"
                   : standard_error_.empty() ? " before the standard errors could be measured"
                                             : " before the tolerance was met");
  }

  const pairwise_graph& graph_;
  const pairwise_data& data_;
  double goal_;
  double ridge_;  // for each row
  E executor_;
  generator rng_;
  recentred_kappa kappa_;
  adaptive_length<std::reference_wrapper<recentred_kappa>> length_{std::ref(kappa_)};
  std::uint64_t boost_ = 1;  // of the states that are kept
  newton_trust_region region_{radii};
  step_errors errors_;
  array standard_error_;
  array monte_carlo_error_;
  array escape_;
};

}  // namespace monro::detail::boltzmann
