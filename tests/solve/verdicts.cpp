#include <monro/chain/ensemble.hpp>
#include <monro/chain/markov_chain.hpp>
#include <monro/chain/replicate.hpp>
#include <monro/kernel/iid.hpp>
#include <monro/methods/solve.hpp>
#include <monro/noise/normal.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <cmath>
#include <cstdint>
#include <vector>

#include "chains.hpp"
#include "small_chains.hpp"

namespace {

using namespace monro;
using Eigen::MatrixXd, Eigen::VectorXd;
using suite::gaussian_chain, suite::noisy, suite::solve_from, suite::two_states;

}  // namespace

TEST_CASE("a field with no root never converges", "[solve][long]") {
  using field = double (*)(double);
  const std::vector<field> rootless{[](double) { return 1.0; },
                                    [](double x) { return 1 + x * x; },
                                    [](double x) { return -0.1 - x * x; },
                                    [](double x) { return 1.2 + std::sin(x); },
                                    [](double x) { return std::exp(-x); },
                                    [](double x) { return suite::logistic(-x); },
                                    [](double x) { return 1 / std::sqrt(1 + x * x); }};
  for (std::size_t i = 0; i < rootless.size(); ++i) {
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      for (const double tolerance : {0.01, 10.0}) {
        CAPTURE(i, seed, tolerance);
        const auto fit = solve_from(0, noisy(rootless[i], seed), {.tolerance = tolerance});
        CHECK(fit.status != status::converged);
      }
    }
  }
  const auto fit = solve_from(0, noisy([](double) { return -1.0; }, 0), {.tolerance = 0.01});
  CHECK(fit.status == status::no_finite_estimate);
  CHECK(fit.escape_direction[0] == -1);
  CHECK(std::isnan(fit.lower[0]));
}

TEST_CASE("a jump of h through 0 is a root", "[solve]") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    const auto fit = solve_from(0, noisy([](double x) { return x < 1 ? 1.0 : -0.3; }, seed),
                                {.tolerance = 0.01});
    REQUIRE(fit.status == status::converged);
    CHECK(std::abs(fit.theta[0] - 1) <= 2 * (fit.upper[0] - fit.theta[0]));
  }
}

TEST_CASE("a repelling root is not an answer", "[solve]") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    for (const double start : {2.0, 5.0}) {
      const auto fit =
          solve_from(start, noisy([](double x) { return x - 2; }, seed), {.tolerance = 0.01});
      CHECK(fit.status == status::diverged);
      CHECK_THAT(fit.reason, test::contains("check its sign"));
    }
    // Two of three directions repel, so the determinant has the sign of an attracting root.
    gaussian_chain saddle{
        [](const VectorXd& x) -> VectorXd { return Eigen::Vector3d(x[0], x[1] + x[2], -x[2]); },
        {},
        generator(seed)};
    CHECK(solve(VectorXd::Zero(3), saddle, {.tolerance = 0.01}).status == status::diverged);

    const auto well =
        solve_from(0, noisy([](double x) { return x - x * x * x; }, seed), {.tolerance = 0.01});
    CHECK(well.status == status::converged);
    CHECK_THAT(std::abs(well.theta[0]),
               test::within(1, test::student_sigmas * well.monte_carlo_error[0]));
  }
}

TEST_CASE("a wrong sign is named even if the budget ends first", "[solve]") {
  const auto fit = solve_from(5, noisy([](double x) { return x - 2; }, 0),
                              {.tolerance = 0.01, .max_moves = 100'000});
  CHECK(fit.status == status::out_of_budget);
  CHECK_THAT(fit.reason, test::contains("check its sign"));
}

TEST_CASE("identical draws satisfy no stopping rule", "[solve]") {
  const auto fit = solve(0.3, two_states(0, 0), {.tolerance = 0.1, .max_moves = 1'000'000});
  CHECK(fit.status == status::not_mixing);
  CHECK_THAT(fit.reason, test::contains("never varies"));
  CHECK(std::isnan(fit.monte_carlo_error));
  CHECK(fit.moves <= 1'000'000);

  // Independent draws have nothing to be stuck in.
  const auto exact = solve(0.0, suite::normal_chain([](double x, double) { return 2 - x; }, 0),
                           {.tolerance = 0.1});
  CHECK(exact.status == status::converged);
  CHECK_THAT(exact.theta, test::within(2, 1e-3));
  // But one in 100,000 of them may carry the whole mean.
  const auto rare = [](double theta, double y) { return (y > 4.2649 ? 1e5 : 0) - theta; };
  const auto early =
      solve(0.0, suite::normal_chain(rare, 0), {.tolerance = 0.5, .max_moves = 20'000});
  CHECK(early.status == status::out_of_budget);
}

TEST_CASE("chains stuck in different states are not mixing", "[solve]") {
  const solve_options options{.tolerance = 0.05, .max_moves = 1'000'000};
  for (const double deviation : {0.0, 1.0}) {
    CAPTURE(deviation);
    const auto chain = two_states(1e-9, 1e-9, deviation);
    const auto apart = solve(0.0, dispersed(chain, {{0}, {1}}), options);
    CHECK(apart.status == status::not_mixing);
    CHECK(apart.moves <= options.max_moves);

    auto replicas = replicate(chain, 0.0, 3, 0, thread_executor(1));
    replicas.state(2).state().x = 1;
    const auto pooled = solve(0.0, replicas, options);
    CHECK(pooled.status == status::not_mixing);
    CHECK_THAT(pooled.reason, test::contains("disagree"));
  }
  const auto mixing = solve(0.0, dispersed(two_states(1e-2, 3e-2, 1), {{0}, {1}}), options);
  CHECK(mixing.status == status::converged);
  CHECK_THAT(mixing.theta, test::within(0.25, test::student_sigmas * mixing.monte_carlo_error));
}

TEST_CASE("a persistent chain must agree with a fresh one", "[solve]") {
  // Passing θ < −5 leaves a lasting mark on the chain, which a fresh one at the root never gets.
  struct marked {
    generator rng;
    double mark = 0;
    void average(double theta, std::uint64_t k, double& drift) {
      if (theta < -5) mark = 1;
      drift = mark - theta + standard_normal(rng) / std::sqrt(static_cast<double>(k));
    }
  };
  const auto fit = solve(-10.0, marked{generator()}, {.tolerance = 0.01});
  CHECK(fit.status == status::not_mixing);
  CHECK_THAT(fit.reason, test::contains("fresh chain"));
}

TEST_CASE("steps and probes stay where the field is finite", "[solve]") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    const auto fit = solve_from(50, noisy([](double x) { return -5 - std::log(x); }, seed),
                                {.relative_tolerance = 0.01});
    REQUIRE(fit.status == status::converged);
    CHECK_THAT(fit.theta[0],
               test::within(std::exp(-5), test::student_sigmas * fit.monte_carlo_error[0]));
  }
}

TEST_CASE("a NaN in the chain ends the run at the last good step", "[solve]") {
  bool spoiled = false;
  gaussian_chain chain{[&spoiled](const VectorXd& x) -> VectorXd {
                         VectorXd h = 1 - x.array();
                         if (spoiled) h[2] = NAN;
                         return h;
                       },
                       {},
                       generator()};
  VectorXd sixth;
  const auto fit =
      solve(VectorXd::Zero(3), chain, {.tolerance = 0.01}, [&](const step<VectorXd>& taken) {
        spoiled = taken.n == 6;
        sixth = taken.theta;
      });
  CHECK(fit.status == status::diverged);
  CHECK(fit.reason == "component 2 was not finite in step 7");
  CHECK(fit.theta == sixth);
}
