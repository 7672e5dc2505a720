#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/field.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstdint>

namespace monro::detail::solver {

/// Subtracts the mean of the columns and returns it. A constant row becomes exactly 0.
inline VectorXd centre(MatrixXd& columns) {
  const VectorXd first = columns.col(0);
  columns.colwise() -= first;
  const VectorXd rest = columns.rowwise().mean();
  columns.colwise() -= rest;
  return first + rest;
}

inline ArrayXd row_norms(const MatrixXd& m) { return m.rowwise().norm(); }

/// The correlation of neighbours in each centred row, or 0 if it is constant.
inline ArrayXd lag_correlations(const MatrixXd& rows) {
  const Index n = rows.cols() - 1;
  const ArrayXd products = rows.leftCols(n).cwiseProduct(rows.rightCols(n)).rowwise().sum();
  return products / row_norms(rows).square().max(1e-300);
}

/// About the largest of d independent normal draws.
inline double largest_of(Index d) { return std::sqrt(2 * std::log(static_cast<double>(d))); }

/// The `Chain` of the search. It cuts a block into a warm-up and equal windows, whose means show
/// how noisy f is at θ and how fast the chain mixes there.
class survey {
 public:
  survey(field& source, Index windows) : source_(source), windows_(windows) {}

  /// The length of a block in windows, with the warm-up.
  [[nodiscard]] double span() const { return 1.25 * static_cast<double>(windows_); }

  void average(const VectorXd& theta, std::uint64_t k, VectorXd& drift) {
    window_ = moves_of(static_cast<double>(k) / span());
    source_.average(theta, k - window_ * static_cast<std::uint64_t>(windows_), drift);
    noise_.resize(theta.size(), windows_);
    for (Index i = 0; i < windows_ && all_finite(drift); ++i) {
      source_.average(theta, window_, drift);
      noise_.col(i) = drift;
    }
    if (!all_finite(drift)) return;
    drift = mean_ = centre(noise_);
    noise_ /= std::sqrt(static_cast<double>(windows_ - 1));
  }

  [[nodiscard]] std::uint64_t window() const { return window_; }
  [[nodiscard]] const VectorXd& mean() const { return mean_; }
  /// N, where N Nᵀ is the covariance of the mean of one window.
  [[nodiscard]] const MatrixXd& noise() const { return noise_; }
  /// The error of `mean` as a share of the deviation of one window.
  [[nodiscard]] double error_share() const { return 1 / std::sqrt(static_cast<double>(windows_)); }

  /// The highest correlation of neighbouring windows, less what chance adds among d components. It
  /// is about 0.3 when a window is one autocorrelation time long.
  [[nodiscard]] double correlation() const {
    return lag_correlations(noise_).maxCoeff() - largest_of(noise_.rows()) * error_share();
  }

  void serialize(any_archive& archive) {
    archive(window_);
    archive_resized(archive, mean_, noise_);
  }

 private:
  field& source_;
  Index windows_;
  std::uint64_t window_ = 1;
  VectorXd mean_;
  MatrixXd noise_;
};

}  // namespace monro::detail::solver
