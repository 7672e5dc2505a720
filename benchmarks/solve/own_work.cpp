// What `solve` spends on itself when a move takes 100 ns for each component, and what threads gain.
// Items are moves. The baseline of `solve_work` makes moves alone, so a speed-up of 0.5 would mean
// that half the time is the solver's. That of `solve_threads` is `solve` on one thread.
#include <monro/chain/markov_chain.hpp>
#include <monro/kernel/iid.hpp>
#include <monro/methods/solve.hpp>
#include <monro/random/ziggurat.hpp>

#include <benchmark/benchmark.h>
#include <Eigen/Core>

#include <chrono>
#include <cstdint>
#include <string>

namespace {

// Each component is drawn toward 1, and a little toward its neighbour.
auto timed_chain(Eigen::Index d, std::uint64_t seed) {
  using Eigen::VectorXd;
  using clock = std::chrono::steady_clock;
  const auto draw = [d](VectorXd& y, monro::generator& rng) {
    const auto end = clock::now() + std::chrono::nanoseconds(100 * d);
    for (double& value : y) value = monro::standard_normal(rng);
    while (clock::now() < end) {
    }
  };
  const auto f = [d](const VectorXd& theta, const VectorXd& y, VectorXd& sum) {
    sum.array() += 1 - theta.array() + y.array();
    sum.head(d - 1) += 0.3 * (theta.tail(d - 1) - theta.head(d - 1));
  };
  return monro::markov_chain(f, monro::iid(draw), VectorXd::Zero(d).eval(), seed);
}

void time_solve(benchmark::State& state, Eigen::Index d, double tolerance, int threads) {
  std::uint64_t seed = 0, moves = 0;
  for ([[maybe_unused]] auto iteration : state) {
    moves += monro::solve(Eigen::VectorXd::Zero(d), timed_chain(d, seed++),
                          {.tolerance = tolerance, .threads = threads})
                 .moves;
  }
  state.SetItemsProcessed(static_cast<std::int64_t>(moves));
}

void time_moves(benchmark::State& state, Eigen::Index d) {
  constexpr int k = 100;
  auto chain = timed_chain(d, 0);
  Eigen::VectorXd theta = Eigen::VectorXd::Ones(d), drift(d);
  for ([[maybe_unused]] auto iteration : state) chain.average(theta, k, drift);
  state.SetItemsProcessed(k * state.iterations());
}

const bool work_registered = [] {
  using benchmark::RegisterBenchmark;
  for (const Eigen::Index d : {1, 10, 100, 256, 1000}) {
    const std::string name = "solve_work/" + std::to_string(d);
    RegisterBenchmark(name.c_str(), time_solve, d, 0.03, 1)->UseRealTime();
    RegisterBenchmark((name + "_baseline").c_str(), time_moves, d)->UseRealTime();
  }
  RegisterBenchmark("solve_threads/10", time_solve, 10, 0.005, 0)->UseRealTime();
  RegisterBenchmark("solve_threads/10_baseline", time_solve, 10, 0.005, 1)->UseRealTime();
  return true;
}();

}  // namespace
