#include <methods/saved_models.hpp>
#include <monro/methods/log_likelihood.hpp>
#include <monro/methods/maximum_likelihood.hpp>
#include <monro/models/lattice_field.hpp>
#include <support/catch.hpp>
#include <support/exact_likelihood.hpp>
#include <support/fields.hpp>
#include <support/pieces.hpp>

#include <bit>
#include <cmath>
#include <cstdint>
#include <string>

// Hidden fields and networks are resumed in the tests of their programs, which compile them anyway.
namespace {

using namespace monro;
using Eigen::VectorXd;

std::string bits_of(const likelihood_fit& fit) {
  return test::bits_of(fit.theta, fit.standard_error, fit.monte_carlo_error, fit.covariance,
                       fit.escape_direction, fit.unidentified);
}

template <class Model>
void check_resumed_fit(status expected, const Model& model, likelihood_options options = {}) {
  std::uint64_t steps = 0;
  const likelihood_fit whole =
      maximum_likelihood(model, options, [&](const step<VectorXd>&) { ++steps; });
  const auto [resumed, stops] = test::step_by_step([&](int threads) {
    options.threads = threads;
    return likelihood_solver(model, options);
  });
  CHECK(whole.status == expected);
  CHECK(stops + 1 >= steps);
  CHECK(resumed.status == whole.status);
  CHECK(resumed.sweeps == whole.sweeps);
  CHECK((bits_of(resumed) == bits_of(whole)));
}

grid bands(std::size_t side, std::size_t width, std::size_t colours) {
  grid data(side, side);
  for (std::size_t i = 0; i < side * side; ++i) {
    data(i / side, i % side) = static_cast<std::uint8_t>((i / side + i % side) / width % colours);
  }
  return data;
}

}  // namespace

TEST_CASE("a likelihood fit resumes after any step with the same bits", "[methods]") {
  const likelihood_options quick{.tolerance = 0.2};
  check_resumed_fit(status::converged, lattice_field(bands(5, 2, 3), {.periodic = true}), quick);
  // Near the critical point, where the cluster moves come in.
  check_resumed_fit(status::converged, lattice_field(bands(16, 8, 2), {.field = false}), quick);
  check_resumed_fit(status::no_finite_estimate, lattice_field(grid(4, 4, 1), {.field = false}));
  check_resumed_fit(status::converged, test::coins(30, test::vector_of({1, 2})),
                    {.tolerance = 0.2, .start = test::vector_of({3, 1})});
  check_resumed_fit(status::out_of_budget, test::coins(30, test::vector_of({1})),
                    {.max_sweeps = 3000});
}

TEST_CASE("a log-likelihood resumes after any step, and gives what it has so far", "[methods]") {
  const lattice_field model(bands(6, 3, 2));
  const VectorXd theta = test::vector_of({0.1, 0.3});
  const bridge_options options{.error = 0.01, .threads = 1};
  std::uint64_t steps = 0;
  const likelihood_value whole =
      log_likelihood(model, theta, options, [&](const step<VectorXd>&) { ++steps; });
  REQUIRE(whole.status == status::converged);
  const auto [resumed, stops] = test::step_by_step([&](int threads) {
    return log_likelihood_solver(model, theta, model.reference(theta),
                                 {.error = options.error, .threads = threads});
  });
  CHECK(stops + 1 == steps);
  CHECK(resumed.value == whole.value);
  CHECK(resumed.monte_carlo_error == whole.monte_carlo_error);
  CHECK(resumed.sweeps == whole.sweeps);

  const auto until = [&](std::uint64_t last) {
    return log_likelihood(model, theta, options,
                          [last](const step<VectorXd>& taken) { return taken.n == last; });
  };
  CHECK(std::isnan(until(1).value));
  const likelihood_value rough = until(steps - 1);
  CHECK(rough.status == status::stopped);
  CHECK(rough.monte_carlo_error > options.error);
  CHECK_THAT(rough.value, test::within(whole.value, 6 * rough.monte_carlo_error));
}

TEST_CASE("a saved fit is refused by another model", "[methods]") {
  likelihood_solver solver(lattice_field(bands(6, 3, 2)));
  solver.run([](const step<VectorXd>&) { return true; });
  const auto load_into = [&](const grid& data, const likelihood_options& options) {
    likelihood_solver other{lattice_field(data), options};
    test::load(test::save(solver), other);
  };
  grid holed = bands(6, 3, 2);
  holed(2, 2) = grid::outside;
  CHECK_REFUSED("belongs to another model", load_into(holed, {}));
  CHECK_REFUSED("belongs to another model", load_into(bands(20, 3, 2), {}));
  CHECK_REFUSED("has 2 parameters, not 3", load_into(bands(6, 3, 3), {}));
  CHECK_REFUSED("has 4 replicas, not 5", load_into(bands(6, 3, 2), {.replicas = 5}));
}

TEST_CASE("a finished fit reports the same again, and goes on when it is given more", "[methods]") {
  const auto check = [](const auto& model, const likelihood_options& first, status ending,
                        const char* cause, const likelihood_options& then) {
    likelihood_solver before(model, first), same(model, first), after(model, then);
    const likelihood_fit part = before.run();
    CHECK(part.status == ending);
    CHECK_THAT(part.reason, test::contains(cause));
    CHECK(part.moves == part.sweeps);
    test::load(test::save(before), same);
    const likelihood_fit again = same.run();
    CHECK((again.status == part.status && again.reason == part.reason));
    CHECK((again.steps == part.steps && again.moves == part.moves));
    CHECK((bits_of(again) == bits_of(part)));

    // Neither a budget nor a tolerance changes the steps before it is met.
    test::load(test::save(before), after);
    const likelihood_fit rest = after.run(), whole = maximum_likelihood(model, then);
    CHECK((rest.status == whole.status && rest.moves == whole.moves));
    CHECK((bits_of(rest) == bits_of(whole)));
    return rest.status;
  };
  using enum status;
  const auto coins = test::coins(30, test::vector_of({1}));
  CHECK(check(coins, {.max_moves = 2000}, out_of_budget, "the moves ran out", {}) == converged);
  CHECK(check(coins, {.max_seconds = 0}, out_of_budget, "the time ran out", {}) == converged);
  CHECK(check(coins, {.tolerance = 0.2}, converged, "tolerance", {.tolerance = 0.02}) == converged);
  CHECK(check(coins, {}, converged, "tolerance", {.confidence = 0.9999}) == converged);
  CHECK(check(test::coins(0, test::vector_of({1})), {}, no_finite_estimate, "escape", {}) ==
        no_finite_estimate);

  // One coin, which is tossed at one move in 200.
  const auto lazy = [](const VectorXd& theta, VectorXd& x, generator& rng) {
    if (rng.uniform() < 0.005) x[0] = rng.uniform() * (1 + std::exp(-theta[0])) < 1 ? 1 : 0;
  };
  const auto slow = test::family([](const VectorXd& x) { return x; }, lazy, test::vector_of({0.5}));
  CHECK(check(slow, {.tolerance = 0.2, .max_moves = 100'000}, not_mixing, "the budget",
              {.tolerance = 0.2}) == converged);
}

TEST_CASE("a finished log-likelihood reports the same again, and goes on when it is given more",
          "[methods]") {
  const auto make = [](const bridge_options& options) {
    return log_likelihood_solver(test::seen_coins(60), test::vector_of({-1}),
                                 {test::vector_of({0})}, options, thread_executor(1));
  };
  const bridge_options first = GENERATE(
      bridge_options{.error = 0.1}, bridge_options{.max_moves = 10},
      bridge_options{.error = 0.01, .max_moves = 70'000}, bridge_options{.max_seconds = 0});
  auto before = make(first), same = make(first), after = make({.error = 0.01});
  const likelihood_value part = before.run();
  CHECK(part.status == (first.error == 0.1 ? status::converged : status::out_of_budget));
  CHECK_THAT(part.reason, test::contains(first.max_moves          ? "the moves"
                                         : first.max_seconds == 0 ? "the time"
                                                                  : "is reached"));
  CHECK(part.moves <= first.max_moves.value_or(unlimited));
  test::load(test::save(before), same);
  const likelihood_value again = same.run();
  CHECK((again.status == part.status && again.reason == part.reason && again.moves == part.moves));
  CHECK(std::bit_cast<std::uint64_t>(again.value) == std::bit_cast<std::uint64_t>(part.value));

  test::load(test::save(before), after);
  const likelihood_value rest = after.run();
  CHECK((rest.status == status::converged && rest.monte_carlo_error <= 0.01));
  CHECK_THAT(rest.value, test::within(-10 - 40 * std::log((1 + std::exp(-1)) / 2),
                                      test::sigmas * rest.monte_carlo_error));
}

TEST_CASE("no damage to a save of a likelihood can crash its run", "[methods]") {
  const auto check = [](auto make, std::uint64_t last) {
    auto sound = make();
    sound.run([&](const step<VectorXd>& taken) { return taken.n == last; });
    const auto [ran, refused] = test::run_damaged(test::save(sound), make);
    CHECK((ran > 50 && refused > 20));
  };
  const auto fit_of = [](auto model) {
    return [=] {
      return likelihood_solver(model, {.tolerance = 0.2, .threads = 1, .max_moves = 8000});
    };
  };
  const lattice_field field(bands(4, 2, 2));
  for (const std::uint64_t last : {2, 12, 1000}) {
    check(fit_of(field), last);
    check(fit_of(lattice_field(grid(4, 4, 1))), last);
    check(fit_of(test::seen_coins(10)), last);
    check(
        [&] {
          const VectorXd theta = test::vector_of({0.1, 0.3});
          return log_likelihood_solver(field, theta, field.reference(theta),
                                       {.threads = 1, .max_moves = 35'000});
        },
        last == 12 ? 40 : last);
  }
}
