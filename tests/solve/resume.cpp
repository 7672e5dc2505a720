#include <monro/length/adaptive_length.hpp>
#include <monro/length/exponential_kappa.hpp>
#include <monro/methods/solve.hpp>
#include <support/catch.hpp>
#include <support/fields.hpp>
#include <support/pieces.hpp>
#include <support/statistics.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "chains.hpp"

namespace {

using namespace monro;
using Eigen::VectorXd;

template <class MakeChain>
void check_resumed_root(status expected, const VectorXd& start, MakeChain chain,
                        const solve_options& options) {
  const auto whole = solve(start, chain(), options);
  const auto [resumed, stops] =
      test::step_by_step([&](int) { return root_solver(start, chain(), options); });
  const auto bits = [](const solution<VectorXd>& fit) {
    return test::bits_of(fit.theta, fit.monte_carlo_error, fit.lower, fit.upper, fit.covariance,
                         fit.jacobian, fit.escape_direction, fit.unidentified);
  };
  CHECK(whole.status == expected);
  CHECK(stops + 1 >= whole.steps);
  CHECK(resumed.reason == whole.reason);
  CHECK(resumed.steps == whole.steps);
  CHECK(resumed.moves == whole.moves);
  CHECK((bits(resumed) == bits(whole)));
}

// Saturates, in units that differ.
suite::gaussian_chain bent_chain(std::uint64_t seed) {
  const auto h = [](const VectorXd& theta) -> VectorXd {
    VectorXd value = (1 - theta.array()).tanh();
    value[0] += 30 * value[0] + value[1];
    return value;
  };
  return {h, {}, generator(seed)};
}

// Two slow replicas, whose roots lie this far to either side of 1.
struct leaning_pair {
  double lean;
  suite::autoregression first;
  suite::autoregression second;

  template <class Visit>
  void average(const VectorXd& theta, std::uint64_t k, VectorXd& drift, Visit visit) {
    VectorXd one(1), other(1);
    first.average(theta[0] + lean, k, one[0]);
    second.average(theta[0] - lean, k, other[0]);
    visit(one), visit(other);
    drift = (one + other) / 2;
  }
  void average(const VectorXd& theta, std::uint64_t k, VectorXd& drift) {
    average(theta, k, drift, [](const VectorXd&) {});
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(first, second);
  }
};

}  // namespace

TEST_CASE("solve resumes after any step with the same bits", "[solve]") {
  const std::uint64_t seed = GENERATE(0, 1, 2);
  CAPTURE(seed);
  const VectorXd far = VectorXd::LinSpaced(3, -20, 9);
  const auto bent = [seed] { return bent_chain(seed); };
  check_resumed_root(status::converged, far, bent, {.tolerance = 0.02});
  check_resumed_root(status::converged, far, bent, {.tolerance = 0.02, .dense_limit = 0});
  check_resumed_root(status::converged, far, [&] { return suite::uncopyable(bent()); },
                     {.tolerance = 0.02});
  check_resumed_root(status::out_of_budget, far, bent, {.tolerance = 1e-4, .max_moves = 1'000'000});

  const auto rootless = [seed] {
    return suite::gaussian_chain{
        [](const VectorXd& theta) -> VectorXd { return theta; }, {}, generator(seed)};
  };
  check_resumed_root(status::diverged, far, rootless, {.tolerance = 0.02});
  for (const double lean : {0, 2}) {
    const auto pair = [=] {
      return leaning_pair{lean, {0.98, 0, generator(seed)}, {0.98, 0, generator(seed, 1)}};
    };
    check_resumed_root(lean > 0 ? status::not_mixing : status::converged, far.head(1), pair,
                       {.tolerance = 0.05, .max_moves = 10'000'000});
  }
}

TEST_CASE("a stopped solver goes on, and its save fits no other size", "[solve]") {
  const solve_options options{.tolerance = 0.02};
  const VectorXd start = VectorXd::Zero(2);
  const auto whole = solve(start, bent_chain(0), options);
  root_solver solver(start, bent_chain(0), options);
  const auto part =
      solver.run([&](const step<VectorXd>& taken) { return taken.n == whole.steps - 1; });
  CHECK(part.status == status::stopped);
  CHECK((part.theta.array() - 1).abs().maxCoeff() < 0.1);
  root_solver larger(VectorXd::Zero(3), bent_chain(0), options);
  CHECK_REFUSED("has 2 parameters, not 3", test::load(test::save(solver), larger));
  CHECK(solver.run().theta == whole.theta);
}

TEST_CASE("forks, bounds and a user's length resume with the same bits", "[solve]") {
  const auto f = [](const VectorXd& theta, const VectorXd& x) -> VectorXd { return x - theta; };
  const auto kernel = [](const VectorXd&, VectorXd& x, generator& rng) {
    for (double& value : x) value = value / 2 + standard_normal(rng);
  };
  const auto make = [&](int threads) {
    return root_solver(VectorXd::Constant(3, 2), markov_chain(f, kernel, VectorXd::Zero(3).eval()),
                       {.tolerance = 0.05, .threads = threads},
                       box_projection(Eigen::Vector3d(-5, 1, -5), Eigen::Vector3d(5, 5, 5)),
                       fixed_coordinates{2}, adaptive_length(exponential_kappa({.k0 = 2})));
  };
  const auto whole = make(1).run();
  const auto [resumed, stops] = test::step_by_step(make);
  CHECK(whole.status == status::converged);
  CHECK(resumed.moves == whole.moves);
  CHECK((test::bits_of(resumed.theta, resumed.upper) == test::bits_of(whole.theta, whole.upper)));
}

TEST_CASE("a run that spent its budget goes on under a larger one", "[solve]") {
  const VectorXd start = VectorXd::Zero(2);
  root_solver first(start, bent_chain(0), {.tolerance = 0.01, .max_moves = 5000});
  const auto part = first.run();
  CHECK(part.status == status::out_of_budget);
  root_solver second(start, bent_chain(0), {.tolerance = 0.01});
  test::load(test::save(first), second);
  std::uint64_t first_step = 0;
  const auto rest = second.run([&](const step<VectorXd>& taken) {
    if (first_step == 0) first_step = taken.n;
  });
  CHECK(first_step == part.steps + 1);
  CHECK(rest.status == status::converged);
  CHECK((rest.theta.array() - 1).abs().maxCoeff() < test::sigmas * 0.01 / 1.96);
}

TEST_CASE("a run that converged stays so, and goes on to a smaller tolerance", "[solve]") {
  const VectorXd start = VectorXd::Zero(2);
  const auto make = [&](double tolerance) {
    return root_solver(start, bent_chain(0), {.tolerance = tolerance});
  };
  auto first = make(0.05), same = make(0.05), finer = make(0.005);
  const auto rough = first.run();
  test::load(test::save(first), same);
  const auto again = same.run();
  CHECK((again.status == status::converged && again.moves == rough.moves));
  CHECK(test::bits_of(again.theta, again.upper) == test::bits_of(rough.theta, rough.upper));

  test::load(test::save(first), finer);
  const auto fine = finer.run();
  CHECK((fine.status == status::converged && fine.moves > rough.moves));
  CHECK((fine.upper - fine.theta).maxCoeff() <= 0.005);
  CHECK((fine.theta.array() - 1).abs().maxCoeff() < test::sigmas * 0.005 / 1.96);
}

TEST_CASE("saved fields load in any order, past unknown ones, and a missing one is named",
          "[solve]") {
  const auto make = [] {
    return root_solver(VectorXd::Zero(2), bent_chain(0), {.tolerance = 0.05});
  };
  auto first = make(), second = make(), third = make();
  first.run([](const step<VectorXd>& taken) { return taken.n == 50; });
  test::saved_fields saved(test::save(first));
  std::ranges::reverse(saved.fields);
  saved.fields.insert(saved.fields.begin() + 3, {"of.a.later.release", "12345"});
  test::load(saved.bytes(), second);
  CHECK(second.run().theta == first.run().theta);
  std::erase_if(saved.fields, [](const auto& field) { return field.first == "run.steps"; });
  CHECK_REFUSED("has no field run.steps", test::load(saved.bytes(), third));
}

TEST_CASE("no damage to a save of solve can crash its run", "[solve]") {
  const std::size_t dense_limit = GENERATE(0, 256);
  const auto make = [&] {
    return root_solver(VectorXd::Constant(3, 4), bent_chain(0),
                       {.tolerance = 0.3, .dense_limit = dense_limit, .max_moves = 4000});
  };
  const std::uint64_t steps = make().run().steps;
  for (const std::uint64_t last : {steps / 3, steps - 2}) {
    auto sound = make();
    sound.run([&](const step<VectorXd>& taken) { return taken.n == last; });
    const auto [ran, refused] = test::run_damaged(test::save(sound), make);
    CHECK((ran > 100 && refused > 100));
  }
}
