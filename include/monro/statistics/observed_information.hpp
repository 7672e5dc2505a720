#pragma once

#include <monro/math/array.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/math/require.hpp>
#include <monro/math/symmetric_eigen.hpp>
#include <monro/math/whitening.hpp>

#include <cstddef>
#include <span>

namespace monro {

/// Louis's identity: the information in what is observed is that of the complete data, less that of
/// what is missing. Both are under the law of the complete data given the observation.
struct louis_information {
  math::array complete;      ///< The mean of minus the Hessian of the complete log-likelihood.
  math::array missing = {};  ///< The covariance of its gradient. Empty when all is observed.

  [[nodiscard]] math::array observed() const {
    return missing.empty() ? complete : complete - missing;
  }

  struct floored {
    math::array information;
    bool raised;
  };

  /// The observed information, raised in each direction where it is under this share of the
  /// complete. A share of 1 gives the steps of EM, which are safe where the likelihood is not
  /// concave.
  [[nodiscard]] floored at_least(double share) const {
    if (missing.empty()) return {complete, false};
    const math::array axes = math::whitening(complete).axes();
    if (axes.empty()) return {complete, true};
    const math::symmetric_eigen shares(times(axes.transpose(), times(observed(), axes)));
    const math::array root =
        times(times(complete, axes), shares.vectors) * shares.values.max(share).sqrt().transpose();
    return {outer(root, root), shares.values[0] < share};
  }
};

/// Estimates a `louis_information` from draws of what is missing, when the data falls into
/// independent units such as subjects. No product across units adds its noise.
class completion_sums {
 public:
  completion_sums(math::array::index parameters, math::array::index units)
      : complete_(parameters, parameters),
        squares_(complete_),
        scores_(parameters, units),
        draws_(1, units) {}

  /// Takes the gradient of one unit's complete log-likelihood at a draw, and minus its Hessian.
  /// Every unit needs the same number of draws.
  void add(math::array::index unit, std::span<const double> score,
           std::span<const double> information) {
    const auto d = complete_.rows();
    detail::require(std::ssize(score) == d && std::ssize(information) == d * d, "a draw needs ", d,
                    " scores and ", d * d, " entries of the information");
    double* const sum = scores_.column(unit, d);
    double *complete = complete_.data(), *square = squares_.data();
    for (const double each : information) *complete++ += each;
    for (std::size_t j = 0; j < score.size(); ++j) {
      sum[j] += score[j];
      for (const double each : score) *square++ += each * score[j];
    }
    ++draws_[unit];
  }

  [[nodiscard]] louis_information information() const {
    const double draws = draws_[0];
    detail::require(draws > 0 && (draws_ == draws).all(),
                    "every unit needs the same positive number of draws");
    return {complete_ / draws, (squares_ - outer(scores_, scores_) / draws) / draws};
  }

 private:
  math::array complete_;
  math::array squares_;
  math::array scores_;  // a column for each unit
  math::array draws_;
};

}  // namespace monro
