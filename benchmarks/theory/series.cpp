// Streaming a series into `batch_means`, against a plain running sum of it. Items are samples.
#include <monro/random/generator.hpp>
#include <monro/statistics/batch_means.hpp>

#include <benchmark/benchmark.h>

#include <string>
#include <vector>

namespace {

template <class Take>
void stream(benchmark::State& state, int d, Take take) {
  monro::generator rng;
  std::vector<Eigen::VectorXd> samples(256, Eigen::VectorXd(d));
  for (auto& sample : samples) {
    for (double& value : sample) value = rng.uniform();
  }
  for ([[maybe_unused]] auto _ : state) {
    for (const auto& sample : samples) take(sample);
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(state.iterations() * std::ssize(samples));
}

void batched(benchmark::State& state, int d, bool joint) {
  monro::batch_means series(d, {.joint = joint});
  stream(state, d, [&](const Eigen::VectorXd& sample) { series.add(sample); });
  benchmark::DoNotOptimize(series.estimate());
}

void summed(benchmark::State& state, int d) {
  Eigen::VectorXd sum = Eigen::VectorXd::Zero(d);
  stream(state, d, [&](const Eigen::VectorXd& sample) { sum += sample; });
  benchmark::DoNotOptimize(sum.sum());
}

[[maybe_unused]] const bool registered = [] {
  for (const int d : {1, 10, 100}) {
    const std::string size = std::to_string(d);
    benchmark::RegisterBenchmark(("series/joint_" + size).c_str(), batched, d, true);
    benchmark::RegisterBenchmark(("series/marginal_" + size).c_str(), batched, d, false);
    benchmark::RegisterBenchmark(("series/marginal_" + size + "_baseline").c_str(), summed, d);
  }
  return true;
}();

}  // namespace
