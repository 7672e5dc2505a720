#include <monro/driver.hpp>
#include <monro/kernel/tempering.hpp>
#include <monro/methods/exponential_family.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

using namespace monro;

namespace {

// Normal laws at −θ and θ, of deviations 1 and 1/2 and weights 3/4 and 1/4. The mean is −θ/2.
double two_wells(double theta, double x) {
  const double left = std::log(0.75) - (x + theta) * (x + theta) / 2;
  const double right = std::log(0.25 / 0.5) - 2 * (x - theta) * (x - theta);
  return -std::max(left, right) - std::log1p(std::exp(-std::abs(left - right)));
}

const auto walk_in_wells = [](double beta) {
  return random_walk_metropolis(
      [beta](double theta, double x) { return -beta * two_wells(theta, x); },
      1.5 / std::sqrt(beta));
};
const auto tempered_position = [](double, double x) { return x; };

template <class C>
test::sample tempered_means(C& chain, double theta) {
  test::sample means;
  double drift = 0;
  for (int block = -1; block < 50; ++block) {
    chain.average(theta, 2000, drift);
    if (block >= 0) means.add(drift);
  }
  return means;
}

}  // namespace

TEST_CASE("tempering weighs two modes that the plain kernel never crosses", "[policies]") {
  auto plain = markov_chain(tempered_position, walk_in_wells(1), 10.0);
  const test::sample trapped = tempered_means(plain, 10);
  CHECK_MEAN(trapped, 10);

  auto chain =
      markov_chain(tempered_position, parallel_tempering(walk_in_wells, two_wells, 10.0), 10.0);
  for (const double theta : {10.0, 4.0}) {
    const test::sample means = tempered_means(chain, theta);
    CHECK_MEAN(means, -theta / 2);
    CHECK(means.error() < 0.02 * theta);
  }
}

TEST_CASE("swap rates are those of exact draws from a normal law", "[policies]") {
  const auto draw_at = [](double beta) {
    return
        [beta](double, double& x, generator& rng) { x = standard_normal(rng) / std::sqrt(beta); };
  };
  const std::vector ladder{1.0, 0.5, 0.05};
  auto chain = markov_chain(tempered_position,
                            parallel_tempering(
                                draw_at, [](double, double x) { return x * x / 2; }, 0.0, ladder),
                            0.0);
  double drift = 0;
  chain.average(0.0, 40'000, drift);
  const auto rates = chain.kernel().swap_rates();
  REQUIRE(rates.size() == 2);
  // Twice the chance that the hotter state has the lower energy.
  for (int i = 0; i < 2; ++i) {
    CHECK_THAT(rates[i],
               test::binomial_share(
                   4 / std::numbers::pi * std::atan(std::sqrt(ladder[i + 1] / ladder[i])), 20'000));
  }
}

TEST_CASE("scaling theta tempers an exponential family", "[policies]") {
  using Eigen::VectorXd;
  // A walk on −10, ..., 10 with weights exp(θ₀ x + θ₁ x²), whose ends are 30 above its middle.
  const auto statistics = [](int x) { return Eigen::Vector2d(x, x * x); };
  const auto energy = [=](const VectorXd& theta, int x) { return -theta.dot(statistics(x)); };
  const auto walk = [=](const VectorXd& theta, int& x, generator& rng) {
    const int to = x + (rng.below(2) == 0 ? 1 : -1);
    if (std::abs(to) <= 10 && rng.uniform() < std::exp(energy(theta, x) - energy(theta, to)))
      x = to;
  };
  const VectorXd theta = Eigen::Vector2d(-0.05, 0.3);
  double total = 0, moment = 0;
  for (int x = -10; x <= 10; ++x) {
    total += std::exp(-energy(theta, x));
    moment += x * std::exp(-energy(theta, x));
  }

  exponential_family family(statistics, parallel_tempering(scaling_theta(walk), energy, 10), 10);
  family.prepare(theta);
  auto x = family.data();
  generator rng(3);
  test::sample means;
  for (int block = -1; block < 30; ++block) {
    VectorXd sum = VectorXd::Zero(2);
    for (int i = 0; i < 10'000; ++i) family.sweep(x, rng, sum);
    if (block >= 0) means.add(sum[0] / 10'000);
  }
  CHECK_MEAN(means, moment / total);
  CHECK(means.error() < 0.5);
}

TEST_CASE("a tempered chain resumes from an archive with the same bits", "[policies]") {
  const auto density = [](double theta, double x) { return -theta * (x * x - 4) * (x * x - 4); };
  const auto make = [&] {
    const auto energy = [=](double theta, double x) { return -density(theta, x); };
    return markov_chain(
        tempered_position,
        parallel_tempering(scaling_theta(random_walk_metropolis(density, 1)), energy, 2.0), 2.0);
  };
  auto whole = make(), resumed = make();
  double expected = 0, drift = 0;
  whole.average(3.0, 401, expected);
  test::load(test::save(whole), resumed);
  whole.average(3.0, 600, expected);
  resumed.average(3.0, 600, drift);
  CHECK(drift == expected);
  CHECK(resumed.kernel().swap_rates() == whole.kernel().swap_rates());
}

TEST_CASE("tempering refuses a bad ladder and shows a NaN energy", "[policies]") {
  const auto with = [](const std::vector<double>& ladder) {
    return parallel_tempering(walk_in_wells, two_wells, 0.0, ladder);
  };
  CHECK_REFUSED("starts at 1", with({0.5, 0.25}));
  CHECK_REFUSED("two rungs", with({1}));
  CHECK_REFUSED("below 0.5, not 0.7", with({1, 0.5, 0.7}));
  CHECK_REFUSED("not 1", geometric_ladder(1));
  CHECK_REFUSED("not 0", geometric_ladder(5, 0));
  CHECK(geometric_ladder(3, 0.25) == std::vector{1.0, 0.5, 0.25});

  const auto broken = [](double, auto) { return std::nan(""); };
  auto chain = markov_chain(tempered_position, parallel_tempering(walk_in_wells, broken, 0.0), 0.0);
  CHECK(
      averaged_robbins_monro(1.0, chain, constant_gain{1}, fixed_length{1}, {.steps = 5}).status ==
      status::diverged);
  parallel_tempering on_integers(scaling_theta([](double, int& x, generator&) { ++x; }), broken, 0);
  int x = 0;
  CHECK_REFUSED("the energy is NaN", on_integers(1.0, x, chain.stream()));
}
