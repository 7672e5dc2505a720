#pragma once

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace monro::detail::likelihood {

/// Weighted values of the statistics, one to a column, in the order of time and replica by replica.
struct cloud {
  Eigen::MatrixXd points;
  Eigen::VectorXd weights;  ///< Their mean is 1 over the columns that come from one sample.

  [[nodiscard]] bool empty() const { return points.size() == 0; }

  /// The second half of each of the first `count` of `replicas`.
  [[nodiscard]] cloud late(Eigen::Index count, Eigen::Index replicas) const {
    const Eigen::Index half = points.cols() / replicas / 2;
    cloud part{Eigen::MatrixXd(points.rows(), half * count), Eigen::VectorXd(half * count)};
    for (Eigen::Index r = 0; r < count; ++r) {
      part.points.middleCols(r * half, half) = points.middleCols((2 * r + 1) * half, half);
      part.weights.segment(r * half, half) = weights.segment((2 * r + 1) * half, half);
    }
    return part;
  }

  /// The means of `count` equal stretches.
  [[nodiscard]] Eigen::MatrixXd means(Eigen::Index count) const {
    const Eigen::Index width = points.cols() / count;
    Eigen::MatrixXd result(points.rows(), count);
    for (Eigen::Index i = 0; i < count; ++i) {
      result.col(i).noalias() =
          points.middleCols(i * width, width) * weights.segment(i * width, width);
    }
    return result / static_cast<double>(width);
  }

  /// A row that is constant wherever it has weight gives exactly 0.
  [[nodiscard]] Eigen::MatrixXd covariance() const {
    if (empty()) return {};
    const Eigen::MatrixXd scaled = centred() * weights.cwiseSqrt().asDiagonal();
    return scaled * scaled.transpose() / static_cast<double>(points.cols() - 1);
  }

  /// The third central moment along each column of `axes`.
  [[nodiscard]] Eigen::VectorXd third_moments(const Eigen::MatrixXd& axes) const {
    if (empty()) return Eigen::VectorXd::Zero(axes.cols());
    const Eigen::MatrixXd cubes = (axes.transpose() * centred()).array().cube();
    return cubes * weights / static_cast<double>(points.cols());
  }

 private:
  [[nodiscard]] Eigen::MatrixXd centred() const {
    Eigen::Index heaviest = 0;
    weights.maxCoeff(&heaviest);
    Eigen::MatrixXd result = points.colwise() - points.col(heaviest);
    result.colwise() -= Eigen::VectorXd(result * weights / static_cast<double>(points.cols()));
    return result;
  }
};

inline cloud unweighted(const Eigen::MatrixXd& points) {
  return {points, Eigen::VectorXd::Ones(points.cols())};
}

/// Spreads each z = T − observed over its images under a group of affine maps of T, by their
/// probabilities at θ. A phase that is too rare to be sampled then still counts for what it weighs.
inline cloud orbits(const Eigen::MatrixXd& z, const Eigen::VectorXd& observed,
                    const std::vector<Eigen::MatrixXd>& maps, const Eigen::VectorXd& theta) {
  const auto size = static_cast<Eigen::Index>(maps.size()) + 1;
  const Eigen::Index d = z.rows();
  Eigen::MatrixXd images(d * size, z.cols());
  images.topRows(d) = z;
  for (Eigen::Index i = 1; i < size; ++i) {
    const Eigen::MatrixXd linear = maps[i - 1].leftCols(d);
    const Eigen::VectorXd shift = linear * observed + maps[i - 1].col(d) - observed;
    images.middleRows(i * d, d) = (linear * z).colwise() + shift;
  }
  cloud all{Eigen::MatrixXd::Map(images.data(), d, size * z.cols()), {}};
  all.weights = all.points.transpose() * theta;
  for (Eigen::Index i = 0; i < z.cols(); ++i) {
    const auto own = std::span(all.weights.data() + i * size, maps.size() + 1);
    const double largest = *std::max_element(own.begin(), own.end());
    double total = 0;
    for (double& w : own) total += w = w < largest - 30 ? 0 : std::exp(w - largest);
    for (double& w : own) w *= static_cast<double>(size) / total;
  }
  return all;
}

}  // namespace monro::detail::likelihood
