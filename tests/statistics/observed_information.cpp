#include <monro/random/generator.hpp>
#include <monro/random/ziggurat.hpp>
#include <monro/statistics/observed_information.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <array>
#include <cmath>

TEST_CASE("Louis's identity gives the information of a mean seen through noise", "[statistics]") {
  // x ~ N(θ, 1) is hidden and y ~ N(x, 3), so each y has the information 1/4. At θ = 0, x given y
  // is N(y/4, 3/4), and the complete score is x.
  constexpr int units = 5, draws = 4000;
  monro::completion_sums sums(1, units);
  monro::generator rng(1);
  for (int n = 0; n < units * draws; ++n) {
    const double y = 4 * (n % units), x = y / 4 + std::sqrt(0.75) * monro::standard_normal(rng);
    sums.add(n % units, std::array{x}, std::array{1.0});
  }
  CHECK(sums.information().complete[0] == units);
  CHECK_THAT(sums.information().observed()[0],
             test::within(units / 4.0, test::sigmas * 0.75 * std::sqrt(2.0 * units / draws)));
  sums.add(0, std::array{0.0}, std::array{1.0});
  CHECK_REFUSED("the same positive number", sums.information());
}

TEST_CASE("the observed information is raised only where little of it is left", "[statistics]") {
  using monro::math::array;
  // Along (1, 1) half of the information is missing, and along (1, −1) more than all of it.
  const auto along = [](double sum, double difference) {
    const std::array entries{sum + difference, sum - difference, sum - difference,
                             sum + difference};
    return array(entries.data(), 2, 2);
  };
  const monro::louis_information parts{along(4, 10), along(2, 11)};
  const auto [information, raised] = parts.at_least(0.1);
  CHECK(raised);
  CHECK((information - along(2, 1)).norm() < 1e-12);
  CHECK((parts.at_least(1).information - parts.complete).norm() < 1e-12);
  CHECK(!monro::louis_information{along(4, 10), along(2, 5)}.at_least(0.1).raised);
}
