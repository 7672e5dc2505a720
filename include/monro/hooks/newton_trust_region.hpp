#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/math/require.hpp>

#include <algorithm>

namespace monro {

/// How a trust radius changes, in the norm that its owner measures steps by.
struct trust_radii {
  double first = 1;
  double least = 0;
  double most = math::infinity;
  double growth = 2;  ///< The factor by which it grows. It shrinks by half.
};

/// Newton steps uphill within a trust radius, for a preconditioner under gain 1. The objective is
/// out of reach, so a step is judged by the slope along it at its two ends, as in Wolfe's
/// curvature condition.
class newton_trust_region {
 public:
  explicit newton_trust_region(trust_radii radii = {}) : radii_(radii), radius_(radii.first) {
    detail::require_positive("the first trust radius", radii.first);
    detail::require(radii.least <= radii.first && radii.first <= radii.most && radii.growth >= 1,
                    "a trust radius needs least <= first <= most, and a growth of at least 1");
  }

  /// The step `multiple` · `direction`, or as much of it as the radius allows. `length` is the norm
  /// of the direction, and `gradient` that of the objective where the step begins.
  math::array step(const math::array& gradient, const math::array& direction, double length,
                   double multiple = 1) {
    const double furthest = length > 0 ? radius_ / length : 0;
    shortened_ = !(multiple < furthest);
    step_ = (shortened_ ? furthest : multiple) * direction;
    slope_ = dot(gradient, step_);
    return step_;
  }

  /// The way back to the middle of the last step, whose first half then stands for it.
  math::array step_back() {
    shortened_ = false;
    step_ /= 2;
    slope_ /= 2;
    return -step_;
  }

  /// For when θ is moved in another way.
  void forget_slope() { slope_ = 0; }

  /// Given the gradient after the last step: whether it went well past the top of its line,
  [[nodiscard]] bool overshot(const math::array& gradient) const {
    return dot(gradient, step_) < -slope_kept * slope_;
  }
  /// or ended well before it.
  [[nodiscard]] bool fell_short(const math::array& gradient) const {
    return dot(gradient, step_) > slope_kept * slope_;
  }

  void grow() { set_radius(radii_.growth * radius_); }
  void shrink() { set_radius(radius_ / 2); }
  void shrink_to(double radius) { set_radius(std::min(radius_, radius)); }

  [[nodiscard]] double radius() const { return radius_; }
  /// Whether the radius cut the last step.
  [[nodiscard]] bool shortened() const { return shortened_; }
  /// Of the objective along the last step, where it began.
  [[nodiscard]] double slope() const { return slope_; }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "radius step slope shortened", radius_, step_, slope_,
                           shortened_);
  }

 private:
  /// On a parabola, a step that keeps less of its slope makes over 3/4 of the possible rise.
  static constexpr double slope_kept = 0.5;

  void set_radius(double radius) { radius_ = std::clamp(radius, radii_.least, radii_.most); }

  trust_radii radii_;
  double radius_;
  math::array step_ = math::array(1);
  double slope_ = 0;
  bool shortened_ = false;
};

}  // namespace monro
