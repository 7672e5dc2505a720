#pragma once

#include <Eigen/Core>

#include <cstdint>

namespace monro::detail::likelihood {

/// What the replicas saw in one step, as z = T(x) − T(data). Replica 0 started at the data.
struct block {
  /// A column for each z kept, replica by replica. They are evenly spaced over its k sweeps, and
  /// their number stops growing with k.
  Eigen::MatrixXd samples;
  Eigen::MatrixXd means;  ///< A column for each replica: the mean of z over all its sweeps.
  std::uint64_t k = 0;

  [[nodiscard]] Eigen::Index replicas() const { return means.cols(); }
  [[nodiscard]] Eigen::Index kept() const { return samples.cols() / replicas(); }

  /// The second half of the samples of the first `count` replicas, by when they should have caught
  /// up with θ.
  [[nodiscard]] Eigen::MatrixXd late_samples(Eigen::Index count) const {
    const Eigen::Index half = kept() / 2;
    Eigen::MatrixXd late(samples.rows(), half * count);
    for (Eigen::Index r = 0; r < count; ++r) {
      late.middleCols(r * half, half) = samples.middleCols((2 * r + 1) * half, half);
    }
    return late;
  }
};

/// The means of each run of `width` columns.
inline Eigen::MatrixXd batch_means(const Eigen::MatrixXd& columns, Eigen::Index width) {
  Eigen::MatrixXd batches(columns.rows(), columns.cols() / width);
  for (Eigen::Index i = 0; i < batches.cols(); ++i) {
    batches.col(i) = columns.middleCols(i * width, width).rowwise().mean();
  }
  return batches;
}

/// The covariance of the columns. A constant row gives exactly 0.
inline Eigen::MatrixXd covariance_of(const Eigen::MatrixXd& columns) {
  Eigen::MatrixXd centred = columns.colwise() - columns.col(0);
  centred.colwise() -= Eigen::VectorXd(centred.rowwise().mean());
  return centred * centred.transpose() / static_cast<double>(columns.cols() - 1);
}

}  // namespace monro::detail::likelihood
