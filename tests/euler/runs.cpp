#include <euler/models.hpp>
#include <monro/driver.hpp>
#include <support/archive.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <tuple>
#include <vector>

namespace {

using namespace monro;

using plain_function = std::function<double(double)>;

// One type for many models, which keeps the tests quick to compile.
auto plain_model(plain_function drift, plain_function diffusion, double start) {
  return sde([drift = std::move(drift)](double x) { return drift(x); },
             [diffusion = std::move(diffusion)](double x) { return diffusion(x); }, start, 1.0);
}

auto plain_payoff_of(plain_function payoff) {
  return [payoff = std::move(payoff)](double x) { return payoff(x); };
}

const auto plain_end = plain_payoff_of([](double x) { return x; });
constexpr auto unit_sigma = [](double) { return 1.0; };
constexpr auto cubic_drift = [](double x) { return -x * x * x; };

}  // namespace

TEST_CASE("the bits depend on the seed and not on the threads", "[euler]") {
  const auto bits = [](std::uint64_t paths, std::uint64_t seed, const auto& executor) {
    const auto found = euler_monte_carlo(test::ornstein_uhlenbeck(), test::end_value,
                                         {100, paths, seed}, executor);
    return std::array{found.estimate, found.standard_error, found.bias.value().estimate};
  };
  std::size_t most_tasks = 0;
  const auto backwards = [&](std::size_t count, const auto& task) {
    most_tasks = std::max(most_tasks, count);
    while (count > 0) task(--count);
  };
  for (const std::uint64_t paths : {1001, 100'001}) {
    const auto alone = bits(paths, 0, thread_executor(1));
    for (const int threads : {2, 3, 8}) CHECK(bits(paths, 0, thread_executor(threads)) == alone);
    CHECK(bits(paths, 0, backwards) == alone);
    CHECK(bits(paths, 1, thread_executor(1))[0] != alone[0]);
    CHECK(most_tasks == (paths == 1001 ? 4 : 256));
  }
}

TEST_CASE("the mean and its error are those of exactly the paths asked for", "[euler]") {
  generator rng(4);
  for (int trial = 0; trial < 20; ++trial) {
    const std::uint64_t paths = 2 + rng.below(900);
    const double unit = trial % 2 == 0 ? 1e-200 : 1e200;
    std::vector<double> seen;
    const auto payoff =
        plain_payoff_of([&](double x) { return unit * seen.emplace_back(1e6 + x); });
    const auto found =
        euler_monte_carlo(plain_model(unit_sigma, unit_sigma, 0), payoff,
                          {.steps = 3, .paths = paths, .bias_pairs = 0}, thread_executor(1));
    test::sample expected;
    for (std::size_t i = 0; i < paths; ++i) expected.add(seen.at(i));
    CHECK_THAT(found.estimate / unit, test::within_relative(expected.mean(), 1e-14));
    CHECK_THAT(found.standard_error / unit, test::within_relative(expected.error(), 1e-8));
  }
}

TEST_CASE("a path that is not finite is reported and never averaged", "[euler]") {
  const auto overflow =
      euler_monte_carlo(plain_model(cubic_drift, unit_sigma, 10), plain_end, {10, 100});
  CHECK(overflow.status == status::diverged);
  CHECK(overflow.failure.value().step == 6);
  CHECK(std::isnan(overflow.estimate));

  // Few paths go negative, and the payoff would hide those that do.
  const sde root(
      [](const auto& x) {
        return std::tuple{0, 0.2 - x[1]};
      },
      [](const auto& x) {
        return std::tuple{1, sqrt(x[1]) / 4};
      },
      std::array{0.0, 0.2}, 1.0);
  const auto failure_of = [&](std::uint64_t paths, int threads) {
    return euler_monte_carlo(
               root, [](const auto& x) { return x[1] > 0.2; },
               {.steps = 8, .paths = paths, .bias_pairs = 0}, thread_executor(threads))
        .failure;
  };
  const euler_failure first = failure_of(10'000'000, 1).value();
  CHECK(first.component == 1);
  CHECK(!first.in_payoff);
  REQUIRE(first.path > 256);
  CHECK(failure_of(10'000'000, 3).value().path == first.path);
  CHECK(!failure_of(first.path / 256 * 256, 1));

  int calls = 0;
  const auto once = [&](int bad) {
    calls = 0;
    return plain_payoff_of([&, bad](double x) { return calls++ == bad ? math::not_a_number : x; });
  };
  const auto one =
      euler_monte_carlo(plain_model(unit_sigma, unit_sigma, 0), std::vector{plain_end, once(700)},
                        {5, 1001}, thread_executor(1));
  CHECK(one[0].status == status::diverged);
  CHECK(one[1].failure.value().path == 700);
  CHECK(one[1].failure->in_payoff);
  CHECK(one[1].failure->component == 1);

  const auto logarithm = running_maximum([](auto x) { return log(x + 2); });
  CHECK(euler_monte_carlo(test::brownian(), logarithm, {10, 1000}).failure.value().in_payoff);
  const auto throwing =
      plain_payoff_of([](double x) { return x < 4 ? x : throw std::domain_error("far"); });
  CHECK_THROWS_AS(euler_monte_carlo(plain_model(unit_sigma, unit_sigma, 0), throwing, {10, 50'000},
                                    thread_executor(3)),
                  std::domain_error);
}

TEST_CASE("bad models and options are refused", "[euler]") {
  const auto run = [](const euler_options& options) {
    return euler_monte_carlo(test::ornstein_uhlenbeck(), test::end_value, options);
  };
  CHECK_REFUSED("steps", run({.paths = 10}));
  CHECK_REFUSED("paths", run({.steps = 10, .paths = 1}));
  CHECK_REFUSED("paths", run({.steps = 10, .paths = unlimited}));
  CHECK_REFUSED("delta", run({.steps = 10, .paths = 10, .delta = 1}));
  CHECK_REFUSED("bias_pairs", run({.steps = 10, .paths = 10, .bias_pairs = 1}));
  CHECK_REFUSED("horizon", sde(0.0, 1.0, 0.0, -1.0));
  CHECK_REFUSED("not finite", sde(0.0, 1.0, math::infinity, 1.0));
  CHECK_REFUSED("no components", sde(0.0, 1.0, std::vector<double>{}, 1.0));
  CHECK_REFUSED("tolerance", euler_to_tolerance(test::ornstein_uhlenbeck(), test::end_value, {}));
}

TEST_CASE("a run to a tolerance is within it of the diffusion's own value", "[euler][long]") {
  const auto misses = [](const auto& model, const auto& payoff, double exact,
                         tolerance_options options) {
    int count = 0;
    for (options.seed = 0; options.seed < 40; ++options.seed) {
      const euler_result found = euler_to_tolerance(model, payoff, options, thread_executor(1));
      REQUIRE(found.status == status::converged);
      REQUIRE(found.total_error.value() <= options.tolerance);
      count += std::abs(found.estimate - exact) > *found.total_error;
    }
    return count;
  };
  CHECK(misses(test::ornstein_uhlenbeck(), test::end_value, std::exp(-1), {.tolerance = 0.01}) <=
        2);
  CHECK(misses(test::ornstein_uhlenbeck(), test::end_value, std::exp(-1),
               {.tolerance = 0.01, .antithetic = true}) <= 2);
  CHECK(misses(test::brownian(), running_maximum(), 0.797885, {.tolerance = 0.1}) <= 2);
  // A pilot run often misses this event.
  CHECK(misses(test::brownian(), [](auto x) { return x > 3.2; }, 6.87138e-4, {.tolerance = 0.01}) <=
        2);
}

TEST_CASE("a run to a tolerance refines past instability, and admits defeat", "[euler]") {
  const auto run = [](plain_function drift, plain_function diffusion, double start,
                      const tolerance_options& options) {
    return euler_to_tolerance(plain_model(std::move(drift), std::move(diffusion), start), plain_end,
                              options, thread_executor(1));
  };
  const auto stiff = run([](double x) { return -100 * x; }, unit_sigma, 1, {.tolerance = 0.01});
  CHECK(stiff.status == status::converged);
  CHECK_THAT(stiff.estimate, test::within(0, 0.01));
  // Without noise X_1 = 10/√201.
  const auto cubic = run(cubic_drift, [](double) { return 0.01; }, 10, {.tolerance = 0.02});
  CHECK(cubic.status == status::converged);
  CHECK_THAT(cubic.estimate, test::within(10 / std::sqrt(201.0), 0.02));

  const auto root = [](double x) { return std::sqrt(x); };
  CHECK(run(std::negate{}, root, -1, {.tolerance = 0.1, .first_steps = 512}).status ==
        status::diverged);
  const auto none = [](double) { return 0.0; };
  CHECK(run(none, none, 1, {.tolerance = 1, .max_path_steps = 1e7}).status ==
        status::out_of_budget);
  const auto greedy = run(std::negate{}, unit_sigma, 1, {.tolerance = 1e-9});
  CHECK(greedy.status == status::out_of_budget);
  CHECK(greedy.steps == 8);
  CHECK_THAT(test::scheme_mean(8), test::estimated_by(greedy));
}

TEST_CASE("a failure in the last stage of a run to a tolerance refines the grid", "[euler]") {
  std::uint64_t calls = 0;
  const auto run = [&](std::uint64_t bad) {
    calls = 0;
    const auto payoff =
        plain_payoff_of([&](double x) { return ++calls == bad ? math::not_a_number : x; });
    return euler_to_tolerance(plain_model(unit_sigma, unit_sigma, 0), payoff, {.tolerance = 0.1},
                              thread_executor(1));
  };
  const euler_result clean = run(0);
  const euler_result disturbed = run(calls - clean.paths / 2);
  CHECK(disturbed.status == status::converged);
  CHECK(disturbed.steps > clean.steps);
}

TEST_CASE("a bounded payoff does not hide an unstable grid", "[euler]") {
  // At the rate 109 the schemes of 16 and 32 steps blow up to the same size.
  for (const double rate : {60.0, 109.0}) {
    for (const double start : {0.0, 1.0}) {
      const auto model = plain_model([=](double x) { return -rate * x; }, unit_sigma, start);
      const double half_a_deviation = 0.5 / std::sqrt(2 * rate);
      const auto digital = plain_payoff_of([=](double x) { return x > half_a_deviation; });
      const auto found =
          euler_to_tolerance(model, digital, {.tolerance = 0.05}, thread_executor(1));
      CHECK(found.status == status::converged);
      CHECK_THAT(found.estimate, test::within(0.308538, 0.05));
    }
  }
  // A drift that saturates does not blow up, but overshoots by a step at every step.
  const auto clipped =
      plain_model([](double x) { return -100 * std::clamp(x, -1.0, 1.0); }, unit_sigma, 0);
  const auto digital = plain_payoff_of([](double x) { return x > 0.5 / std::sqrt(200.0); });
  CHECK_THAT(euler_to_tolerance(clipped, digital, {.tolerance = 0.05}, thread_executor(1)).estimate,
             test::within(0.308538, 0.05));
}

TEST_CASE("the driver calibrates a model to simulated means", "[euler]") {
  // The scheme of dX = θ_0 dt + θ_1 dW has mean θ_0 and second moment θ_0² + θ_1².
  const auto model_of = [](const Eigen::Vector2d& theta) {
    return sde(theta[0], theta[1], 0.0, 1.0);
  };
  const auto gap = [](const Eigen::Vector2d&, const std::vector<double>& payoffs) {
    return Eigen::Vector2d(0.3 - payoffs[0], 0.25 - payoffs[1]);
  };
  const std::tuple powers{std::identity{}, [](auto x) { return x * x; }};
  const euler_chain fresh(gap, model_of, powers, {.steps = 4});
  const Eigen::Vector2d start(0, 0.5);
  const auto run = [](const auto& from, auto&& chain, std::uint64_t steps) {
    return averaged_robbins_monro(from, chain, harmonic_gain(1.25, 2), fixed_length{100},
                                  {.steps = steps});
  };
  auto whole = fresh;
  const auto fit = run(start, whole, 1000);
  // Each component's asymptotic deviation is under 0.5 for one path.
  CHECK((fit.theta - Eigen::Vector2d(0.3, 0.4)).norm() < test::sigmas * 0.5 / std::sqrt(1e5));

  auto saved = fresh;
  auto loaded = fresh;
  const auto half = run(start, saved, 400);
  test::load(test::save(saved), loaded);
  CHECK(run(half, loaded, 600).theta == fit.theta);
  CHECK(run(start, replicate(fresh, start, 3, 0, thread_executor(1)), 20).theta ==
        run(start, replicate(fresh, start, 3, 0, thread_executor(3)), 20).theta);
}

TEST_CASE("the scheme is a noise for the driver, and a bad path ends the run", "[euler]") {
  const auto upper_quartile = [](double theta, double x) { return 0.75 - (x <= theta); };
  const auto run = [](auto&& chain) {
    return averaged_robbins_monro(0.0, chain, harmonic_gain(2, 5), fixed_length{1},
                                  {.steps = 40'000});
  };
  const double deviation = std::sqrt(test::scheme_variance(10));
  const auto near = test::within(test::scheme_mean(10) + 0.674490 * deviation,
                                 test::sigmas * 1.37 * deviation / 200);
  const auto model = plain_model(std::negate{}, unit_sigma, 1);
  CHECK_THAT(run(markov_chain(upper_quartile, iid(euler_noise(model, 10)), 0.0)).theta, near);
  CHECK_THAT(run(euler_chain(upper_quartile, model, plain_end, {.steps = 10})).theta, near);

  euler_chain broken(upper_quartile, plain_model(cubic_drift, unit_sigma, 10), plain_end,
                     {.steps = 10});
  CHECK(run(broken).status == status::diverged);
  CHECK(broken.failure().value().step == 6);
}
