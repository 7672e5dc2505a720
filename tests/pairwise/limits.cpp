#include <monro/models/pairwise.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>
#include <support/damaged_bytes.hpp>
#include <support/fields.hpp>
#include <support/files.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace {

using namespace monro;

// The problem of the files in version_1, which the released headers saved at a tolerance of 0.05.
pairwise_solver two_sites(pairwise_options options) {
  const std::vector<std::uint8_t> cells{0, 0, 0, 0, 1, 1, 1, 1, 0, 1, 1, state_table::missing};
  options.threads = 1;
  return {{2, 2}, {state_table(cells, 2), 2}, std::move(options)};
}

std::string released_pairwise(const std::string& name) {
  return test::contents(MONRO_SOURCE_DIR "/tests/pairwise/version_1/" + name);
}

pairwise_fit resumed_two_sites(const std::string& saved, pairwise_options options) {
  auto solver = two_sites(std::move(options));
  test::load(saved, solver);
  return solver.run();
}

// A sweep of training moves 2,048 chains, 64 new ones on average, and one for the incomplete row.
constexpr std::uint64_t moves_a_sweep = 2048 + 64 + 1;
// Each of 16 groups has 64 free chains, and for a quarter of the time 43 copies of that row.
constexpr std::uint64_t moves_a_check = std::uint64_t{16} * (64 * 1024 + 43 * 256);

TEST_CASE("The moves of a pairwise fit are those of its chains and its checks", "[pairwise]") {
  const pairwise_fit fit = two_sites({.tolerance = 0.5, .max_sweeps = 5}).run();
  CHECK(fit.steps == 5);
  CHECK(fit.moves == 5 * moves_a_sweep + moves_a_check);
}

TEST_CASE("A pairwise fit keeps to max_moves, and goes on as if there had been none",
          "[pairwise]") {
  const pairwise_fit whole = two_sites({.tolerance = 0.1}).run();
  REQUIRE(whole.status == status::converged);
  CHECK(two_sites({.tolerance = 0.1, .max_moves = whole.moves}).run().theta == whole.theta);

  const std::uint64_t most = GENERATE(0, 100'000, 900'000);
  auto first = two_sites({.tolerance = 0.1, .max_moves = most});
  const pairwise_fit part = first.run();
  CHECK(part.status == status::out_of_budget);
  CHECK_THAT(part.reason, test::contains("the moves ran out"));
  CHECK(part.moves <= most);
  CHECK(std::isnan(part.check.error.estimate) == (part.check.sweeps == 0));
  CHECK((part.check.sweeps == 0) == (most < 200'000));
  const pairwise_fit rest = resumed_two_sites(test::save(first), {.tolerance = 0.1});
  CHECK(rest.theta == whole.theta);
  CHECK(rest.check.pearson == whole.check.pearson);
}

TEST_CASE("A finished pairwise fit that is loaded gives the same, at no cost", "[pairwise]") {
  const std::string cause = GENERATE("within the tolerance", "max_sweeps", "moves");
  pairwise_options options;
  if (cause == "max_sweeps") options.max_sweeps = 2;
  if (cause == "moves") options.max_moves = 900'000;
  auto first = two_sites(options);
  const pairwise_fit fit = first.run();
  CHECK_THAT(fit.reason, test::contains(cause));
  for (const pairwise_fit& again : {resumed_two_sites(test::save(first), options), first.run()}) {
    CHECK(again.status == fit.status);
    CHECK(again.reason == fit.reason);
    CHECK(again.moves == fit.moves);
    CHECK(again.theta == fit.theta);
    CHECK(again.check.error.upper == fit.check.error.upper);
  }
}

TEST_CASE("A pairwise fit that converged goes on to a smaller tolerance", "[pairwise]") {
  auto first = two_sites({.tolerance = 0.3});
  const pairwise_fit rough = first.run();
  const pairwise_fit fine = resumed_two_sites(test::save(first), {.tolerance = 0.06});
  CHECK(rough.status == status::converged);
  CHECK(fine.status == status::converged);
  CHECK(fine.steps > rough.steps);
  CHECK(std::max(fine.check.error.upper, fine.check.disagreement.upper) <= 0.06);
}

TEST_CASE("k grows with a coupling that has run away, and with no ordinary one", "[pairwise]") {
  std::uint64_t k = 0;
  const auto one_step = [&](const step<Eigen::VectorXf>& taken) { return k = taken.k, true; };
  auto solver = two_sites({});
  solver.run(one_step);
  const std::string saved = test::save(solver);
  const auto k_at = [&](std::size_t component, float value) {
    test::load(test::with_field(saved, "run.theta", value, component), solver);
    solver.run(one_step);
    return static_cast<double>(k);
  };
  CHECK(k_at(7, 30) == 1);
  CHECK(k_at(0, 100) == 1);
  CHECK(k_at(7, -38) == std::ceil(std::exp(38 - 48 * std::log(2))));
  const pairwise_fit lost = resumed_two_sites(test::with_field(saved, "run.theta", 90.F, 7), {});
  CHECK(lost.steps == 1);
  CHECK_THAT(lost.reason, test::contains("the couplings grew"));
}

TEST_CASE("A pairwise fit that was saved in version 1 goes on", "[pairwise]") {
  auto solver = two_sites({.tolerance = 0.05});
  int after = 0, mark = 77;
  test::load(released_pairwise("finished.bin") + test::save(mark), solver, after);
  const pairwise_fit finished = solver.run();
  CHECK(after == mark);
  CHECK(finished.status == status::converged);
  CHECK(finished.sweeps == 384);
  CHECK(finished.theta[7] == 0.712141991F);
  CHECK(finished.check.error.estimate == 0.011615406428198052);

  // This one was within its second check.
  after = 0;
  test::load(released_pairwise("checking.bin") + test::save(mark), solver, after);
  const pairwise_fit next = solver.run([](const step<Eigen::VectorXf>&) { return true; });
  CHECK(after == mark);
  CHECK(next.steps == 257);
  CHECK(next.theta[7] == 0.649911761F);
  CHECK(solver.run().status == status::converged);
}

TEST_CASE("No damage to a save of a pairwise fit can crash its run", "[pairwise][long]") {
  const auto make = [] { return two_sites({.max_sweeps = 4, .max_moves = 300'000}); };
  auto sound = make();
  int asked = 0;
  sound.run([&](const step<Eigen::VectorXf>&) { return ++asked == 60; });
  const auto [ran, refused] = test::run_damaged(test::save(sound), make, 1);
  CHECK((ran > 100 && refused > 20));

  auto trained = two_sites({.tolerance = 0.3});
  trained.run();
  const auto finer = [] {
    return two_sites({.tolerance = 0.01, .max_sweeps = 130, .max_moves = 2'000'000});
  };
  CHECK(test::run_damaged(test::save(trained), finer).second > 5);

  // The numbers of version 1 lie before and after the chains.
  const std::string old = released_pairwise("finished.bin");
  const auto [old_ran, old_refused] = test::run_damaged_bytes(
      old, [] { return two_sites({.tolerance = 0.01, .max_sweeps = 386, .max_moves = 900'000}); },
      [&](std::size_t at) { return at < 160 || at + 300 > old.size() || at % 101 == 0; });
  CHECK((old_ran > 100 && old_refused > 20));
}

}  // namespace
