#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/square_matrices.hpp>
#include <monro/math/whitening.hpp>
#include <monro/methods/solve/any_chain.hpp>

#include <Eigen/Core>

#include <utility>

namespace monro::detail::root {

/// The directions in which f has been 0 at every step so far, and a projection that keeps θ from
/// moving along them, as the recursion with no preconditioner would.
class null_space {
 public:
  explicit null_space(VectorXd start) : start_(std::move(start)) {}

  /// Whether f has been seen in every direction, so that there is no more to find.
  [[nodiscard]] bool full_rank() const { return full_rank_; }

  /// Adds the mean of F Fᵀ over a stage, where F is f times `units`. No direction is held until a
  /// stage has had `enough` moves for rare events to show.
  void add(const MatrixXd& second_moment, const ArrayXd& units, bool enough) {
    if (gram_.size() == 0) gram_.setZero(start_.size(), start_.size());
    if (second_moment.trace() > 0 && all_finite(second_moment)) {
      gram_ += second_moment / second_moment.trace();
    }
    const MatrixXd flat = whitening(gram_).flat();
    full_rank_ = flat.cols() == 0;
    if (full_rank_) gram_ = directions_ = basis_ = {};
    if (full_rank_ || (!enough && basis_.cols() == 0)) return;
    directions_ = tidy_directions(flat, units.matrix());
    basis_ = times(directions_, whitening(times(directions_.transpose(), directions_)).axes());
  }

  bool project(VectorXd& z) const {
    for (const auto& unit : basis_.colwise()) z -= unit * unit.dot(z - start_);
    return basis_.cols() > 0;
  }

  /// One to a column.
  [[nodiscard]] const MatrixXd& directions() const { return directions_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_resized(archive, gram_, directions_, basis_);
    archive(full_rank_);
  }

 private:
  VectorXd start_;
  MatrixXd gram_;
  MatrixXd directions_;
  MatrixXd basis_;  // orthonormal
  bool full_rank_ = false;
};

}  // namespace monro::detail::root
