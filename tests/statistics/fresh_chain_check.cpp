#include <monro/noise/normal.hpp>
#include <monro/random/generator.hpp>
#include <monro/statistics/fresh_chain_check.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <array>
#include <cmath>
#include <numeric>
#include <vector>

TEST_CASE("fresh chains of the same law fail at the level that is named", "[statistics]") {
  using monro::largest_difference;
  monro::generator rng(1);
  const std::vector<double> errors{1, 0.01, 30, 2};
  constexpr int runs = 20'000;
  int failures = 0;
  for (int run = 0; run < runs; ++run) {
    std::vector<double> differences = errors;
    for (double& each : differences) each *= monro::standard_normal(rng);
    failures += largest_difference(differences, errors).agrees(0.1) ? 0 : 1;
  }
  CHECK_THAT(double(failures) / runs, test::binomial_share(1 - std::pow(1 - 0.1 / 4, 4), runs));

  const auto agrees = [](double difference, double error) {
    return largest_difference(std::array{difference, 0.5}, std::array{error, 1.0}).agrees(0.01);
  };
  CHECK(agrees(0, 0));
  CHECK(!agrees(1e-9, 0));
  CHECK(!agrees(-0.1, 0.01));
  CHECK(!agrees(NAN, 1));
  CHECK_THAT((monro::fresh_chain_check{0, 2, 11}.margin(0.05)), test::within(2 * 2.200985, 1e-5));
  CHECK_REFUSED("level", monro::fresh_chain_check{0, 1}.agrees(1));
  CHECK_REFUSED("2 differences and 4", largest_difference(std::array{0.0, 0.0}, errors));
}

// The noise of the pooled means would add 50/12 + 50/4 to the squared distance.
TEST_CASE("the squared distance of groups has no bias, and its margin covers", "[statistics]") {
  const double shift = GENERATE(0.0, 3.0);
  const monro::chain_groups others{12, GENERATE(13, 16)};
  monro::generator rng(2);
  constexpr int runs = 500;
  test::sample estimates;
  int misses = 0, agreements = 0;
  for (int run = 0; run < runs; ++run) {
    std::array<std::array<double, 50>, 16> means{};
    for (int g = 0; g < (others.size() > 1 ? 16 : 12); ++g) {
      for (double& value : means[g]) value = monro::standard_normal(rng);
      if (g < 12) means[g][0] += 2 * shift;
    }
    std::array<std::array<double, 16>, 16> products{};
    for (int c = 0; c < 256; ++c) {
      const auto& one = means[c / 16];
      products[c / 16][c % 16] = std::inner_product(one.begin(), one.end(), &means[c % 16][0], 0.0);
    }
    const auto found =
        monro::squared_distance([&](int g, int h) { return products[g][h]; }, {0, 12}, others);
    estimates.add(found.difference);
    misses += std::abs(found.difference - 4 * shift * shift) > found.margin(0.05) ? 1 : 0;
    agreements += found.agrees(0.05) ? 1 : 0;
  }
  CHECK_MEAN(estimates, 4 * shift * shift);
  CHECK(misses < runs * (0.05 + test::sigmas * std::sqrt(0.05 * 0.95 / runs)));
  CHECK((agreements > runs / 2) == (shift == 0));
}
