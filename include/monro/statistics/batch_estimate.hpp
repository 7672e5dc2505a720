#pragma once

#include <monro/math/array.hpp>
#include <monro/math/require.hpp>

namespace monro {

/// The mean of two or more batch means that are independent and alike, one to a column: those of
/// separate chains, or of stretches of one that are many autocorrelation times long.
struct batch_estimate {
  math::array mean;
  math::array deviations;  ///< The columns less the mean.
  /// The standard deviation of the mean, with one degree of freedom fewer than there are columns.
  math::array error;

  [[gnu::noinline]] explicit batch_estimate(const math::array& means)
      : mean(means.row_means()), deviations(means - mean) {
    detail::require(means.cols() >= 2, "an error needs at least 2 batches, not ", means.cols());
    const auto count = static_cast<double>(means.cols());
    error = (deviations.square().row_sums() / (count * (count - 1))).sqrt();
  }
};

}  // namespace monro
