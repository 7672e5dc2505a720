#include <monro/models/rbm.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>
#include <support/damaged_bytes.hpp>
#include <support/fields.hpp>
#include <support/files.hpp>

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace {

using namespace monro;

// The problem of the files in version_1, which the released headers saved.
rbm_solver three_units(rbm_options options) {
  const std::vector<std::uint8_t> cells{0, 1, 1, 1, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1, 1};
  options.threads = 1;
  return {{cells, 3}, 2, options};
}

std::string released_rbm(const std::string& name) {
  return test::contents(MONRO_SOURCE_DIR "/tests/rbm/version_1/" + name);
}

rbm_fit resumed_three_units(const std::string& saved, const rbm_options& options) {
  auto solver = three_units(options);
  test::load(saved, solver);
  return solver.run();
}

TEST_CASE("the moves of a machine's fit are those of its chains and its checks", "[rbm]") {
  const rbm_fit exact = three_units({.max_sweeps = 5}).run();
  CHECK(exact.moves == std::uint64_t{5} * 128 + 2048 * exact.mixing.sweeps);
  CHECK(!exact.may_overstate_likelihood());

  const std::vector<std::uint8_t> cells(40, 1);
  const rbm_fit annealed = fit_rbm({cells, 40}, 40, {.max_sweeps = 5}, thread_executor(2));
  CHECK(annealed.moves >= std::uint64_t{5} * 128 + 2048 * annealed.mixing.sweeps +
                              512 * annealed.log_partition.temperatures);
  const rbm_fit starved = fit_rbm({cells, 40}, 40, {.max_moves = 1000}, thread_executor(1));
  CHECK(starved.moves <= 1000);
  CHECK(starved.status == status::out_of_budget);
  CHECK((std::isnan(starved.log_partition.error) && std::isnan(starved.mixing.difference)));
}

TEST_CASE("a machine's fit keeps to max_moves, and goes on as if there had been none", "[rbm]") {
  const rbm_fit whole = three_units({}).run();
  REQUIRE(whole.status == status::converged);
  // The first stage takes 65,536 moves, so some of these end within its assessment.
  const std::uint64_t most = GENERATE(0, 5000, 70'000, 82'000, 90'000, 200'000);
  CAPTURE(most);
  auto first = three_units({.max_moves = most});
  const rbm_fit part = first.run();
  CHECK(part.moves <= most);
  CHECK_THAT(part.reason, test::contains("the moves ran out"));
  CHECK(resumed_three_units(test::save(first), {.max_moves = most}).moves == part.moves);
  const rbm_fit rest = resumed_three_units(test::save(first), {});
  CHECK(rest.steps == whole.steps);
  CHECK(rest.log_likelihood == whole.log_likelihood);
}

TEST_CASE("a finished machine that is loaded gives the same, at no cost", "[rbm]") {
  const rbm_options options{.max_sweeps = GENERATE(0U, 100U, 512U)};
  auto first = three_units(options);
  const rbm_fit fit = first.run();
  CHECK_THAT(fit.reason, test::contains(options.max_sweeps == 0 ? "levelled off" : "max_sweeps"));
  for (const rbm_fit& again : {resumed_three_units(test::save(first), options), first.run()}) {
    CHECK(again.status == fit.status);
    CHECK(again.reason == fit.reason);
    CHECK(again.moves == fit.moves);
    CHECK(again.log_likelihood == fit.log_likelihood);
  }
}

TEST_CASE("a machine that converged goes on to a smaller tolerance", "[rbm]") {
  auto first = three_units({.tolerance = 0.5});
  const rbm_fit rough = first.run();
  const rbm_fit fine = resumed_three_units(test::save(first), {.tolerance = 0.002});
  CHECK(rough.status == status::converged);
  CHECK(fine.status == status::converged);
  CHECK(fine.steps > rough.steps);
  CHECK(std::abs(fine.last_change) < 0.002);
}

TEST_CASE("k grows when the weights run away", "[rbm]") {
  auto solver = three_units({.max_sweeps = 2000});
  const auto largest = [](const Eigen::VectorXf& theta) {
    return theta.tail(6).cwiseAbs().maxCoeff();
  };
  const double radius =
      largest(three_units({.max_seconds = 0}).run().machine.theta) + 48 * std::log(2);
  solver.run([](const step<Eigen::VectorXf>&) { return true; });
  test::load(test::with_field(test::save(solver), "method.schedule.gain", 40.0), solver);
  double kappa = 1;
  const rbm_fit fit = solver.run([&](const step<Eigen::VectorXf>& taken) {
    CHECK(static_cast<double>(taken.k) >= kappa);
    kappa = std::exp(largest(taken.theta) - radius);
  });
  CHECK(fit.steps < 512);
  CHECK(fit.status != status::converged);
  CHECK(kappa > 1);
}

TEST_CASE("the limit of the mixing check is what chance gives at its level", "[rbm]") {
  CHECK(rbm_mixing{8, 0.9999 * rbm_mixing::limit, 0}.agrees());
  CHECK(!rbm_mixing{8, rbm_mixing::limit + 1e-12, 0}.agrees());
}

TEST_CASE("a machine's fit that was saved in version 1 goes on", "[rbm]") {
  auto solver = three_units({});
  int after = 0, mark = 77;
  test::load(released_rbm("finished.bin") + test::save(mark), solver, after);
  const rbm_fit finished = solver.run();
  CHECK(after == mark);
  CHECK(finished.status == status::converged);
  CHECK(finished.steps == 3072);
  CHECK(finished.log_likelihood == -1.610957528036792);
  CHECK_THAT(mean_log_likelihood(finished.machine, {std::vector<std::uint8_t>{0, 1, 1}, 3},
                                 exact_log_partition(finished.machine)),
             test::within(std::log(0.2), 0.1));

  test::load(released_rbm("training.bin"), solver);
  const rbm_fit next = solver.run([](const step<Eigen::VectorXf>&) { return true; });
  CHECK(next.steps == 701);
  CHECK(next.log_likelihood == -1.6160284636420057);
  CHECK(solver.run().status == status::converged);
}

TEST_CASE("no damage to a save of a machine's fit can crash its run", "[rbm][long]") {
  auto sound = three_units({.max_sweeps = 3});
  sound.run();
  const auto [ran, refused] = test::run_damaged(
      test::save(sound), [] { return three_units({.max_sweeps = 8}); }, 6);
  CHECK((ran > 100 && refused > 20));
  const auto [old_ran, old_refused] = test::run_damaged_bytes(
      released_rbm("training.bin"),
      [] { return three_units({.max_sweeps = 704, .max_moves = 113'000}); },
      [](std::size_t at) { return at % 3 == 0; });
  CHECK((old_ran > 100 && old_refused > 20));

  // Such a generator gives only zeros, and would be asked for ever for a row.
  std::string stuck = test::save(sound);
  for (const char* word : {"0", "1", "2", "3"}) {
    stuck = test::with_field(stuck, std::string("method.chain.rng.") + word, std::uint64_t{0});
  }
  CHECK_REFUSED("generator", resumed_three_units(stuck, {}));
}

}  // namespace
