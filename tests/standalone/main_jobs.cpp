// Each main job once, on two threads, against a known answer. It is the one unit that is built for
// the thread sanitizer, and for each of the other compilers, libraries and processors.
#include <monro/monro.hpp>
#include <support/catch.hpp>

#include <Eigen/Core>

#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <thread>
#include <vector>

namespace {

using namespace monro;

const thread_executor two(2);

grid stripes(std::size_t rows, std::size_t columns, std::size_t colours) {
  grid cells(rows, columns);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      cells(row, column) = static_cast<signed char>(column / 4 % colours);
    }
  }
  return cells;
}

TEST_CASE("solve finds a quantile from replicas") {
  const auto f = [](double theta, double y) { return 0.975 - (y <= theta); };
  const auto chain = markov_chain(f, iid(normal{}), 0.0);
  const auto fit = solve(0.0, replicate(chain, 0.0, 8, 1, two), {.tolerance = 0.02});
  CHECK(fit.status == status::converged);
  CHECK_THAT(fit.theta, test::within(1.959964, 0.04));
}

TEST_CASE("a NaN ends a run") {
  const auto f = [](double theta, double y) { return std::sqrt(theta) * y; };
  const auto fit = averaged_robbins_monro(-1.0, markov_chain(f, iid(normal{}), 0.0),
                                          harmonic_gain(1), fixed_length{1}, {.steps = 5});
  CHECK(fit.status == status::diverged);
}

// In a row with no field the pairs are independent, and here three quarters of them are equal.
TEST_CASE("maximum likelihood fits rows of two and of three colours") {
  for (const std::size_t colours : {2U, 3U}) {
    const lattice_field model(stripes(1, 401, colours), {.field = false});
    const likelihood_fit fit = maximum_likelihood(model, {.threads = 2});
    const double exact = colours == 2 ? std::atanh(0.5) : std::log(6);
    CHECK(fit.status == status::converged);
    CHECK_THAT(fit.theta[0], test::within(exact, 0.1 * fit.standard_error[0]));
  }
}

TEST_CASE("a sweep of a large lattice counts its state, and does not depend on the threads") {
  for (const std::size_t colours : {2U, 3U}) {
    const auto swept = [colours](const thread_executor& executor) {
      lattice_field model(stripes(512, 512, colours), {.periodic = true}, executor);
      REQUIRE(model.uses_threads());
      auto tally = model.empty_tally();
      model.prepare(Eigen::VectorXd::Constant(tally.size(), 0.3));
      auto x = model.data();
      generator rng;
      model.sweep(x, rng, tally);
      CHECK(tally == model.statistics(x));
      return x;
    };
    CHECK(static_cast<bool>(swept(two) == swept(thread_executor(1))));
  }
}

// Two spins that are equal in four rows of five have the coupling ln 4 / 2.
TEST_CASE("the Gibbs models learn the correlation of two spins") {
  std::vector<std::uint8_t> cells;
  for (int n = 0; n < 50; ++n) {
    cells.insert(cells.end(), {std::uint8_t(n % 2), std::uint8_t((n + (n < 10)) % 2)});
  }
  const pairwise_graph pair(2, 2);
  const state_table rows(cells, 2);
  const auto exact = fit_boltzmann(pair, rows, {.threads = 2});
  CHECK(exact.status == status::converged);
  CHECK_THAT(exact.theta[2], test::within(std::log(2), 0.2 * exact.standard_error[2]));
  const auto matched = fit_pairwise(pair, {rows, 2}, {.threads = 2});
  CHECK(matched.status == status::converged);
  CHECK_THAT(std::tanh(to_spin_form(pair, matched.theta)[2]), test::within_relative(0.6, 0.17));
  const double entropy = std::log(2) - 0.8 * std::log(0.8) - 0.2 * std::log(0.2);
  CHECK_THAT(fit_rbm({cells, 2}, 4, {.tolerance = 0.01, .threads = 2}).log_likelihood,
             test::within(-entropy, 0.05));
}

// Two steps of dX = sin X dt + dW from 1 have E sin X_1 = sin(m) exp(−1/4), with m = E X_1.
TEST_CASE("Euler paths in lanes have the scheme's mean, and do not depend on the threads") {
  const sde model([](auto x) { return sin(x); }, 1.0, 1.0, 1.0);
  const auto run = [&](const thread_executor& executor) {
    return euler_monte_carlo(
        model, [](auto x) { return x; }, {.steps = 2, .paths = 400'000}, executor);
  };
  const double middle = 1 + std::sin(1.0) / 2;
  const euler_result found = run(two);
  CHECK_THAT(found.estimate, test::within(middle + std::sin(middle) * std::exp(-0.25) / 2, 0.006));
  CHECK(found.estimate == run(thread_executor(1)).estimate);
}

TEST_CASE("the Poisson equation is solved at compile time and at run time") {
  constexpr auto fixed =
      solve_poisson(static_matrix{{0.9, 0.1}, {0.3, 0.7}}, static_matrix{0.0, 1.0});
  static_assert(math::abs(fixed.covariance(0, 0) - 0.75) < 1e-15);
  const Eigen::MatrixXd p{{0.9, 0.1}, {0.3, 0.7}};
  const Eigen::VectorXd f{{0.0, 1.0}};
  CHECK_THAT(solve_poisson(p, f).covariance(0, 0), test::within(0.75, 1e-14));
}

// Hidden, and needs OpenMP. The thread sanitizer must report it, or its silence on the others says
// nothing. The writes take turns, since it can miss two that fall in the same instant. The tasks
// may wait for each other only because a loop is always shared the first time that it runs.
TEST_CASE("race", "[.]") {
  std::size_t shared = 0;
  std::atomic<std::size_t> turn = 0;  // relaxed, so that it does not synchronise
  const auto wait_for = [&turn](std::size_t wanted) {
    while (turn.load(std::memory_order_relaxed) < wanted) std::this_thread::yield();
  };
  two(2, [&](std::size_t i) {
    wait_for(i);
    shared += i;
    turn.fetch_add(1, std::memory_order_relaxed);
    wait_for(2);
  });
  CHECK(shared > 0);
}

}  // namespace
