// A seeded part of the suite. `benchmarks/solve` runs all of it.
#include <monro/methods/solve.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <cmath>
#include <cstdint>

#include "chains.hpp"
#include "problems/all.hpp"
#include "problems/hard.hpp"
#include "problems/random.hpp"
#include "scoring.hpp"

namespace {

using namespace monro;

// Every run converges and is within 4 half-widths, the median takes at most these moves, and the
// intervals cover. Components are counted as one trial, since their errors may be alike.
suite::tally check_solved(const suite::problem& posed, const solve_options& options,
                          std::uint64_t seeds, double moves) {
  CAPTURE(posed.name);
  suite::tally found = suite::score_of(posed, options, seeds);
  CHECK_THAT(found.converged, test::within(1, 1e-9));
  CHECK(found.worst < 4);
  CHECK(found.median_moves() <= moves);
  CHECK(found.coverage > 0.95 - test::sigmas * std::sqrt(0.95 * 0.05 / static_cast<double>(seeds)));
  return found;
}

}  // namespace

TEST_CASE("least squares costs a few times the minimum, dense or diagonal", "[solve][long]") {
  check_solved(suite::correlated_least_squares(10), {.tolerance = 0.02}, 10, 1.6e5);
  check_solved(suite::correlated_least_squares(50), {.tolerance = 0.02}, 5, 1.6e5);
  check_solved(suite::correlated_least_squares(100), {.tolerance = 0.02, .dense_limit = 0}, 3, 5e5);
}

TEST_CASE("a collinear pair is found", "[solve][long]") {
  check_solved(suite::correlated_least_squares(120, 0.999), {.tolerance = 0.2}, 1, 5e6);
  check_solved(suite::correlated_least_squares(10, 0.999), {.tolerance = 0.2}, 30, 5e6);
}

TEST_CASE("a slow direction with little noise does not pass unseen", "[solve][long]") {
  const Eigen::Index d = GENERATE(20, 1000);
  const suite::problem posed = suite::slow_consensus(d, 1e-5);
  CHECK(suite::score_of(posed, {.tolerance = 0.1, .max_moves = 40'000}, 3).worst < 4);
  check_solved(suite::slow_consensus(d, 1), {.tolerance = 0.1}, 3, 40'000);
}

TEST_CASE("a quantile of whole numbers is covered", "[solve][long]") {
  check_solved(suite::poisson_quantile(), {.tolerance = 0.25}, 20, 2e6);
  check_solved(suite::resampled_quantile(0), {.tolerance = 0.25}, 20, 2e6);
  // With no copies of the chain there are no common random numbers to show that h is flat.
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const auto fit = suite::with_chain(suite::poisson_quantile(), seed, [](auto&& chain) {
      return solve(Eigen::VectorXd::Constant(1, 100), suite::uncopyable(chain),
                   {.tolerance = 0.25});
    });
    CHECK(fit.status == status::converged);
    CHECK((fit.lower[0] <= 108 && 108 <= fit.upper[0]));
  }
}

TEST_CASE("kinks, rare events and a chain that follows theta are solved", "[solve][long]") {
  check_solved(suite::near_tied_q_learning(), {.tolerance = 0.2}, 3, 2e7);
  check_solved(suite::lognormal_shortfall(), {.relative_tolerance = 0.1}, 50, 1e6);
  check_solved(suite::flat_histogram(20), {.tolerance = 0.1}, 1, 2e7);
}

TEST_CASE("an exact equation, a bound and a dear simulator take few moves", "[solve]") {
  check_solved(suite::exact_equation(), {.tolerance = 0.01}, 100, 10 * 38'416);
  check_solved(suite::bounded_newsvendor(), {.tolerance = 0.25}, 20, 1e4);
  check_solved(suite::dear_simulator(), {.tolerance = 0.2}, 200, 600);
  // The mean of 200 × 3 squared errors has a sampling error of under 8%.
  const auto cut =
      suite::score_of(suite::dear_simulator(), {.tolerance = 1e-3, .max_moves = 500}, 200);
  CHECK(cut.squared_error < 0.08 * 0.08 * (1 + test::sigmas * 0.08));
}

TEST_CASE("textbook and random problems are solved with no tuning", "[solve][long]") {
  std::vector<suite::problem> all = suite::textbook_problems();
  for (std::uint64_t seed = 0; seed < 20; ++seed) all.push_back(suite::random_problem(seed));
  double runs = 0, cheap = 0, converged = 0, covered = 0;
  for (const suite::problem& posed : all) {
    if (posed.root.size() > 20) continue;
    CAPTURE(posed.name);
    const suite::optimum best = suite::optimum_of(posed, 128);
    const double least = 20'000 * best.autocorrelation_time;
    const solve_options options{.tolerance = best.tolerance(20'000),
                                .max_moves = static_cast<std::uint64_t>(30 * least)};
    const suite::tally found = suite::score_of(posed, options, 1);
    CHECK(found.worst < 4);
    ++runs;
    cheap += found.share_within(10 * least);
    converged += found.converged;
    covered += found.coverage;
  }
  CHECK(cheap / runs > 0.5);
  CHECK(converged / runs > 0.95 - test::sigmas * std::sqrt(0.95 * 0.05 / runs));
  CHECK_THAT(covered / converged, test::binomial_share(0.95, converged));
}
