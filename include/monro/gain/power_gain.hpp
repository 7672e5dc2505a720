#pragma once

#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace monro {

/// γ_n = a/(n + offset)^b, to a relative error of 1e-15. The convergence theorems need ½ < b ≤ 1.
class power_gain {
  // Past the first steps, one `pow` at the middle of each run of 64 steps and a binomial series
  // give the rest. |n − middle|/middle ≤ 2⁻⁶ there, so the first term left out is under 2⁻⁵⁴.
  static constexpr std::uint64_t run_length = 64;
  static constexpr std::uint64_t series_from = 2048;
  static constexpr std::size_t degree = 8;

 public:
  constexpr power_gain(double a, double b, double offset = 0) : a_(a), b_(b), offset_(offset) {
    detail::require_positive("the gain's a", a);
    detail::require(b >= 0 && b <= 1, "the gain's b must be between 0 and 1, not ", b);
    detail::require_non_negative("the gain's offset", offset);
    binomial_[0] = 1;
    for (std::size_t i = 1; i <= degree; ++i) {
      binomial_[i] = binomial_[i - 1] * (1 - b - static_cast<double>(i)) / static_cast<double>(i);
    }
  }

  [[nodiscard]] constexpr double a() const { return a_; }
  [[nodiscard]] constexpr double b() const { return b_; }
  [[nodiscard]] constexpr double offset() const { return offset_; }

  constexpr double operator()(std::uint64_t n) const {
    if (!uses_series(n)) return at(clock(n));
    const double middle = middle_of_run(n);
    return near(at(middle), 1 / middle, static_cast<int>(n % run_length));
  }

  /// A callable with the gain's values that computes 64 at a time.
  [[nodiscard]] constexpr auto sequence() const {
    return [gain = *this, values = std::array<double, run_length>{},
            run = ~std::uint64_t{0}](std::uint64_t n) mutable {
      if (n / run_length != run) [[unlikely]] {
        if (!gain.uses_series(n)) return gain(n);
        run = n / run_length;
        gain.fill(n, values);
      }
      return values[n % run_length];
    };
  }

 private:
  [[nodiscard]] constexpr bool uses_series(std::uint64_t n) const {
    return n >= series_from && b_ != 1;
  }
  [[nodiscard]] constexpr double clock(std::uint64_t n) const {
    return static_cast<double>(n) + offset_;
  }
  [[nodiscard]] constexpr double middle_of_run(std::uint64_t n) const {
    return clock(n - n % run_length + run_length / 2);
  }
  [[nodiscard]] constexpr double at(double time) const {
    return a_ / (b_ == 1 ? time : math::pow(time, b_));
  }
  [[nodiscard]] constexpr double near(double at_middle, double inverse_middle, int place) const {
    const double u = (place - int{run_length / 2}) * inverse_middle;
    double sum = binomial_[degree];
    for (std::size_t i = degree; i-- > 0;) sum = binomial_[i] + u * sum;
    return at_middle * sum;
  }
  constexpr void fill(std::uint64_t n, std::array<double, run_length>& values) const {
    const double middle = middle_of_run(n);
    const double at_middle = at(middle);
    for (int place = 0; place < int{run_length}; ++place) {
      values[static_cast<std::size_t>(place)] = near(at_middle, 1 / middle, place);
    }
  }

  double a_;
  double b_;
  double offset_;
  std::array<double, degree + 1> binomial_{};
};

/// γ_n = a/(n + offset).
constexpr power_gain harmonic_gain(double a, double offset = 0) { return {a, 1, offset}; }

}  // namespace monro
