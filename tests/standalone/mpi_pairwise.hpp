#pragma once

// A part of mpi.cpp, compiled with it to share the templates.

#include <monro/models/pairwise.hpp>
#include <monro/parallel/mpi_executor.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

#include "all_ranks.hpp"

namespace pairwise_on_ranks {

using namespace monro;
using test::all_ranks;

template <Executor E>
basic_pairwise_solver<E> three_sites(const pairwise_options& options, const E& executor) {
  const std::vector<std::uint8_t> cells{0, 0, 1, 0, 0, 0, 1, 1, 1, 1, 1, 0, 1, state_table::missing,
                                        1};
  return {{3, 2}, {state_table(cells, 3), 2}, options, executor};
}

TEST_CASE("fit_pairwise runs and saves on all ranks, with the bits of one process") {
  // The first check follows step 128 or a later one, and asks the hooks 64 times.
  const int asks = GENERATE(40, 150);
  auto pause = [asks, asked = 0](const step<Eigen::VectorXf>&) mutable { return ++asked == asks; };
  auto alone = three_sites({}, thread_executor(1));
  auto first = three_sites({}, all_ranks()), second = three_sites({}, all_ranks(2));
  CHECK(alone.run(decltype(pause)(pause)).status == status::stopped);
  CHECK(first.run(decltype(pause)(pause)).status == status::stopped);
  const std::string saved = test::save(first);
  CHECK((saved == test::save(alone)));
  test::load(saved, second);
  const pairwise_fit spread = second.run(), whole = alone.run();
  CHECK(spread.status == status::converged);
  CHECK(spread.theta == whole.theta);
  CHECK(spread.moves == whole.moves);
}

// A rank that ended at another step would leave the others waiting.
TEST_CASE("fit_pairwise ends in time on all ranks") {
  const auto ranks = all_ranks();
  const auto delay = [&](const step<Eigen::VectorXf>&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1 + ranks.rank()));
  };
  ranks.together([&] {
    const auto fit = three_sites({.tolerance = 1e-3, .max_seconds = 0.05}, ranks).run(delay);
    CHECK_THAT(fit.reason, test::contains("the time ran out"));
  });
}

// Gives each rank its range of the tasks, and keeps the results of the others from it.
struct silent_ranks {
  static constexpr bool spans_processes = true;
  mpi_executor<> ranks;

  void operator()(std::size_t count, auto&& task) const { ranks(count, task); }
  void spread(std::size_t count, auto&& work, auto&& /*results*/) const {
    ranks.spread(count, work, [](auto&, std::size_t) {});
  }
};

TEST_CASE("each rank sweeps only its share of the pairwise chains") {
  const auto ranks = all_ranks();
  const pairwise_graph graph(3, 2);
  pairwise_gibbs gibbs(graph, silent_ranks{ranks});
  gibbs.prepare(Eigen::VectorXf::Zero(graph.parameters()));
  generator rng;
  const pairwise_chains before(graph, 60 * state_table::packet, rng);
  pairwise_chains after = before;
  gibbs.sweep(after);
  int swept = 0;
  for (std::size_t p = 0; p < 60; ++p) swept += after.streams[p] == before.streams[p] ? 0 : 1;
  CHECK(swept == 60 / ranks.ranks());
}

}  // namespace pairwise_on_ranks
