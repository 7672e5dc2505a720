#pragma once

#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/slope.hpp>
#include <monro/methods/solve/survey.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <utility>

namespace monro::detail::solver {

/// The root, as equal batches of steps see it.
struct estimate {
  VectorXd theta;
  MatrixXd scatter;  ///< Its product with its transpose is the covariance of θ.
  ArrayXd error;
  ArrayXd spread;         ///< The root mean square distance of the iterates from θ.
  bool drifting = false;  ///< Whether the first half of the run is clearly unlike the second.
  bool settled = false;   ///< Whether the batches look independent and alike.

  void serialize(any_archive& archive) {
    archive_resized(archive, theta, scatter, error, spread);
    archive(drifting, settled);
  }
};

/// The means of θ and of f over equal batches of steps. They are kept apart, so that a Jacobian
/// measured later serves for the whole run.
class batches {
 public:
  /// The first merge comes at 128 batches, and later ones at up to `capacity`.
  batches(VectorXd origin, Index capacity)
      : origin_(std::move(origin)),
        thetas_(MatrixXd::Zero(origin_.size(), capacity)),
        squares_(thetas_),
        drifts_(thetas_),
        limit_(std::min<Index>(128, capacity)) {}

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] bool full() const { return count_ == limit_; }

  /// Adds a step that makes up this share of a batch.
  void add(const VectorXd& theta, const VectorXd& drift, double share) {
    thetas_.col(count_) += share * (theta - origin_);
    squares_.col(count_) += share * (theta - origin_).cwiseAbs2();
    drifts_.col(count_) += share * drift;
  }
  void close() { ++count_; }

  void forget_first_half() {
    count_ /= 2;
    for (MatrixXd* means : {&thetas_, &squares_, &drifts_})
      means->leftCols(count_) = means->middleCols(count_, count_);
  }

  void merge_pairs() {
    count_ /= 2;
    limit_ = std::min(2 * limit_, thetas_.cols());
    for (MatrixXd* means : {&thetas_, &squares_, &drifts_}) {
      for (Index b = 0; b < count_; ++b)
        means->col(b) = (means->col(2 * b) + means->col(2 * b + 1)) / 2;
      means->rightCols(means->cols() - count_).setZero();
    }
  }

  /// Each batch gives the root θ̄ − J⁻¹f̄. Its noise is that of f alone, however slowly θ moves.
  [[nodiscard]] estimate corrected(const slope& model) const {
    estimate found = mean_of(thetas_.leftCols(count_) + model.newton(drifts_.leftCols(count_)));
    found.settled = lag_correlations(found.scatter).maxCoeff() <= chance();

    return found;
  }

  /// The Polyak average, which needs no Jacobian, but batches longer than θ takes to relax. With
  /// many components, what correlation is left is known well enough to allow for, and so is a
  /// difference between the halves of the run, which a bias from the early gains would leave.
  [[nodiscard]] estimate plain() const {
    estimate found = mean_of(thetas_.leftCols(count_));
    const ArrayXd correlations = lag_correlations(found.scatter) + 1 / static_cast<double>(count_);
    const double correlation = std::fmax(correlations.mean(), 0);
    const auto n = static_cast<double>(count_);
    found.error *= std::sqrt(1 + 2 * correlation);
    const ArrayXd halves = 2 * found.scatter.leftCols(count_ / 2).rowwise().sum().array() /
                           (std::sqrt(n) * found.error);
    const double excess =
        halves.square().mean() - 1 - 3 / std::sqrt(static_cast<double>(halves.size()));
    found.drifting = excess > 0.25;
    found.settled =
        correlation <= 0.15 && correlations.maxCoeff() <= 0.15 + chance() && excess <= 0;
    return found;
  }

  /// The mean correlation of neighbouring batches of θ.
  [[nodiscard]] double correlation() const {
    return lag_correlations(mean_of(thetas_.leftCols(count_)).scatter).mean();
  }

  void serialize(any_archive& archive) {
    archive_value(archive, origin_, thetas_, squares_, drifts_, limit_, count_);
    require_sound(0 <= count_ && count_ <= limit_ && limit_ <= thetas_.cols(),
                  "the number of batches");
  }

 private:
  [[nodiscard]] double chance() const {
    return (2 + largest_of(origin_.size())) / std::sqrt(static_cast<double>(count_));
  }

  [[nodiscard]] estimate mean_of(MatrixXd roots) const {
    const VectorXd mean = centre(roots);
    const auto n = static_cast<double>(count_);
    roots /= std::sqrt(n * (n - 1));
    const ArrayXd squares =
        squares_.leftCols(count_).rowwise().mean().array() +
        mean.array() * (mean - 2 * thetas_.leftCols(count_).rowwise().mean()).array();
    return {origin_ + mean, roots, row_norms(roots), squares.max(0).sqrt()};
  }

  VectorXd origin_;
  MatrixXd thetas_;  // less the origin
  MatrixXd squares_;
  MatrixXd drifts_;
  Index limit_;
  Index count_ = 0;
};

}  // namespace monro::detail::solver
