#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/elementary.hpp>
#include <monro/models/boltzmann/survey.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

namespace monro {

struct boltzmann_options {
  /// `converged` means that, with about 95% confidence, θ is within this many standard errors of
  /// the exact maximum, as a root mean square over its components.
  double tolerance = 0.05;
  double ridge = 0;  ///< Subtracts ridge · |θ|²/2 from the log-likelihood.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 is all. The result is the same.
  /// Over all chains. By default 100 rows/tolerance², and at least 50 million.
  std::optional<std::uint64_t> max_sweeps = std::nullopt;
};

/// In the form of `to_spin_form`. The errors are empty unless the fit came near the maximum.
struct boltzmann_fit {
  monro::status status = monro::status::out_of_budget;
  Eigen::VectorXd theta = {};
  Eigen::VectorXd standard_error = {};     ///< Of the exact maximum, from the Fisher information.
  Eigen::VectorXd monte_carlo_error = {};  ///< The standard deviation of θ about that maximum.
  /// With `no_finite_estimate`, a direction along which the likelihood never stops rising.
  Eigen::VectorXd escape_direction = {};
  std::uint64_t sweeps = 0;
};

namespace detail::boltzmann {

/// Mean squares over the components of the groups' Newton steps, which are in standard errors.
struct scatter {
  explicit scatter(const Eigen::MatrixXd& steps) {
    constexpr int half = survey::groups / 2;
    const auto d = static_cast<double>(steps.rows());
    const Eigen::VectorXd fresh = steps.leftCols(half).rowwise().mean();
    const Eigen::VectorXd other = steps.rightCols(half).rowwise().mean();
    Eigen::MatrixXd spread = steps;
    spread.leftCols(half).colwise() -= fresh;
    spread.rightCols(half).colwise() -= other;
    errors = spread.rowwise().norm() / std::sqrt(survey::groups * (survey::groups - 2));
    step = (fresh + other).squaredNorm() / 4 / d;
    noise = errors.squaredNorm() / d;
    // A sum of squares is about a χ² with Satterthwaite's degrees of freedom.
    const double unevenness =
        spread.transpose().lazyProduct(spread).norm() / std::max(spread.squaredNorm(), 1e-300);
    noise_limit = noise * (1 + 2 * std::sqrt(2.0) * unevenness);
    bias = std::max((fresh - other).squaredNorm() / 4 / d - noise_limit, 0.0);
  }

  Eigen::VectorXd errors;
  double step;
  double noise;
  double noise_limit;  ///< At about 95%.
  double bias;         ///< What chance leaves unexplained between the two kinds of start.
};

/// A `Chain` whose drift is a Newton step within a trust region, with the averaging length and the
/// stopping rule that go with it. Every step has new chains, so its error owes nothing to the last.
class newton_chain {
 public:
  newton_chain(const pairwise_graph& graph, const pairwise_data& data,
               const boltzmann_options& options)
      : graph_(graph),
        data_(data),
        tolerance_(options.tolerance),
        ridge_(options.ridge / data.weight()),
        executor_(options.threads),
        rng_(options.seed),
        k_(std::max<std::uint64_t>(16, 2 * fewest_kept())) {}

  [[nodiscard]] std::uint64_t length() const { return k_; }
  /// Its θ is left empty, and its status is that of a fit that ends now.
  [[nodiscard]] const boltzmann_fit& findings() const { return found_; }

  void average(const Eigen::VectorXd& theta, std::uint64_t k, Eigen::VectorXd& drift) {
    const survey seen(graph_, data_, theta, k, kept(k), rng_(), executor_);
    const bool is_observed = factorise(seen);
    const Eigen::MatrixXd whitened =
        factor_.matrixL().solve(Eigen::MatrixXd(seen.residuals().colwise() - ridge_ * theta));
    const Eigen::MatrixXd steps = factor_.matrixU().solve(whitened);
    drift = steps.rowwise().mean();
    scatter sizes(std::sqrt(data_.weight()) * whitened);

    found_ = {.sweeps = found_.sweeps + k * survey::chains};
    const double reach = sample_along(seen, drift, sizes);
    const double square = tolerance_ * tolerance_;
    bool settled = false;
    if (is_observed && sizes.step <= 36 * square && found_.escape_direction.size() == 0) {
      settled = measure_errors(seen, steps, sizes) && reach < 0.5;
    }
    // A Newton step errs by up to a fifth of itself, from the information's noise and its change.
    if (settled && sizes.noise_limit + sizes.bias + sizes.step / 25 <= square) {
      found_.status = status::converged;
    } else if (found_.status != status::no_finite_estimate) {
      if (sizes.bias > std::max(square, sizes.noise)) found_.status = status::not_mixing;
      lengthen(sizes, settled);
      confine(drift, seen.residuals().rowwise().mean() - ridge_ * theta, reach);
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_value(archive, rng_, k_, boost_, radius_, last_slope_, found_.status, found_.sweeps);
    archive_resized(archive, last_step_, found_.standard_error, found_.monte_carlo_error,
                    found_.escape_direction);
    for (const auto* each : {&last_step_, &found_.standard_error, &found_.monte_carlo_error,
                             &found_.escape_direction}) {
      require_sound(each->size() == 0 || each->size() == spin_parameters(graph_), "a size");
    }
  }

 private:
  [[nodiscard]] std::uint64_t fewest_kept() const {
    return 1 + 8 * spin_parameters(graph_) / survey::chains;
  }

  // As many states as take a quarter of the time of the sweeps to multiply out.
  [[nodiscard]] std::uint64_t kept(std::uint64_t k) const {
    const auto d = static_cast<std::uint64_t>(spin_parameters(graph_));
    const std::uint64_t wanted = std::max(fewest_kept(), k / (2 + d * d / 600 / graph_.sites()));
    return std::clamp<std::uint64_t>(wanted * boost_, 1, std::min<std::uint64_t>(k, 16'384));
  }

  // As if one state differed in each statistic, so that a rare one is never taken for a constant.
  static double floor_of(const survey& seen) { return 4 / static_cast<double>(seen.states()); }

  // Far from the maximum the observed information need not be positive, and the complete one
  // stands in.
  bool factorise(const survey& seen) {
    complete_ = seen.covariance();
    complete_.diagonal().array() += ridge_ + floor_of(seen);
    if (data_.incomplete().rows.rows() > 0) {
      Eigen::MatrixXd observed = complete_;
      seen.subtract_missing(observed);
      if (factor_.compute(observed).info() == Eigen::Success) return true;
    }
    factor_.compute(complete_);
    return data_.incomplete().rows.rows() == 0;
  }

  // Returns the most that the step changes the log-probability of a state. Towards a face of the
  // hull it stays near 1 however small the step is in standard errors, and all the data is on top.
  double sample_along(const survey& seen, const Eigen::VectorXd& step, const scatter& sizes) {
    const double largest = step.cwiseAbs().maxCoeff();
    if (largest < 0.03) return 0;
    const survey::span model = seen.of_model(step);
    const double mean = model.sum / static_cast<double>(seen.states());
    const double gap = mean - model.lowest;
    if (ridge_ == 0 && gap > 0.3 && sizes.step < 1 &&
        model.highest - seen.of_data(step).lowest < gap / 4) {
      found_.status = status::no_finite_estimate;
      found_.escape_direction = (step.array().abs() > largest / 10).select(step / largest, 0);
    }
    return std::max(gap, model.highest - mean);
  }

  // Returns whether the information rests on enough states.
  bool measure_errors(const survey& seen, const Eigen::MatrixXd& steps, scatter& sizes) {
    const Eigen::Index d = steps.rows();
    Eigen::MatrixXd inverse_root = Eigen::MatrixXd::Identity(d, d);
    factor_.matrixL().solveInPlace(inverse_root);
    const Eigen::VectorXd variances = inverse_root.colwise().squaredNorm();
    if (Eigen::Index(seen.states()) < 32 * d || variances.maxCoeff() * floor_of(seen) > 0.03 ||
        !outweighs_noise(seen, variances)) {
      boost_ = std::min<std::uint64_t>(2 * boost_, 1024);
      return false;
    }
    found_.standard_error = (variances / data_.weight()).cwiseSqrt();
    sizes = scatter(steps.array().colwise() / found_.standard_error.array());
    found_.monte_carlo_error = sizes.errors.cwiseProduct(found_.standard_error);
    return true;
  }

  // The observed information is a difference, with the noise of the complete one. Returns whether
  // that leaves each standard error good to about 2%.
  [[nodiscard]] bool outweighs_noise(const survey& seen, const Eigen::VectorXd& variances) const {
    if (data_.incomplete().rows.rows() == 0) return true;
    const Eigen::Index d = variances.size();
    const Eigen::MatrixXd inverse = factor_.solve(Eigen::MatrixXd::Identity(d, d));
    const Eigen::MatrixXd product =
        Eigen::MatrixXd(complete_.selfadjointView<Eigen::Lower>()) * inverse;
    const Eigen::VectorXd exposed = inverse.cwiseProduct(product).colwise().sum();
    return exposed.cwiseQuotient(variances).maxCoeff() * std::sqrt(8 / double(seen.states())) <=
           0.04;
  }

  // The last two steps aim at an eighth of the k that the tolerance needs, and at all of it.
  void lengthen(const scatter& sizes, bool settled) {
    double factor = 1.1;
    if (sizes.step < 8 * sizes.noise_limit) {
      const double needed = 1.4 * sizes.noise_limit / (tolerance_ * tolerance_);
      factor = needed < 12 ? needed : std::clamp(needed / 8, 2.0, 8.0);
      factor = std::max(factor, settled ? 1.1 : 2);
    }
    if (sizes.bias > sizes.step / 8) factor = std::max(factor, 2.0);
    k_ = static_cast<std::uint64_t>(std::min(factor * static_cast<double>(k_), 1e15));
  }

  void confine(Eigen::VectorXd& step, const Eigen::VectorXd& gradient, double reach) {
    const bool overshot = last_step_.size() > 0 && last_step_.dot(gradient) < -last_slope_ / 2;
    radius_ = overshot ? radius_ / 2 : std::min(1.5 * radius_, 1.0);
    const auto couplings = step.tail(Eigen::Index(graph_.edges().size()));
    const double size = std::max({std::sqrt(step.dot(gradient)), reach / 8,
                                  couplings.size() > 0 ? 2 * couplings.cwiseAbs().maxCoeff() : 0});
    if (size > radius_) step *= radius_ / size;
    last_step_ = step;
    last_slope_ = step.dot(gradient);
  }

  const pairwise_graph& graph_;
  const pairwise_data& data_;
  double tolerance_;
  double ridge_;  // for each row
  thread_executor executor_;
  generator rng_;
  std::uint64_t k_;
  std::uint64_t boost_ = 1;  // of the states that are kept
  double radius_ = 1;
  Eigen::VectorXd last_step_;
  double last_slope_ = 0;
  Eigen::MatrixXd complete_;  // the information if no cell were missing
  Eigen::LLT<Eigen::MatrixXd> factor_;
  boltzmann_fit found_;
};

}  // namespace detail::boltzmann
}  // namespace monro
