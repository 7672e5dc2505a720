#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/math/symmetric_eigen.hpp>

namespace monro::math {

/// Scales each column so that its largest entry is ±1, and clears what is only rounding error when
/// row i is measured in `units[i]`.
[[gnu::noinline]] inline array tidy_directions(array directions, const array& units) {
  constexpr double rounding = 1e-7;  // of an eigenvector whose eigenvalue is only rounding error
  for (array::index j = 0; j < directions.cols(); ++j) {
    const array sizes = directions.col(j).abs();
    const array column = (sizes > rounding * sizes.largest()).select(directions.col(j), 0) * units;
    directions.set_block(0, j, column / column.abs().largest());
  }
  return directions;
}

/// One over the root of each variance, or 1 where it is 0.
[[gnu::noinline]] inline array inverse_deviations(const array& variances) {
  return (variances > 0).select(1 / variances.sqrt(), 1);
}

/// A generalised inverse of a covariance C. It is taken on the correlation matrix, so neither the
/// rank nor the accuracy depends on the units of the coordinates.
class whitening {
 public:
  whitening() = default;

  [[gnu::noinline]] explicit whitening(const array& covariance) {
    const array scale = inverse_deviations(covariance.diagonal());
    const symmetric_eigen parts(scale * covariance * scale.transpose());
    const array::index kept = (parts.values > least_variance).count(), flat = scale.size() - kept;
    axes_ = scale * parts.vectors.col(flat, kept) *
            inverse_deviations(parts.values.block(flat, 0, kept, 1)).transpose();
    flat_ = tidy_directions(parts.vectors.col(0, flat), scale);
  }

  [[nodiscard]] array::index rank() const { return axes_.cols(); }
  /// W, with Wᵀ C W = I.
  [[nodiscard]] const array& axes() const { return axes_; }
  /// The directions of no variance, one to a column.
  [[nodiscard]] const array& flat() const { return flat_; }

  [[nodiscard]] array inverse() const { return outer(axes_, axes_); }
  [[nodiscard]] array solve(const array& x) const { return times(axes_, whitened(x)); }
  /// √(xᵀ C⁻¹ x): the size of x in standard deviations.
  [[nodiscard]] double norm(const array& x) const { return whitened(x).norm(); }

  template <class Archive>
  void serialize(Archive& archive) {
    saving::archive_fields(archive, "axes flat", axes_, flat_);
  }

 private:
  /// Of a correlation matrix, whose rounding errors are some thousand times smaller.
  static constexpr double least_variance = 1e-12;

  [[nodiscard, gnu::noinline]] array whitened(const array& x) const {
    return times(x.transpose(), axes_).transpose();
  }

  array axes_;
  array flat_;
};

}  // namespace monro::math
