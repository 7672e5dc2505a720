#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/random/generator.hpp>
#include <monro/random/ziggurat.hpp>

#include <cstddef>

namespace monro {

/// Independent normal coordinates.
class normal {
 public:
  constexpr normal() = default;
  constexpr normal(double mean, double deviation) : mean_(mean), deviation_(deviation) {
    detail::require(math::is_finite(mean), "a normal's mean must be finite, not ", mean);
    detail::require_non_negative("a normal's standard deviation", deviation);
  }

  template <Coefficients Y>
  MONRO_INLINE constexpr void operator()(Y& y, generator& rng) const {
    for (auto& value : coefficients(y)) {
      value = static_cast<scalar_t<Y>>(mean_ + deviation_ * standard_normal(rng));
    }
  }

  [[nodiscard]] constexpr double mean() const { return mean_; }
  [[nodiscard]] constexpr double deviation() const { return deviation_; }

  /// α of GC(α), in any dimension.
  [[nodiscard]] constexpr double concentration(std::size_t /*q*/) const {
    return 2 * deviation_ * deviation_;
  }

  /// tr Cov Y in dimension q.
  [[nodiscard]] constexpr double total_variance(std::size_t q) const {
    return static_cast<double>(q) * deviation_ * deviation_;
  }

 private:
  double mean_ = 0;
  double deviation_ = 1;
};

}  // namespace monro
