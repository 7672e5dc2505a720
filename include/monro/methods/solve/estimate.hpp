#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/quantiles.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/statistics/batch_series.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace monro::detail::root {

/// The size that the largest of d standard normals exceeds with at most this probability.
inline double largest_of(Index d, double level) {
  return -math::normal_quantile(level / 2 / static_cast<double>(d));
}

/// Student's quantiles for an interval, each computed once.
class student_table {
 public:
  explicit student_table(double confidence)
      : probability_((1 + confidence) / 2), limit_(math::normal_quantile(probability_)) {}

  /// For whole numbers of degrees of freedom.
  array operator()(array degrees) const {
    for (double& value : degrees) {
      const auto row = static_cast<std::size_t>(value);
      known_.resize(std::max(known_.size(), row + 1));
      if (known_[row] == 0) known_[row] = math::student_quantile(probability_, value);
      value = known_[row];
    }
    return degrees;
  }
  /// The normal quantile.
  [[nodiscard]] double limit() const { return limit_; }

 private:
  double probability_;
  double limit_;
  mutable std::vector<double> known_;
};

/// The root in the coordinates z. What is not known of it is empty.
struct estimate {
  array centre;
  array error = {};     ///< The standard deviation.
  array sampling = {};  ///< The interval reaches this far for sampling error,
  array bias = {};      ///< and this much further for bias.
  array jacobian = {};  ///< Of F.
  array noise = {};     ///< The covariance of F, up to a factor.

  [[nodiscard]] array reach() const { return sampling + bias; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "centre error sampling bias jacobian noise", centre, error, sampling,
                   bias, jacobian, noise);
  }
};

/// The mean of the iterates misses the root by a bias that vanishes with their variance: in
/// proportion to it if h is smooth, and to its square root at a kink. The `pilot` had `ratio` times
/// the variance of the `main` run. Richardson's extrapolation removes a bias of the first kind, and
/// the interval is widened for one of the second by as much as the two differ beyond chance. A
/// kink that is known to be there, as at a bound, has as much as they may differ.
[[gnu::cold]] inline estimate extrapolate(const series_summary& main, const series_summary& pilot,
                                          double ratio, const student_table& quantiles,
                                          bool known_kink) {
  constexpr double bias_level = 0.05;
  const double smooth = 1 / (ratio - 1), kinked = 1 / (std::sqrt(ratio) - 1);
  const array difference = main.mean - pilot.mean;
  const array chance = (main.error.square() + pilot.error.square()).sqrt();
  estimate found{main.mean + smooth * difference};
  found.error = (((1 + smooth) * main.error).square() + (smooth * pilot.error).square()).sqrt();
  // With the first term of Edgeworth's expansion for a studentised mean.
  const double z = quantiles.limit();
  found.sampling =
      found.error * (quantiles(main.degrees) + main.skewness.abs() * (2 * z * z + 1) / 6);
  const double sigmas = known_kink ? 1 : -largest_of(difference.size(), bias_level);
  found.bias = (kinked - smooth) * (difference.abs() + sigmas * chance).max(0);
  return found;
}

/// The variance of the pilot's iterates over that of the main run's: `expected` from their lengths,
/// unless the median component shows under half of that. It is about 2 if θ runs in a cycle.
inline double variance_ratio(const series_summary& main, const series_summary& pilot,
                             double expected) {
  array ratios = (main.spread > 0).select((pilot.spread / main.spread).square(), expected);
  double* const median = ratios.begin() + ratios.size() / 2;
  std::nth_element(ratios.begin(), median, ratios.end());
  return std::min(expected, 2 * *median);
}

}  // namespace monro::detail::root
