#pragma once

#include <monro/math/array.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/statistics/batch_estimate.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace monro {

/// How far independent chains still remember which of two kinds of start they had. Where
/// `replica_agreement` needs many steps of the same replicas and says yes or no, this needs one
/// step and gives a size. The numbers are mean squares over the components, which should therefore
/// be in comparable units.
struct start_bias {
  math::array error;       ///< The standard deviation of each component of the mean of all chains.
  double signal = 0;       ///< Of that mean,
  double noise = 0;        ///< and of its error.
  double noise_limit = 0;  ///< What chance keeps the actual error under, at about 95%.
  double bias = 0;         ///< Of half the gap between the two kinds, less `noise_limit`.

  /// Takes the mean of each chain as a column. The first half of them had one kind of start.
  explicit start_bias(const math::array& means) {
    constexpr double deviations_at_95 = 2;
    const auto half = means.cols() / 2;
    detail::require(means.cols() == 2 * half, "the chains must be even in number, not ",
                    means.cols());
    const batch_estimate first(means.col(0, half)), second(means.col(half, half));
    error = (first.error.square() + second.error.square()).sqrt() / 2;
    signal = ((first.mean + second.mean) / 2).square().mean();
    noise = error.square().mean();

    // A sum of squares is about a χ² with Satterthwaite's degrees of freedom.
    math::array deviations(means.rows(), means.cols());
    deviations.set_block(0, 0, first.deviations);
    deviations.set_block(0, half, second.deviations);
    const math::array products = times(deviations.transpose(), deviations);
    const double per_root_degree =
        products.norm() / std::max(products.diagonal().sum(), std::numeric_limits<double>::min());
    noise_limit = noise * (1 + deviations_at_95 * std::numbers::sqrt2 * per_root_degree);
    bias = std::max(((first.mean - second.mean) / 2).square().mean() - noise_limit, 0.0);
  }
};

}  // namespace monro
