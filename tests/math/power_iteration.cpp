#include <monro/math/power_iteration.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>

#include <Eigen/Core>

#include <cmath>

TEST_CASE("power iteration rises to the leading eigenvalue at the known rate", "[math]") {
  // The eigenvalues are 3 along (1, 1) and 1 along (1, −1), and the start has as much of each.
  const auto apply = [](Eigen::Vector2d& x) { x.array() += x.sum(); };
  monro::math::power_iteration leading(Eigen::Vector2d(5, 0));
  for (int n = 1; n <= 30; ++n) {
    const double expected = std::sqrt((std::pow(9, n) + 1) / (std::pow(9, n - 1) + 1));
    CHECK_THAT(leading.step(apply), test::within(expected, 1e-12));
  }
  CHECK_THAT(leading.direction()[1], test::within(std::sqrt(0.5), 1e-12));

  monro::math::power_iteration loaded(Eigen::Vector2d(0, 1));
  test::load(test::save(leading), loaded);
  CHECK(loaded.direction() == leading.direction());
  CHECK(leading.step([](Eigen::Vector2d& x) { x.setZero(); }) == 0);
  CHECK(leading.step(apply) == 0);
}
