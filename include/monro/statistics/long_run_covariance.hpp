#pragma once

#include <monro/math/dense.hpp>

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

/// The limit of n Cov(mean) from a stored series, with a column for each component, centred.
namespace monro::detail {

/// The lag at which the Parzen window should end for one component: Andrews's (1991) rule on the
/// autocorrelations that stand out from their noise, half as wide again to favour a low bias.
template <class Column>
double parzen_bandwidth(const Column& y) {
  const index_t n = y.size();
  const double squares = y.squaredNorm();
  if (squares == 0) return 0;
  const double noise = 3 / std::sqrt(static_cast<double>(n));
  // Go on to twice the last lag that stood out, and a little more in case the series oscillates.
  std::vector<double> correlations{1};
  double sum_of_squares = 1;  // Bartlett's factor in the variance of a later correlation
  for (index_t lag = 1, last = 0; lag <= std::min(2 * last + (last > 0 ? 2 : 1), n / 4); ++lag) {
    const double r = correlations.emplace_back(y.head(n - lag).dot(y.tail(n - lag)) / squares);
    if (std::abs(r) > noise * std::sqrt(sum_of_squares)) last = lag;
    sum_of_squares += 2 * r * r;
  }
  double time = 1, curvature = 0;
  const auto end = static_cast<double>(correlations.size());
  for (double lag = 0; const double r : correlations) {
    const double weighted = lag == 0 ? 0 : 2 * r * std::min(1.0, 2 * (1 - lag / end));
    time += weighted;
    curvature += lag * lag * weighted;
    ++lag;
  }
  const double ratio = curvature / std::max(time, 0.01);
  return 4 * std::pow(ratio * ratio * static_cast<double>(n), 0.2);
}

/// Sums over each window of `width` rows, with zeros past both ends.
template <class Table>
Table moving_sums(const Table& y, index_t width) {
  Table sums(y.rows() + width - 1, y.cols());
  for (index_t c = 0; c < y.cols(); ++c) {
    double sum = 0;
    for (index_t i = 0; i < sums.rows(); ++i) {
      sums(i, c) = sum += (i < y.rows() ? y(i, c) : 0) - (i >= width ? y(i - width, c) : 0);
    }
  }
  return sums;
}

struct smoothed_series {
  Eigen::MatrixXd values;  ///< valuesᵀ values is the estimate, so that it is never indefinite.
  bool resolved;           ///< Whether the series was long enough for the window that it needs.
};

/// Summing twice over a window weights the autocovariances by Parzen's kernel. All components share
/// the widest window, so that a linear relation between them holds in the estimate too.
template <class Table = Eigen::MatrixXd>
smoothed_series smooth(const std::type_identity_t<Table>& y) {
  const auto n = static_cast<double>(y.rows());
  double bandwidth = 6;
  for (index_t c = 0; c < y.cols(); ++c)
    bandwidth = std::max(bandwidth, parzen_bandwidth(y.col(c)));
  const double w = std::max(1.0, std::round(std::min(bandwidth, n / 2) / 2));
  const auto width = static_cast<index_t>(w);
  const double energy = w * (2 * w * w + 1) / 3;  // the sum of the squared weights
  const double left_by_centring = n - w * w * w * w / energy;
  return {moving_sums(moving_sums(y, width), width) / std::sqrt(energy * left_by_centring),
          bandwidth <= n / 8};
}

/// (det a / det b)^(1/rank) for covariance matrices, over the components that in `a` are not linear
/// in the earlier ones; NaN if there are none.
template <class Square = Eigen::MatrixXd>
double determinant_ratio(std::type_identity_t<Square> a, std::type_identity_t<Square> b) {
  const Eigen::VectorXd variances = a.diagonal();
  double log_ratio = 0, rank = 0;
  for (index_t k = 0; k < a.rows(); ++k) {
    if (!(a(k, k) > 1e-9 * variances[k])) continue;
    log_ratio += std::log(a(k, k) / b(k, k));
    ++rank;
    for (Square* m : {&a, &b}) {
      for (index_t j = k + 1; j < a.rows(); ++j) m->col(j) -= (*m)(k, j) / (*m)(k, k) * m->col(k);
    }
  }
  return std::exp(log_ratio / rank);
}

}  // namespace monro::detail
