// `solve` with its defaults on each problem of the suite, over 400 seeds. The time is for all of
// them. `coverage` is the share of 95% intervals that hold the root, and `cost` is moves × squared
// error over the optimum; for one component its own sampling error is 7%.
#include "../../tests/solve/suite.hpp"

#include <benchmark/benchmark.h>

#include <string>

namespace {

void score(benchmark::State& state, const suite::typed_problem& posed, double looseness) {
  suite::score found;
  for ([[maybe_unused]] auto iteration : state) found = suite::measure(posed, 400, looseness);
  state.counters["converged"] = found.converged;
  state.counters["coverage"] = found.coverage;
  state.counters["cost"] = found.cost;
  state.counters["moves"] = found.moves;
}

const bool registered = [] {
  for (const auto& [name, looseness] : {std::pair{"tight", 1.0}, {"loose", 10.0}}) {
    for (const suite::typed_problem& posed : suite::typed_problems()) {
      const std::string title = std::string("solve_suite/") + name + "/" + posed.name;
      benchmark::RegisterBenchmark(title.c_str(), score, posed, looseness)
          ->Iterations(1)
          ->Unit(benchmark::kSecond);
    }
  }
  return true;
}();

}  // namespace
