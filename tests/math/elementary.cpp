#include <monro/math/elementary.hpp>
#include <monro/math/norms.hpp>
#include <monro/math/quantiles.hpp>
#include <monro/random/generator.hpp>
#include <support/catch.hpp>

#include <array>
#include <cmath>
#include <numbers>

namespace {

using namespace monro;

// Arguments and values, both computed at compile time.
template <class Argument, class Function>
constexpr auto folded(Argument argument, Function function) {
  generator rng(1);
  std::array<std::array<double, 2>, 300> table{};
  for (auto& [x, y] : table) y = function(x = argument(rng.uniform()));
  return table;
}

constexpr auto any_size = [](double u) { return math::exp(-744 + 1453 * u); };
constexpr auto near_zero = [](double u) { return (2 * u - 1) * (2 * u - 1) * (2 * u - 1); };

}  // namespace

TEST_CASE("compile-time functions agree with the standard library", "[math]") {
  const auto check = [](const auto& table, double (*exact)(double), double tolerance) {
    for (const auto& [x, y] : table) REQUIRE_THAT(y, test::within_relative(exact(x), tolerance));
  };
  constexpr auto roots = folded(any_size, math::sqrt);
  constexpr auto logs = folded(any_size, math::log);
  constexpr auto small_logs = folded([](double u) { return 0.5 + u; }, math::log);
  constexpr auto exps = folded([](double u) { return 1416 * u - 707; }, math::exp);
  constexpr auto expm1s = folded(near_zero, math::expm1);
  constexpr auto log1ps = folded(near_zero, math::log1p);
  constexpr auto ceilings = folded([](double u) { return 99 * u - 50; }, math::ceil);
  constexpr auto powers =
      folded([](double u) { return 1e6 * u; }, [](double x) { return math::pow(x, -0.6); });
  check(roots, std::sqrt, 1e-15);
  check(logs, std::log, 1e-15);
  check(small_logs, std::log, 1e-15);
  check(exps, std::exp, 1e-15);
  check(expm1s, std::expm1, 1e-15);
  check(log1ps, std::log1p, 1e-15);
  check(ceilings, std::ceil, 0);
  check(
      powers, [](double x) { return std::pow(x, -0.6); }, 1e-14);
  STATIC_REQUIRE(math::exp(710) == math::infinity);
  STATIC_REQUIRE(math::exp(-math::infinity) == 0);
  STATIC_REQUIRE(math::log(0) == -math::infinity);
  STATIC_REQUIRE(math::pow(0, 2) == 0);
}

TEST_CASE("quantiles invert closed-form distribution functions", "[math]") {
  for (const double p : {1e-30, 1e-4, 0.025, 0.2, 0.49, 0.5, 0.8, 0.999}) {
    const double z = math::normal_quantile(p);
    CHECK_THAT(std::erfc(-z / std::numbers::sqrt2) / 2, test::within_relative(p, 1e-11));
    CHECK_THAT(std::atan2(1, -math::student_quantile(p, 1)) / std::numbers::pi,
               test::within_relative(p, 1e-9));
    CHECK_THAT(math::student_quantile(p, 2),
               test::within_relative((2 * p - 1) / std::sqrt(2 * p * (1 - p)), 1e-9));
    CHECK_THAT(math::student_quantile(p, 1e5 - 1e-3),
               test::within_relative(math::student_quantile(p, 1e5), 1e-9));
  }
  CHECK_REFUSED("not 1", math::normal_quantile(1));
}

TEST_CASE("norms hold at any scale", "[math]") {
  for (const double unit : {1.0, 1e-200, 1e200}) {
    const std::array x{3 * unit, -4 * unit};
    CHECK_THAT(euclidean_norm{}(x), test::within_relative(5 * unit, 1e-15));
    CHECK_THAT(sum_norm{}(x), test::within_relative(7 * unit, 1e-15));
    CHECK(max_norm{}(x) == 4 * unit);
  }
}
