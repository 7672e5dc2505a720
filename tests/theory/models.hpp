#pragma once

#include <monro/math/static_matrix.hpp>
#include <monro/theory/finite_family.hpp>

namespace test {

/// The chance of leaving state 1 in `metastable_family`.
inline constexpr auto leaving_one = [](double theta) {
  const double s = 1 / (1 + monro::math::exp(theta));
  return s * (1 - s);
};

/// Two states with π(1) = s = 1/(1 + e^θ) and gap s, and f = x − target.
constexpr auto metastable_family(double target) {
  return monro::finite_family{
      [](double theta) {
        const double s = 1 / (1 + monro::math::exp(theta));
        return monro::static_matrix{{1 - s * s, s * s}, {s * (1 - s), 1 - s * (1 - s)}};
      },
      [target](double, int x) { return x - target; }};
}

}  // namespace test
