#pragma once

#include <monro/math/static_matrix.hpp>
#include <monro/theory/finite_family.hpp>

namespace test {

/// The chance s(1 − s) of leaving state 1 in `metastable_family`, without forming 1 − s.
inline constexpr auto leaving_one = [](double theta) {
  const double odds = monro::math::exp(theta);
  return 1 / (2 + odds + 1 / odds);
};

/// Two states with π(1) = s = 1/(1 + e^θ) and gap s, and f = x − target.
constexpr auto metastable_family(double target) {
  const auto transitions = [](double theta) {
    const double s = 1 / (1 + monro::math::exp(theta)), down = leaving_one(theta);
    return monro::static_matrix{{1 - s * s, s * s}, {down, 1 - down}};
  };
  return monro::finite_family{transitions, [target](double, int x) { return x - target; }};
}

}  // namespace test
