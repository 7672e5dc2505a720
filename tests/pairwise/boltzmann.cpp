#include <methods/saved_models.hpp>
#include <monro/models/boltzmann.hpp>
#include <pairwise/exact_pairwise.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>
#include <support/fields.hpp>
#include <support/statistics.hpp>
#include <support/version_1.hpp>

#include <Eigen/Cholesky>

#include <cmath>
#include <vector>

namespace {

using namespace monro;

state_table spin_rows(const pairwise_graph& graph, double coupling, std::size_t count,
                      double hidden, std::uint64_t seed) {
  generator rng(seed);
  Eigen::VectorXd spin(spin_parameters(graph));
  for (double& value : spin) value = 0.6 * rng.uniform() - 0.3;
  spin.tail(Eigen::Index(graph.edges().size())).array() += coupling;
  state_table x = test::exact_pairwise(graph, from_spin_form(graph, spin)).draw(count, rng);
  test::hide_cells(x, hidden, rng);
  return x;
}

// Newton's method on the exact likelihood of what is observed.
boltzmann_fit exact_boltzmann(const pairwise_graph& graph, const state_table& x, double ridge,
                              Eigen::VectorXd theta) {
  const Eigen::Index d = theta.size();
  const test::exact_pairwise flat(graph, Eigen::VectorXf::Zero(graph.parameters()));
  Eigen::MatrixXd t(flat.law.size(), d);
  for (Eigen::Index c = 0; c < t.rows(); ++c) {
    Eigen::Index a = 0;
    for (std::size_t i = 0; i < graph.sites(); ++i) t(c, a++) = 2 * flat.digit(c, i) - 1;
    for (const auto [i, j] : graph.edges()) t(c, a++) = t(c, i) * t(c, j);
  }
  Eigen::MatrixXd inverse;
  for (int iteration = 0; iteration < 4; ++iteration) {
    test::exact_pairwise exact = flat;
    exact.law = t.lazyProduct(theta).array().exp();
    exact.law /= exact.law.sum();
    Eigen::VectorXd score = -ridge * theta;
    Eigen::MatrixXd information = ridge * Eigen::MatrixXd::Identity(d, d);
    Eigen::VectorXd excess = Eigen::VectorXd::Zero(t.rows());
    const auto add = [&](const Eigen::VectorXd& law, double times) {
      const Eigen::VectorXd mean = t.transpose().lazyProduct(law);
      score += times * mean;
      excess -= times * law;
      information += times * mean.lazyProduct(mean.transpose());
    };
    add(exact.law, -static_cast<double>(x.rows()));
    for (std::size_t n = 0; n < x.rows(); ++n) add(exact.given(x, n), 1);
    information += t.transpose().lazyProduct(Eigen::MatrixXd(excess.asDiagonal() * t));
    inverse = information.llt().solve(Eigen::MatrixXd::Identity(d, d));
    theta += inverse.lazyProduct(score);
  }
  return {.theta = theta, .standard_error = inverse.diagonal().cwiseSqrt()};
}

double rms_in_errors(const boltzmann_fit& fit, const boltzmann_fit& exact) {
  return std::sqrt(
      (fit.theta - exact.theta).cwiseQuotient(exact.standard_error).cwiseAbs2().mean());
}

TEST_CASE("A Boltzmann fit has the exact maximum and its standard errors", "[pairwise]") {
  const auto [coupling, hidden, ridge] =
      GENERATE(std::array{0.0, 0.0, 0.0}, std::array{0.1, 0.2, 0.0}, std::array{0.6, 0.0, 3.0});
  INFO("coupling " << coupling << ", hidden " << hidden << ", ridge " << ridge);
  const pairwise_graph graph(5, 2, {{0, 1}, {0, 2}, {1, 2}, {2, 3}, {3, 4}, {1, 4}, {0, 4}});
  const state_table x = spin_rows(graph, coupling, 200, hidden, 1);
  const auto fit = fit_boltzmann(graph, x, {.ridge = ridge, .threads = 1});
  REQUIRE(fit.status == status::converged);
  const auto exact = exact_boltzmann(graph, x, ridge, fit.theta);
  for (Eigen::Index a = 0; a < fit.theta.size(); ++a) {
    CHECK_THAT(fit.theta[a], test::within(exact.theta[a], test::sigmas * fit.monte_carlo_error[a]));
    CHECK(fit.monte_carlo_error[a] < 0.07 * exact.standard_error[a]);
    CHECK_THAT(fit.standard_error[a],
               test::within_relative(exact.standard_error[a], test::sigmas * 0.02));
  }
}

TEST_CASE("Converged Boltzmann fits keep their tolerance", "[pairwise][long]") {
  const pairwise_graph graph(4, 2);
  double misses = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const state_table x = spin_rows(graph, 0.2, 300, seed % 3 == 0 ? 0.1 : 0, seed);
    const auto fit = fit_boltzmann(graph, x, {.seed = seed, .threads = 1});
    REQUIRE(fit.status == status::converged);
    misses += rms_in_errors(fit, exact_boltzmann(graph, x, 0, fit.theta)) > 0.05;
  }
  CHECK(misses <= 60 * 0.05 + test::sigmas * std::sqrt(60 * 0.05 * 0.95));
}

TEST_CASE("Spins that are seldom or never seen together have honest errors", "[pairwise][long]") {
  const pairwise_graph graph(2, 2);
  for (const std::size_t together : {0U, 20U}) {
    state_table x = spin_rows(graph, 0.2, 200, 0, 3);
    for (std::size_t n = together; n < x.rows(); ++n) x(n, n % 2) = state_table::missing;
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
      const auto fit =
          fit_boltzmann(graph, x, {.seed = seed, .threads = 1, .max_sweeps = 8'000'000});
      REQUIRE((fit.status == status::converged) == (together > 0));
      if (together == 0) continue;
      CHECK_THAT(fit.standard_error[2],
                 test::within_relative(exact_boltzmann(graph, x, 0, fit.theta).standard_error[2],
                                       test::sigmas * 0.02));
    }
  }
}

TEST_CASE("Boltzmann data on a face of the hull has no finite estimate", "[pairwise]") {
  const pairwise_graph graph(3, 2);
  const auto rows_without = [](int one, int other) {
    std::vector<std::uint8_t> cells;
    for (int c = 0; c < 8 * 12; ++c) {
      if (c % 8 == one || c % 8 == other) continue;
      for (int i = 0; i < 3; ++i) cells.push_back(c >> i & 1);
    }
    return state_table(cells, 3);
  };
  const auto direction = [&](int one, int other) {
    const auto fit = fit_boltzmann(graph, rows_without(one, other), {.threads = 1});
    REQUIRE(fit.status == status::no_finite_estimate);
    return fit.escape_direction;
  };
  using six = Eigen::Matrix<double, 6, 1>;
  // Sites 0 and 1 are never both +1.
  CHECK(direction(3, 7) == six(-1, -1, 0, -1, 0, 0));
  // Every pair of values occurs, but site 1 never differs from both of the others.
  CHECK(direction(2, 5).isApprox(six(0, 0, 0, 1, -1, 1), 0.15));
  CHECK(fit_boltzmann(graph, rows_without(2, 2), {.threads = 1}).status == status::converged);
  CHECK(fit_boltzmann(graph, rows_without(2, 5), {.ridge = 1}).status == status::converged);
}

TEST_CASE("A Boltzmann fit resumes with the same bits, and heeds its budget", "[pairwise]") {
  const pairwise_graph graph(3, 2);
  const state_table x = spin_rows(graph, 0.3, 100, 0.1, 2);
  const auto whole = fit_boltzmann(graph, x, {.threads = 1});
  boltzmann_solver first(graph, x, {.threads = 2});
  CHECK(first.run([](const step<Eigen::VectorXd>&) { return true; }).status == status::stopped);
  boltzmann_solver second(graph, x, {.threads = 1});
  test::load(test::save(first), second);
  CHECK(second.run().theta == whole.theta);
  CHECK(fit_boltzmann(graph, x, {.max_sweeps = 40'000}).status == status::out_of_budget);
  CHECK_REFUSED("not 5151", fit_boltzmann({101, 2}, state_table(1, 101)));
}

TEST_CASE("A finished Boltzmann fit reports the same again, and goes on when it is given more",
          "[pairwise]") {
  const pairwise_graph graph(3, 2);
  const state_table x = spin_rows(graph, 0.3, 100, 0.1, 2);
  const auto [first, cause] =
      GENERATE(std::pair(boltzmann_options{.tolerance = 0.2}, "the tolerance is met"),
               std::pair(boltzmann_options{.max_moves = 40'000}, "the moves ran out"),
               std::pair(boltzmann_options{.max_seconds = 0}, "the time ran out"));
  boltzmann_solver before(graph, x, first), same(graph, x, first);
  const boltzmann_fit part = before.run();
  CHECK_THAT(part.reason, test::contains(cause));
  CHECK(part.standard_error.size() == 6);
  CHECK(std::isnan(part.standard_error[0]) == (part.status != status::converged));
  test::load(test::save(before), same);
  const boltzmann_fit again = same.run();
  CHECK((again.reason == part.reason && again.moves == part.moves && again.theta == part.theta));

  const auto in_turn = [](std::size_t count, const auto& task) {
    while (count-- > 0) task(count);
  };
  basic_boltzmann_solver after(graph, x, {.tolerance = 0.02}, in_turn);
  test::load(test::save(before), after);
  const boltzmann_fit rest = after.run();
  CHECK((rest.status == status::converged && rest.steps > part.steps && rest.moves == rest.sweeps));
  // The tolerance is at least two deviations of the error.
  CHECK(rms_in_errors(rest, exact_boltzmann(graph, x, 0, rest.theta)) < test::sigmas * 0.02 / 2);
}

TEST_CASE("A Boltzmann fit of version 1 goes on, and no damage to a save can crash it",
          "[pairwise]") {
  const auto make = [](std::uint64_t budget) {
    return boltzmann_solver({2, 2}, test::six_pairs(), {.threads = 1, .max_moves = budget});
  };
  auto spent = make(67'584), free = make(1'000'000), paused = make(150'000);
  test::load_version_1("boltzmann", spent);
  const boltzmann_fit saved = spent.run();
  CHECK((saved.steps == 2 && saved.moves == 67'584 && saved.theta[0] == 0.00092743470681513722));
  test::load_version_1("boltzmann", free);
  const boltzmann_fit fit = free.run();
  CHECK((fit.status == status::converged && fit.steps > 2));
  CHECK_THAT(fit.theta[2], test::within(std::log(4) / 4, test::sigmas * fit.monte_carlo_error[2]));

  const auto small = [&] { return make(150'000); };
  const auto [old_ran, old_refused] = test::run_damaged_version_1("boltzmann", small);
  CHECK((old_ran > 100 && old_refused > 20));
  for (const bool pause : {true, false}) {
    paused.run([&](const step<Eigen::VectorXd>&) { return pause; });
    const auto [ran, refused] = test::run_damaged(test::save(paused), small, 6);
    CHECK((ran > 50 && refused > 20));
  }
}

TEST_CASE("An edge whose sites are never seen together is found", "[pairwise]") {
  constexpr std::uint8_t none = state_table::missing;
  const state_table x(std::vector<std::uint8_t>{0, 1, none, 1, none, 0}, 3);
  const auto found = edge_never_seen({3, 2}, x);
  CHECK((found && found->i == 1 && found->j == 2));
  CHECK(!edge_never_seen({3, 2, {{0, 1}, {0, 2}}}, x));
}

}  // namespace
