#include <monro/hooks/polyak_average.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>

#include <Eigen/Core>

#include <cstdint>

TEST_CASE("an average in float is the weighted mean, in half the bytes", "[policies]") {
  using Eigen::VectorXf;
  const VectorXf zero = VectorXf::Zero(100);
  monro::polyak_average<VectorXf, float> narrow(zero, {.power = 1});
  monro::polyak_average wide(zero, {.power = 1});
  for (std::uint64_t n = 1; n <= 1000; ++n) {
    const VectorXf theta = VectorXf::Constant(100, static_cast<float>(n));
    narrow.observe({n, theta, zero, 0, 1, n});
    wide.add(theta, static_cast<double>(n));
  }
  // Σ n² / Σ n = (2N + 1)/3
  CHECK(wide.value()[0] == 667);
  CHECK_THAT(narrow.value()[0], test::within_relative(667, 1e-5));
  CHECK(narrow.weight() == 500'500);
  CHECK(test::save(narrow).size() == 400 + 8);
  CHECK(test::save(wide).size() == 800 + 8);
}

TEST_CASE("an average is saved as its sum and then its weight", "[policies]") {
  double sum = 12, weight = 3;
  monro::polyak_average average(0.0F);
  test::load(test::save(sum, weight), average);
  CHECK(average.value() == 4);
}
