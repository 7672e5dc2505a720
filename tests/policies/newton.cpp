#include <monro/hooks/newton_trust_region.hpp>
#include <monro/length/adaptive_length.hpp>
#include <monro/length/recentred_kappa.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>

#include <cmath>

TEST_CASE("Newton steps in a trust region find a top that plain ones run from", "[policies]") {
  using monro::math::array;
  // On −ln cosh θ, a plain Newton step from beyond 1.09 lands further out.
  const double start = GENERATE(1.5, -6.0, 15.0);
  monro::newton_trust_region region({.first = 0.25});
  double theta = start;
  for (int n = 0; n < 25; ++n) {
    const array gradient(1, 1, -std::tanh(theta)),
        newton = gradient * std::pow(std::cosh(theta), 2);
    if (region.overshot(gradient)) {
      region.shrink();
      theta += region.step_back()[0];
      continue;
    }
    if (region.shortened() && region.fell_short(gradient)) region.grow();
    const double step = region.step(gradient, newton, newton.norm())[0];
    CHECK(std::abs(step) <= region.radius() * (1 + 1e-15));
    CHECK(region.shortened() == (newton.norm() >= region.radius() || newton.norm() == 0));
    theta += step;
  }
  CHECK(std::abs(theta) < 1e-12);
}

TEST_CASE("a trust radius keeps to its range", "[policies]") {
  monro::newton_trust_region region({.first = 2, .least = 1, .most = 5, .growth = 3});
  region.grow();
  CHECK(region.radius() == 5);
  region.shrink();
  region.shrink_to(4);
  CHECK(region.radius() == 2.5);
  region.shrink_to(0);
  CHECK(region.radius() == 1);
  CHECK_REFUSED("least <= first", monro::newton_trust_region({.first = 1, .least = 2}));
}

TEST_CASE("a recentred kappa grows outside its ball, in any units", "[policies]") {
  const double unit = GENERATE(1.0, 1e6);
  const auto at = [&](double x) { return monro::math::array(1, 1, x / unit); };
  monro::recentred_kappa kappa({.k0 = 10, .rate = 1, .radius = 2}), loaded = kappa;
  CHECK(kappa(at(1e9)) == 10);
  kappa.set_weights(monro::math::array(1, 1, unit));
  kappa.centre_on(at(3), at(-1));  // a unit of distance is 3 + 1 + 1
  CHECK(kappa(at(12.9)) == 10);
  CHECK_THAT(kappa(at(-22)), test::within_relative(10 * std::exp(3), 1e-12));
  kappa.set_measured(50);
  test::load(test::save(kappa), loaded);
  CHECK(monro::adaptive_length(loaded)(1, at(3).vector()) == 50);
  CHECK(monro::adaptive_length(loaded)(1, at(-22).vector()) == 201);
  loaded.centre_on(at(-22), at(0));
  CHECK(loaded(at(-22)) == 50);
}
