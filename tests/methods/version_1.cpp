#include <methods/saved_models.hpp>
#include <monro/methods/log_likelihood.hpp>
#include <monro/methods/maximum_likelihood.hpp>
#include <support/catch.hpp>
#include <support/exact_lattice.hpp>
#include <support/statistics.hpp>
#include <support/version_1.hpp>

#include <cmath>
#include <cstdint>
#include <string>

namespace {

using namespace monro;

auto coin_bridge(const bridge_options& options) {
  return log_likelihood_solver(test::seen_coins(60), test::vector_of({-1}), {test::vector_of({0})},
                               options);
}

}  // namespace

TEST_CASE("a likelihood fit of version 1 goes on from its estimate and its counts", "[methods]") {
  // What the release reported when it saved them.
  const auto [name, steps, sweeps, theta] =
      GENERATE(std::tuple("search", 2U, 384U, -1.0756544405519675),
               std::tuple("refinement", 20U, 9344U, -1.0861293095750075));
  const auto make = [](std::uint64_t budget) {
    return likelihood_solver(test::seen_coins(60), {.threads = 1, .max_moves = budget});
  };
  auto spent = make(sweeps), free = make(100'000'000);
  test::load_version_1(name, spent);
  const likelihood_fit saved = spent.run();
  CHECK((saved.steps == steps && saved.moves == sweeps && saved.theta[0] == theta));

  test::load_version_1(name, free);
  const likelihood_fit fit = free.run();
  CHECK((fit.status == status::converged && fit.steps > steps));
  CHECK_THAT(fit.theta[0], test::within(-std::log(3), test::sigmas * fit.monte_carlo_error[0]));

  const auto [ran, refused] =
      test::run_damaged_version_1(name, [&, most = sweeps + 600] { return make(most); });
  CHECK((ran > 100 && refused > 20));
}

TEST_CASE("a log-likelihood of version 1 goes on from its rungs", "[methods]") {
  auto ended = coin_bridge({.error = 0.1});
  test::load_version_1("bridge_clamped", ended);
  const likelihood_value saved = ended.run();
  CHECK((saved.status == status::converged && saved.moves == 65'280));
  CHECK_THAT(saved.value, test::within(5.1276271199487127, 1e-12));

  auto midway = coin_bridge({.threads = 1});
  test::load_version_1("bridge", midway);
  std::uint64_t first_step = 0;
  const likelihood_value found = midway.run([&](const step<Eigen::VectorXd>& taken) {
    if (first_step == 0) first_step = taken.n;
  });
  CHECK((first_step == 26 && found.status == status::converged));
  const double exact = -10 - 40 * std::log((1 + std::exp(-1)) / 2);
  CHECK_THAT(found.value, test::within(exact, test::sigmas * found.monte_carlo_error));

  const auto [ran, refused] = test::run_damaged_version_1(
      "bridge", [] { return coin_bridge({.threads = 1, .max_moves = 17'000}); });
  CHECK((ran > 100 && refused > 20));
}
