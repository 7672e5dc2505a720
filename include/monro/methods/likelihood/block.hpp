#pragma once

#include <Eigen/Core>

#include <cstdint>

namespace monro::detail::likelihood {

/// What the replicas saw in one step, as z = T(x) − T(data). Each replica's k sweeps are cut into
/// equal windows, a column each, so memory does not grow with k. Replica 0 started at the data.
struct block {
  Eigen::MatrixXd samples;  ///< z at the end of each window.
  Eigen::MatrixXd means;    ///< The mean of z over each window.
  Eigen::Index replicas = 0;
  std::uint64_t k = 0;

  [[nodiscard]] Eigen::Index windows() const { return samples.cols() / replicas; }
  [[nodiscard]] double sweeps() const {
    return static_cast<double>(k) * static_cast<double>(replicas);
  }

  /// The last k/2 sweeps of each replica, by when it should have caught up with θ.
  [[nodiscard]] block second_half() const {
    const Eigen::Index half = windows() / 2;
    block late{
        {samples.rows(), half * replicas}, {samples.rows(), half * replicas}, replicas, k / 2};
    for (Eigen::Index r = 0; r < replicas; ++r) {
      late.samples.middleCols(r * half, half) = samples.middleCols((2 * r + 1) * half, half);
      late.means.middleCols(r * half, half) = means.middleCols((2 * r + 1) * half, half);
    }
    return late;
  }

  /// The means of z over `parts` equal stretches of each replica.
  [[nodiscard]] Eigen::MatrixXd batch_means(Eigen::Index parts) const {
    const Eigen::Index width = windows() / parts;
    Eigen::MatrixXd batches(means.rows(), parts * replicas);
    for (Eigen::Index i = 0; i < batches.cols(); ++i) {
      batches.col(i) = means.middleCols(i * width, width).rowwise().mean();
    }
    return batches;
  }
};

/// The covariance of the columns. A constant row gives exactly 0.
inline Eigen::MatrixXd covariance_of(const Eigen::MatrixXd& columns) {
  Eigen::MatrixXd centred = columns.colwise() - columns.col(0);
  centred.colwise() -= Eigen::VectorXd(centred.rowwise().mean());
  return centred * centred.transpose() / static_cast<double>(columns.cols() - 1);
}

}  // namespace monro::detail::likelihood
