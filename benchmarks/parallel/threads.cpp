// Whole jobs on several threads, on idle cores and beside one spinning thread for each core. Each
// iteration makes the same job on one thread too, and `of_one_thread` is the ratio of their times.
#include <monro/driver.hpp>
#include <monro/euler.hpp>
#include <monro/methods/maximum_likelihood.hpp>
#include <monro/methods/solve.hpp>
#include <monro/models/lattice_field.hpp>
#include <monro/models/pairwise.hpp>
#include <monro/models/rbm.hpp>

#include <benchmark/benchmark.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

using namespace monro;

class spinning_threads {
 public:
  explicit spinning_threads(int count) : threads_(count) {
    for (std::thread& each : threads_) {
      each = std::thread([this] {
        while (!stop_) {
        }
      });
    }
  }
  ~spinning_threads() {
    stop_ = true;
    for (std::thread& each : threads_) each.join();
  }

 private:
  alignas(128) std::atomic<bool> stop_ = false;
  std::vector<std::thread> threads_;
};

// Each cell repeats the one before it, or else is drawn afresh.
std::vector<std::uint8_t> runs_of_states(std::size_t cells, int states) {
  generator rng;
  std::vector<std::uint8_t> drawn(cells);
  for (std::size_t i = 1; i < cells; ++i) {
    drawn[i] = rng.uniform() < 0.3 ? drawn[i - 1] : static_cast<std::uint8_t>(rng.below(states));
  }
  return drawn;
}

template <std::size_t Rows, std::size_t Columns>
double fit_lattice(int threads) {
  static const grid data = [] {
    const auto cells = runs_of_states(Rows * Columns, 2);
    grid filled(Rows, Columns);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      filled(i / Columns, i % Columns) = static_cast<signed char>(cells[i]);
    }
    return filled;
  }();
  return maximum_likelihood(lattice_field(data, {}, thread_executor(threads)), {.threads = threads})
      .theta[0];
}

// The field costs `Sines` calls of sin.
template <int Sines>
double find_root(int threads) {
  const auto f = [](double theta, double y) {
    for (int i = 0; i < Sines; ++i) y = std::sin(y) + y / 2;
    return y - theta;
  };
  const double tolerance = Sines > 0 ? 0.02 : 0.003;
  return solve(1.0, markov_chain(f, iid(normal{}), 0.0),
               {.tolerance = tolerance, .threads = threads})
      .theta;
}

// A step of 8 replicas, each of which makes K draws of a few nanoseconds.
template <std::uint64_t K>
double step_replicas(int threads) {
  const auto chain =
      markov_chain([](double theta, double y) { return y - theta; }, iid(normal{}), 0.0);
  return averaged_robbins_monro(0.0, replicate(chain, 0.0, 8, 0, thread_executor(threads)),
                                harmonic_gain(1), fixed_length{K}, {.steps = 200'000 / K})
      .theta;
}

double fit_potts(int threads) {
  constexpr std::size_t sites = 40;
  constexpr int states = 8;
  static const auto cells = runs_of_states(2000 * sites, states);
  return fit_pairwise(pairwise_graph(sites, states), {state_table(cells, sites), states},
                      {.threads = threads, .max_sweeps = 100})
      .theta[0];
}

double fit_machine(int threads) {
  constexpr std::size_t visible = 256;
  static const auto cells = runs_of_states(500 * visible, 2);
  return fit_rbm({cells, visible}, 64, {.threads = threads, .max_sweeps = 200}).log_likelihood;
}

double simulate_paths(int threads) {
  const sde model([](auto x) { return sin(x); }, 1.0, 1.0, 1.0);
  return euler_monte_carlo(
             model, [](auto x) { return x; }, {.steps = 100, .paths = 100'000},
             thread_executor(threads))
      .estimate;
}

const int cores = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));

void compare(benchmark::State& state, double (*job)(int), bool busy) {
  const auto timed = [job](int threads) {
    const auto start = std::chrono::steady_clock::now();
    const double result = job(threads);
    const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start;
    return std::pair(passed.count(), result);
  };
  const spinning_threads load(busy ? cores : 0);
  double alone = 0;
  double shared = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const auto [seconds_alone, expected] = timed(1);
    const auto [seconds, result] = timed(static_cast<int>(state.range(0)));
    if (result != expected) return state.SkipWithError("the result depends on the threads");
    state.SetIterationTime(seconds);
    alone += seconds_alone;
    shared += seconds;
  }
  state.counters["of_one_thread"] = shared / alone;
}

const bool registered = [] {
  const std::vector<std::pair<std::string, double (*)(int)>> jobs{
      {"replicas_k10", step_replicas<10>},
      {"replicas_k100", step_replicas<100>},
      {"replicas_k1000", step_replicas<1000>},
      {"solve_cheap_field", find_root<0>},
      {"solve_dear_field", find_root<30>},
      {"lattice_14x179", fit_lattice<14, 179>},
      {"lattice_512x512", fit_lattice<512, 512>},
      {"pairwise", fit_potts},
      {"rbm", fit_machine},
      {"euler", simulate_paths}};
  for (const bool busy : {false, true}) {
    for (const auto& [name, job] : jobs) {
      const std::string title = (busy ? "threads/busy/" : "threads/idle/") + name;
      benchmark::RegisterBenchmark(title.c_str(), compare, job, busy)
          ->RangeMultiplier(2)
          ->Range(std::min(2, cores), cores)
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
  return true;
}();

}  // namespace
