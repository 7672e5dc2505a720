// The public parts that `solve` is made of, each by itself.
#include <monro/driver.hpp>
#include <monro/hooks/dither.hpp>
#include <monro/hooks/expanding_truncation.hpp>
#include <monro/hooks/trust_region.hpp>
#include <monro/length/measured_kappa.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/math/quantiles.hpp>
#include <monro/methods/solve.hpp>
#include <monro/solver/learned_preconditioner.hpp>
#include <monro/solver/solver.hpp>
#include <monro/statistics/batch_series.hpp>
#include <monro/statistics/linear_response.hpp>
#include <monro/statistics/relaxation_rates.hpp>
#include <monro/statistics/replica_agreement.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <chrono>
#include <cmath>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "chains.hpp"

namespace {

using namespace monro;
using Eigen::ArrayXd, Eigen::MatrixXd, Eigen::VectorXd;

// Three stages of ten steps of two replicas, whose k doubles. A check of five moves follows each.
struct doubling_method {
  using parameter_type = double;
  struct outcome {
    monro::status status;
    std::string reason;
    std::uint64_t steps = 0;
    std::uint64_t moves = 0;
    double theta = 0;
  };
  struct unit_chain {
    static void average(double /*theta*/, std::uint64_t /*k*/, double& drift) { drift = 1; }
  } chain;
  fixed_length length{1};
  int stages = 0;
  int checked = 0;

  auto stage(const allowance& /*left*/) {
    return monro::stage(chain, constant_gain{1}, length, *this).of_replicas(2);
  }
  static std::optional<status> stop(const step<double>& taken) {
    return taken.n % 10 == 0 ? std::optional(status::completed) : std::nullopt;
  }
  std::optional<status> next(result<double>& /*run*/, allowance& left) {
    for (; checked < 5 * (stages + 1); ++checked, left.spend(1)) {
      if (left.must_pause()) return status::stopped;
    }
    length = fixed_length{1 << ++stages};
    return stages == 3 ? std::optional(status::converged) : std::nullopt;
  }
  [[nodiscard]] static outcome report(const result<double>& run, status ended,
                                      const allowance& left) {
    return {.status = ended, .reason = left.shortage(run), .theta = run.theta};
  }
};

}  // namespace

TEST_CASE("a solver runs stages, pauses between or within them, and keeps the budget", "[solve]") {
  solver<doubling_method> whole(0, limits{1000});
  for (const std::uint64_t n : {4, 10, 29}) {
    const auto part = whole.run([n](const step<double>& taken) { return taken.n == n; });
    CHECK((part.status == status::stopped && part.steps == n));
  }
  const auto end = whole.run();
  CHECK((end.status == status::converged && end.theta == 30 && end.moves == 155));
  const auto cut = solver<doubling_method>(0, limits{92}).run();
  CHECK((cut.status == status::out_of_budget && cut.moves == 86 &&
         cut.reason == "the moves ran out"));
}

TEST_CASE("a solver pauses within a check, shows each step once, and keeps its time", "[solve]") {
  solver<doubling_method> paused(0, limits{});
  int asked = 0, seen = 0;
  const auto within_check = [&](const step<double>& taken) {
    return taken.n == 10 && ++asked == 4;
  };
  const auto observe = [&](const step<double>&) { ++seen; };
  const auto part = paused.run(observe, within_check);
  CHECK((part.status == status::stopped && part.steps == 10 && part.moves == 22));
  CHECK((paused.run(observe).moves == 155 && seen == 30));

  const auto sleep = [](const step<double>& taken) {
    if (taken.n == 3) std::this_thread::sleep_for(std::chrono::milliseconds(60));
  };
  const auto late = solver<doubling_method>(0, limits{.max_seconds = 0.05}).run(sleep);
  CHECK((late.status == status::out_of_budget && late.steps <= 4));
  CHECK(late.reason == "the time ran out");
  CHECK_REFUSED("max_seconds", allowance(limits{.max_seconds = -1}));
}

TEST_CASE("a hook that throws leaves a solver whole, and a chain that does is refused", "[solve]") {
  const auto f = [](double theta, double y) {
    if (theta > 10) throw std::domain_error("too far");
    return y - theta;
  };
  const auto make = [&](double mean) {
    return root_solver(1.0, markov_chain(f, iid(normal(mean, 1)), 0.0),
                       {.tolerance = 0.05, .threads = 1});
  };
  auto first = make(0), second = make(0), failing = make(20);
  const auto full_disk = [](const step<double>& taken) {
    if (taken.n == 30) throw std::runtime_error("the disk is full");
  };
  CHECK_THROWS_AS(first.run(full_disk), std::runtime_error);
  test::load(test::save(first), second);
  CHECK(second.run().theta == make(0).run().theta);
  CHECK(first.run().theta == second.run().theta);
  CHECK_THROWS_AS(failing.run(), std::domain_error);
  CHECK_REFUSED("one has thrown", test::save(failing));
}

TEST_CASE("a longer step that would overrun the time is not begun", "[solve]") {
  // The last step of k = 2 takes 2 ms more than any of k = 1, so the next would take days.
  struct slowing_method : doubling_method {
    std::optional<status> next(result<double>& run, allowance& left) {
      const auto verdict = doubling_method::next(run, left);
      if (stages == 2) length = fixed_length{100'000'000};
      return verdict;
    }
  };
  const auto run = [](std::uint64_t max_moves) {
    auto began = std::chrono::steady_clock::now();
    std::chrono::duration<double> pause(0.002);
    return solver<slowing_method>(0, limits{max_moves, 1000}).run([&](const step<double>& taken) {
      if (taken.n == 11) pause += std::chrono::steady_clock::now() - began;
      if (taken.n == 19) std::this_thread::sleep_for(pause);
    });
  };
  const auto late = run(unlimited);
  CHECK((late.steps == 20 && late.reason == "the time ran out"));
  CHECK(run(1000).reason == "the moves ran out");
}

TEST_CASE("a series gives intervals that cover the mean of an autoregression", "[solve]") {
  const double rate = GENERATE(1.0, 0.5, 0.05);
  constexpr int d = 2000;
  const auto steps = static_cast<int>(64 / rate);
  generator rng(1);
  batch_series series(d);
  VectorXd x(d), y(d);
  normal(0, std::sqrt(rate / (2 - rate)))(x, rng);
  for (int n = 0; n < steps; ++n) {
    normal{}(y, rng);
    series.add(x += rate * (y - x));
  }
  const series_summary found = series.summary();
  double covered = 0;
  for (int i = 0; i < d; ++i) {
    covered +=
        std::abs(found.mean[i]) < found.error[i] * math::student_quantile(0.975, found.degrees[i]);
  }
  CAPTURE(rate);
  CHECK_THAT(covered / d, test::binomial_share(0.95, d));
  CHECK_THAT(found.error.square().mean() * steps, test::within(1, 0.15));
  CHECK_THAT(found.spread.square().mean(), test::within_relative(rate / (2 - rate), 0.05));
}

TEST_CASE("a random walk has few relaxations", "[solve]") {
  constexpr int d = 4000;
  generator rng(2);
  batch_series series(d);
  VectorXd x = VectorXd::Zero(d), y(d);
  for (int n = 0; n < 1000; ++n) normal{}(y, rng), series.add(x += y);
  CHECK((series.summary().relaxations >= 20).count() < d / 100);
}

TEST_CASE("replicas that mix agree, and one that leans does not", "[solve]") {
  const auto failures = [](double lean) {
    double count = 0;
    for (std::uint64_t seed = 0; seed < 400; ++seed) {
      generator rng(seed);
      replica_agreement test;
      for (int n = 0; n < 50; ++n) {
        std::vector<double> drifts(2 * std::size_t{4});
        normal{}(drifts, rng);
        drifts[3] += lean;
        test.add(drifts, 2, 1);
      }
      count += !test.holds(0.05);
    }
    return count / 400;
  };
  CHECK(failures(0) < 0.05 + test::sigmas * std::sqrt(0.05 * 0.95 / 400));
  CHECK(failures(1.5) == 1);
}

TEST_CASE("rates and a regression recover the slopes of a linear recursion", "[solve]") {
  MatrixXd slopes(2, 2);
  slopes << 0.2, 0, 1, 2;
  constexpr int steps = 20'000;
  generator rng(3);
  relaxation_rates rates(2);
  linear_response regression(2);
  VectorXd y = VectorXd::Zero(2), f(2);
  for (int n = 0; n < steps; ++n) {
    normal{}(f, rng);
    f -= slopes * y;
    rates.add(y, f);
    regression.add(y, f);
    y += f / 2;
  }
  // Each y has a variance of at least 1/4, so a slope has a standard error of at most 2/√steps.
  const double margin = test::sigmas * 2 / std::sqrt(steps);
  const component_rates own = rates.estimate(0.5, 0.01);
  CHECK_THAT(own.slopes[0], test::within(0.2, margin));
  CHECK_THAT(own.noise[0], test::within(1, margin));
  CHECK((!own.drifting && !own.sparse));
  const MatrixXd found = regression.estimate(MatrixXd::Identity(2, 2)).matrix();
  CHECK((found - slopes).cwiseAbs().maxCoeff() < margin);
  CHECK(regression.noise(found).matrix().isApprox(MatrixXd::Identity(2, 2), margin));
}

TEST_CASE("a learned preconditioner tends to the inverse, and keeps a repulsion", "[solve]") {
  const double sign = GENERATE(1.0, -1.0);
  MatrixXd a(2, 2);
  a << 1e3, 20, 0, 1e-2 * sign;
  suite::gaussian_chain chain{
      [&a](const VectorXd& x) -> VectorXd { return -a * x; }, {}, generator()};
  learned_preconditioner learned(ArrayXd::Constant(2, 1e-4), true);
  for (int stage = 0; stage < 10; ++stage) {
    learned.watch();
    averaged_robbins_monro(VectorXd::Zero(2), chain, constant_gain{0.5}, fixed_length{1},
                           {.steps = sign > 0 ? 4000U : 40U}, learned);
    learned.adapt(learned.response(0.5), ArrayXd::Constant(2, 1e6));
  }
  const math::array slopes = times(a, inverted(learned.whole_inverse()));
  if (sign > 0) CHECK(eigenvalues_above(slopes, 0.7, 0.1));
  if (sign > 0) CHECK(eigenvalues_above(-slopes, -1.4, 0.1));
  if (sign < 0) CHECK(slopes(0, 0) * slopes(1, 1) < slopes(0, 1) * slopes(1, 0));
}

TEST_CASE("a trust region, a dither, a truncation and a kappa do what they say", "[solve]") {
  const VectorXd origin = VectorXd::Zero(2);
  trust_region whole(ArrayXd::Ones(2)), each(ArrayXd::Ones(2), trust_region::shorten::each);
  VectorXd one = Eigen::Vector2d(4, -0.5), other = one;
  whole.precondition(origin, one);
  each.precondition(origin, other);
  CHECK((one == Eigen::Vector2d(1, -0.125) && whole.shortened() == 1));
  CHECK((other == Eigen::Vector2d(1, -0.5) && each.shortened() == 0.5));

  dither kicks{ArrayXd::Constant(2, 3), Eigen::ArrayXXd::Ones(2, 1)};
  test::sample first, products;
  for (int n = 0; n < 1000; ++n) {
    VectorXd drift = origin;
    kicks.precondition(origin, drift);
    first.add(drift[0] * drift[0]);
    products.add(drift[0] * drift[1]);
  }
  CHECK_MEAN(first, 18);
  CHECK_MEAN(products, 9);

  expanding_truncation box(origin, ArrayXd::Ones(2), 10);
  VectorXd theta = Eigen::Vector2d(0, -3);
  CHECK((box.project(theta) && theta == origin && box.escape()[1] == -3 && box.count() == 1));
  CHECK(!box.project(theta = Eigen::Vector2d(9, -3)));

  adaptive_length length(measured_kappa<double>{3, 5, [](double x) { return x; }});
  CHECK((length(1, 0.0) == 5 && length(2, 7.5) == 8));
}
