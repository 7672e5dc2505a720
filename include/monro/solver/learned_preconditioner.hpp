#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/math/require.hpp>
#include <monro/statistics/linear_response.hpp>
#include <monro/statistics/relaxation_rates.hpp>

#include <Eigen/Core>

#include <cmath>
#include <utility>

namespace monro {

/// How f responded to the iterates of a stage. Slopes are those of −J P, so 1 if P = −J⁻¹.
struct stage_response {
  component_rates own;
  math::array slopes;      ///< Empty if only `own` is known.
  math::array covariance;  ///< Of the noise of f, likewise.
  math::array noise;       ///< The standard deviation of P f.
};

/// A preconditioner P that tends to −J⁻¹. It watches a stage of the run, and `adapt` then corrects
/// it from how f responded to the iterates. It does not turn a direction that repels into one that
/// attracts. A `dense` one becomes a full matrix once a stage has 2.5 steps for each component;
/// any other stays diagonal, in time and memory linear in the dimension.
class learned_preconditioner {
  using array = math::array;

 public:
  /// The most by which one adaptation raises a gain.
  static constexpr double largest_boost = 16;

  learned_preconditioner(array scales, bool dense)
      : scales_(std::move(scales)),
        origin_(scales_.size()),
        work_(scales_.size()),
        y_(scales_.size()),
        rates_(scales_.size()),
        regression_(dense ? scales_.size() : 0),
        dense_(dense) {
    detail::require((scales_ > 0).all(), "each scale of a preconditioner must be positive");
  }

  /// Forgets what it has seen and watches the steps that follow, as it does at first; or rests.
  void watch(bool watching = true) {
    watching_ = watching;
    if (!watching) return;
    rates_.clear();
    regression_.clear();
    begun_ = false;
  }

  void precondition(const Eigen::VectorXd& theta, Eigen::VectorXd& drift) {
    const Eigen::Index d = work_.size();
    detail::require(theta.size() == d && drift.size() == d, "the preconditioner is for ", d,
                    " components, not ", theta.size());
    if (watching_) record(theta, drift);
    if (coupled()) {
      work_.swap(drift);
      multiply(matrix_, work_, drift);
    } else {
      const double* const scale = scales_.column(0, d);
      for (Eigen::Index i = 0; i < d; ++i) drift[i] *= scale[i];
    }
  }

  /// What it has seen in 3 or more steps at this gain. A Jacobian, if given, is the starting point
  /// of the regression unless it fits worse than P's own.
  [[nodiscard, gnu::cold]] stage_response response(double gain, const array& jacobian = {}) const {
    stage_response seen{rates_.estimate(gain, 1 / largest_boost), {}, {}, {}};
    seen.noise = scales_ * seen.own.noise;
    if (!dense_ || !(coupled() || regression_.determined() || !jacobian.empty())) return seen;
    array prior = seen.own.slopes.as_diagonal();
    if (!jacobian.empty()) {
      const array given = -times(jacobian, whole());
      const array left = regression_.noise(prior).diagonal();
      const array by_given = regression_.noise(given).diagonal();
      if ((left > 0).select(by_given / left, 1).mean() <= 1) prior = given;
    }
    seen.slopes = regression_.estimate(prior);
    seen.covariance = regression_.noise(seen.slopes);
    seen.noise = deviations(whole(), seen.covariance);
    return seen;
  }

  /// Corrects P, holding the root mean square of P f within `most_drift`, and returns what its
  /// standard deviation will be.
  [[gnu::cold]] array adapt(const stage_response& seen, const array& most_drift) {
    if (seen.slopes.empty()) {
      const array size = scales_ * (seen.own.noise.square() + seen.own.mean.square()).sqrt();
      const array wanted = 1 / seen.own.slopes;
      const array factors = (size > 0).select(wanted.min(most_drift / size), wanted);
      rescale((factors > 0 && factors.finite()).select(factors, 1 / largest_boost));
      return scales_ * seen.own.noise;
    }
    const double boost = seen.own.drifting ? largest_boost : boost_at_rest;
    const array slopes = seen.slopes + array(scales_.size(), 1, 1 / boost).as_diagonal();
    const array stiffness = times(slopes / (1 + 1 / boost), whole_inverse());
    const array inverse = damped(stiffness, seen, most_drift), next = inverted(inverse);
    if (next.finite().all() && inverse.finite().all() && (inverse.diagonal() != 0).all()) {
      matrix_ = next;
      inverse_ = inverse;
      scales_ = 1 / inverse.diagonal().abs();
    } else {
      rescale(1 / largest_boost);
    }
    return deviations(whole(), seen.covariance);
  }

  /// Multiplies the gain of each component of f.
  void rescale(const array& factors) {
    scales_ *= factors;
    if (!coupled()) return;
    matrix_ *= factors.transpose();
    inverse_ /= factors;
  }
  void rescale(double factor) { rescale(array(1, 1, factor)); }

  [[nodiscard]] bool coupled() const { return !matrix_.empty(); }
  /// One over the diagonal of P⁻¹.
  [[nodiscard]] const array& scales() const { return scales_; }
  /// P⁻¹.
  [[nodiscard]] array whole_inverse() const {
    return coupled() ? inverse_ : (1 / scales_).as_diagonal();
  }
  /// The root mean square of P f over the stage, with P as it is now.
  [[nodiscard]] array drift_size(const stage_response& seen) const {
    if (!coupled()) return scales_ * seen.own.size;
    return deviations(matrix_, regression_.second_moment());
  }
  [[nodiscard]] const linear_response& regression() const { return regression_; }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "scales matrix inverse origin rates regression watching begun",
                           scales_, matrix_, inverse_, origin_, rates_, regression_, watching_,
                           begun_);
  }

 private:
  /// Once θ has arrived, slopes are told by noise alone, and a boost multiplies their errors too.
  static constexpr double boost_at_rest = 4;
  /// The range of the damping, as powers of 2. Below it rounding errors would be all that is left
  /// of f, and above it the diagonal is all that is left of P.
  static constexpr double least_damping = -28, most_damping = 4;
  static constexpr int bisections = 6;
  /// Keeps a damping on a component of f that has been 0 throughout.
  static constexpr double least_damped_share = 1e-3;

  [[nodiscard]] array whole() const { return coupled() ? matrix_ : scales_.as_diagonal(); }

  // Levenberg's −J + λ D, where the diagonal gain D⁻¹ would make steps the size of the limits. λ is
  // the least that keeps the drift within them and is twice any repulsion of the flow D⁻¹ h.
  [[nodiscard, gnu::cold]] array damped(const array& stiffness, const stage_response& seen,
                                        const array& limits) const {
    const array base = (seen.own.size / limits).max(least_damped_share / scales_);
    const array flow = 1 / (base * limits) * stiffness * limits.transpose();
    const auto with = [&](double power) {
      return stiffness + (std::exp2(power) * base).as_diagonal();
    };
    const array moment = seen.covariance + seen.own.mean * seen.own.mean.transpose();
    const auto allowed = [&](double power) {
      return (deviations(inverted(with(power)), moment) <= limits).all() &&
             eigenvalues_above(flow, -std::exp2(power) / 2, std::exp2(power) / 2);
    };
    double low = least_damping, high = most_damping;
    if (allowed(low)) return with(low);
    if (!allowed(high)) return (base + stiffness.diagonal().abs()).as_diagonal();
    for (int i = 0; i < bisections; ++i) {
      const double middle = (low + high) / 2;
      (allowed(middle) ? high : low) = middle;
    }
    return with(high);
  }

  // In the coordinates y = P⁻¹θ the recursion is y += γ f, whatever the units of θ.
  void record(const Eigen::VectorXd& theta, const Eigen::VectorXd& f) {
    if (!std::exchange(begun_, true)) origin_ = theta;
    const Eigen::Index d = theta.size();
    const double *const origin = origin_.column(0, d), *const scale = scales_.column(0, d);
    if (coupled()) {
      for (Eigen::Index i = 0; i < d; ++i) work_[i] = theta[i] - origin[i];
      multiply(inverse_, work_, y_);
    } else {
      for (Eigen::Index i = 0; i < d; ++i) y_[i] = (theta[i] - origin[i]) / scale[i];
    }
    rates_.add(y_, f);
    if (dense_) regression_.add(y_, f);
  }

  array scales_;
  array matrix_;  // empty while P is diagonal
  array inverse_;
  array origin_;
  Eigen::VectorXd work_;
  Eigen::VectorXd y_;
  relaxation_rates rates_;
  linear_response regression_;
  bool dense_;
  bool watching_ = true;
  bool begun_ = false;
};

}  // namespace monro
