#pragma once

#include <monro/theory/bounds/tail_bound.hpp>
#include <support/catch.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

namespace test {

/// Checks that over 10,000 seeded runs `error(seed)` exceeds the bound's radius no more often than
/// δ, for several δ. Returns the radius for δ = 0.05 over the observed 95% quantile.
inline double check_coverage(const monro::tail_bound& bound,
                             const std::function<double(std::uint64_t)>& error) {
  constexpr std::size_t runs = 10'000;
  std::vector<double> errors;
  for (std::uint64_t seed = 0; seed < runs; ++seed) errors.push_back(std::abs(error(seed)));
  REQUIRE(std::ranges::all_of(errors, [](double each) { return std::isfinite(each); }));
  std::ranges::sort(errors);
  for (const double delta : {0.5, 0.05, 0.005}) {
    const auto misses = errors.end() - std::ranges::upper_bound(errors, bound.radius(delta));
    INFO("delta " << delta);
    CHECK(static_cast<double>(misses) <= delta * runs);
  }
  return bound.radius(0.05) / errors[runs * 95 / 100];
}

}  // namespace test
