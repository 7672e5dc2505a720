#include <monro/length/fixed_length.hpp>
#include <monro/methods/solve.hpp>
#include <support/catch.hpp>
#include <support/pieces.hpp>
#include <support/statistics.hpp>

#include <atomic>
#include <cmath>
#include <cstdint>
#include <random>
#include <thread>
#include <vector>

#include "chains.hpp"

namespace {

using namespace monro;
using Eigen::Vector2d, Eigen::VectorXd;

// The free root is (2, 0). With θ₀ held at t, the second equation gives θ₁ = 0.8 (2 − t).
auto coupled_pair(std::uint64_t seed, std::atomic<bool>* past_one = nullptr) {
  const auto f = [past_one](const Vector2d& theta, const Vector2d& y) -> Vector2d {
    if (past_one != nullptr && theta[0] > 1) *past_one = true;
    const Vector2d gap = Vector2d(2, 0) - theta;
    return Vector2d(gap[0] + 0.8 * gap[1], 0.8 * gap[0] + gap[1]) + y;
  };
  return markov_chain(f, iid(normal{}), Vector2d(0, 0), seed);
}

}  // namespace

TEST_CASE("a box gives the constrained root, and f is never called outside it", "[solve]") {
  constexpr int runs = 200;
  std::atomic<bool> outside = false;
  double covered = 0;
  for (std::uint64_t seed = 0; seed < runs; ++seed) {
    const auto fit = solve(Vector2d(5, 0), coupled_pair(seed, &outside), {.tolerance = 0.05},
                           box_projection(-1, 1));
    REQUIRE(fit.status == status::converged);
    REQUIRE(fit.active_bounds == std::vector<active_bound>{{0, true}});
    CHECK((fit.lower[0] == 1 && fit.upper[0] == 1 && fit.monte_carlo_error[0] == 0));
    covered += fit.lower[1] <= 0.8 && 0.8 <= fit.upper[1];
  }
  CHECK(!outside);
  CHECK_THAT(covered / runs, test::binomial_share(0.95, runs));
}

TEST_CASE("intervals hold for a root that is near a bound", "[solve]") {
  const double root = GENERATE(-0.02, 0.0, 0.02, 0.1);
  constexpr int runs = 200;
  double covered = 0;
  for (std::uint64_t seed = 0; seed < runs; ++seed) {
    const auto f = [root](double theta, double y) { return root + y - theta; };
    const auto fit = solve(3.0, suite::normal_chain(f, seed), {.tolerance = 0.05},
                           box_projection(0.0, math::infinity));
    REQUIRE(fit.status == status::converged);
    REQUIRE(fit.lower >= 0);
    covered += fit.lower <= std::max(root, 0.0) && std::max(root, 0.0) <= fit.upper;
  }
  CAPTURE(root);
  CHECK(covered / runs > 0.95 - test::sigmas * std::sqrt(0.95 * 0.05 / runs));
}

TEST_CASE("fixed coordinates keep their values, and the others are solved for", "[solve]") {
  std::vector<double> seen;
  const auto fit =
      solve(Vector2d(1.5, 0), coupled_pair(0), {.tolerance = 0.02}, fixed_coordinates{0},
            [&](const step<Vector2d>& taken) { seen.push_back(taken.theta[0]); });
  REQUIRE(fit.status == status::converged);
  CHECK(seen == std::vector(fit.steps, 1.5));
  CHECK((fit.theta[0] == 1.5 && fit.lower[0] == 1.5 && fit.monte_carlo_error[0] == 0));
  CHECK_THAT(fit.theta[1], test::within(0.4, test::sigmas * 0.02 / 1.96));
  CHECK(fit.covariance(0, 1) == 0);
  CHECK(std::isnan(fit.jacobian(1, 0)));
  CHECK_THAT(fit.jacobian(1, 1), test::within(-1, 1e-6));

  const auto attempt = [](auto... constraints) {
    return solve(Vector2d(0, 0), coupled_pair(0), {.tolerance = 1}, constraints...);
  };
  CHECK_REFUSED("past the end", attempt(fixed_coordinates{2}));
  CHECK_REFUSED("every coordinate is fixed", attempt(fixed_coordinates{0, 1}));
  CHECK_REFUSED("the box has 3", attempt(box_projection(VectorXd::Zero(3), VectorXd::Ones(3))));
}

TEST_CASE("a user's length is a floor on k", "[solve]") {
  const auto length = [](std::uint64_t /*n*/, const Vector2d& theta) {
    return theta[0] > 1 ? 50 : 7;
  };
  Vector2d before(0, 0);
  int below = 0;
  const auto fit =
      solve(before, coupled_pair(0), {.tolerance = 0.05}, length, [&](const step<Vector2d>& taken) {
        below += taken.k < static_cast<std::uint64_t>(length(0, before));
        before = taken.theta;
      });
  CHECK(fit.status == status::converged);
  // A stage may begin at the mean of the last one, on the other side of the length's step.
  CHECK(below <= 1);
  CHECK_THAT(fit.theta[0], test::within(2, test::sigmas * 0.05 / 1.96));
  CHECK(solve(before, coupled_pair(0), {.tolerance = 1}, fixed_length{1000}).moves > 64'000);
}

TEST_CASE("threads share the moves, and change no bit", "[solve]") {
  std::atomic<bool> elsewhere = false;
  const auto f = [&elsewhere, home = std::this_thread::get_id()](double theta, double y) {
    if (std::this_thread::get_id() != home) elsewhere = true;
    return y - theta;
  };
  const auto on = [&](int threads) {
    return solve(1.0, suite::normal_chain(f, 0), {.tolerance = 0.001, .threads = threads});
  };
  const auto one = on(1);
  CHECK(!elsewhere);
  for (const int threads : {2, 3, 8}) {
    const auto fit = on(threads);
    CHECK((fit.theta == one.theta && fit.upper == one.upper && fit.moves == one.moves));
  }
#ifdef _OPENMP
  CHECK(elsewhere);
#endif

  // Copies of a chain with a generator of its own would all draw from it at once.
  elsewhere = false;
  std::mt19937_64 own(1);
  const auto kernel = [&own](double, double& y, generator&) { y = static_cast<double>(own() & 1); };
  const auto fit = solve(1.0, markov_chain(f, kernel, 0.0), {.tolerance = 0.001, .threads = 2});
  CHECK(!elsewhere);
  CHECK_THAT(fit.theta, test::within(0.5, test::sigmas * 0.001 / 1.96));
}
