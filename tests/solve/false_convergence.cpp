#include <monro/chain/markov_chain.hpp>
#include <monro/hooks/projection.hpp>
#include <monro/kernel/iid.hpp>
#include <monro/methods/solve.hpp>
#include <monro/noise/normal.hpp>
#include <support/catch.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "small_chains.hpp"

namespace {

using namespace monro;
using Eigen::Vector2d, Eigen::VectorXd;
using suite::chain_of;

// Three standard deviations above the mean number of misses of a 95% interval.
double most_misses(int runs) { return 0.05 * runs + 3 * std::sqrt(0.05 * 0.95 * runs); }

TEST_CASE("a diagonal preconditioner does not pass over a slow pair", "[solve]") {
  // The root is (2, 0), and the difference of the two would take 10⁴ steps to relax once.
  const auto f = [](const VectorXd& theta, const VectorXd& y) -> VectorXd {
    const double sum = 2 - theta[0] - theta[1] + y[0];
    const double difference = 1e-4 * (2 - theta[0] + theta[1] + y[1]);
    VectorXd value = y - theta;
    value.head(2) = Vector2d(sum + difference, sum - difference);
    return value;
  };
  for (const int d : {2, 20}) {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      const auto fit = solve(VectorXd(VectorXd::Zero(d)), chain_of(f, d, seed),
                             {.tolerance = 0.1, .dense_limit = 0, .max_moves = 20'000});
      CHECK(fit.status == status::out_of_budget);
    }
  }
}

TEST_CASE("intervals hold when the free root lies on a bound", "[solve]") {
  const auto f = [](const VectorXd& theta, const VectorXd& y) -> VectorXd {
    return Vector2d(2 - theta[0] - 0.8 * theta[1], 1.6 - 0.8 * theta[0] - theta[1]) + y;
  };
  constexpr int runs = 60;
  const box_projection box(VectorXd(Vector2d(-5, -5)), VectorXd(Vector2d(2, 5)));
  int misses = 0;
  for (int seed = 0; seed < runs; ++seed) {
    const auto fit = solve(VectorXd(VectorXd::Zero(2)), chain_of(f, 2, seed),
                           {.tolerance = 0.1, .threads = 1}, box);
    REQUIRE(fit.status == status::converged);
    misses += fit.lower[1] > 0 || fit.upper[1] < 0;
  }
  CHECK(misses <= most_misses(runs));
}

TEST_CASE("a short random walk does not pass for a run that has relaxed", "[solve]") {
  // The tolerance needs 9,600 moves, and 600 give an error of 4 times the most that it allows.
  const auto f = [](const VectorXd& theta, const VectorXd& y) -> VectorXd { return y - theta; };
  int early = 0;
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    const auto fit = solve(VectorXd(VectorXd::Zero(1)), chain_of(f, 1, seed),
                           {.tolerance = 0.02, .max_moves = 2'000'000, .threads = 1},
                           [](const step<VectorXd>& taken) { return taken.moves > 600; });
    early += fit.status == status::converged;
  }
  CHECK(early == 0);
}

TEST_CASE("steps that are lost in rounding do not converge", "[solve]") {
  // Steps of 100 land where f is 10⁴⁰, and the gain that suits that place suits no other.
  const auto f = [](const VectorXd& theta, const VectorXd& y) -> VectorXd {
    return 3 - theta.array().exp() + y.array();
  };
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const auto fit = solve(VectorXd(VectorXd::Zero(1)), chain_of(f, 1, seed),
                           {.tolerance = 100, .max_moves = 300'000, .threads = 1});
    const double error = std::abs(fit.theta[0] - std::log(3));
    CHECK((fit.status != status::converged || error < 4 * (fit.upper[0] - fit.theta[0])));
  }
}

TEST_CASE("a chain is not believed before it has had time to leave its first mode", "[solve]") {
  // Both states are as likely and last 200 moves, but the noise within one is done with in fewer.
  int far = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    auto chain = suite::two_states(0.005, 0.005, 0.1);
    chain.stream() = generator(seed);
    const auto fit = solve(0.0, chain, {.tolerance = 0.1, .threads = 1});
    far += fit.status == status::converged && std::abs(fit.theta - 0.5) > 0.4;
  }
  CHECK(far == 0);
}

TEST_CASE("a component whose f is seldom other than 0 is not taken for known", "[solve][long]") {
  // Least squares with a dummy that is 1 in one row of 2,000.
  const auto f = [](const VectorXd& theta, const VectorXd& y) -> VectorXd {
    const Vector2d row(1, y[1] > 3.29 ? 1 : 0);
    return row * (row.dot(Vector2d(1, 5) - theta) + y[0]);
  };
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    const auto fit = solve(VectorXd(VectorXd::Zero(2)), chain_of(f, 2, seed),
                           {.tolerance = 0.3, .max_moves = 15'000, .threads = 1});
    CHECK(fit.status != status::converged);
  }
}

TEST_CASE("a bound on which f is 0 is an answer only if h leads to it", "[solve][long]") {
  // The replicator equation: 0 and 1 are always roots, and the nearest to `best` attracts.
  const double best = GENERATE(0.6, 1.5);
  const auto f = [best](double theta, double y) {
    return theta * (1 - theta) * (best - theta + y);
  };
  for (std::uint64_t seed = 0; seed < (best < 1 ? 300 : 5); ++seed) {
    CAPTURE(best, seed);
    const auto fit =
        solve(0.1, markov_chain(f, iid(normal{}), 0.0, seed),
              {.tolerance = 0.05, .max_moves = 10'000'000, .threads = 1}, box_projection(0, 1));
    REQUIRE(fit.status == status::converged);
    CHECK_THAT(fit.theta, test::within(std::min(best, 1.0), 4 * 0.05));
  }
}

TEST_CASE("a generator inside f is not shared out among copies", "[solve]") {
  constexpr int runs = 60;
  int misses = 0;
  for (int seed = 0; seed < runs; ++seed) {
    const auto f = [own = generator(seed, 1)](double theta, double y) mutable {
      return 1 - theta + 0.1 * y + standard_normal(own);
    };
    const auto fit = solve(0.0, markov_chain(f, iid(normal{}), 0.0, seed),
                           {.tolerance = 0.02, .max_moves = 2'000'000});
    REQUIRE(fit.status == status::converged);
    misses += fit.lower > 1 || fit.upper < 1;
  }
  CHECK(misses <= most_misses(runs));
}

TEST_CASE("a float stays inside a box of doubles, and its interval is rounded outwards",
          "[solve]") {
  double root = 2, highest = 0;
  const auto f = [&](float theta, double y) {
    highest = std::max<double>(highest, theta);
    return static_cast<float>(root - theta + y);
  };

  solve(0.0F, markov_chain(f, iid(normal{}), 0.0), {.tolerance = 0.05, .threads = 1},
        box_projection(-1.0, 0.1));
  CHECK(highest <= 0.1);
  CHECK(highest > 0.0999);
  CHECK(detail::root::rounded<float>(1e6 + 0.0123, math::infinity) == 1e6 + 0.0625);
  CHECK(detail::root::rounded<float>(1e6 + 0.06, -math::infinity) == 1e6);
}

}  // namespace
