#include <monro/driver.hpp>
#include <monro/gain/staged_gain.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <cmath>
#include <cstdint>

#include "chains.hpp"

namespace {

using namespace monro;

auto shallow_chain(std::uint64_t seed) {
  return suite::normal_chain([](double theta, double y) { return y - 0.01 * theta; }, seed);
}

}  // namespace

TEST_CASE("a staged gain holds until the start is forgotten, then steepens", "[solve]") {
  test::sample squares;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    staged_gain gain(1);
    polyak_average average(0.0, {.from = 5001});
    const auto fit = averaged_robbins_monro(1e6, shallow_chain(seed), gain, fixed_length{1},
                                            {.steps = 45'000}, gain, average);
    // 10⁶ · 0.99ⁿ is within 10 deviations of the stationary law from n = 950 on.
    REQUIRE(gain.stationary_from() > 950);
    REQUIRE(gain.settled());
    CHECK(gain(gain.stationary_from()) == 1);
    CHECK_THAT(gain(16 * fit.steps) / gain(fit.steps), test::within_relative(0.125, 1e-12));
    squares.add(std::pow(average.value(), 2) * 40'000 / 1e4);
  }
  CHECK_MEAN(squares, 1);
}

TEST_CASE("a staged gain never falls while theta drifts", "[solve]") {
  staged_gain gain(0.5);
  auto chain = suite::normal_chain([](double, double y) { return 2 + y; }, 0);
  averaged_robbins_monro(0.0, chain, gain, fixed_length{1}, {.steps = 10'000}, gain);
  CHECK(gain.stationary_from() == 0);
  CHECK(gain(10'000) == 0.5);
}

TEST_CASE("a staged gain resumes from a save, and starts afresh", "[solve]") {
  staged_gain gain(1), loaded(1);
  const auto run = [](auto from, auto&& chain, staged_gain& g, std::uint64_t steps) {
    return averaged_robbins_monro(from, chain, g, fixed_length{1}, {.steps = steps}, g);
  };
  const double whole = run(30.0, shallow_chain(1), gain, 1000).theta;
  auto chain = shallow_chain(1);
  const auto part = run(30.0, chain, gain, 40);
  test::load(test::save(gain), loaded);
  CHECK(run(part, chain, loaded, 960).theta == whole);
  CHECK(loaded.power() == 0.75);

  CHECK_REFUSED("first gain", staged_gain(0));
  CHECK_REFUSED("from 0.9 to 0.6", staged_gain(1, {.first_power = 0.9, .last_power = 0.6}));
}
