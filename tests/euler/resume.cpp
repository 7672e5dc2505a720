#include <euler/models.hpp>
#include <support/archive.hpp>

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <tuple>
#include <vector>

namespace {

using namespace monro;

// NaN past the limit. One type for all the tests, which keeps them quick to compile.
struct limited_end {
  double limit = std::numeric_limits<double>::infinity();

  double operator()(double x) const { return x < limit ? x : std::nan(""); }
};

template <class Options>
auto solver_for(const Options& options, int threads = 1, limited_end payoff = {}) {
  return euler_solver(test::ornstein_uhlenbeck(), payoff, options, thread_executor(threads));
}

// Stops at every seventh block, and goes on in a new solver that has only the saved bytes.
template <class Options>
euler_result in_pieces(const Options& options, limited_end payoff = {}) {
  std::uint64_t blocks = 0;
  const auto seventh = [&blocks](const euler_progress&) { return ++blocks % 7 == 0; };
  std::string saved;
  for (int stops = 0;; ++stops) {
    auto solver = solver_for(options, 1 + stops % 3, payoff);
    if (stops > 0) test::load(saved, solver);
    const euler_result found = solver.run(seventh);
    if (found.status != status::stopped) {
      CHECK(stops >= 2);
      return found;
    }
    saved = test::save(solver);
  }
}

auto numbers_of(const euler_result& found) {
  const euler_bias bias = found.bias.value();
  return std::tuple(found.status, found.steps, found.paths, found.estimate, found.standard_error,
                    bias.estimate, bias.standard_error, found.total_error);
}

}  // namespace

TEST_CASE("an Euler run resumes with the same bits", "[euler]") {
  for (const bool antithetic : {false, true}) {
    const euler_options fixed{
        .steps = 20, .paths = 30'001, .antithetic = antithetic, .bias_pairs = 5000};
    CHECK((numbers_of(in_pieces(fixed)) ==
           numbers_of(euler_monte_carlo(test::ornstein_uhlenbeck(), limited_end{}, fixed))));
  }
  const tolerance_options wanted{.tolerance = 0.015};
  const euler_result whole = euler_to_tolerance(test::ornstein_uhlenbeck(), limited_end{}, wanted);
  CHECK(whole.status == status::converged);
  CHECK((numbers_of(in_pieces(wanted)) == numbers_of(whole)));
  const euler_result pilot =
      euler_to_tolerance(test::ornstein_uhlenbeck(), limited_end{}, wanted, thread_executor(1),
                         [](const euler_progress& now) { return now.pass == 2; });
  CHECK(pilot.status == status::stopped);
  CHECK_THAT(test::scheme_mean(8), test::estimated_by(pilot));
}

TEST_CASE("a resumed Euler run names the first path that failed", "[euler]") {
  const euler_options options{.steps = 20, .paths = 400'000};
  const limited_end rare{3.1};
  const euler_result whole = solver_for(options, 1, rare).run();
  REQUIRE(whole.status == status::diverged);
  CHECK(in_pieces(options, rare).failure.value().path == whole.failure.value().path);
}

TEST_CASE("a stopped Euler run gives the estimate from its paths so far", "[euler]") {
  std::vector<euler_progress> seen;
  euler_options options{.steps = 10, .paths = 1'000'000'000'000};
  const auto enough = [&seen](const euler_progress& now) {
    seen.push_back(now);
    return now.paths >= 20'000;
  };
  auto solver = solver_for(options);
  const euler_result part = solver.run(enough);
  CHECK(part.status == status::stopped);
  CHECK(part.paths == seen.back().paths);
  CHECK(part.paths < 21'000);
  CHECK(seen.back().planned == options.paths);
  CHECK_THAT(test::scheme_mean(10), test::estimated_by(part));
  CHECK(euler_monte_carlo(test::ornstein_uhlenbeck(), limited_end{}, options, thread_executor(1),
                          enough)
            .estimate == part.estimate);
  const euler_result more = solver.run(enough);
  CHECK(more.paths > part.paths);
  CHECK(more.paths == seen.back().paths);

  options.steps = 11;
  auto other = solver_for(options);
  test::load(test::save(solver), other);
  CHECK_REFUSED("belong to another run", other.run(enough));
}

TEST_CASE("a saved tally is refused if any of its counts is impossible", "[euler]") {
  using detail::payoff_tally;
  for (const auto member : {&payoff_tally::first, &payoff_tally::second, &payoff_tally::combined}) {
    for (const double count : {-1.0, 1e267, math::not_a_number}) {
      payoff_tally tally;
      (tally.*member).count = count;
      CHECK_REFUSED("the count of paths", test::load(test::save(tally), tally));
    }
  }
}
