#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/linear_algebra.hpp>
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
        gram_(dense ? source.size() : 0, dense ? source.size() : 0) {}

  /// Adds the f of the last step.
  void record() {
    if (gram_.empty()) return;
    const array f = source_.last_f();
    for (Index j = 0; j < f.size(); ++j) {
      double* const column = recent_.column(j, f.size());
      for (Index i = 0; i < f.size(); ++i) column[i] += f.data()[i] * f.data()[j];
    }
  }

  /// After a pilot. No direction is held until one has had `enough` steps and moves for rare events
  /// to show, and once f has been seen in every direction there is no more to find. Returns
  /// whether that pilot held just the directions that it should have.
  [[gnu::cold]] bool update(bool enough) {
    if (gram_.empty()) return true;
    const Index held = basis_.cols();
    // Earlier stages may have had far larger values of a lower rank, and must not swamp this one.
    const array now = recent_.diagonal(), before = gram_.diagonal();
    const double weight = (now > 0 && before > 0).select(now / before, 1).smallest();
    if (recent_.finite().all()) gram_ = std::min(weight, 1.0) * gram_ + recent_;
    recent_ = array(gram_.rows(), gram_.cols());
    const array flat = math::whitening(gram_).flat();
    if (flat.cols() == 0) gram_ = recent_ = directions_ = basis_ = array();
    if (flat.cols() == 0 || (!enough && held == 0)) return flat.cols() == held;
    directions_ = tidy_directions(flat, source_.units());
    basis_ =
        times(directions_, math::whitening(times(directions_.transpose(), directions_)).axes());
    return flat.cols() == held;
  }

  bool project(VectorXd& z) {
    if (basis_.cols() == 0) return false;
    array held = z;
    for (Index j = 0; j < basis_.cols(); ++j) {
      const array unit = basis_.col(j);
      held -= unit * dot(unit, held - anchor_);
      // As far as brings the components that are outside nearest to the box, in the units of f.
      const array gap = source_.clipped(held) - held;
      if (!gap.any()) continue;
      const array weighted = (gap != 0).select(unit * source_.slopes() / source_.units(), 0);
      if (!weighted.any()) continue;
      const array shift = unit * (dot(weighted, gap) / dot(weighted, unit));
      anchor_ += shift;
      held += shift;
    }
    z = held.vector();
    return true;
  }

  /// One to a column.
  [[nodiscard]] const array& directions() const { return directions_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "anchor gram recent directions basis", anchor_, gram_, recent_,
                   directions_, basis_);
  }

 private:
  const field& source_;
  array anchor_;  // z has the same part along the directions
  array gram_;
  array recent_ = gram_;
  array directions_;
  array basis_;  // orthonormal
};

}  // namespace monro::detail::root
