#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/square_matrices.hpp>
#include <monro/math/whitening.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/field.hpp>

#include <Eigen/Core>

#include <algorithm>

namespace monro::detail::root {

/// The directions in which f has been 0 at every step so far, and a projection that lets only the
/// box move θ along them, as in the recursion with no preconditioner.
class null_space {
 public:
  /// Its memory is quadratic in the dimension, so it looks only if the problem is `dense`.
  null_space(const field& source, bool dense)
      : source_(source),
        anchor_(source.start()),
        gram_(MatrixXd::Zero(dense ? source.size() : 0, dense ? source.size() : 0)) {}

  /// Adds the f of the last step.
  void record() {
    if (gram_.size() == 0) return;
    const VectorXd f = source_.last_f();
    recent_.noalias() += f * f.transpose();
  }

  /// After a pilot. No direction is held until one has had `enough` steps and moves for rare events
  /// to show, and once f has been seen in every direction there is no more to find. Returns
  /// whether that pilot held just the directions that it should have.
  bool update(bool enough) {
    if (gram_.size() == 0) return true;
    const Index held = basis_.cols();
    // Earlier stages may have had far larger values of a lower rank, and must not swamp this one.
    const ArrayXd now = recent_.diagonal(), before = gram_.diagonal();
    const double weight = (now > 0 && before > 0).select(now / before, 1).minCoeff();
    if (all_finite(recent_)) gram_ = std::min(weight, 1.0) * gram_ + recent_;
    recent_.setZero();
    const MatrixXd flat = whitening(gram_).flat();
    if (flat.cols() == 0) gram_ = recent_ = directions_ = basis_ = {};
    if (flat.cols() == 0 || (!enough && held == 0)) return flat.cols() == held;
    directions_ = tidy_directions(flat, source_.units().matrix());
    basis_ = times(directions_, whitening(times(directions_.transpose(), directions_)).axes());
    return flat.cols() == held;
  }

  bool project(VectorXd& z) {
    if (basis_.cols() == 0) return false;
    for (const auto& unit : basis_.colwise()) {
      z -= unit * unit.dot(z - anchor_);
      // As far as brings the components that are outside nearest to the box, in the units of f.
      const ArrayXd gap = source_.clipped(z) - z.array();
      const VectorXd weighted =
          (gap != 0).select(unit.array() * source_.slopes() / source_.units(), 0);
      if (weighted.isZero(0)) continue;
      const VectorXd shift = unit * (weighted.dot(gap.matrix()) / weighted.dot(unit));
      anchor_ += shift;
      z += shift;
    }
    return true;
  }

  /// One to a column.
  [[nodiscard]] const MatrixXd& directions() const { return directions_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_value(archive, anchor_);
    archive_resized(archive, gram_, recent_, directions_, basis_);
  }

 private:
  const field& source_;
  VectorXd anchor_;  // z has the same part along the directions
  MatrixXd gram_;
  MatrixXd recent_ = gram_;
  MatrixXd directions_;
  MatrixXd basis_;  // orthonormal
};

}  // namespace monro::detail::root
