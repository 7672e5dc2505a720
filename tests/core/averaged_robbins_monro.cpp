#include <monro/driver.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <Eigen/Core>

#include <cmath>
#include <limits>
#include <optional>

namespace {

using namespace monro;

constexpr auto stay = [](const auto&, int&, generator&) {};
constexpr auto count_moves = [](const auto&, int& x, generator&) { ++x; };

constexpr double quantile_at_compile_time() {
  auto chain =
      markov_chain([](double theta, double y) { return 0.75 - (y <= theta); }, iid(normal{}), 0.0);
  polyak_average average(0.0, {.from = 100});
  averaged_robbins_monro(0.0, chain, power_gain{2.0, 0.7}, adaptive_length(exponential_kappa({4})),
                         {.steps = 600}, box_projection(-3.0, 3.0), average);
  return average.value();
}

}  // namespace

TEST_CASE("a run inside a constant expression agrees with one at run time", "[core]") {
  constexpr double folded = quantile_at_compile_time();
  const double error = std::sqrt(0.75 * 0.25 / 2000) / 0.317777;
  CHECK_THAT(folded, test::within(0.674490, test::sigmas * error));
  auto* volatile at_run_time = quantile_at_compile_time;
  CHECK_THAT(at_run_time(), test::within(folded, 1e-12));
}

TEST_CASE("a step averages f over the k new states and keeps the last", "[core]") {
  auto chain = markov_chain([](double, int x) { return x; }, count_moves, 0);
  const auto run = averaged_robbins_monro(
      10.0, chain, harmonic_gain(2), [](std::uint64_t n, double) { return n + 1; }, {.steps = 2});
  CHECK(run.theta == 10 + 2 * (1 + 2) / 2.0 + 1 * (3 + 4 + 5) / 3.0);
  CHECK(run.moves == 5);
  CHECK(run.status == status::completed);
  CHECK(chain.state() == 5);
}

TEMPLATE_TEST_CASE("the gain 1/n gives the sample mean", "[core]", double, float, Eigen::Vector3d,
                   Eigen::VectorXf, Eigen::Array22d) {
  TestType zero{};
  if constexpr (std::same_as<TestType, Eigen::VectorXf>) zero.resize(37);
  for (auto& value : coefficients(zero)) value = 0;
  auto chain = markov_chain([](const TestType& theta, const TestType& y) { return y - theta; },
                            iid(uniform(0, 1)), zero, 5);
  const auto run =
      averaged_robbins_monro(zero, chain, harmonic_gain(1), fixed_length{3}, {.steps = 100});

  generator rng(5);
  std::vector<double> mean(dimension(zero));
  for (int move = 0; move < 300; ++move) {
    for (double& value : mean) value += rng.uniform() / 300;
  }
  const double rounding = 100 * std::numeric_limits<scalar_t<TestType>>::epsilon();
  for (std::size_t i = 0; i < mean.size(); ++i) {
    CHECK_THAT(coefficients(run.theta)[i], test::within(mean[i], rounding));
  }
}

TEST_CASE("a NaN stops the run at the last good step", "[core]") {
  auto f = [](const Eigen::VectorXd& theta, int x) {
    Eigen::VectorXd value = Eigen::VectorXd::Ones(theta.size());
    if (x == 7) value[2] = std::nan("");
    return value;
  };
  const auto run_with = [&](auto&&... hooks) {
    polyak_average average(Eigen::VectorXd::Zero(4));
    const auto run =
        averaged_robbins_monro(Eigen::VectorXd::Zero(4), markov_chain(f, count_moves, 0),
                               constant_gain{1}, fixed_length{1}, {.steps = 20}, average, hooks...);
    CHECK(run.status == status::diverged);
    CHECK(run.failed_step == 7);
    CHECK(run.failed_component == 2);
    CHECK(run.steps == 6);
    CHECK(run.theta[0] == 6);
    CHECK(average.value()[0] == 3.5);
  };
  run_with();
  // None of these may hide the NaN or move it to another component.
  run_with(box_projection(-9.0, 9.0), matrix_preconditioner(Eigen::MatrixXd::Identity(4, 4)),
           fixed_coordinates{2});
}

TEST_CASE("an overflow of theta is divergence, and large finite values are not", "[core]") {
  auto chain = markov_chain([](const Eigen::VectorXd& theta, int) { return theta; }, stay, 0);
  const auto run = averaged_robbins_monro(Eigen::VectorXd::Constant(40, 0x1p1020), chain,
                                          constant_gain{1}, fixed_length{1}, {.steps = 9});
  CHECK(run.status == status::diverged);
  CHECK(run.theta[39] == 0x1p1023);
}

TEST_CASE("a budget of moves ends a run whose k explodes", "[core]") {
  auto chain = markov_chain([](double, int) { return 1.0; }, stay, 0);
  adaptive_length length(exponential_kappa({.k0 = 1, .rate = 1, .radius = 0}));
  const auto run =
      averaged_robbins_monro(0.0, chain, constant_gain{1}, length, {.steps = 99, .moves = 100});
  CHECK(run.status == status::out_of_budget);
  CHECK(run.moves == 1 + 3 + 8 + 21 + 55);
  CHECK(run.refused_length == 149);

  for (const double far : {30.0, 1e6}) {
    const auto unbudgeted =
        averaged_robbins_monro(far, chain, constant_gain{1}, length, {.steps = 99});
    CHECK(unbudgeted.status == status::out_of_budget);
    CHECK(unbudgeted.theta == far);
  }
}

TEST_CASE("only a stopping rule can say converged", "[core]") {
  auto chain = markov_chain([](double theta, int) { return 1 - theta; }, stay, 0);
  const auto run = [&](double a, auto rule) {
    return averaged_robbins_monro(0.0, chain, harmonic_gain(a), fixed_length{1}, {.steps = 50},
                                  rule);
  };
  const auto small_residual = [](const step<double>& taken) {
    return std::abs(taken.drift) < 1e-6 ? std::optional(status::converged) : std::nullopt;
  };
  CHECK(run(1, small_residual).status == status::converged);
  CHECK(run(1e-12, small_residual).status == status::out_of_budget);
  const auto stopped = run(1, [](const auto& taken) { return taken.n == 4; });
  CHECK(stopped.status == status::stopped);
  CHECK(stopped.steps == 4);
}

TEST_CASE("400 steps, a save and 600 more equal 1000 steps", "[core]") {
  struct job {
    static double f(const Eigen::Vector2d& theta, const Eigen::Vector2d& x) {
      return -(x - theta).squaredNorm() / 2;
    }
    decltype(markov_chain(
        std::declval<Eigen::Vector2d (*)(const Eigen::Vector2d&, const Eigen::Vector2d&)>(),
        random_walk_metropolis(f, 1), Eigen::Vector2d())) chain{
        [](const Eigen::Vector2d&, const Eigen::Vector2d& x) -> Eigen::Vector2d {
          return Eigen::Vector2d(1, 2) - x;
        },
        random_walk_metropolis(f, 1), Eigen::Vector2d::Zero(), 3};
    adaptive_length<exponential_kappa<>> length{exponential_kappa({}), relaxing_rule{}};
    polyak_average<Eigen::Vector2d> average{Eigen::Vector2d::Zero(), {.power = 1}};
    trace path{{.capacity = 16}};
    result<Eigen::Vector2d> run{Eigen::Vector2d::Zero()};

    void go(std::uint64_t steps) {
      run = averaged_robbins_monro(run, chain, power_gain{1, 0.7, 1500}, length, {.steps = steps},
                                   average, path);
    }
    std::string save() { return test::save(chain, length, average, path, run); }
  };
  job unbroken;
  job first;
  job second;
  unbroken.go(1000);
  first.go(400);
  test::load(first.save(), second.chain, second.length, second.average, second.path, second.run);
  second.go(600);
  CHECK(second.run.steps == 1000);
  CHECK(second.run.theta == unbroken.run.theta);
  CHECK(second.save() == unbroken.save());
}

TEST_CASE("policies used for one problem give the next a fresh start", "[core]") {
  const auto fit = [](double target, auto& length, auto& average, trace& path) {
    auto chain = markov_chain([=](double theta, double y) { return target + y - theta; },
                              iid(normal{}), 0.0);
    auto run =
        averaged_robbins_monro(0.0, chain, harmonic_gain(1), length, {.steps = 50}, average, path);
    return test::save(run, length, average, path);
  };
  adaptive_length length(exponential_kappa({}));
  polyak_average average(0.0);
  trace path({.capacity = 8});
  auto [fresh_length, fresh_average, fresh_path] = std::tuple(length, average, path);
  fit(3, length, average, path);
  CHECK(fit(1, length, average, path) == fit(1, fresh_length, fresh_average, fresh_path));
}

TEST_CASE("the counters step past 2^32", "[core]") {
  constexpr std::uint64_t before = (std::uint64_t{1} << 32) - 2;
  const result<double> earlier{.theta = 0, .steps = before, .moves = before};
  const auto run =
      averaged_robbins_monro(earlier, markov_chain([](double, int) { return 1.0; }, stay, 0),
                             [](std::uint64_t n) { return static_cast<double>(n); },
                             adaptive_length([](double) { return 2; }), {.steps = 4});
  CHECK(run.steps == before + 4);
  CHECK(run.moves == before + 8);
  CHECK(run.theta == 4.0 * before + 10);
}

TEST_CASE("misuse of the driver names the value", "[core]") {
  auto chain = markov_chain([](double, int) { return 1.0; }, stay, 0);
  const auto run = [&](double theta0, double gain, int k, std::uint64_t steps) {
    return averaged_robbins_monro(
        theta0, chain, [=](std::uint64_t) { return gain; },
        [=](std::uint64_t, double) { return k; }, {.steps = steps});
  };
  CHECK_REFUSED("starting theta", run(std::nan(""), 1, 1, 1));
  CHECK_REFUSED("not -0.5 at step 1", run(0, -0.5, 1, 1));
  CHECK_REFUSED("not -3 at step 1", run(0, 1, -3, 1));
  CHECK_REFUSED("at least one step", run(0, 1, 1, 0));
  auto wide = markov_chain([](const auto&, int) { return Eigen::VectorXd::Ones(3); }, stay, 0);
  CHECK_REFUSED("the field is 3 by 1 and theta is 2 by 1",
                averaged_robbins_monro(Eigen::VectorXd::Zero(2), wide, constant_gain{1},
                                       fixed_length{1}, {.steps = 1}));
}

TEST_CASE("a long theta takes the same steps whether or not the drift is stored", "[core]") {
  using Eigen::VectorXd;
  const auto [size, bad] = GENERATE(std::pair(5, 4), std::pair(83, 17), std::pair(83, 82));
  VectorXd target = VectorXd::LinSpaced(size, 1, 2);
  const auto f = [&](const VectorXd& theta, int x) { return x * (target - theta); };
  const auto spoil = [&, bad = bad](const VectorXd&, int& x, generator&) {
    target[bad] = ++x == 4 ? std::nan("") : 1;
  };
  const auto run = [&, size = size](auto... hooks) {
    return averaged_robbins_monro(VectorXd::Zero(size), markov_chain(f, spoil, 0),
                                  constant_gain{0.25}, fixed_length{1}, {.steps = 9}, hooks...);
  };
  STATIC_REQUIRE(detail::SkipsDrift<decltype(markov_chain(f, spoil, 0)), VectorXd>);
  STATIC_REQUIRE(!detail::is_coefficient_wise<decltype(target - Eigen::MatrixXd() * target)>());
  double last_drift = 0;
  const auto direct = run();
  const auto stored = run([&](const step<VectorXd>& taken) { last_drift = taken.drift[0]; });
  CHECK(direct.theta.isApprox(stored.theta, 1e-15));
  CHECK(direct.theta[0] == 1 - 0.75 * 0.5 * 0.25);
  CHECK(last_drift == 3 * 0.75 * 0.5);
  CHECK(direct.failed_step == 4);
  CHECK(direct.failed_component == static_cast<std::size_t>(bad));
}
