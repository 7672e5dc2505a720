#include <monro/chain/markov_chain.hpp>
#include <monro/kernel/iid.hpp>
#include <monro/methods/solve.hpp>
#include <monro/noise/normal.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <cmath>
#include <cstdint>

#include "chains.hpp"
#include "small_chains.hpp"

namespace {

using namespace monro;
using Eigen::MatrixXd, Eigen::VectorXd;
using suite::gaussian_chain, suite::noisy, suite::solve_from, suite::two_states;

}  // namespace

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
