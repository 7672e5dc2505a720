#pragma once

#include <monro/math/dense.hpp>
#include <monro/math/norms.hpp>
#include <monro/math/require.hpp>
#include <monro/statistics/batch_means.hpp>

#include <cmath>
#include <cstddef>
#include <span>

namespace monro {

/// The split R̂ of Gelman and Rubin for each component, from replicas of equal length with dispersed
/// starts: the spread of all half-series together over that within one. Ask for `r_hat < 1.01`.
/// It is infinite if replicas are stuck at different values, and NaN if all are stuck at one or
/// have under 4 samples.
inline Eigen::VectorXd r_hat(std::span<const batch_means> replicas) {
  detail::require(!replicas.empty(), "R-hat needs at least one replica");
  const batch_means& first = replicas.front();
  for (const batch_means& each : replicas) {
    detail::require(each.count() == first.count() && each.dimension() == first.dimension(),
                    "the replicas differ: ", first.count(), " samples of dimension ",
                    first.dimension(), " against ", each.count(), " of ", each.dimension());
  }
  const auto d = static_cast<detail::index_t>(first.dimension());
  Eigen::VectorXd result = Eigen::VectorXd::Constant(d, math::not_a_number);
  if (first.count() < 4) return result;

  const detail::index_t halves = 2 * std::ssize(replicas);
  Eigen::VectorXd means(halves), deviations(halves);
  for (detail::index_t i = 0; i < d; ++i) {
    const auto [n, origin, unused] = first.half(false, i);
    for (detail::index_t h = 0; h < halves; ++h) {
      const auto half = replicas[h / 2].half(h % 2 == 1, i);
      means[h] = half.mean - origin;
      deviations[h] = half.standard_deviation;
    }
    means.array() -= means.mean();
    const double ratio = euclidean_norm{}(means) / euclidean_norm{}(deviations);
    const auto m = static_cast<double>(halves);
    result[i] = std::sqrt((n - 1) / n + ratio * ratio * m / (m - 1));
  }
  return result;
}

}  // namespace monro
