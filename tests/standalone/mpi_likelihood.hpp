#pragma once

// A part of mpi.cpp, compiled with it to share the templates.

#include <methods/saved_models.hpp>
#include <monro/methods/log_likelihood.hpp>
#include <monro/methods/maximum_likelihood.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>

#include <Eigen/Core>

#include <chrono>
#include <cstdint>
#include <string>
#include <thread>
#include <utility>

#include "all_ranks.hpp"

namespace likelihood_on_ranks {

using namespace monro;
using test::all_ranks;

// Returns the result of one process, and that of all the ranks after a save at step 6.
template <class Make>
auto alone_and_resumed_on_ranks(Make make) {
  auto alone = make(thread_executor(1));
  auto first = make(all_ranks()), second = make(all_ranks(2));
  const auto pause = [](const step<Eigen::VectorXd>& taken) { return taken.n == 6; };
  CHECK((alone.run(pause).status == status::stopped && first.run(pause).steps == 6));
  const std::string saved = test::save(first);
  CHECK((saved == test::save(alone)));
  test::load(saved, second);
  return std::pair(alone.run(), second.run());
}

TEST_CASE("maximum_likelihood runs, saves and ends in time on all ranks, with the same bits") {
  const auto model = test::seen_coins(5);
  for (const std::size_t replicas : {2, 5, 70}) {
    const auto [alone, spread] = alone_and_resumed_on_ranks([&](auto executor) {
      return likelihood_solver(model, {.tolerance = 0.1, .replicas = replicas}, executor);
    });
    CHECK((spread.status == status::converged && spread.moves == alone.moves));
    CHECK((spread.theta == alone.theta && spread.covariance == alone.covariance));
  }
  // A rank that ended at another step would leave the others waiting.
  const auto ranks = all_ranks();
  const auto delay = [&](const step<Eigen::VectorXd>&) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1 + ranks.rank()));
  };
  ranks.together([&] {
    CHECK(
        maximum_likelihood(model, {.tolerance = 1e-3, .max_seconds = 0.02}, ranks, delay).status ==
        status::out_of_budget);
  });
}

TEST_CASE("a log-likelihood runs and saves on all ranks, with the same bits") {
  Eigen::VectorXd theta(1), other(1);
  theta[0] = -1;
  other[0] = 0;
  const auto [alone, spread] = alone_and_resumed_on_ranks([&](auto executor) {
    return log_likelihood_solver(test::seen_coins(5), theta, {other}, {.error = 0.1}, executor);
  });
  CHECK((spread.status == status::converged && spread.value == alone.value));
}

}  // namespace likelihood_on_ranks
