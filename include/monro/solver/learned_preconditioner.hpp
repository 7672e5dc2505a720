#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/math/square_matrices.hpp>
#include <monro/statistics/linear_response.hpp>
#include <monro/statistics/relaxation_rates.hpp>

#include <Eigen/Core>

#include <cmath>
#include <utility>

namespace monro {

/// How f responded to the iterates of a stage. Slopes are those of −J P, so 1 if P = −J⁻¹.
struct stage_response {
  component_rates own;
  Eigen::MatrixXd slopes;      ///< Empty if only `own` is known.
  Eigen::MatrixXd covariance;  ///< Of the noise of f, likewise.
  Eigen::ArrayXd noise;        ///< The standard deviation of P f.
};

/// A preconditioner P that tends to −J⁻¹. It watches a stage of the run, and `adapt` then corrects
/// it from how f responded to the iterates. It does not turn a direction that repels into one that
/// attracts. A `dense` one becomes a full matrix once a stage has 2.5 steps for each component;
/// any other stays diagonal, in time and memory linear in the dimension.
class learned_preconditioner {
  using matrix = Eigen::MatrixXd;

 public:
  /// The most by which one adaptation raises a gain.
  static constexpr double largest_boost = 16;

  learned_preconditioner(Eigen::ArrayXd scales, bool dense)
      : scales_(std::move(scales)),
        origin_(Eigen::VectorXd::Zero(scales_.size())),
        work_(origin_),
        y_(origin_),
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
    if (watching_) record(theta, drift);
    if (coupled()) {
      work_.noalias() = matrix_ * drift;
      drift = work_;
    } else {
      drift.array() *= scales_;
    }
  }

  /// What it has seen in 3 or more steps at this gain. A Jacobian, if given, is the starting point
  /// of the regression unless it fits worse than P's own.
  [[nodiscard]] stage_response response(double gain, const matrix& jacobian = {}) const {
    stage_response seen{rates_.estimate(gain, 1 / largest_boost), {}, {}, {}};
    seen.noise = scales_ * seen.own.noise;
    if (!dense_ || !(coupled() || regression_.determined() || jacobian.size() > 0)) return seen;
    matrix prior = seen.own.slopes.matrix().asDiagonal();
    if (jacobian.size() > 0) {
      const matrix given = -detail::times(jacobian, whole());
      const Eigen::ArrayXd left = regression_.noise(prior).diagonal();
      const Eigen::ArrayXd by_given = regression_.noise(given).diagonal();
      if ((left > 0).select(by_given / left, 1).mean() <= 1) prior = given;
    }
    seen.slopes = regression_.estimate(prior);
    seen.covariance = regression_.noise(seen.slopes);
    seen.noise = detail::deviations(whole(), seen.covariance);
    return seen;
  }

  /// Corrects P, holding the root mean square of P f within `most_drift`, and returns what its
  /// standard deviation will be.
  Eigen::ArrayXd adapt(const stage_response& seen, const Eigen::ArrayXd& most_drift) {
    if (seen.slopes.size() == 0) {
      const Eigen::ArrayXd size =
          scales_ * (seen.own.noise.square() + seen.own.mean.square()).sqrt();
      const Eigen::ArrayXd wanted = seen.own.slopes.inverse();
      const Eigen::ArrayXd factors = (size > 0).select(wanted.min(most_drift / size), wanted);
      rescale((factors > 0 && factors.isFinite()).select(factors, 1 / largest_boost));
      return scales_ * seen.own.noise;
    }
    matrix slopes = seen.slopes;
    const double boost = seen.own.drifting ? largest_boost : boost_at_rest;
    slopes.diagonal().array() += 1 / boost;
    const matrix stiffness = detail::times(slopes / (1 + 1 / boost), whole_inverse());
    const matrix inverse = damped(stiffness, seen, most_drift), next = detail::inverted(inverse);
    if (all_finite(next) && all_finite(inverse) && (inverse.diagonal().array() != 0).all()) {
      matrix_ = next;
      inverse_ = inverse;
      scales_ = inverse.diagonal().array().abs().inverse();
    } else {
      rescale(1 / largest_boost);
    }
    return detail::deviations(whole(), seen.covariance);
  }

  /// Multiplies the gain of each component of f.
  void rescale(const Eigen::ArrayXd& factors) {
    scales_ *= factors;
    if (!coupled()) return;
    matrix_ = matrix_ * factors.matrix().asDiagonal();
    inverse_ = factors.inverse().matrix().asDiagonal() * inverse_;
  }
  void rescale(double factor) { rescale(Eigen::ArrayXd::Constant(scales_.size(), factor)); }

  [[nodiscard]] bool coupled() const { return matrix_.size() > 0; }
  /// One over the diagonal of P⁻¹.
  [[nodiscard]] const Eigen::ArrayXd& scales() const { return scales_; }
  /// P⁻¹.
  [[nodiscard]] matrix whole_inverse() const {
    return coupled() ? inverse_ : matrix(scales_.inverse().matrix().asDiagonal());
  }
  /// The root mean square of P f over the stage, with P as it is now.
  [[nodiscard]] Eigen::ArrayXd drift_size(const stage_response& seen) const {
    if (!coupled()) return scales_ * seen.own.size;
    return detail::deviations(matrix_, regression_.second_moment());
  }
  [[nodiscard]] const linear_response& regression() const { return regression_; }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_value(archive, scales_, origin_, rates_, regression_, watching_, begun_);
    detail::archive_resized(archive, matrix_, inverse_);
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

  [[nodiscard]] matrix whole() const {
    return coupled() ? matrix_ : matrix(scales_.matrix().asDiagonal());
  }

  // Levenberg's −J + λ D, where the diagonal gain D⁻¹ would make steps the size of the limits. λ is
  // the least that keeps the drift within them and is twice any repulsion of the flow D⁻¹ h.
  [[nodiscard]] matrix damped(const matrix& stiffness, const stage_response& seen,
                              const Eigen::ArrayXd& limits) const {
    const Eigen::VectorXd base = (seen.own.size / limits).max(least_damped_share / scales_);
    const matrix flow = (base.array() * limits).inverse().matrix().asDiagonal() * stiffness *
                        limits.matrix().asDiagonal();
    const auto with = [&](double power) {
      matrix sum = stiffness;
      sum.diagonal() += std::exp2(power) * base;
      return sum;
    };
    const matrix mean = seen.own.mean;
    const matrix moment = seen.covariance + detail::times(mean, mean.transpose());
    const auto allowed = [&](double power) {
      return (detail::deviations(detail::inverted(with(power)), moment) <= limits).all() &&
             detail::eigenvalues_above(flow, -std::exp2(power) / 2, std::exp2(power) / 2);
    };
    double low = least_damping, high = most_damping;
    if (allowed(low)) return with(low);
    if (!allowed(high)) return (base + stiffness.diagonal().cwiseAbs()).asDiagonal();
    for (int i = 0; i < bisections; ++i) {
      const double middle = (low + high) / 2;
      (allowed(middle) ? high : low) = middle;
    }
    return with(high);
  }

  // In the coordinates y = P⁻¹θ the recursion is y += γ f, whatever the units of θ.
  void record(const Eigen::VectorXd& theta, const Eigen::VectorXd& f) {
    if (!std::exchange(begun_, true)) origin_ = theta;
    if (coupled()) {
      work_ = theta - origin_;
      y_.noalias() = inverse_ * work_;
    } else {
      y_ = (theta - origin_).array() / scales_;
    }
    rates_.add(y_, f);
    if (dense_) regression_.add(y_, f);
  }

  Eigen::ArrayXd scales_;
  matrix matrix_;  // empty while P is diagonal
  matrix inverse_;
  Eigen::VectorXd origin_;
  Eigen::VectorXd work_;
  Eigen::VectorXd y_;
  relaxation_rates rates_;
  linear_response regression_;
  bool dense_;
  bool watching_ = true;
  bool begun_ = false;
};

}  // namespace monro
