// Every rank runs every test, and compares its own results with those of one process.
#include <monro/driver.hpp>
#include <monro/euler.hpp>
#include <monro/methods/solve.hpp>
#include <monro/parallel/mpi_executor.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>

#include <Eigen/Core>

#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "all_ranks.hpp"
#include "mpi_likelihood.hpp"
#include "mpi_pairwise.hpp"

namespace {

using namespace monro;
using test::all_ranks;

// Walks that lengthen at random, so that the ranks' messages differ in size.
struct walks {
  using state_type = std::vector<double>;
  using tally_type = Eigen::VectorXd;

  bool takes_turns = false;
  std::uint64_t* sweeps = nullptr;
  double theta = 0;

  void prepare(double at) { theta = at; }
  static tally_type empty_tally() { return Eigen::VectorXd::Zero(2); }
  [[nodiscard]] bool uses_threads() const { return takes_turns; }

  void sweep(state_type& x, generator& rng, tally_type& tally) const {
    if (x.empty()) throw std::domain_error("an empty walk");
    if (rng.uniform() < 0.3) x.push_back(x.back());
    x.back() = x.back() / 2 + theta + standard_normal(rng);
    tally += Eigen::Vector2d(x.back(), static_cast<double>(x.size()));
    if (sweeps != nullptr) ++*sweeps;
  }

  static void finish(const tally_type& tally, std::uint64_t count, double& drift) {
    drift = 1 - tally[0] / static_cast<double>(count) + 1 / tally[1];
  }
};

double run(double theta, auto&& chain, auto... hooks) {
  return averaged_robbins_monro(theta, chain, constant_gain{0.1}, fixed_length{3}, {.steps = 8},
                                hooks...)
      .theta;
}

std::string failure_of(auto action) {
  try {
    action();
  } catch (const rank_failure& failure) {
    CHECK_THAT(failure.what(), test::contains("rank " + std::to_string(failure.rank()) + ": "));
    return failure.what();
  }
  return "(nothing failed)";
}

const walks::state_type origin{0.0};

TEST_CASE("an ensemble gives the bits of one process, and gathers its states") {
  for (const std::size_t replicas : {1, 2, 7, 1001}) {
    for (const bool in_turn : {false, true}) {
      ensemble alone(walks{in_turn}, origin, replicas, 5, thread_executor(1));
      ensemble spread(walks{in_turn}, origin, replicas, 5, all_ranks(2));
      CHECK(run(0.0, spread) == run(0.0, alone));
      CHECK_REFUSED("gather()", spread.state(0));
      CHECK_REFUSED("gather()", test::save(spread));
      spread.gather();
      CHECK(test::save(spread) == test::save(alone));

      ensemble resumed(walks{in_turn}, origin, replicas, 5, all_ranks());
      test::load(test::save(alone), resumed);
      CHECK(run(0.5, resumed) == run(0.5, alone));
    }
  }
}

TEST_CASE("each rank sweeps only its share of the replicas") {
  const auto ranks = all_ranks();
  std::uint64_t sweeps = 0;
  run(0.0, ensemble(walks{.sweeps = &sweeps}, origin, 60, 0, ranks));
  CHECK(sweeps == std::uint64_t{60} * 8 * 3 / ranks.ranks());
}

TEST_CASE("blocks limit the ranks that have work") {
  const auto ranks = all_ranks();
  std::uint64_t sweeps = 0;
  CHECK(run(0.0, ensemble(walks{.sweeps = &sweeps}, origin, 60, 0, ranks, /*blocks=*/1)) ==
        run(0.0, ensemble(walks{}, origin, 60, 0, thread_executor(1), /*blocks=*/1)));
  CHECK(sweeps == (ranks.rank() == ranks.ranks() - 1 ? 60 * 8 * 3 : 0));
  CHECK_REFUSED("one block", ensemble(walks{}, origin, 60, 0, ranks, 0));
}

TEST_CASE("replicated lambdas give the bits of one process, in the driver and in solve") {
  const auto chain =
      markov_chain([](double theta, double y) { return y - theta; }, iid(normal{}), 0.0);
  auto alone = replicate(chain, 0.0, 100, 3, thread_executor(1));
  auto spread = replicate(chain, 0.0, 100, 3, all_ranks());
  CHECK(run(1.0, spread) == run(1.0, alone));
  CHECK(solve(1.0, spread, {.tolerance = 0.1}).theta ==
        solve(1.0, alone, {.tolerance = 0.1}).theta);
  spread.gather();
  CHECK(test::save(spread) == test::save(alone));
}

TEST_CASE("solve runs, saves and ends in time on all ranks, with the bits of one process") {
  const auto walk = [](double, double& x, generator& rng) { x = x / 2 + standard_normal(rng); };
  const auto chain = markov_chain([](double theta, double y) { return y - theta; }, walk, 0.0);
  const auto check = [](auto make) {
    auto alone = make(thread_executor(1), math::infinity);
    auto first = make(all_ranks(), math::infinity), second = make(all_ranks(2), math::infinity);
    const auto pause = [](const step<double>& taken) { return taken.n == 150; };
    CHECK((alone.run(pause).status == status::stopped && first.run(pause).steps == 150));
    const std::string saved = test::save(first);
    CHECK(saved == test::save(alone));
    test::load(saved, second);
    CHECK(second.run().theta == alone.run().theta);
    // A rank that ended at another step would leave the others waiting.
    const auto ranks = all_ranks();
    const auto delay = [&](const step<double>&) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1 + ranks.rank()));
    };
    ranks.together([&] { CHECK(make(ranks, 0.02).run(delay).status == status::out_of_budget); });
  };
  check([&](auto executor, double seconds) {
    return root_solver(1.0, markov_chain(chain), {.tolerance = 0.01, .max_seconds = seconds},
                       executor);
  });
  check([&](auto executor, double seconds) {
    return root_solver(1.0, replicate(chain, 0.0, 6, 3, executor),
                       {.tolerance = 0.02, .max_seconds = seconds});
  });
}

TEST_CASE("Euler paths give the bits of one process, and its first failure") {
  const auto bits = [](double edge, const auto& executor) {
    const sde model([edge](double x) { return x < edge ? -x : NAN; }, 1.0, 1.0, 1.0);
    std::vector<double> all;
    for (const euler_result& found :
         {euler_monte_carlo(model, std::identity{}, {.steps = 20, .paths = 10}, executor),
          euler_monte_carlo(model, std::identity{}, {.steps = 20, .paths = 50'001}, executor),
          euler_to_tolerance(model, std::identity{}, {.tolerance = 0.02}, executor)}) {
      all.push_back(static_cast<double>(found.failure ? found.failure->path : found.paths));
      if (found.failure) continue;
      all.insert(all.end(), {found.estimate, found.standard_error, found.bias->estimate});
    }
    return all;
  };
  const auto sound = bits(100, thread_executor(1));
  const auto failing = bits(3, thread_executor(1));
  CHECK(failing.size() < sound.size());
  CHECK(bits(100, all_ranks(2)) == sound);
  CHECK(bits(3, all_ranks()) == failing);
}

TEST_CASE("a rank that stops its Euler paths stops the run on all") {
  const auto ranks = all_ranks();
  const sde model([](double x) { return -x; }, 1.0, 1.0, 1.0);
  const auto stop = [&](const euler_progress& /*so_far*/) { return ranks.rank() == 0; };
  const euler_options options{.steps = 20, .paths = 50'000};
  CHECK(euler_monte_carlo(model, std::identity{}, options, ranks, stop).status == status::stopped);
}

TEST_CASE("a failure in one rank's task reaches every rank, and lasts") {
  const auto ranks = all_ranks();
  ensemble replicas(walks{}, origin, 6, 0, ranks);
  replicas.state(5).clear();
  const std::string expected = "rank " + std::to_string(ranks.ranks() - 1) + ": an empty walk";
  CHECK(failure_of([&] { ranks.together([&] { run(0.0, replicas); }); }) == expected);
  CHECK(failure_of([&] { run(0.0, ensemble(walks{}, origin, 6, 0, ranks)); }) == expected);
}

TEST_CASE("a failure between exchanges, or after the last, reaches every rank") {
  for (const std::uint64_t when : {3, 8}) {
    const auto ranks = all_ranks();
    const auto hook = [&](const step<double>& taken) {
      if (ranks.rank() == 0 && taken.n == when) throw std::runtime_error("the disk is full");
    };
    const auto body = [&] { run(0.0, ensemble(walks{}, origin, 6, 0, ranks), hook); };
    CHECK(failure_of([&] { ranks.together(body); }) == "rank 0: the disk is full");
  }
  CHECK_THAT(failure_of([] { all_ranks().together([] { throw 1; }); }),
             test::contains("not a std::exception"));
}

// Hidden, since only the end of the session may follow it.
TEST_CASE("leaving", "[.]") {
  const auto ranks = all_ranks();
  if (ranks.rank() == 1) return;
  CHECK_THAT(failure_of([&] { run(0.0, ensemble(walks{}, origin, 6, 0, ranks)); }),
             test::contains("rank 1: it ended its session"));
}

TEST_CASE("ranks that part ways are told so") {
  const auto on_rank_1 = [](std::size_t replicas) {
    const auto ranks = all_ranks();
    const std::size_t own = ranks.rank() == 1 ? replicas : 6;
    return failure_of([&] {
      ranks.together([&] {
        if (own > 0) run(0.0, ensemble(walks{}, origin, own, 0, ranks));
      });
    });
  };
  const bool alone = all_ranks().ranks() == 1;
  CHECK_THAT(on_rank_1(0), test::contains(alone ? "nothing failed" : "rank 1: it finished when"));
  CHECK_THAT(on_rank_1(7), test::contains(alone ? "nothing failed" : "rank 1: it came with 7"));
}

}  // namespace
