#include <monro/models/noisy_lattice_fit.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <cmath>
#include <cstddef>
#include <vector>

namespace {

using namespace monro;

// A row of labels in runs of these lengths, with no field.
noisy_lattice<> labels_in_runs(const std::vector<std::size_t>& lengths, std::size_t sites) {
  grid row(1, sites);
  for (std::size_t i = 0, run = 0; i < sites; ++run) {
    for (std::size_t j = 0; j < lengths[run % lengths.size()] && i < sites; ++j) {
      row(0, i++) = run % 2;
    }
  }
  return noisy_lattice(row, {.colours = 2, .field = false});
}

// The exact log-likelihood of such a row, by the forward recursion of a hidden Markov chain.
double row_log_likelihood(const grid& row, double beta, double noise_rate) {
  const double stay = 1 / (1 + std::exp(-2 * beta));
  double sum = 0, chance_of_one = 0.5;
  for (std::size_t i = 0; i < row.columns(); ++i) {
    const double one = chance_of_one * (row(0, i) == 1 ? 1 - noise_rate : noise_rate);
    const double zero = (1 - chance_of_one) * (row(0, i) == 0 ? 1 - noise_rate : noise_rate);
    sum += std::log(one + zero);
    chance_of_one = (one * stay + zero * (1 - stay)) / (one + zero);
  }
  return sum;
}

}  // namespace

TEST_CASE("lone labels within long runs are fitted as noise", "[methods]") {
  const auto model = labels_in_runs({6, 1, 5}, 600);
  const auto fit = fit_noisy_lattice(model, {.tolerance = 0.3, .threads = 1});
  REQUIRE(fit.hidden.status == status::converged);
  CHECK_FALSE(fit.noiseless);

  const grid row = model.field().to_grid(model.data());
  double best = -HUGE_VAL, best_rate = 0;
  for (int b = 1; b < 100; ++b) {
    for (int r = 0; r < 100; ++r) {
      const double value = row_log_likelihood(row, 0.02 * b, 0.002 * r);
      if (value > best) best = value, best_rate = 0.002 * r;
    }
  }
  // The tolerance, and a step of the search.
  CHECK_THAT(fit.noise_rate, test::within(best_rate, 0.3 * fit.noise_rate_error + 0.002));
  const double error = fit.hidden.standard_error[1], fidelity = fit.hidden.theta[1];
  CHECK_THAT(fit.noise_rate_error,
             test::within_relative(
                 (model.noise_rate(fidelity - 1e-3 * error) - fit.noise_rate) / 1e-3, 1e-3));
}

TEST_CASE("labels with no lone site are noiseless, unless a ridge holds the fidelity",
          "[methods]") {
  const auto model = labels_in_runs({4}, 201);
  const auto fit = fit_noisy_lattice(model, {.tolerance = 0.3, .threads = 1});
  const grid row = model.field().to_grid(model.data());
  // A row has tanh β = the mean of s_i s_{i+1}.
  const double beta = std::atanh(0.5);
  REQUIRE(row_log_likelihood(row, beta, 0) > row_log_likelihood(row, beta, 0.001));
  CHECK(fit.noiseless);
  CHECK(fit.noise_rate == 0);
  CHECK(fit.hidden.status == status::no_finite_estimate);
  CHECK(fit.hidden.escape_direction == Eigen::Vector2d(0, 1));
  CHECK_THAT(fit.hidden.theta[0], test::within(beta, test::sigmas * fit.seen.monte_carlo_error[0]));
  CHECK(fit.hidden.covariance(0, 0) == fit.seen.covariance(0, 0));
  CHECK(std::isnan(fit.hidden.theta[1]));

  const auto held = fit_noisy_lattice(model, {.ridge = 1, .threads = 1, .max_sweeps = 200});
  CHECK_FALSE(held.noiseless);
  CHECK(std::isnan(held.noise_rate));
}

TEST_CASE("labels that are all alike escape in the coupling and the fidelity", "[methods]") {
  const auto fit = fit_noisy_lattice(labels_in_runs({20}, 20), {.threads = 1});
  CHECK(fit.noiseless);
  CHECK(fit.hidden.escape_direction == Eigen::Vector2d(1, 1));
}

TEST_CASE("a larger lattice gets fewer sweeps, within limits", "[methods]") {
  CHECK(affordable_sweeps(100) == 100'000'000);
  CHECK(affordable_sweeps(1'000'000) == 400'000);
  CHECK(affordable_sweeps(1'000'000'000) == 200'000);
  CHECK_REFUSED("not 0", affordable_sweeps(0));
}
