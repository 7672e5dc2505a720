#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <cstddef>
#include <numbers>

namespace monro {

/// α of GC(α) for any law whose support has this diameter.
constexpr double bounded_concentration(double diameter) {
  detail::require_non_negative("the diameter", diameter);
  return diameter * diameter / 2;
}

/// α of GC(α) for q independent GC(alpha) coordinates, each within an interval of this length.
constexpr double product_concentration(std::size_t q, double alpha, double length) {
  detail::require_non_negative("a coordinate's concentration constant", alpha);
  detail::require_non_negative("a coordinate's range", length);
  const double sum = static_cast<double>(q) * alpha;
  return std::min(sum, length * math::sqrt(sum / 2));
}

/// Independent coordinates, −1 or +1 with equal probability.
struct rademacher {
  template <Coefficients Y>
  MONRO_INLINE constexpr void operator()(Y& y, generator& rng) const {
    for (auto& value : coefficients(y)) {
      value = static_cast<scalar_t<Y>>(2 * static_cast<int>(rng() >> 63) - 1);
    }
  }

  /// 2√q. The constant 2 of one coordinate does not carry over to q ≥ 2.
  static constexpr double concentration(std::size_t q) { return product_concentration(q, 2, 2); }
  static constexpr double total_variance(std::size_t q) { return static_cast<double>(q); }
};

/// Independent coordinates, ±√3 with probability 1/6 each and otherwise 0. The first five moments
/// are those of a standard normal.
struct three_point {
  template <Coefficients Y>
  MONRO_INLINE constexpr void operator()(Y& y, generator& rng) const {
    for (auto& value : coefficients(y)) {
      const auto face = rng.below(6);
      value = static_cast<scalar_t<Y>>(std::numbers::sqrt3 * (int{face == 0} - int{face == 1}));
    }
  }

  static constexpr double concentration(std::size_t q) {
    return product_concentration(q, 2, 2 * std::numbers::sqrt3);
  }
  static constexpr double total_variance(std::size_t q) { return static_cast<double>(q); }
};

/// Independent coordinates, uniform between two bounds: by default ±√3, which gives variance 1.
class uniform {
 public:
  constexpr uniform() = default;
  constexpr uniform(double low, double high) : low_(low), side_(high - low) {
    detail::require(low < high && math::is_finite(side_),
                    "a uniform law needs finite bounds with low < high, not ", low, " and ", high);
  }

  template <Coefficients Y>
  MONRO_INLINE constexpr void operator()(Y& y, generator& rng) const {
    for (auto& value : coefficients(y)) {
      value = static_cast<scalar_t<Y>>(low_ + side_ * rng.uniform());
    }
  }

  [[nodiscard]] constexpr double low() const { return low_; }
  [[nodiscard]] constexpr double side() const { return side_; }

  [[nodiscard]] constexpr double concentration(std::size_t q) const {
    return std::min(2 * total_variance(q),
                    2 * side_ * side_ / (std::numbers::pi * std::numbers::pi));
  }
  [[nodiscard]] constexpr double total_variance(std::size_t q) const {
    return static_cast<double>(q) * side_ * side_ / 12;
  }

 private:
  double low_ = -std::numbers::sqrt3;
  double side_ = 2 * std::numbers::sqrt3;
};

}  // namespace monro
