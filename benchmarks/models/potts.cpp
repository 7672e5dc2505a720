// Gibbs sweeps of 2,048 chains of a dense pairwise model, on one thread. Items are site updates.
#include <monro/models/pairwise/gibbs.hpp>

#include <benchmark/benchmark.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

namespace {

Eigen::VectorXf weak_couplings(Eigen::Index size, std::size_t sites) {
  monro::generator rng;
  Eigen::VectorXf theta(size);
  for (float& value : theta) value = static_cast<float>((2 * rng.uniform() - 1) / std::sqrt(sites));
  return theta;
}

void gibbs_sweeps(benchmark::State& state, std::size_t sites, int states) {
  const monro::pairwise_graph graph(sites, states);
  monro::pairwise_gibbs gibbs(graph, monro::thread_executor(1));
  gibbs.prepare(weak_couplings(graph.parameters(), sites));
  monro::generator rng;
  monro::pairwise_chains chains(graph, 2048, rng);
  for ([[maybe_unused]] auto iteration : state) gibbs.sweep(chains);
  state.SetItemsProcessed(state.iterations() * 2048 * static_cast<std::int64_t>(sites));
}

// One chain at a time, on both halves of J in float rows that the compiler vectorises.
void gibbs_baseline(benchmark::State& state) {
  constexpr std::size_t sites = 53;
  constexpr std::size_t q = 21;
  const Eigen::VectorXf rows = weak_couplings(sites * sites * q * q, sites);
  std::array<std::size_t, sites> x{};
  monro::generator rng;
  for ([[maybe_unused]] auto iteration : state) {
    for (std::size_t i = 0; i < sites; ++i) {
      Eigen::Array<float, q, 1> weight = Eigen::Array<float, q, 1>::Zero();
      for (std::size_t j = 0; j < sites; ++j) {
        weight += Eigen::Array<float, q, 1>::Map(rows.data() + ((i * sites + j) * q + x[j]) * q);
      }
      weight = (weight - weight.maxCoeff()).exp();
      float level = static_cast<float>(rng.uniform()) * weight.sum();
      for (x[i] = 0; x[i] + 1 < q && (level -= weight.data()[x[i]]) > 0;) ++x[i];
    }
    benchmark::DoNotOptimize(x);
  }
  state.SetItemsProcessed(state.iterations() * std::int64_t{sites});
}

BENCHMARK(gibbs_baseline)->Name("potts/gibbs_53_baseline");
BENCHMARK_CAPTURE(gibbs_sweeps, , 53, 21)->Name("potts/gibbs_53");
BENCHMARK_CAPTURE(gibbs_sweeps, , 200, 21)->Name("potts/gibbs_200");
BENCHMARK_CAPTURE(gibbs_sweeps, , 500, 21)->Name("potts/gibbs_500");
BENCHMARK_CAPTURE(gibbs_sweeps, , 100, 5)->Name("potts/gibbs_rna_100");
BENCHMARK_CAPTURE(gibbs_sweeps, , 100, 2)->Name("potts/gibbs_ising_100");

}  // namespace
