#include <monro/driver.hpp>
#include <support/catch.hpp>

#include <Eigen/Core>

#include <cmath>
#include <vector>

using namespace monro;

TEST_CASE("a power gain is a/(n + offset)^b, in any order of calls", "[policies]") {
  generator rng(1);
  for (int trial = 0; trial < 100; ++trial) {
    const double b = trial == 0 ? 1 : rng.uniform();
    const double offset = trial % 2 * 1000 * rng.uniform();
    const power_gain gain(2.5, b, offset);
    auto sequence = gain.sequence();
    for (const std::uint64_t first : {std::uint64_t{1990}, std::uint64_t{1}, rng() >> 20}) {
      for (std::uint64_t n = first; n < first + 130; ++n) {
        const long double exact = 2.5L * std::pow(static_cast<long double>(n) + offset, -b);
        REQUIRE_THAT(gain(n), test::within_relative(static_cast<double>(exact), 1e-15));
        REQUIRE(sequence(n) == gain(n));
      }
    }
  }
  CHECK(harmonic_gain(3)(4) == 0.75);
  CHECK(constant_gain(0.1)(99) == 0.1);
}

TEST_CASE("the monotone rule lets k fall only at the resets", "[policies]") {
  length_rule rule(monotone_rule{.reset_power = 1.5});
  std::vector<std::uint64_t> falls;
  for (std::uint64_t n = 1, last = 0; n <= 30; ++n) {
    const std::uint64_t k = rule(n, 100.5 - static_cast<double>(n));
    if (k < last) falls.push_back(n - 1);
    if (k != last) CHECK(k == 101 - n);
    last = k;
  }
  CHECK(falls == std::vector<std::uint64_t>{1, 2, 5, 8, 11, 14, 18, 22, 27});
}

TEST_CASE("the relaxing rule gives the least k that keeps to its allowance", "[policies]") {
  generator rng(2);
  length_rule rule(relaxing_rule{.decay = 0.8, .reset_power = 3, .offset = 5});
  double last = 1;
  for (std::uint64_t n = 1; n < 3000; ++n) {
    const double wanted = std::exp(8 * std::pow(rng.uniform(), 30));
    const auto k = static_cast<double>(rule(n, wanted));
    const auto clock = static_cast<double>(n + 4);
    const bool reset = n == 1 || std::pow(std::round(std::cbrt(clock)), 3) == clock;
    const auto allowed = [&](double length) {
      const double rise = 1 / std::sqrt(length) - 1 / std::sqrt(last);
      return length >= wanted && (reset || rise <= std::pow(clock, -0.8));
    };
    REQUIRE(allowed(k));
    REQUIRE_FALSE(allowed(k - 1));
    last = k;
  }
}

TEST_CASE("exponential kappa follows its norm, centre and ball, and saturates", "[policies]") {
  const Eigen::Vector2d theta(4, -3);
  const exponential_growth growth{.k0 = 3, .rate = 0.5, .radius = 1};
  CHECK_THAT(exponential_kappa(growth)(theta), test::within_relative(3 * std::exp(2), 1e-15));
  CHECK_THAT(exponential_kappa(growth, sum_norm{})(theta),
             test::within_relative(3 * std::exp(3), 1e-15));
  CHECK(exponential_kappa(growth, max_norm{}, Eigen::Vector2d(3, -4))(theta) == 3);
  CHECK(adaptive_length(exponential_kappa(growth))(1, theta) == 23);
  CHECK(adaptive_length(exponential_kappa(growth))(1, 1e300) == unlimited);
}

TEST_CASE("misused gains and lengths name the value", "[policies]") {
  CHECK_REFUSED("not -1", power_gain(-1, 0.7));
  CHECK_REFUSED("not 1.5", power_gain(1, 1.5));
  CHECK_REFUSED("not 0", constant_gain(0));
  CHECK_REFUSED("not -2", fixed_length(-2));
  CHECK_REFUSED("not 1", length_rule(monotone_rule{.reset_power = 1}));
  CHECK_REFUSED("not nan", length_rule()(1, std::nan("")));
  CHECK_REFUSED("has 3 components", exponential_kappa({}, max_norm{}, Eigen::VectorXd::Zero(3))(
                                        Eigen::VectorXd(Eigen::VectorXd::Zero(2))));
}
