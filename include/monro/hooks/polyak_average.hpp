#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>

#include <cstdint>
#include <utility>

namespace monro {

/// Fixed weights on the iterates: 0 before step `from`, then (n − from + 1)^power.
struct polyak_weights {
  std::uint64_t from = 1;  ///< The first step of a tail average.
  double power = 0;        ///< From 0 to 8. A positive power forgets the start at any run length.

  constexpr void validate() const {
    detail::require(from >= 1, "averaging starts at step 1 or later, not ", from);
    detail::require(power >= 0 && power <= 8, "the weights' power must be from 0 to 8, not ",
                    power);
  }

  /// The weight of θ_n, before the weights are scaled to sum to 1.
  MONRO_INLINE constexpr double operator()(std::uint64_t n) const {
    if (n < from) return 0;
    if (power == 0) return 1;
    const auto age = static_cast<double>(n - from + 1);
    return power == 1 ? age : power == 2 ? age * age : math::pow(age, power);
  }
};

/// An observer that keeps the Polyak-Ruppert average of the iterates. It sums in double, since a
/// float sum stops growing after 2²⁴ terms.
template <Parameter Theta>
class polyak_average {
 public:
  static constexpr bool ignores_drift = true;

  /// θ_0 gives the type and the shape. It is not part of the average.
  constexpr explicit polyak_average(const Theta& theta0, polyak_weights weights = {})
      : weights_(weights) {
    weights.validate();
    start(theta0);
  }

  constexpr void start(const Theta& theta) {
    sum_ = detail::cast<double>(theta);
    detail::start_sum(sum_);
    total_weight_ = 0;
  }

  MONRO_INLINE constexpr void observe(const step<Theta>& taken) {
    if (taken.n < weights_.from) return;
    detail::require(dimension(taken.theta) == dimension(sum_), "the average has ", dimension(sum_),
                    " components and theta has ", dimension(taken.theta));
    if (weights_.power == 0) {
      sum_ += detail::cast<double>(taken.theta);
      total_weight_ += 1;
    } else {
      const double weight = weights_(taken.n);
      sum_ += weight * detail::cast<double>(taken.theta);
      total_weight_ += weight;
    }
  }

  /// Whether the run ended before the first averaged step.
  [[nodiscard]] constexpr bool empty() const { return total_weight_ == 0; }

  [[nodiscard]] constexpr Theta value() const {
    detail::require(!empty(), "the average is empty: the run did not reach step ", weights_.from);
    const sum_type mean = sum_ / total_weight_;
    return detail::cast<scalar_t<Theta>>(mean);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_value(archive, sum_);
    archive(total_weight_);
  }

 private:
  using sum_type = detail::plain_t<decltype(detail::cast<double>(std::declval<const Theta&>()))>;

  polyak_weights weights_;
  sum_type sum_{};
  double total_weight_ = 0;
};

template <ParameterValue Theta>
polyak_average(Theta, polyak_weights = {}) -> polyak_average<detail::plain_t<Theta>>;

}  // namespace monro
