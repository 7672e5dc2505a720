// Runs whose first steps go astray, or whose field shows little at first.
#include <monro/chain/markov_chain.hpp>
#include <monro/hooks/projection.hpp>
#include <monro/kernel/iid.hpp>
#include <monro/methods/solve.hpp>
#include <monro/noise/normal.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <cmath>
#include <cstdint>

#include "chains.hpp"
#include "problems/all.hpp"
#include "scoring.hpp"
#include "small_chains.hpp"

namespace {

using namespace monro;
using Eigen::Vector2d, Eigen::VectorXd;
using suite::chain_of;

TEST_CASE("a quantiser that loses a cell starts again", "[solve][long]") {
  const suite::problem posed = suite::tools::lloyd_quantiser();
  const auto found = suite::score_of(posed, {.tolerance = 0.1, .max_moves = 30'000'000}, 10);
  CHECK_THAT(found.converged, test::within(1, 1e-9));
}

TEST_CASE("first steps that are far too long are shortened", "[solve]") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    const auto fit =
        suite::solve_from(0, suite::noisy([](double x) { return 3 - std::exp(x); }, seed),
                          {.tolerance = 100, .max_moves = 10'000'000});
    REQUIRE(fit.status == status::converged);
    CHECK(std::abs(fit.theta[0] - std::log(3)) < 4 * (fit.upper[0] - fit.theta[0]));
  }
}

TEST_CASE("a relative tolerance finds a tiny root from 0", "[solve]") {
  const auto f = [](const VectorXd& theta, const VectorXd& y) -> VectorXd {
    return 1e-10 * (1 + y.array()) - theta.array();
  };
  const auto fit = solve(VectorXd(VectorXd::Zero(1)), chain_of(f, 1, 0),
                         {.relative_tolerance = 0.02, .max_moves = 1'000'000});
  REQUIRE(fit.status == status::converged);
  CHECK_THAT(fit.theta[0], test::within(1e-10, test::student_sigmas * fit.monte_carlo_error[0]));
}

TEST_CASE("features whose first values are far out in a tail are fitted", "[solve]") {
  // The response is the sum of 12 Gaussian bumps, of which the furthest is 10⁻²¹⁰ at an end.
  constexpr int d = 12;
  const auto f = [](const VectorXd& theta, const VectorXd& y) -> VectorXd {
    const double x = (d - 1) * std::erfc(y[0] / std::sqrt(2.0)) / 2;
    const VectorXd bumps = (-4 * (x - Eigen::ArrayXd::LinSpaced(d, 0, d - 1)).square()).exp();
    return bumps * (bumps.sum() + y[1] - bumps.dot(theta));
  };
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    const auto fit = solve(VectorXd(VectorXd::Zero(d)), chain_of(f, d, seed),
                           {.tolerance = 0.1, .max_moves = 3'000'000, .threads = 1});
    REQUIRE(fit.status == status::converged);
    CHECK(((fit.theta.array() - 1).abs() < test::student_sigmas * fit.monte_carlo_error.array())
              .all());
  }
}

TEST_CASE("a component that is always 0 is named, and one that is seldom not is solved",
          "[solve][long]") {
  const double threshold = GENERATE(3.09, math::infinity);  // one draw in 1,000, or none
  const auto f = [threshold](const VectorXd& theta, const VectorXd& y) -> VectorXd {
    return Vector2d(1 - theta[0] + y[0], y[1] > threshold ? 5 - theta[1] : 0);
  };
  const auto fit = solve(VectorXd(VectorXd::Zero(2)), chain_of(f, 2, 0),
                         {.tolerance = 0.1, .max_moves = 30'000'000, .threads = 1});
  REQUIRE(fit.status == status::converged);
  CHECK_THAT(fit.theta[0], test::within(1, test::student_sigmas * fit.monte_carlo_error[0]));
  CHECK(fit.unidentified.cols() == (std::isinf(threshold) ? 1 : 0));
  CHECK_THAT(fit.theta[1], test::within(std::isinf(threshold) ? 0 : 5, 0.4));
}

TEST_CASE("a box moves theta along a direction that is not identified", "[solve]") {
  // Any θ with a sum of 2 is a root, and the one nearest the start is (1, 1).
  const double high = GENERATE(0.01, 0.5, 1.1, 3.0);
  const auto f = [](const VectorXd& theta, const VectorXd& y) -> VectorXd {
    return VectorXd::Constant(2, 2 - theta.sum() + y[0]);
  };
  const box_projection box(VectorXd(Vector2d(0, -5)), VectorXd(Vector2d(high, 5)));
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    CAPTURE(high, seed);
    const auto fit = solve(VectorXd(VectorXd::Zero(2)), chain_of(f, 2, seed),
                           {.tolerance = 0.02, .max_moves = 30'000'000, .threads = 1}, box);
    REQUIRE(fit.status == status::converged);
    CHECK(fit.unidentified.cols() == 1);
    // Each component has an error of half the tolerance at most.
    CHECK_THAT(fit.theta.sum(), test::within(2, test::student_sigmas * 0.02));
  }
}

TEST_CASE("a run that starts again keeps its best estimate", "[solve]") {
  // One draw in 4,000 is NaN, which the run takes for its own fault.
  const auto f = [](double theta, double y) { return y > 3.48 ? NAN : 10 - theta + y; };
  for (std::uint64_t budget = 2000; budget < 100'000; budget += 1000) {
    CAPTURE(budget);
    const auto fit = solve(0.0, markov_chain(f, iid(normal{}), 0.0, budget),
                           {.tolerance = 0.005, .max_moves = budget, .threads = 1});
    // No iterate at rest has a deviation over that of one draw.
    CHECK_THAT(fit.theta, test::within(10, test::sigmas));
  }
}

TEST_CASE("a pilot that hops to another well is taken back", "[solve][long]") {
  // The mean field is tanh 2θ − θ, with attracting roots at ±0.9575, and a slow chain carries it.
  const auto kernel = [](double theta, double& x, generator& rng) {
    if (rng.uniform() < 0.1) x = rng.uniform() < (1 + std::tanh(2 * theta)) / 2 ? 1 : -1;
  };
  constexpr int runs = 100;
  double stayed = 0;
  for (std::uint64_t seed = 0; seed < runs; ++seed) {
    const auto f = [](double theta, double x) { return x - theta; };
    const auto fit =
        solve(3.0, markov_chain(f, kernel, 1.0, seed), {.tolerance = 0.01, .threads = 1});
    stayed += fit.status == status::converged && fit.theta > 0;
  }
  CHECK(stayed / runs > 0.95 - test::sigmas * std::sqrt(0.95 * 0.05 / runs));
}

TEST_CASE("a budget that cannot reach the tolerance still gives intervals", "[solve]") {
  constexpr int runs = 200;
  double given = 0, covered = 0;
  for (std::uint64_t seed = 0; seed < runs; ++seed) {
    const auto fit = suite::solve_from(0, suite::noisy([](double x) { return 1 - x; }, seed),
                                       {.tolerance = 1e-4, .max_moves = 100'000});
    given += !std::isnan(fit.lower[0]);
    covered += fit.lower[0] <= 1 && 1 <= fit.upper[0];
  }
  CHECK(given > 0.75 * runs);
  CHECK_THAT(covered / given, test::binomial_share(0.95, given));
}

}  // namespace
