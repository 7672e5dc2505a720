#pragma once

#include <monro/math/array.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/likelihood/weighted_sample.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <span>

namespace monro::detail::likelihood {

/// A family's affine maps of T and the identity, as they act on z = T − T(data).
class symmetry_group {
 public:
  /// Each map is a matrix [A b].
  symmetry_group(std::span<const Eigen::MatrixXd> maps, const array& observed)
      : order_(std::ssize(maps) + 1),
        linear_(order_ * observed.size(), observed.size()),
        shifts_(linear_.rows()) {
    const index d = observed.size();
    linear_.set_block(0, 0, array(d, 1, 1).as_diagonal());
    for (index row = d; const array map : maps) {
      require(map.rows() == d && map.cols() == d + 1, "a symmetry of ", d, " statistics needs ", d,
              " rows and ", d + 1, " columns");
      linear_.set_block(row, 0, map.col(0, d));
      shifts_.set_block(row, 0, times(map.col(0, d), observed) + map.col(d) - observed);
      row += d;
    }
  }

  [[nodiscard]] bool trivial() const { return order_ == 1; }

  /// Spreads each column over its images, by their probabilities at θ. A phase that is too rare to
  /// be sampled then still counts for what it weighs.
  [[nodiscard, gnu::noinline]] weighted_sample orbits(const array& z, const array& theta) const {
    const index d = linear_.cols(), height = linear_.rows();
    weighted_sample all(d, order_ * z.cols());
    math::multiply(linear_, z.column(0, d), z.cols(), all.points.data());
    const double* const at = theta.column(0, d);
    for (index j = 0; j < z.cols(); ++j) {
      double* image = all.points.data() + j * height;
      const double* shift = shifts_.data();
      const std::span weights(all.weights.data() + j * order_, order_);
      for (double& weight : weights) {
        double exponent = 0;
        for (index i = 0; i < d; ++i) exponent += at[i] * (*image++ += *shift++);
        weight = exponent;
      }
      normalise(weights);
    }
    return all;
  }

 private:
  /// An image that is so many nats below the likeliest adds only rounding error to a moment.
  static constexpr double negligible_nats = 30;

  // Turns logarithms into weights whose mean is 1.
  static void normalise(std::span<double> weights) {
    const double largest = *std::max_element(weights.begin(), weights.end());
    double total = 0;
    for (double& w : weights) {
      w = w == largest ? 1 : w < largest - negligible_nats ? 0 : std::exp(w - largest);
      total += w;
    }
    for (double& w : weights) w *= static_cast<double>(weights.size()) / total;
  }

  index order_;
  array linear_;  // one map under another
  array shifts_;
};

}  // namespace monro::detail::likelihood
