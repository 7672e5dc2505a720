#pragma once

#include <Eigen/Core>

#include <cstdint>

namespace monro::detail::likelihood {

/// What the replicas saw in one step, as z = T(x) − T(data). Replica 0 started at the data.
struct block {
  /// A column for each z kept, replica by replica. They are evenly spaced over its k sweeps, and
  /// their number stops growing with k.
  Eigen::MatrixXd samples;
  Eigen::MatrixXd clamped;  ///< The same for the clamped chains, if the model is partly observed.
  Eigen::MatrixXd scores;   ///< A column for each replica: the score from all its sweeps.
  std::uint64_t k = 0;
  double ridge = 0;

  [[nodiscard]] Eigen::Index replicas() const { return scores.cols(); }
  [[nodiscard]] Eigen::Index kept() const { return samples.cols() / replicas(); }

  /// The second half of `samples` or `clamped` for the first `count` replicas, by when they should
  /// have caught up with θ.
  [[nodiscard]] Eigen::MatrixXd late(const Eigen::MatrixXd& all, Eigen::Index count) const {
    if (all.size() == 0) return {};
    const Eigen::Index half = kept() / 2;
    Eigen::MatrixXd part(all.rows(), half * count);
    for (Eigen::Index r = 0; r < count; ++r) {
      part.middleCols(r * half, half) = all.middleCols((2 * r + 1) * half, half);
    }
    return part;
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
  if (columns.size() == 0) return {};
  Eigen::MatrixXd centred = columns.colwise() - columns.col(0);
  centred.colwise() -= Eigen::VectorXd(centred.rowwise().mean());
  return centred * centred.transpose() / static_cast<double>(columns.cols() - 1);
}

}  // namespace monro::detail::likelihood
