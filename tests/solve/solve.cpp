#include <monro/hooks/trace.hpp>
#include <monro/methods/solve.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "suite.hpp"

namespace {

using namespace monro;
using Eigen::MatrixXd, Eigen::VectorXd;

suite::gaussian_chain linear_chain(const MatrixXd& a, std::uint64_t seed) {
  return {[a](const VectorXd& x) -> VectorXd { return a * (1 - x.array()).matrix(); },
          {},
          generator(seed)};
}

// Each error over its reported deviation, squared, has mean 1.
template <class Fit>
double mean_squared_score(const Fit& fit, double root) {
  return ((fit.theta.array() - root) / fit.monte_carlo_error.array()).square().mean();
}

}  // namespace

TEST_CASE("the suite converges, with intervals that cover at near the optimal cost",
          "[solve][long]") {
  double runs = 0;
  double covered = 0;
  double cost = 0;
  for (const suite::typed_problem& posed : suite::typed_problems()) {
    CAPTURE(posed.name);
    const std::uint64_t seeds = posed.root.size() > 10 ? 2 : 16;
    const suite::score found = suite::measure(posed, seeds);
    const auto n = static_cast<double>(seeds);
    CHECK_THAT(found.converged, test::within(1, 1e-9));
    CHECK(found.cost < 1.5 * test::chi_squared_limit(n) / n);
    runs += n;
    covered += n * found.coverage;
    cost += n * found.cost;
  }
  CHECK_THAT(covered / runs, test::binomial_share(0.95, runs));
  CHECK(cost < 1.25 * test::chi_squared_limit(runs));
}

TEST_CASE("random stable fields in random units are solved", "[solve]") {
  test::sample scores;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    generator rng(seed, 1);
    const auto d = static_cast<Eigen::Index>(1 + rng.below(6));
    MatrixXd b(d, d);
    VectorXd units(d), start(d);
    normal{}(b, rng);
    normal(0, 4)(units, rng);
    normal(0, 10)(start, rng);
    units = units.unaryExpr(&suite::exponential);
    const MatrixXd a = b * b.transpose() + b - b.transpose() + 0.2 * MatrixXd::Identity(d, d);
    const auto h = [&](const VectorXd& x) -> VectorXd {
      const VectorXd z =
          (1 - x.array() * units.array()).unaryExpr([](double v) { return std::asinh(v); });
      return units.cwiseProduct(a * z);
    };
    suite::gaussian_chain chain{h, units.asDiagonal(), generator(seed)};
    const VectorXd from = start.cwiseQuotient(units);
    const solve_options options{.relative_tolerance = 0.01};
    const auto fit = seed % 2 == 0 ? solve(from, chain, options)
                                   : solve(from, suite::uncopyable(chain), options);
    CAPTURE(seed, d, fit.reason);
    REQUIRE(fit.status == status::converged);
    CHECK(((fit.upper - fit.theta).array() <= 0.01 * fit.theta.array().abs()).all());
    scores.add(std::pow((fit.theta[0] - 1 / units[0]) / fit.monte_carlo_error[0], 2));
  }
  CHECK_MEAN(scores, 1);
}

TEST_CASE("the covariance and Jacobian of a non-symmetric field are right", "[solve]") {
  MatrixXd a(2, 2);
  a << 1, 3, 0, 2;
  const MatrixXd optimal = MatrixXd(a.transpose() * a).inverse();
  const bool given = GENERATE(false, true);
  solve_options options{.tolerance = 0.002};
  if (given) options.jacobian = [&](const VectorXd&) -> MatrixXd { return -a; };
  std::array<test::sample, 2> scores;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const auto fit = solve(VectorXd::Zero(2), linear_chain(a, seed), options);
    REQUIRE(fit.status == status::converged);
    CHECK(fit.jacobian.isApprox(-a, 1e-6));
    CHECK(fit.covariance.diagonal().isApprox(fit.monte_carlo_error.cwiseAbs2()));
    const auto correlation = [](const MatrixXd& c) {
      return c(0, 1) / std::sqrt(c(0, 0) * c(1, 1));
    };
    scores[0].add(correlation(fit.covariance) - correlation(optimal));
    scores[1].add(fit.covariance(0, 0) * static_cast<double>(fit.moves) / optimal(0, 0));
  }
  CHECK_MEAN(scores[0], 0);
  // The moves that the estimate does not rest on make this the cost of a run.
  CHECK_THAT(scores[1].mean(), test::within(1.15, 0.15 + test::sigmas * scores[1].error()));
}

TEST_CASE("the diagonal form has right error bars for coupled components", "[solve]") {
  const Eigen::Index d = 300;
  const Eigen::ArrayXd units = Eigen::ArrayXd::LinSpaced(d, -7, 7).unaryExpr(&suite::exponential);
  const auto h = [&](const VectorXd& x) -> VectorXd {
    const Eigen::ArrayXd z = 1 - x.array() * units;
    Eigen::ArrayXd pull = z;
    pull.head(d - 1) -= 0.35 * z.tail(d - 1);
    pull.tail(d - 1) -= 0.35 * z.head(d - 1);
    return pull;
  };
  auto fit = solve(VectorXd::Zero(d), suite::gaussian_chain{h, {}, generator()},
                   {.tolerance = 0.001, .scales = units.inverse()});
  REQUIRE(fit.status == status::converged);
  CHECK(fit.covariance.size() == 0);
  fit.theta.array() *= units;
  fit.monte_carlo_error.array() *= units;
  // Neighbouring errors are correlated, which leaves about d/3 independent ones.
  // Each has Student's law with up to 16 degrees of freedom, whose variance is 16/14.
  CHECK_THAT(mean_squared_score(fit, 1),
             test::within(16.0 / 14, test::sigmas * std::sqrt(9.0 / d)));
  // Far from the ends the diagonal of J⁻² is (1 − 0.7²)^(−3/2).
  const double cost = fit.monte_carlo_error.array().square().mean() *
                      static_cast<double>(fit.moves) / std::pow(0.51, -1.5);
  CHECK(cost > 0.9);
  CHECK(cost < 1.5);
}

TEST_CASE("theta keeps its type and shape", "[solve]") {
  const auto mean = [](const auto& theta, const auto& y) { return y - theta; };
  const auto single = solve(0.0F, markov_chain(mean, iid(normal(2, 1)), 0.0F), {.tolerance = 0.02});
  STATIC_REQUIRE(std::is_same_v<decltype(single.theta), float>);
  CHECK_THAT(single.theta, test::within(2, test::sigmas * single.monte_carlo_error));

  const Eigen::ArrayXXd zero = Eigen::ArrayXXd::Zero(2, 3);
  const auto grid = solve(zero, markov_chain(mean, iid(normal(2, 1)), zero), {.tolerance = 0.05});
  CHECK(grid.lower.rows() == 2);
  CHECK(grid.covariance.rows() == 6);
  CHECK(6 * mean_squared_score(grid, 2) < test::chi_squared_limit(6));
}

TEST_CASE("hooks see every step and may stop the run", "[solve]") {
  const MatrixXd one = MatrixXd::Ones(1, 1);
  trace path;
  const auto whole = solve(VectorXd::Zero(1), linear_chain(one, 0), {.tolerance = 0.01}, path);
  REQUIRE(path.size() == whole.steps);
  CHECK(path[0].k == 1);
  CHECK(path[path.size() - 1].k > 10);
  CHECK(whole.theta == solve(VectorXd::Zero(1), linear_chain(one, 0), {.tolerance = 0.01}).theta);

  const auto cut = solve(VectorXd::Zero(1), linear_chain(one, 0), {.tolerance = 0.01},
                         [](const step<VectorXd>& taken) { return taken.n == 20; });
  CHECK(cut.status == status::stopped);
  CHECK(cut.steps == 20);
}

TEST_CASE("the budget counts every move and keeps the estimate so far", "[solve]") {
  struct counted {
    suite::gaussian_chain inner;
    std::uint64_t* moves;
    void average(const VectorXd& theta, std::uint64_t k, VectorXd& drift) {
      *moves += k;
      inner.average(theta, k, drift);
    }
  };
  for (const std::uint64_t limit : {1, 100, 1000, 100'000}) {
    std::uint64_t moves = 0;
    const auto fit =
        solve(VectorXd::Zero(1), counted{linear_chain(MatrixXd::Ones(1, 1), 0), &moves},
              {.tolerance = 1e-4, .max_moves = limit});
    CHECK(fit.status == status::out_of_budget);
    CHECK(fit.moves == moves);
    CHECK(moves <= limit);
    CHECK(fit.theta[0] != 0);
    if (limit >= 1000)
      CHECK_THAT(fit.theta[0], test::within(1, test::sigmas * 2 / std::sqrt(limit)));
    if (limit == 100'000) CHECK(mean_squared_score(fit, 1) < std::pow(test::student_sigmas, 2));
  }
}

TEST_CASE("solve refuses what it cannot use", "[solve]") {
  const auto attempt = [](const solve_options& options, const VectorXd& start = VectorXd::Zero(2)) {
    return solve(start, linear_chain(MatrixXd::Identity(2, 2), 0), options);
  };
  CHECK_REFUSED("needs a precision", attempt({}));
  CHECK_REFUSED("not -1", attempt({.tolerance = -1}));
  CHECK_REFUSED("not 95", attempt({.tolerance = 1, .confidence = 95}));
  CHECK_REFUSED("3 scales", attempt({.tolerance = 1, .scales = VectorXd::Ones(3)}));
  CHECK_REFUSED(
      "1 by 1",
      attempt({.tolerance = 1, .jacobian = [](const VectorXd&) { return MatrixXd::Ones(1, 1); }}));
  CHECK_REFUSED("not 5000", attempt({.tolerance = 1, .dense_limit = 5000}, VectorXd::Zero(5000)));
  CHECK_REFUSED("no components", attempt({.tolerance = 1}, VectorXd()));
  CHECK_REFUSED("not finite", attempt({.tolerance = 1}, VectorXd::Constant(2, NAN)));
  CHECK_REFUSED("at least one chain", side_by_side(std::vector<suite::gaussian_chain>{}));
}
