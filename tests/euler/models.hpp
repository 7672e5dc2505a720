#pragma once

#include <monro/euler.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <cmath>
#include <functional>

namespace test {

inline constexpr auto reverting = [](auto x) { return -x; };
inline constexpr std::identity end_value{};
inline constexpr auto squared_value = [](auto x) { return x * x; };

/// dX = −X dt + dW from 1, up to time 1.
template <class N = monro::normal>
auto ornstein_uhlenbeck(N noise = {}) {
  return monro::sde(reverting, 1.0, 1.0, 1.0, noise);
}

inline double scheme_mean(double steps) { return std::pow(1 - 1 / steps, steps); }
inline double scheme_variance(double steps) {
  return (1 - std::pow(scheme_mean(steps), 2)) / (2 - 1 / steps);
}

template <class N = monro::normal>
auto brownian(N noise = {}) {
  return monro::sde(0.0, 1.0, 0.0, 1.0, noise);
}

/// Matches a value within the sampling error of the estimate.
inline auto estimated_by(const monro::euler_result& found) {
  REQUIRE(std::isfinite(found.standard_error));
  return within(found.estimate, sigmas * found.standard_error + 1e-12);
}

}  // namespace test
