#include <support/catch.hpp>
#include <support/statistics.hpp>

#include "enumeration.hpp"

#include <cmath>
#include <cstdint>
#include <vector>

using namespace monro;

TEST_CASE("Gibbs samples of a machine follow its law", "[rbm]") {
  const int hidden = GENERATE(1, 3, 70);
  const rbm machine = test::random_machine(5, hidden, hidden < 10 ? 1 : 0.3);
  constexpr std::size_t rows = 40'001;
  const auto cells = sample_rbm(machine, rows, 20, 1);
  const test::rbm_sum exact(machine, true);
  std::vector<double> counts(exact.states());
  for (std::size_t r = 0; r < rows; ++r) {
    std::size_t code = 0;
    for (std::size_t i = 0; i < 5; ++i) code |= std::size_t{cells[5 * r + i]} << i;
    ++counts[code];
  }
  double chi_squared = 0;
  for (std::size_t code = 0; code < counts.size(); ++code) {
    const double expected =
        rows * std::exp(exact.log_weight(exact.state(code)) - exact.log_partition());
    chi_squared += std::pow(counts[code] - expected, 2) / expected;
  }
  CHECK(chi_squared < test::chi_squared_limit(31));
}

TEST_CASE("rare states of a unit keep their probability, and huge fields saturate", "[rbm][long]") {
  rbm machine = rbm::zero(4, 1);
  machine.visible_bias() << -9, 9, -1e30F, 1e30F;
  constexpr std::size_t rows = 2'000'000;
  const Eigen::ArrayXd means = rbm_data(sample_rbm(machine, rows, 1), 4).means();
  CHECK_THAT(means[0], test::binomial_share(1 / (1 + std::exp(9)), rows));
  CHECK_THAT(means[1], test::binomial_share(1 / (1 + std::exp(-9)), rows));
  CHECK(means[2] == 0);
  CHECK(means[3] == 1);
}

TEST_CASE("the mean drift is the centred gradient of the log-likelihood", "[rbm]") {
  const auto [v, h] = GENERATE(table<int, int>({{70, 3}, {5, 35}}));
  const rbm machine = test::random_machine(v, h, 0.4);
  // With one batch of rows, the centres are the exact means.
  rbm source = machine;
  source.theta.reverseInPlace();
  const rbm_data data = test::drawn_from(source, rbm_chain<>::batch);
  std::vector<double> seen(machine.theta.size());
  for (std::size_t r = 0; r < data.rows(); ++r) {
    test::rbm_sum(machine, true).add_moments(test::row_of(data, r), 1.0 / rbm_chain<>::batch, seen);
  }
  std::vector<double> plain = test::rbm_sum(machine).moments();
  for (std::size_t i = 0; i < plain.size(); ++i) plain[i] = seen[i] - plain[i];

  const Eigen::VectorXf scale = detail::restricted::visible_scale(data);
  std::vector<double> expected = plain;
  for (int i = 0; i < v; ++i) {
    expected[i] *= scale[i];
    for (int j = 0; j < h; ++j) {
      double& weight = expected[v + h + i * h + j];
      weight = scale[i] * (weight - seen[i] * plain[v + j] - plain[i] * seen[v + j]);
      expected[i] -= weight * seen[v + j];
      expected[v + j] -= weight * seen[i];
    }
  }

  rbm_chain chain(data, h, 3);
  Eigen::VectorXf drift = machine.theta;
  std::vector<test::sample> drifts(expected.size());
  for (int n = 0; n < 500; ++n) {
    chain.average(machine.theta, 10, drift);
    for (std::size_t i = 0; i < drifts.size(); ++i) drifts[i].add(drift.data()[i]);
  }
  for (std::size_t i = 0; i < drifts.size(); ++i) CHECK_MEAN(drifts[i], expected[i]);
}

TEST_CASE("the exact log Z is the plain sum, also where that would overflow", "[rbm]") {
  const auto [v, h, width] = GENERATE(table<int, int, double>(
      {{1, 1, 1}, {3, 40, 1}, {40, 11, 1}, {300, 9, 5}, {12, 10, 200}, {5, 4, 1e4}, {17, 17, 1}}));
  CAPTURE(v, h, width);
  const rbm machine = test::random_machine(v, h, width);
  const double found = exact_log_partition(machine, thread_executor(1));
  CHECK_THAT(found, test::within_relative(test::rbm_sum(machine).log_partition(), 1e-12));
  CHECK(exact_log_partition(machine, thread_executor(2)) == found);
}

TEST_CASE("the log-likelihood is that of the plain sum, to float's accuracy", "[rbm]") {
  const auto [v, h] = GENERATE(table<int, int>({{70, 6}, {6, 70}}));
  const rbm machine = test::random_machine(v, h, 1);
  const rbm_data data = test::drawn_from(machine, 131);
  CHECK_THAT(mean_log_likelihood(machine, data, exact_log_partition(machine)),
             test::within(test::plain_log_likelihood(machine, data), 3e-6 * h));
}

TEST_CASE("annealing finds the exact log Z, and states its error", "[rbm][long]") {
  const auto [v, h] = GENERATE(table<int, int>({{30, 7}, {7, 30}}));
  const rbm machine = test::random_machine(v, h, 0.7);
  const rbm_data data = test::drawn_from(machine, 200);
  const double exact = test::rbm_sum(machine).log_partition();
  constexpr int runs = 40;
  test::sample scores;
  for (int seed = 0; seed < runs; ++seed) {
    const rbm_partition found = annealed_log_partition(machine, data, 150, seed);
    CHECK(found.error < 0.05);
    scores.add((found.value - exact) / found.error);
  }
  CHECK_MEAN(scores, 0);
  CHECK_THAT(std::sqrt(scores.variance()), test::within(1, test::sigmas / std::sqrt(2 * runs)));
}

TEST_CASE("the annealed Z has no bias at any length", "[rbm]") {
  const rbm machine = test::random_machine(18, 3, 0.4);
  const rbm_data data = test::drawn_from(machine, 50);
  const double exact = test::rbm_sum(machine).log_partition();
  const std::uint64_t temperatures = GENERATE(1, 3);
  test::sample ratios;
  for (int seed = 0; seed < 200; ++seed) {
    ratios.add(std::exp(annealed_log_partition(machine, data, temperatures, seed).value - exact));
  }
  CHECK_MEAN(ratios, 1);
}

TEST_CASE("annealing that is far too short says so, with an error that covers its miss", "[rbm]") {
  const rbm machine = test::random_machine(600, 10, 2);
  const rbm_data unrelated = test::drawn_from(rbm::zero(600, 1), 200);
  const auto found = annealed_log_partition(machine, unrelated, 2, GENERATE(0, 1, 2));
  const double miss = exact_log_partition(machine) - found.value;
  CHECK(found.degenerate);
  CHECK(miss > test::sigmas);
  CHECK(miss < test::sigmas * found.error);
}

TEST_CASE("the mixing check sees a stuck chain, even where the two groups look alike", "[rbm]") {
  const auto check = [](float weight, std::uint8_t second_row) {
    rbm machine = rbm::zero(20, 1);
    machine.weights().setConstant(weight);
    machine.visible_bias().setConstant(-weight / 2);
    machine.hidden_bias().setConstant(-10 * weight);
    std::vector<std::uint8_t> cells(20, 1);
    cells.resize(40, second_row);
    const detail::restricted::layers model(machine);
    allowance left(limits{});
    detail::restricted::check_budget budget(left);
    const rbm_mixing found =
        detail::restricted::mixing_check(model, {cells, 20}, 1).run(256, thread_executor(), budget);
    CHECK(left.moves() == 2048 * found.sweeps);
    return found;
  };
  CHECK(check(1, 1).agrees());
  CHECK(check(1, 1).sweeps < 256);
  CHECK(check(6, 1).difference > 1);
  const rbm_mixing alike = check(6, 0);
  CHECK(alike.difference < rbm_mixing::limit);
  CHECK(!alike.agrees());
}

TEST_CASE("unusable machines and rows are refused", "[rbm]") {
  const std::vector<std::uint8_t> cells{0, 1, 1, 2};
  CHECK_REFUSED("row 1, column 1 is 2", rbm_data(cells, 2));
  CHECK_REFUSED("rows of 3", rbm_data(cells, 3));
  CHECK_REFUSED("rows of 0", rbm_data(cells, 0));
  CHECK_REFUSED("at most 32 units, not 33", exact_log_partition(rbm::zero(40, 33)));
  const rbm_data data({cells.data(), 3}, 3);
  CHECK_REFUSED("3 columns", mean_log_likelihood(rbm::zero(2, 2), data, 0));
  CHECK_REFUSED("1 temperature", annealed_log_partition(rbm::zero(3, 2), data, 0));
  rbm broken = rbm::zero(2, 2);
  broken.theta[5] = NAN;
  CHECK_REFUSED("not finite", sample_rbm(broken, 1, 1));
}
