#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/slope.hpp>

#include <Eigen/Core>

#include <algorithm>

namespace monro::detail::solver {

/// A radius for each component of θ, which damps Newton's step. Where h is flat the step is the
/// radius, with the sign of h. The radii grow while the model predicts h or the direction holds,
/// and one shrinks when the model fails and its component turns back, so a flat field is searched
/// by doubling and then by bisection.
class trust_region {
 public:
  trust_region() = default;
  explicit trust_region(const ArrayXd& radii)
      : radii_(radii),
        runs_(ArrayXd::Zero(radii.size())),
        step_(runs_),
        before_(runs_),
        change_(runs_),
        units_(runs_ + 1) {}

  [[nodiscard]] const ArrayXd& radii() const { return radii_; }

  /// Whether no step has been found to overshoot since the model last predicted one.
  [[nodiscard]] bool steady() const { return setbacks_ == 0; }

  /// `error` is the standard error of h, and `trusted` whether the model is fit for Newton's
  /// method.
  VectorXd step(const slope& model, const VectorXd& h, const ArrayXd& error, bool trusted) {
    const ArrayXd size = h.array().abs() + error;
    const ArrayXd length = step_.abs();
    const auto norm = [this](const ArrayXd& x) { return (x / units_).matrix().norm(); };
    const double miss = norm(h.array() - before_ - change_) - 0.3 * norm(change_);
    if (miss < 0) {
      setbacks_ = 0;
      radii_ = radii_.max((4 * radii_).min(16 * length.max(model.widths())));
    } else {
      const ArrayXd turn = damped(model, h, size).sign() * step_.sign();
      runs_ = (turn > 0).select(runs_ + 1, 0);
      const ArrayXd shrunk = (radii_.min(length) / 2).max(radii_ / 8);
      // Each setback slows the growth, or it could balance the shrinking for ever.
      const ArrayXd growth = (1 + (runs_ - 1) / (1 + setbacks_ / 2)).max(1).min(4);
      const ArrayXd grown = (length > radii_ / 4).select(radii_ * growth, radii_);
      // A component that turns because of noise need not be held tighter than the model was tested.
      const ArrayXd least = radii_.min(model.widths() * (trusted ? 0.5 : 0));
      const bool refuted = miss > 3 * norm(error);
      if (refuted && (turn < 0).any()) ++setbacks_;
      radii_ = (turn < 0).select(refuted ? ArrayXd(shrunk.max(least)) : radii_, grown);
    }
    step_ = damped(model, h, size);
    step_ /= std::max(1.0, (step_.abs() / radii_).maxCoeff() / 2);
    before_ = h;
    change_ = model.response(step_);
    units_ = size.max(1e-100);
    return step_;
  }

  /// Halves the last step, which led to where f is not finite.
  VectorXd back_off() {
    step_ /= 2;
    change_ /= 2;
    radii_ /= 2;
    return step_;
  }

  void serialize(any_archive& archive) {
    archive_resized(archive, radii_, runs_, step_, before_, change_, units_);
    archive(setbacks_);
  }

 private:
  ArrayXd damped(const slope& model, const VectorXd& h, const ArrayXd& size) const {
    const VectorXd step = model.follow(h, size / radii_);
    if (all_finite(step)) return step;
    return radii_ * h.array().sign();
  }

  ArrayXd radii_;
  ArrayXd runs_;  // steps since each component last turned
  ArrayXd step_;
  ArrayXd before_;
  ArrayXd change_;
  ArrayXd units_;
  double setbacks_ = 0;
};

}  // namespace monro::detail::solver
