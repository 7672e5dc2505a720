#include <monro/methods/log_likelihood.hpp>
#include <monro/methods/maximum_likelihood.hpp>
#include <monro/models/lattice_field.hpp>
#include <support/catch.hpp>
#include <support/exact_likelihood.hpp>
#include <support/pieces.hpp>

#include <cmath>
#include <cstdint>

// Hidden fields and networks are resumed in the tests of their programs, which compile them anyway.
namespace {

using namespace monro;
using Eigen::VectorXd;

template <class Model>
void check_resumed_fit(status expected, const Model& model, likelihood_options options = {}) {
  std::uint64_t steps = 0;
  const likelihood_fit whole =
      maximum_likelihood(model, options, [&](const step<VectorXd>&) { ++steps; });
  const auto [resumed, stops] = test::step_by_step([&](int threads) {
    options.threads = threads;
    return likelihood_solver(model, options);
  });
  const auto bits = [](const likelihood_fit& fit) {
    return test::bits_of(fit.theta, fit.standard_error, fit.monte_carlo_error, fit.covariance,
                         fit.escape_direction, fit.unidentified);
  };
  CHECK(whole.status == expected);
  CHECK(stops + 1 >= steps);
  CHECK(resumed.status == whole.status);
  CHECK(resumed.sweeps == whole.sweeps);
  CHECK((bits(resumed) == bits(whole)));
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
  CHECK_REFUSED("max_sweeps", load_into(bands(6, 3, 2), {.max_sweeps = 10}));
}
