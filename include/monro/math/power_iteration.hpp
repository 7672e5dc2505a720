#pragma once

#include <monro/math/archive.hpp>

#include <concepts>
#include <utility>

namespace monro::math {

/// The power method for a symmetric operator A with no negative eigenvalue, on an Eigen vector. The
/// direction turns toward the leading eigenvector, by the ratio of the two largest eigenvalues a
/// step. A may change from step to step, as an estimate from a stream of batches does.
template <class Vector>
requires requires(Vector& x) { x /= x.norm(); }
class power_iteration {
 public:
  explicit power_iteration(Vector start) : direction_(std::move(start)) { normalise(); }

  /// `apply(x)` replaces the unit vector x by A x. Returns the length of that, which is a lower
  /// bound on the largest eigenvalue.
  template <std::invocable<Vector&> Apply>
  double step(Apply&& apply) {
    apply(direction_);
    return normalise();
  }

  /// Of length 1, or 0 once the operator has sent it there.
  [[nodiscard]] const Vector& direction() const { return direction_; }

  template <class Archive>
  void serialize(Archive& archive) {
    saving::archive_fields(archive, "direction", direction_);
  }

 private:
  double normalise() {
    const auto length = direction_.norm();
    if (length > 0) direction_ /= length;
    return length;
  }

  Vector direction_;
};

}  // namespace monro::math
