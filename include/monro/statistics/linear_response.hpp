#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/math/require.hpp>
#include <monro/math/symmetric_eigen.hpp>
#include <monro/math/whitening.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <utility>

namespace monro {

/// The regression f ≈ c − B y, in memory that is quadratic in the dimension.
class linear_response {
  using array = math::array;

 public:
  explicit linear_response(Eigen::Index dimension)
      : d_(dimension), origin_(d_), recent_(2 * d_ + 1, block), moments_(2 * d_ + 1, 2 * d_ + 1) {}

  void clear() {
    std::fill(moments_.begin(), moments_.end(), 0);
    waiting_ = 0;
  }

  void add(const Eigen::VectorXd& y, const Eigen::VectorXd& f) {
    if (count() == 0) origin_ = f;
    detail::require(y.size() == d_ && f.size() == d_, "y and f must have the regression's size");
    double* const point = recent_.column(waiting_, 2 * d_ + 1);
    const double* const origin = origin_.column(0, d_);
    for (Eigen::Index i = 0; i < d_; ++i) point[i] = y[i], point[d_ + i] = f[i] - origin[i];
    point[2 * d_] = 1;
    if (++waiting_ == block) moments();
  }

  /// Whether there are enough points to tell B from chance.
  [[nodiscard]] bool determined() const {
    return spare_points() >= static_cast<double>(d_) / 2 + 4;
  }

  /// The mean of f fᵀ.
  [[nodiscard]] array second_moment() const {
    const array means = moments() / count();
    const array offset = means.block(d_, 2 * d_, d_, 1), mean = origin_ + offset;
    return means.block(d_, d_, d_, d_) - offset * offset.transpose() + mean * mean.transpose();
  }

  /// The covariance of what this B leaves of f.
  [[nodiscard]] array noise(const array& b) const { return joint(b).block(d_, d_, d_, d_); }

  /// The prior, corrected along those directions in which its residual depends on y by more than
  /// chance. They are the canonical variates, so neither units nor conditioning matter.
  [[nodiscard, gnu::cold]] array estimate(const array& prior) const {
    if (!determined()) return prior;
    const array all = joint(prior);
    const array of_y = math::whitening(all.block(0, 0, d_, d_)).axes();
    const array of_residual = math::whitening(all.block(d_, d_, d_, d_)).axes();
    if (of_y.cols() == 0 || of_residual.cols() == 0) return prior;
    const array cross = times(all.block(d_, 0, d_, d_), of_y);
    const array correlations = times(of_residual.transpose(), cross);
    const math::symmetric_eigen canonical(times(correlations.transpose(), correlations));
    // The largest singular value of a d × d matrix of standard normals is about 2√d. A variate is
    // dropped below that, and kept almost whole at twice its square.
    const double chance = 4 * static_cast<double>(d_) / spare_points();
    const array explained = canonical.values.min(1);
    const array kept =
        (explained > 0).select(1 - (chance * (1 - explained) / explained).cube(), 0).max(0);
    const array& variates = canonical.vectors;
    return prior - outer(times(cross, variates * kept.transpose()), times(of_y, variates));
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "origin recent moments waiting", origin_, recent_, moments_,
                           waiting_);
    detail::require_sound(0 <= waiting_ && waiting_ < block, "the count of a regression");
  }

 private:
  /// Points are added in blocks, as one matrix product.
  static constexpr Eigen::Index block = 64;

  [[nodiscard]] double count() const {
    return moments_(2 * d_, 2 * d_) + static_cast<double>(waiting_);
  }
  // Any 2d points have canonical correlations of 1.
  [[nodiscard]] double spare_points() const { return count() - 2 * static_cast<double>(d_); }

  const array& moments() const {
    if (waiting_ == 0) return moments_;
    const array points = recent_.col(0, std::exchange(waiting_, 0));
    return moments_ += outer(points, points);
  }

  // The covariance of (y, f + B y).
  [[nodiscard, gnu::cold]] array joint(const array& b) const {
    const array means = moments() / count(), mean = means.block(0, 2 * d_, 2 * d_, 1);
    array all = means.block(0, 0, 2 * d_, 2 * d_) - mean * mean.transpose();
    all.set_block(d_, 0, all.block(d_, 0, d_, 2 * d_) + times(b, all.block(0, 0, d_, 2 * d_)));
    all.set_block(0, d_, all.col(d_, d_) + outer(all.col(0, d_), b));
    return all;
  }

  Eigen::Index d_;
  array origin_;
  array recent_;           // columns (y, f − origin, 1)
  mutable array moments_;  // of the earlier ones
  mutable Eigen::Index waiting_ = 0;
};

}  // namespace monro
