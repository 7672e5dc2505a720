#include <support/archive.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include "enumeration.hpp"

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

using namespace monro;

namespace {

struct stop_at {
  std::uint64_t n = 0;
  status verdict = status::stopped;

  std::optional<status> operator()(const step<Eigen::VectorXf>& taken) const {
    return taken.n == n ? std::optional(verdict) : std::nullopt;
  }
};

rbm_fit fitted(const rbm_data& data, std::size_t hidden, const rbm_options& options = {}) {
  return fit_rbm(data, hidden, options, stop_at{});
}

void check_same(const rbm_fit& a, const rbm_fit& b) {
  CHECK(a.status == b.status);
  CHECK(a.sweeps == b.sweeps);
  CHECK(a.log_likelihood == b.log_likelihood);
  CHECK(a.mixing.difference == b.mixing.difference);
  CHECK(a.machine.theta.cwiseEqual(b.machine.theta).all());
}

}  // namespace

TEST_CASE("a fit reaches the likelihood of the machine that made the data", "[rbm][long]") {
  const rbm truth = test::random_machine(20, 4, 1.5);
  const rbm_data data = test::drawn_from(truth, 3000);
  const rbm_fit fit = fitted(data, 4, {.tolerance = 0.01});
  CHECK(fit.status == status::converged);
  CHECK(fit.mixing.agrees());
  CHECK(std::abs(fit.last_change) < 0.01);
  CHECK(fit.log_likelihood > test::plain_log_likelihood(truth, data));
  CHECK_THAT(fit.log_likelihood, test::within(test::plain_log_likelihood(fit.machine, data), 1e-4));
}

TEST_CASE("two far clusters end as not_mixing, with k raised and a good machine", "[rbm][long]") {
  std::vector<std::uint8_t> cells(30, 0);
  cells.resize(60, 1);
  const rbm_fit fit = fitted({cells, 30}, 2, {.max_sweeps = 10'000});
  CHECK(fit.status == status::not_mixing);
  CHECK(fit.sweeps <= 10'000);
  CHECK(fit.sweeps > 2 * fit.steps);
  // Independent units score −20.8.
  CHECK(fit.log_likelihood > -5);
}

TEST_CASE("constant rows, and layers of one unit, are fitted", "[rbm]") {
  const std::vector<std::uint8_t> cells{1, 0, 1, 1};
  CHECK_THAT(fitted({cells, 4}, 3).log_likelihood, test::within(0, 0.05));
  CHECK_THAT(fitted({cells, 1}, 1).log_likelihood,
             test::within(0.75 * std::log(0.75) + 0.25 * std::log(0.25), 0.05));
}

TEST_CASE("a fit has the same bits on any number of threads", "[rbm]") {
  const rbm_data data = test::drawn_from(test::random_machine(131, 5, 1), 300);
  const rbm_fit one = fitted(data, 129, {.threads = 1, .max_sweeps = 30});
  CHECK(one.log_partition.temperatures > 0);
  check_same(one, fitted(data, 129, {.threads = 3, .max_sweeps = 30}));
  CHECK(fitted(data, 129, {.seed = 1, .max_sweeps = 30}).log_likelihood != one.log_likelihood);
}

TEST_CASE("a fit that is stopped or spent goes on from a save with the same bits", "[rbm]") {
  const rbm_data data = test::drawn_from(test::random_machine(9, 3, 2), 200);
  const rbm_fit unbroken = fitted(data, 3, {.max_sweeps = 1500});
  // The first stage ends at step 512.
  const std::uint64_t n = GENERATE(1, 512, 700);
  const bool by_hook = GENERATE(true, false);
  rbm_solver first(data, 3, {.max_sweeps = by_hook ? 1500 : n});
  const rbm_fit part = first.run(stop_at{by_hook ? n : 0});
  CHECK(part.steps == n);
  CHECK((part.status == status::stopped) == by_hook);
  rbm_solver second(data, 3, {.max_sweeps = 1500});
  test::load(test::save(first), second);
  check_same(second.run(stop_at{}), unbroken);
}

TEST_CASE("a hook cannot declare that a machine has converged", "[rbm]") {
  rbm_solver solver(test::drawn_from(rbm::zero(3, 1), 10), 2);
  CHECK(solver.run(stop_at{5, status::converged}).status == status::stopped);
}

TEST_CASE("a time limit ends a fit with an assessed machine", "[rbm]") {
  const rbm_data data = test::drawn_from(test::random_machine(12, 3, 1), 100);
  const rbm_fit fit = fitted(data, 3, {.max_seconds = 1e-9});
  CHECK(fit.steps == 0);
  CHECK_THAT(fit.reason, test::contains("the time ran out"));
  CHECK(fit.status != status::converged);
  CHECK_THAT(fit.log_likelihood, test::within(test::plain_log_likelihood(fit.machine, data), 1e-4));
}

TEST_CASE("unusable options of a machine's fit are refused", "[rbm]") {
  const rbm_data data = test::drawn_from(rbm::zero(3, 1), 10);
  CHECK_REFUSED("1 hidden unit", rbm_solver(data, 0));
  CHECK_REFUSED("GB of memory", rbm_solver(data, std::size_t{1} << 62));
  CHECK_REFUSED("tolerance", rbm_solver(data, 1, {.tolerance = -1}));
  CHECK_REFUSED("max_seconds", rbm_solver(data, 1, {.max_seconds = NAN}));
}
