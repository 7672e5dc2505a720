#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/square_matrices.hpp>
#include <monro/math/whitening.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/field.hpp>

#include <Eigen/Core>

#include <cmath>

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
  /// to show, and once f has been seen in every direction there is no more to find.
  void update(bool enough) {
    if (gram_.size() == 0) return;
    // Stages count alike, or those far from the root would be all that rounding leaves.
    if (std::isnormal(recent_.trace())) gram_ += recent_ / recent_.trace();
    recent_.setZero();
    const MatrixXd flat = whitening(gram_).flat();
    if (flat.cols() == 0) gram_ = recent_ = directions_ = basis_ = {};
    if (flat.cols() == 0 || (!enough && basis_.cols() == 0)) return;
    directions_ = tidy_directions(flat, source_.units().matrix());
    basis_ = times(directions_, whitening(times(directions_.transpose(), directions_)).axes());
  }

  bool project(VectorXd& z) {
    if (basis_.cols() == 0) return false;
    const VectorXd slopes = source_.slopes() / source_.units();
    const VectorXd pull = slopes.array() * (source_.clipped(z) - z.array());
    for (const auto& unit : basis_.colwise()) {
      anchor_ += unit * (unit.dot(pull) / unit.cwiseAbs2().dot(slopes));
      z -= unit * unit.dot(z - anchor_);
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
