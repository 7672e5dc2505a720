// Heat-bath sweeps with both statistics, a little above the critical temperature. Items are site
// updates.
#include <monro/models/lattice_field.hpp>

#include <benchmark/benchmark.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

namespace {

constexpr double alpha = 0.01;
constexpr double beta = 0.4;

struct workload {
  std::size_t rows;
  std::size_t columns;
  int colours = 2;
  bool periodic = false;
  int threads = 1;
};

void sweeps(benchmark::State& state, workload size) {
  monro::lattice_field model(monro::grid(size.rows, size.columns),
                             {.colours = size.colours, .periodic = size.periodic},
                             monro::thread_executor(size.threads));
  Eigen::VectorXd theta = Eigen::VectorXd::Constant(size.colours, alpha);
  theta[size.colours - 1] = size.colours == 2 ? beta : 0.9 * std::log(1 + std::sqrt(size.colours));
  model.prepare(theta);
  monro::generator rng;
  auto x = model.dispersed(0, rng);
  auto tally = model.empty_tally();
  for ([[maybe_unused]] auto iteration : state) model.sweep(x, rng, tally);
  state.SetItemsProcessed(state.iterations() * model.sites());
  state.counters["bytes_a_site"] =
      static_cast<double>(x.size() + model.data().size()) / static_cast<double>(model.sites());
}

// A threshold table and splitmix64, in checkerboard order so that no update waits for the last.
void scalar_baseline(benchmark::State& state) {
  constexpr std::size_t side = 256;
  constexpr std::size_t stride = side + 2;
  std::array<std::uint64_t, 9> threshold{};
  for (int sum = -4; sum <= 4; ++sum) {
    threshold[sum + 4] =
        static_cast<std::uint64_t>(0x1p64 / (1 + std::exp(-2 * (alpha + beta * sum))));
  }
  std::vector<std::int8_t> memory(stride * stride);
  std::int8_t* const spins = memory.data();
  std::uint64_t counter = 0;
  for ([[maybe_unused]] auto iteration : state) {
    std::int64_t total = 0;
    std::int64_t agreement = 0;
    for (std::size_t parity = 0; parity < 2; ++parity) {
      for (std::size_t row = 1; row <= side; ++row) {
        std::int8_t* const line = spins + row * stride;
        for (std::size_t i = 1 + (row + parity) % 2; i <= side; i += 2) {
          const int sum = line[i - 1] + line[i + 1] + (line - stride)[i] + line[i + stride];
          const std::uint64_t u = monro::detail::mix(counter += monro::detail::golden_gamma);
          const int spin = 2 * (u < threshold[sum + 4]) - 1;
          line[i] = static_cast<std::int8_t>(spin);
          total += spin;
          if (parity == 1) agreement += std::int64_t{spin} * sum;
        }
      }
    }
    benchmark::DoNotOptimize(total);
    benchmark::DoNotOptimize(agreement);
  }
  state.SetItemsProcessed(state.iterations() * std::int64_t{side * side});
}

BENCHMARK(scalar_baseline)->Name("lattice/ising_baseline");
BENCHMARK_CAPTURE(sweeps, , {256, 256})->Name("lattice/ising");
BENCHMARK_CAPTURE(sweeps, , {14, 179})->Name("lattice/ising_14x179");
BENCHMARK_CAPTURE(sweeps, , {256, 256, 2, true})->Name("lattice/ising_periodic");
BENCHMARK_CAPTURE(sweeps, , {255, 255, 2, true})->Name("lattice/ising_periodic_odd");
BENCHMARK_CAPTURE(sweeps, , {256, 256, 3})->Name("lattice/potts3");
BENCHMARK_CAPTURE(sweeps, , {256, 256, 4})->Name("lattice/potts4");
BENCHMARK_CAPTURE(sweeps, , {256, 256, 16})->Name("lattice/potts16");
BENCHMARK_CAPTURE(sweeps, , {4096, 4096})->Name("lattice/ising_4096_1_thread")->UseRealTime();
BENCHMARK_CAPTURE(sweeps, , {4096, 4096, 2, false, 2})
    ->Name("lattice/ising_4096_2_threads")
    ->UseRealTime();

}  // namespace
