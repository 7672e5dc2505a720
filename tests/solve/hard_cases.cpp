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

namespace {

using namespace monro;
using Eigen::MatrixXd, Eigen::VectorXd;
using suite::gaussian_chain;

// A scalar h with normal noise of this deviation.
template <class H>
gaussian_chain noisy(H h, std::uint64_t seed, double deviation = 1) {
  return {[h](const VectorXd& theta) -> VectorXd { return VectorXd::Constant(1, h(theta[0])); },
          MatrixXd::Constant(1, 1, deviation), generator(seed)};
}

solution<VectorXd> solve_from(double start, gaussian_chain chain, const solve_options& options) {
  return solve(VectorXd::Constant(1, start), chain, options);
}

// The indicator of state 1, with or without noise of its own.
auto two_states(double up, double down, double deviation = 0) {
  struct state {
    int x;
    double y = 0;
  };
  const auto kernel = [=](double theta, state& s, generator& rng) {
    suite::switch_kernel{up, down}(theta, s.x, rng);
    if (deviation > 0) s.y = deviation * standard_normal(rng);
  };
  return markov_chain([](double theta, const state& s) { return s.x + s.y - theta; }, kernel,
                      state{0});
}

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

TEST_CASE("a wrong Jacobian gives no wrong answer", "[solve]") {
  const double wrong = GENERATE(-1e12, -30.0, -1e-9, 0.0, 1.0, NAN);
  CAPTURE(wrong);
  const auto h = [](const VectorXd& x) -> VectorXd {
    return Eigen::Vector2d(2 - x[0] - x[1], 0.1 * (1 - x[1]));
  };
  const auto given = [wrong](const VectorXd&) -> MatrixXd {
    return wrong * MatrixXd::Identity(2, 2);
  };
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const auto fit = solve(VectorXd::Zero(2), gaussian_chain{h, {}, generator(seed)},
                           {.tolerance = 0.05, .jacobian = given});
    REQUIRE(fit.status == status::converged);
    CHECK(((fit.theta.array() - 1).abs() < test::student_sigmas * fit.monte_carlo_error.array())
              .all());
  }
}

TEST_CASE("units change neither the answer nor the cost", "[solve]") {
  // Two correlated statistics with a saturating response; the second is multiplied by `unit`.
  const auto cost_in = [](double unit) {
    const Eigen::Vector2d units(1, unit);
    MatrixXd factor(2, 2);
    factor << 1, 0, 0.9 * unit, 0.4 * unit;
    const auto h = [=](const VectorXd& theta) -> VectorXd {
      const VectorXd z = (1 - theta.array() * units.array()).tanh();
      return units.cwiseProduct(Eigen::Vector2d(z[0] + 0.9 * z[1], 0.9 * z[0] + 0.97 * z[1]));
    };
    double moves = 0;
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      CAPTURE(unit, seed);
      const auto fit = solve(VectorXd::Zero(2), gaussian_chain{h, factor, generator(seed)},
                             {.relative_tolerance = 0.01});
      REQUIRE(fit.status == status::converged);
      CHECK_THAT(fit.theta[1] * unit, test::within(1, test::sigmas * 0.01 / 1.96));
      moves += static_cast<double>(fit.moves);
    }
    return moves;
  };
  // The moves of a run vary by 40%, so a difference of two means by 6%.
  const double plain = cost_in(1);
  CHECK_THAT(cost_in(1e6), test::within_relative(plain, test::sigmas * 0.06));
  CHECK_THAT(cost_in(1e-6), test::within_relative(plain, test::sigmas * 0.06));

  const auto tiny = solve_from(0, noisy([](double x) { return 1e-200 * (3 - x); }, 1, 1e-200),
                               {.tolerance = 0.01});
  REQUIRE(tiny.status == status::converged);
  CHECK_THAT(tiny.theta[0], test::within(3, test::student_sigmas * tiny.monte_carlo_error[0]));
  CHECK(tiny.moves < 10 * std::uint64_t{38416});
  CHECK_THAT(tiny.jacobian(0, 0), test::within_relative(-1e-200, 1e-6));
}

TEST_CASE("error bars allow for the correlation of the chain", "[solve]") {
  // S = 3/4, and not the 3/16 of independent draws, whose intervals would cover 67%.
  constexpr int runs = 200;
  double covered = 0;
  for (std::uint64_t seed = 0; seed < runs; ++seed) {
    auto chain = two_states(0.1, 0.3);
    chain.stream() = generator(seed);
    const auto fit = solve(0.0, chain, {.tolerance = 0.02});
    covered += fit.status == status::converged && fit.lower <= 0.25 && 0.25 <= fit.upper;
  }
  CHECK_THAT(covered / runs, test::binomial_share(0.95, runs));
}

TEST_CASE("a statistic given twice is fitted and named", "[solve]") {
  const auto h = [](const VectorXd& x) -> VectorXd {
    const double twice = std::tanh(1 - x[0] - x[1]);
    return Eigen::Vector3d(twice, twice, 2 - x[2] + twice / 2);
  };
  MatrixXd factor(3, 3);
  factor << 1, 0, 0, 1, 0, 0, 0.5, 1, 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    const auto fit =
        solve(VectorXd::Zero(3), gaussian_chain{h, factor, generator(seed)}, {.tolerance = 0.01});
    REQUIRE(fit.status == status::converged);
    REQUIRE(fit.unidentified.cols() == 1);
    CHECK((fit.unidentified.col(0) * fit.unidentified(0, 0))
              .isApprox(Eigen::Vector3d(1, -1, 0), 1e-6));
    CHECK(fit.monte_carlo_error.head(2).array().isNaN().all());
    const double margin = test::student_sigmas * fit.monte_carlo_error[2];
    CHECK_THAT(fit.theta[0] + fit.theta[1], test::within(1, margin));
    CHECK_THAT(fit.theta[2], test::within(2, margin));
  }
}

TEST_CASE("an equation with no noise carries the error of the others", "[solve]") {
  const auto h = [](const VectorXd& x) -> VectorXd {
    return Eigen::Vector2d(2 - x[0], std::pow(x[0], 3) - x[1]);
  };
  test::sample log_ratios;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    const auto fit = solve(VectorXd::Zero(2),
                           gaussian_chain{h, Eigen::Vector2d(1, 0).asDiagonal(), generator(seed)},
                           {.tolerance = 0.05});
    REQUIRE(fit.status == status::converged);
    CHECK_THAT(fit.theta[1], test::within(8, test::student_sigmas * fit.monte_carlo_error[1]));
    log_ratios.add(std::log(fit.monte_carlo_error[1] / fit.monte_carlo_error[0]));
  }
  CHECK_THAT(std::exp(log_ratios.mean()), test::within_relative(12, 0.1));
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

TEST_CASE("intervals cover the mean of a strongly skewed field", "[solve][long]") {
  const auto f = [](double theta, double x) { return std::exp(2 * x) - theta; };
  constexpr int runs = 1500;
  double covered = 0;
  for (std::uint64_t seed = 0; seed < runs; ++seed) {
    const auto fit =
        solve(0.0, markov_chain(f, iid(normal{}), 0.0, seed), {.relative_tolerance = 0.1});
    covered += fit.lower <= std::exp(2.0) && std::exp(2.0) <= fit.upper;
  }
  CHECK_THAT(covered / runs, test::binomial_share(0.95, runs));
}
