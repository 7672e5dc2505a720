#include <monro/driver.hpp>
#include <monro/noise/correlated_normal.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <array>
#include <cmath>
#include <numbers>

using namespace monro;

static_assert(ConcentratedNoise<normal> && ConcentratedNoise<rademacher, float> &&
              ConcentratedNoise<three_point> && ConcentratedNoise<uniform, Eigen::VectorXf> &&
              ConcentratedNoise<correlated_normal, Eigen::Vector2d>);

TEST_CASE("each noise has its moments, with independent coordinates", "[policies]") {
  const auto check = [](const auto& noise, double mean, double variance, double kurtosis) {
    generator rng(1);
    std::array<test::sample, 4> moments;
    std::array<double, 2> y{};
    for (int i = 0; i < 200'000; ++i) {
      noise(y, rng);
      const double z = (y[0] - mean) / std::sqrt(variance);
      moments[0].add(z);
      moments[1].add(z * z);
      moments[2].add(z * z * z * z);
      moments[3].add(z * y[1]);
    }
    CHECK_MEAN(moments[0], 0);
    CHECK_MEAN(moments[1], 1);
    CHECK_MEAN(moments[2], kurtosis);
    CHECK_MEAN(moments[3], 0);
    CHECK_THAT(noise.total_variance(2), test::within_relative(2 * variance, 1e-15));
  };
  check(normal{}, 0, 1, 3);
  check(normal(2, 3), 2, 9, 3);
  check(rademacher{}, 0, 1, 1);
  check(three_point{}, 0, 1, 3);
  check(uniform{}, 0, 1, 1.8);
  check(uniform(1, 7), 4, 3, 1.8);
}

TEST_CASE("concentration constants have their closed forms", "[policies]") {
  CHECK(normal(1, 3).concentration(50) == 18);
  CHECK_THAT(rademacher::concentration(100), test::within(20, 1e-13));
  CHECK_THAT(three_point::concentration(2), test::within(4, 1e-13));
  CHECK_THAT(three_point::concentration(12), test::within(12, 1e-13));
  CHECK_THAT(uniform{}.concentration(1), test::within(2, 1e-13));
  CHECK_THAT(uniform{}.concentration(9), test::within(24 / std::pow(std::numbers::pi, 2), 1e-13));
  CHECK(bounded_concentration(4) == 8);
  // GC(α) needs α ≥ 2 Var φ, and the distance to a corner of the square is 0, 2, 2 or √8.
  const double needed = 2 * (4 - std::pow((4 + std::sqrt(8)) / 4, 2));
  CHECK(needed > 2);
  CHECK(rademacher::concentration(2) >= needed);
}

TEST_CASE("a correlated normal has its covariance, singular and in mixed units", "[policies]") {
  Eigen::Matrix<double, 3, 2> factor{{1, 0}, {6e-9, 8e-9}, {-2, 0}};
  const Eigen::Matrix3d covariance = factor * factor.transpose();
  const correlated_normal noise(Eigen::Vector3d(1, 0, 2), covariance);
  generator rng(2);
  std::array<test::sample, 3> products;
  Eigen::Vector3d y;
  for (int i = 0; i < 50'000; ++i) {
    noise(y, rng);
    products[0].add((y[0] - 1) * y[1] * 1e8);
    products[1].add(y[1] * y[1] * 1e16);
    products[2].add((y[0] - 1) * (y[2] - 2));
  }
  CHECK_MEAN(products[0], 0.6);
  CHECK_MEAN(products[1], 1);
  CHECK_MEAN(products[2], -2);
  CHECK_THAT(noise.concentration(3), test::within(10, 1e-12));
  CHECK_REFUSED("dimension 3, not 2", noise.concentration(2));
  CHECK_REFUSED("semidefinite", correlated_normal(Eigen::Matrix2d{{1, 2}, {2, 1}}));
  CHECK_REFUSED("symmetric", correlated_normal(Eigen::Matrix2d{{1, 0.5}, {0, 1}}));
}
