// `solve` with its defaults on the problems of tests/solve/problems. The time is for all the seeds.
// `moves` is their median and `within` the share of runs that converge in at most `limit` of them;
// for the textbook and random problems both are in units of the least that any method needs.
// `worst` is the largest miss of a converged run in half-widths, and `cost` is moves × squared
// error over the optimum.
#include "../../tests/solve/problems/all.hpp"
#include "../../tests/solve/problems/hard.hpp"
#include "../../tests/solve/problems/random.hpp"
#include "../../tests/solve/scoring.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

namespace {

void show_tally(benchmark::State& state, const suite::tally& found, double unit, double limit) {
  state.counters["converged"] = found.converged;
  state.counters["coverage"] = found.coverage / found.converged;
  state.counters["worst"] = found.worst;
  state.counters["moves"] = found.median_moves() / unit;
  state.counters["limit"] = limit;
  state.counters["within"] = found.share_within(limit * unit);
}

// The tolerance is the one that `times` autocorrelation times would reach at the optimum. Dearer
// problems get fewer seeds, and have more components to count in the coverage.
void score_against_optimum(benchmark::State& state, const suite::problem& posed, double times,
                           double most_seeds) {
  const suite::optimum best = suite::optimum_of(posed);
  const double least = times * best.autocorrelation_time;
  const auto size = static_cast<double>(posed.root.size()) * best.autocorrelation_time;
  const auto seeds =
      static_cast<std::uint64_t>(std::max(most_seeds / 10, most_seeds / std::sqrt(size)));
  const monro::solve_options options{
      .tolerance = best.tolerance(times),
      .max_moves = static_cast<std::uint64_t>(1e6 * best.autocorrelation_time + 30 * least)};
  suite::tally found;
  for ([[maybe_unused]] auto iteration : state)
    found = suite::score_of(posed, options, seeds, best);
  show_tally(state, found, least, 30);
  state.counters["cost"] = found.cost / found.converged;
  state.counters["seeds"] = static_cast<double>(seeds);
}

struct hard_case {
  suite::problem posed;
  monro::solve_options options;
  std::uint64_t seeds;
  double limit;
};

void score_hard_case(benchmark::State& state, const hard_case& each) {
  suite::tally found;
  for ([[maybe_unused]] auto iteration : state)
    found = suite::score_of(each.posed, each.options, each.seeds);
  show_tally(state, found, 1, each.limit);
  state.counters["error"] = std::sqrt(found.squared_error);
}

std::vector<hard_case> hard_cases() {
  using namespace suite;
  problem cut_short = dear_simulator();
  cut_short.name += ", 500 moves";
  return {{correlated_least_squares(10), {.tolerance = 0.02}, 40, 1.6e5},
          {correlated_least_squares(20), {.tolerance = 0.02}, 40, 1.6e5},
          {correlated_least_squares(50), {.tolerance = 0.02}, 20, 1.6e5},
          {correlated_least_squares(100), {.tolerance = 0.02}, 20, 1.6e5},
          {correlated_least_squares(200), {.tolerance = 0.02}, 5, 5e5},
          {correlated_least_squares(1000), {.tolerance = 0.02}, 3, 5e5},
          {correlated_least_squares(120, 0.999), {.tolerance = 0.2}, 20, 5e6},
          {poisson_quantile(), {.tolerance = 0.25}, 100, 2e6},
          {resampled_quantile(0), {.tolerance = 0.25}, 100, 2e6},
          {near_tied_q_learning(), {.tolerance = 0.2}, 40, 2e7},
          {lognormal_shortfall(), {.relative_tolerance = 0.1}, 200, 1e9},
          {flat_histogram(20), {.tolerance = 0.1}, 20, 2e7},
          {flat_histogram(40), {.tolerance = 0.1}, 5, 1e9},
          {dear_simulator(), {.tolerance = 0.2}, 400, 600},
          {cut_short, {.tolerance = 0.2, .max_moves = 500}, 400, 500},
          {exact_equation(), {.tolerance = 0.01}, 200, 1e9},
          {bounded_newsvendor(), {.tolerance = 0.25}, 200, 1e4}};
}

template <class... Arguments>
void register_once(const std::string& name, Arguments&&... arguments) {
  benchmark::RegisterBenchmark(name.c_str(), arguments...)->Iterations(1)->Unit(benchmark::kSecond);
}

const bool problems_registered = [] {
  for (const hard_case& each : hard_cases()) {
    register_once("solve_hard/" + each.posed.name, score_hard_case, each);
  }
  std::vector<suite::problem> all = suite::textbook_problems();
  for (std::uint64_t seed = 0; seed < 40; ++seed) all.push_back(suite::random_problem(seed));
  for (const suite::problem& posed : all) {
    register_once("solve_loose/" + posed.name, score_against_optimum, posed, 4e3, 200.0);
    if (posed.name.starts_with("random")) continue;
    register_once("solve_moderate/" + posed.name, score_against_optimum, posed, 32e3, 100.0);
    if (posed.markov) continue;
    register_once("solve_tight/" + posed.name, score_against_optimum, posed, 1e6, 100.0);
  }
  return true;
}();

}  // namespace
