#include <monro/models/boltzmann/form.hpp>
#include <monro/models/pairwise.hpp>
#include <pairwise/exact_pairwise.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <cmath>
#include <vector>

namespace {

using namespace monro;

Eigen::VectorXd connected(const pairwise_graph& graph, Eigen::VectorXd moments) {
  for (std::size_t e = 0; const auto [i, j] : graph.edges()) {
    for (int c = 0; c < graph.states() * graph.states(); ++c) {
      moments[graph.coupling(e) + c] -=
          moments[graph.field(i, c / graph.states())] * moments[graph.field(j, c % graph.states())];
    }
    ++e;
  }
  return moments;
}

struct weighted_problem {
  pairwise_graph graph{4, 3};
  state_table rows;
  std::vector<double> weights;

  explicit weighted_problem(double hidden) {
    generator rng(11);
    rows = test::exact_pairwise(graph, test::random_parameters(graph, 1, rng)).draw(150, rng);
    test::hide_cells(rows, hidden, rng);
    for (std::size_t n = 0; n < rows.rows(); ++n) weights.push_back(0.1 + rng.uniform());
  }

  [[nodiscard]] pairwise_data data() const { return {rows, 3, weights}; }

  // The relative error and Pearson's r of an unlimited sample, at θ.
  [[nodiscard]] Eigen::Vector2d exact_check(const Eigen::VectorXf& theta,
                                            pairwise_penalty added) const {
    const test::exact_pairwise exact(graph, theta);
    Eigen::VectorXd law = Eigen::VectorXd::Constant(81, added.pseudocount / 81);
    for (std::size_t n = 0; n < rows.rows(); ++n) law += weights[n] * exact.given(rows, n);
    const Eigen::VectorXd target = exact.moments(law / law.sum());
    const Eigen::VectorXd pull = added.ridge / law.sum() * theta.cast<double>();
    const Eigen::VectorXd of_model = connected(graph, exact.moments(exact.law) + pull);
    const Eigen::VectorXd of_data = connected(graph, target);
    const auto pairs = of_data.tail(graph.couplings());
    return {(of_data - of_model).norm() / pairs.norm(),
            pairs.normalized().dot(of_model.tail(graph.couplings()).normalized())};
  }
};

TEST_CASE("A converged pairwise fit is within its tolerance, by enumeration", "[pairwise][long]") {
  const auto [hidden, ridge, pseudocount] =
      GENERATE(std::array{0.0, 0.0, 1.0}, std::array{0.2, 0.0, 10.0}, std::array{0.0, 5.0, 0.0});
  INFO("hidden " << hidden << ", ridge " << ridge);
  const weighted_problem problem(hidden);
  const pairwise_penalty penalty{pseudocount, ridge};
  const auto fit = fit_pairwise(problem.graph, problem.data(),
                                {.tolerance = 0.05, .penalty = penalty, .threads = 1});
  REQUIRE(fit.status == status::converged);
  CHECK(problem.exact_check(fit.theta, penalty)[0] < 0.05);
  CHECK(problem.exact_check(fit.theta, {20 + pseudocount, 0})[0] > 0.05);
}

TEST_CASE("A check measures the error of a given model", "[pairwise]") {
  const weighted_problem problem(0);
  generator rng(11);
  const Eigen::VectorXf theta = 0.7F * test::random_parameters(problem.graph, 1, rng);
  const auto fit = fit_pairwise(problem.graph, problem.data(), {.start = theta, .max_sweeps = 0});
  const Eigen::Vector2d exact = problem.exact_check(theta, {});
  const double error = (fit.check.error.upper - fit.check.error.lower) / 4;
  CHECK(fit.status == status::out_of_budget);
  CHECK(fit.theta == theta);
  CHECK(error < 0.02);
  CHECK_THAT(fit.check.error.estimate, test::within(exact[0], test::sigmas * error));
  CHECK_THAT(fit.check.pearson, test::within(exact[1], test::sigmas * error));
  CHECK(fit.check.disagreement.lower == 0);
}

// Chains from the data stay in the upper phase, and match the data. Half the fresh ones do not.
TEST_CASE("A model with a mode that the data lacks is not_mixing", "[pairwise]") {
  const pairwise_graph graph(8, 2);
  Eigen::VectorXd spin = Eigen::VectorXd::Constant(36, 1.5);
  spin.head(8).setZero();
  const state_table rows(std::vector<std::uint8_t>(80, 1), 8);
  const auto fit = fit_pairwise(
      graph, {rows, 2}, {.penalty = {0, 0}, .start = from_spin_form(graph, spin), .max_sweeps = 0});
  CHECK(fit.status == status::not_mixing);
  CHECK(fit.check.disagreement.lower > 1);
}

TEST_CASE("A pairwise fit resumes with the same bits, also within a check", "[pairwise][long]") {
  const weighted_problem problem(0.1);
  const auto whole = fit_pairwise(problem.graph, problem.data(), {.tolerance = 0.1, .threads = 1});
  std::string saved;
  pairwise_fit fit{status::stopped};
  std::uint64_t observed = 0;
  for (int piece = 0; fit.status == status::stopped; ++piece) {
    pairwise_solver solver(problem.graph, problem.data(),
                           {.tolerance = 0.1, .threads = 1 + piece % 2});
    if (piece > 0) test::load(saved, solver);
    int asked = 0;
    fit = solver.run([&](const step<Eigen::VectorXf>&) { ++observed; },
                     [&](const step<Eigen::VectorXf>&) { return ++asked == 32; });
    saved = test::save(solver);
  }
  CHECK(fit.status == status::converged);
  CHECK(fit.theta == whole.theta);
  CHECK(fit.check.pearson == whole.check.pearson);
  CHECK(observed == whole.sweeps);
  CHECK(whole.sweeps > 128);  // so a check came after one that was resumed
}

TEST_CASE("A pairwise fit whose budget ended goes on as an unbroken one", "[pairwise][long]") {
  const weighted_problem problem(0);
  pairwise_solver first(problem.graph, problem.data(), {.max_sweeps = 3});
  CHECK(first.run().check.sweeps == 1024);
  pairwise_solver second(problem.graph, problem.data());
  test::load(test::save(first), second);
  CHECK(second.run().theta == fit_pairwise(problem.graph, problem.data()).theta);
}

TEST_CASE("A pairwise fit with no time returns its start, unchecked", "[pairwise]") {
  const weighted_problem problem(0);
  const auto fit = fit_pairwise(problem.graph, problem.data(), {.max_seconds = 0});
  CHECK(fit.status == status::out_of_budget);
  CHECK(fit.check.sweeps == 0);
  CHECK(fit.reason == "the time ran out, and no model was checked");
  CHECK(fit.theta.tail(problem.graph.couplings()).isZero());
  CHECK_REFUSED("needs", fit_pairwise(problem.graph, problem.data(), {.max_bytes = 100}));
  CHECK_REFUSED("data has 4", fit_pairwise({5, 3}, problem.data()));
  CHECK_REFUSED("weight", pairwise_data(problem.rows, 3, std::vector<double>(150, 0)));
}

}  // namespace
