#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>

#include <concepts>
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

/// An observer that keeps the Polyak-Ruppert average of the iterates. By default it sums in double.
/// With `Real = float` it takes half the memory, and keeps the mean itself, since a float sum stops
/// growing after 2²⁴ terms; an iterate whose share of the weight is under 2⁻²⁴ is then lost.
template <Parameter Theta, std::floating_point Real = double>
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
    kept_ = detail::cast<Real>(theta);
    detail::start_sum(kept_);
    total_weight_ = 0;
  }

  MONRO_INLINE constexpr void observe(const step<Theta>& taken) {
    if (taken.n < weights_.from) return;
    // With a weight that the compiler knows, the plain mean multiplies nothing.
    weights_.power == 0 ? add(taken.theta, 1) : add(taken.theta, weights_(taken.n));
  }

  /// Takes in an iterate with a positive weight of your own.
  MONRO_INLINE constexpr void add(const Theta& theta, double weight) {
    detail::require(dimension(theta) == dimension(kept_), "the average has ", dimension(kept_),
                    " components and theta has ", dimension(theta));
    total_weight_ += weight;
    if constexpr (keeps_mean) {
      kept_ += static_cast<Real>(weight / total_weight_) * (detail::cast<Real>(theta) - kept_);
    } else {
      kept_ += static_cast<Real>(weight) * detail::cast<Real>(theta);
    }
  }

  /// Whether the run ended before the first averaged step.
  [[nodiscard]] constexpr bool empty() const { return total_weight_ == 0; }
  /// The sum of the weights so far.
  [[nodiscard]] constexpr double weight() const { return total_weight_; }

  /// A `Theta`, or a reference to the mean where that is kept as one.
  [[nodiscard]] constexpr decltype(auto) value() const {
    detail::require(!empty(), "the average is empty: the run did not reach step ", weights_.from);
    if constexpr (!keeps_mean) {
      const kept_type mean = kept_ / total_weight_;
      return Theta(detail::cast<scalar_t<Theta>>(mean));
    } else if constexpr (std::same_as<kept_type, Theta>) {
      return (kept_);
    } else {
      return Theta(detail::cast<scalar_t<Theta>>(kept_));
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "values weight", kept_, total_weight_);
  }

 private:
  static constexpr bool keeps_mean = sizeof(Real) < sizeof(double);
  using kept_type = detail::plain_t<decltype(detail::cast<Real>(std::declval<const Theta&>()))>;

  polyak_weights weights_;
  kept_type kept_{};
  double total_weight_ = 0;
};

template <ParameterValue Theta>
polyak_average(Theta, polyak_weights = {}) -> polyak_average<detail::plain_t<Theta>>;

}  // namespace monro
