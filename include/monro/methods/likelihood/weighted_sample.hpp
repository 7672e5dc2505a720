#pragma once

#include <monro/math/array.hpp>
#include <monro/math/linear_algebra.hpp>

#include <algorithm>
#include <utility>

namespace monro::detail::likelihood {

using math::array;
using index = array::index;

/// Weighted values of the statistics, one to a column, in the order of time and replica by replica.
struct weighted_sample {
  array points;
  array weights;  ///< A row. Their mean is 1 over the columns that come from one state.

  weighted_sample() = default;
  weighted_sample(index dimension, index size) : points(dimension, size), weights(1, size, 1) {}
  explicit weighted_sample(array values) : points(std::move(values)), weights(1, size(), 1) {}

  [[nodiscard]] bool empty() const { return points.empty(); }
  [[nodiscard]] index size() const { return points.cols(); }

  /// The second half of each of the first `count` of `replicas`.
  [[nodiscard, gnu::noinline]] weighted_sample second_halves(index count, index replicas) const {
    const index d = points.rows(), half = size() / replicas / 2;
    weighted_sample part(d, half * count);
    for (index r = 0; r < count; ++r) {
      const index from = (2 * r + 1) * half, to = r * half;
      std::copy_n(points.data() + from * d, half * d, part.points.data() + to * d);
      std::copy_n(weights.data() + from, half, part.weights.data() + to);
    }
    return part;
  }

  /// The means of `count` equal stretches.
  [[nodiscard, gnu::noinline]] array means(index count) const {
    const index d = points.rows(), width = size() / count;
    array result(d, count);
    for (index b = 0; b < count; ++b) {
      const double *const x = points.data() + b * width * d, *const w = weights.data() + b * width;
      for (index i = 0; i < d; ++i) {
        double sum = 0;
        for (index j = 0; j < width; ++j) sum += w[j] * x[i + j * d];
        result(i, b) = sum / static_cast<double>(width);
      }
    }
    return result;
  }
};

/// The central moments of a sample, which must outlive this. A statistic that is constant wherever
/// it has weight gives exactly 0.
class central_moments {
 public:
  [[gnu::noinline]] explicit central_moments(const weighted_sample& sample)
      : weights_(sample.weights), centred_(sample.size(), sample.points.rows()) {
    if (sample.empty()) return;
    const index n = sample.size(), d = centred_.cols(), heaviest = weights_.argmax();
    for (index i = 0; i < d; ++i) {
      const double *const x = sample.points.data() + i, origin = x[heaviest * d];
      double* const column = centred_.column(i, n);
      for (index j = 0; j < n; ++j) column[j] = x[j * d] - origin;
    }
    const array means = times(weights_, centred_) / static_cast<double>(n);
    for (index i = 0; i < d; ++i) {
      double *const column = centred_.column(i, n), mean = means[i];
      for (index j = 0; j < n; ++j) column[j] -= mean;
    }
  }

  /// Empty for an empty sample.
  [[nodiscard, gnu::noinline]] array covariance() const {
    if (centred_.empty()) return {};
    const index n = centred_.rows(), d = centred_.cols();
    array weighted(d, n);
    for (index i = 0; i < d; ++i) {
      const double *const column = centred_.column(i, n), *const w = weights_.data();
      for (index j = 0; j < n; ++j) weighted.data()[i + j * d] = w[j] * column[j];
    }
    return times(weighted, centred_) / static_cast<double>(n - 1);
  }

  /// The third moment along each column of `axes`.
  [[nodiscard, gnu::noinline]] array third(const array& axes) const {
    if (centred_.empty()) return array(axes.cols());
    array cubes = times(centred_, axes);
    for (double& x : cubes) x *= x * x;
    return times(weights_, cubes).transpose() / static_cast<double>(centred_.rows());
  }

 private:
  const array& weights_;
  array centred_;  // a column for each statistic
};

}  // namespace monro::detail::likelihood
