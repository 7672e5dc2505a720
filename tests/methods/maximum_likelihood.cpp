#include <monro/driver.hpp>
#include <monro/methods/maximum_likelihood.hpp>
#include <monro/models/lattice_field.hpp>
#include <support/catch.hpp>
#include <support/exact_lattice.hpp>
#include <support/exact_likelihood.hpp>
#include <support/files.hpp>
#include <support/grid_file.hpp>
#include <support/statistics.hpp>

#include <cmath>
#include <numbers>
#include <vector>

namespace {

using namespace monro;
using Eigen::VectorXd;
using namespace test;

// Two states that switch with this probability whatever θ, started in each.
struct two_wells {
  using state_type = int;
  double rate;

  static int data() { return 0; }
  static VectorXd statistics(int x) { return vector_of({1.0 * x}); }
  static std::size_t dispersed_count() { return 2; }
  static int dispersed(std::size_t i, generator& /*rng*/) { return i == 0 ? -1 : 1; }
  static void prepare(const VectorXd& /*theta*/) {}
  void sweep(int& x, generator& rng, VectorXd& sum) const {
    if (rng.uniform() < rate) x = -x;
    sum[0] += x;
  }
};

}  // namespace

TEST_CASE("lattice fits match the enumerated maximum", "[methods][long]") {
  grid one_flipped(4, 4, 1);
  one_flipped(1, 2) = 0;
  const lattice_options torus{.colours = 2, .field = false, .periodic = true};
  const exact_fit exact = enumerated_fit(one_flipped, torus);
  CHECK_THAT(exact.theta[0], test::within(0.425254, 1e-6));
  CHECK_THAT(exact.error[0], test::within(0.118286, 1e-6));
  check_promise(lattice_field(one_flipped, torus), exact, 200);

  const grid masked(3, 3, {0, 0, 1, 0, grid::outside, 1, 2, 1, 2});
  check_promise(lattice_field(masked), enumerated_fit(masked, {.colours = 3}), 20);
  const grid row(1, 11, {0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 0});
  check_promise(lattice_field(row), enumerated_fit(row, {.colours = 2}), 20, vector_of({-3, 4}));
}

TEST_CASE("an ordered grid is fitted although its other phase is too rare to sample",
          "[methods][long]") {
  constexpr int columns = 12;
  grid data(8, columns);
  data(3, 4) = data(3, 5) = data(4, 4) = data(4, 5) = 1;
  const VectorXd observed = lattice_statistics(data, {.colours = 2});
  const auto exact = [&](const VectorXd& theta) {
    const double offset = 8 * columns * theta[0] + (15 * columns - 8) * theta[1];
    return theta.dot(observed) + offset - log_partition(8, columns, 2 * theta);
  };
  check_promise(lattice_field(data), maximum_of(exact, vector_of({-0.03, 0.65})), 4);
}

TEST_CASE("a disc in a large grid does not send the search away", "[methods]") {
  grid disc(64, 64);
  for (int i = 0; i < 64 * 64; ++i)
    disc(i / 64, i % 64) = std::hypot(i / 64 - 31, i % 64 - 31) < 20;
  const double magnetisation = lattice_statistics(disc, {.colours = 2})[0] / 4096;
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const auto fit = maximum_likelihood(lattice_field(disc),
                                        {.seed = seed, .threads = 1, .max_sweeps = 400'000});
    REQUIRE(fit.status == status::converged);
    // Two phases of magnetisation ±m, with m from 0.95 to 1, mix to m tanh(4096 m α).
    CHECK_THAT(std::tanh(4096 * fit.theta[0]),
               within(magnetisation, 0.05 + 0.1 * std::abs(magnetisation)));
  }
}

TEST_CASE("data on the edge of the hull has no finite estimate", "[methods]") {
  const std::uint64_t seed = GENERATE(range(0, 5));
  const auto escape = [&](const grid& data, lattice_options options, const VectorXd& start = {}) {
    const auto fit = maximum_likelihood(lattice_field(data, options),
                                        {.start = start, .seed = seed, .threads = 1});
    REQUIRE(fit.status == status::no_finite_estimate);
    CHECK(fit.standard_error.array().isNaN().all());
    return fit.escape_direction;
  };
  CHECK(escape(grid(4, 4, 1), {.field = false, .periodic = true}) == vector_of({1}));
  CHECK(escape(grid(60, 60, 1), {.field = false}, vector_of({0})) == vector_of({1}));

  grid isolated(9, 12);
  isolated(1, 1) = isolated(4, 5) = isolated(7, 3) = isolated(5, 9) = 1;
  CHECK(escape(isolated, {}).isApprox(vector_of({-1, -0.25}), 1e-6));
  CHECK(escape(isolated, {}, vector_of({0, 0})).isApprox(vector_of({-1, -0.25}), 1e-6));

  // At a corner of the hull any direction will do in which no colouring beats the data.
  const grid blank(3, 4);
  const VectorXd direction = escape(blank, {});
  double best = -math::infinity;
  test::for_each_colouring(blank, 2, [&](const grid& x) {
    best = std::max(best, direction.dot(test::lattice_statistics(x, {.colours = 2})));
  });
  CHECK_THAT(direction.dot(test::lattice_statistics(blank, {.colours = 2})),
             test::within(best, 1e-9));
  CHECK(
      maximum_likelihood(coins(0, vector_of({1})), {.seed = seed, .threads = 1}).escape_direction ==
      vector_of({-1}));
}

TEST_CASE("the verdict on any small grid is the enumerated one", "[methods]") {
  generator rng(3);
  for (std::uint64_t trial = 0; trial < 60; ++trial) {
    grid data(2 + rng.below(2), 2 + rng.below(3));
    const double share = rng.uniform();
    for (std::size_t i = 0; i < data.rows() * data.columns(); ++i) {
      data(i % data.rows(), i / data.rows()) = rng.uniform() < share;
    }
    const lattice_options options{.colours = 2, .periodic = trial % 3 == 0};
    // In the plane, 0 is strictly inside the hull when no gap between directions reaches π.
    std::vector<double> angles;
    test::for_each_colouring(data, 2, [&](const grid& x) {
      const VectorXd z =
          test::lattice_statistics(x, options) - test::lattice_statistics(data, options);
      if (!z.isZero()) angles.push_back(std::atan2(z[1], z[0]));
    });
    std::ranges::sort(angles);
    double gap = angles.front() + 2 * std::numbers::pi - angles.back();
    for (std::size_t i = 1; i < angles.size(); ++i) gap = std::max(gap, angles[i] - angles[i - 1]);
    CAPTURE(trial);
    const auto fit = maximum_likelihood(lattice_field(data, options),
                                        {.tolerance = 0.2, .seed = trial, .threads = 1});
    CHECK(to_string(fit.status) ==
          (gap < std::numbers::pi - 1e-9 ? "converged" : "no_finite_estimate"));
  }
}

TEST_CASE("a family of lambdas has its closed-form fit, in any units", "[methods][long]") {
  const double unit = GENERATE(1.0, 1e6, 1e-6);
  const exact_fit exact{vector_of({std::log(0.2 / 0.8) / unit}), vector_of({0.25 / unit})};
  check_promise(coins(20, vector_of({unit})), exact, 20);
  CHECK(maximum_likelihood(coins(20, vector_of({unit}))).sweeps ==
        maximum_likelihood(coins(20, vector_of({1}))).sweeps);
  // Here every chain is frozen at all heads.
  check_promise(coins(20, vector_of({unit})), exact, 5, vector_of({40 / unit}));
}

TEST_CASE("a continuous family is fitted through a Metropolis kernel", "[methods]") {
  // Four draws from exp(θ x) on [0, 1], whose mean at θ = 2 is the observed one.
  const auto log_density = [](const VectorXd& theta, const VectorXd& x) {
    return x.minCoeff() < 0 || x.maxCoeff() > 1 ? -math::infinity : theta[0] * x.sum();
  };
  const exponential_family model([](const VectorXd& x) { return x.sum(); },
                                 random_walk_metropolis(log_density, 0.25),
                                 VectorXd::Constant(4, 1 / (1 - std::exp(-2.0)) - 0.5));
  const double variance = 0.25 - 1 / (4 * std::pow(std::sinh(1.0), 2));
  check_promise(model, {vector_of({2}), vector_of({1 / std::sqrt(4 * variance)})}, 20);
}

TEST_CASE("a statistic given twice is named, and its errors are unavailable", "[methods]") {
  const auto fit = maximum_likelihood(coins(20, vector_of({1, 1})), {.start = vector_of({1, 0})});
  CHECK(fit.status == status::converged);
  CHECK_THAT(fit.theta.sum(), test::within(std::log(0.25), 0.05 * 0.25 * 1.5));
  REQUIRE(fit.unidentified.cols() == 1);
  CHECK((fit.unidentified * fit.unidentified(0, 0)).isApprox(vector_of({1, -1})));
  CHECK(fit.standard_error.array().isNaN().all());
}

TEST_CASE("chains that do not mix never converge", "[methods]") {
  const auto apart = maximum_likelihood(two_wells{1e-9}, {.threads = 1, .max_sweeps = 1'000'000});
  CHECK(apart.status == status::not_mixing);
  CHECK(apart.sweeps <= 1'000'000);

  // The chain leaves the data and sticks. It looks constant, so only κ(θ) can raise k.
  const auto trapped =
      family([](const VectorXd& x) { return x; },
             [](const VectorXd&, VectorXd& x, generator&) { x[0] = 1; }, vector_of({0}));
  const auto fit = maximum_likelihood(trapped, {.threads = 1, .max_sweeps = 1'000'000});
  CHECK(fit.status == status::not_mixing);
  // A chain that never leaves the data has nothing to say.
  const auto stuck = family([](const VectorXd& x) { return x; },
                            [](const VectorXd&, VectorXd&, generator&) {}, vector_of({0}));
  CHECK(maximum_likelihood(stuck, {.threads = 1, .max_sweeps = 1'000'000}).status ==
        status::not_mixing);
}

TEST_CASE("a fit keeps to its budget, its seed and its hooks", "[methods]") {
  const auto model = coins(30, vector_of({1}));
  const auto poor = maximum_likelihood(model, {.max_sweeps = 2000});
  CHECK(poor.status == status::out_of_budget);
  CHECK(poor.sweeps <= 2000);

  const VectorXd alone = maximum_likelihood(model, {.threads = 1}).theta;
  CHECK(maximum_likelihood(model, {.threads = 3}).theta == alone);
  CHECK(maximum_likelihood(model, {.seed = 1}).theta != alone);
  CHECK(maximum_likelihood(model, {}, [](const auto& taken) { return taken.n == 2; }).status ==
        status::stopped);

  const auto broken =
      family([](const VectorXd& x) { return x; },
             [](const VectorXd&, VectorXd& x, generator&) { x[0] = std::nan(""); }, vector_of({0}));
  CHECK(maximum_likelihood(broken).status == status::diverged);
  CHECK_REFUSED("not 0", maximum_likelihood(model, {.tolerance = 0}));
  CHECK_REFUSED("has 2 values", maximum_likelihood(model, {.start = vector_of({0, 0})}));
}

TEST_CASE("real and simulated grids give their exact maxima from any start", "[data]") {
  const auto folder = test::data_folder();
  if (!folder) return;
  const auto check_file = [&](const char* name, bool field, const exact_fit& exact, int seeds,
                              int seeds_from_afar) {
    CAPTURE(name);
    const lattice_field model(support::read_grid(*folder / name).colours, {.field = field});
    check_promise(model, exact, seeds);
    for (const VectorXd& start :
         {vector_of({0, 0}), vector_of({1, -0.5}), vector_of({0, 1}), vector_of({-2, 1})}) {
      CAPTURE(start[0], start[1]);
      check_promise(model, exact, seeds_from_afar, start.tail(exact.theta.size()));
    }
  };
  check_file("endive.txt", true,
             {vector_of({-0.375459419, 0.201112210}), vector_of({0.0491591, 0.0218270})}, 200, 20);
  check_file("sim_potts2_14x179.txt", false,
             {vector_of({0.708455349 / 2}), vector_of({0.0210670 / 2})}, 20, 5);
  check_file("sim_potts3_9x278.txt", false, {vector_of({0.806427794}), vector_of({0.0205790})}, 20,
             5);
  check_file("sim_ising_b044_14x179.txt", true,
             {vector_of({0.001254722, 0.429743578}), vector_of({0.0024546, 0.0086935})}, 20, 8);
}
