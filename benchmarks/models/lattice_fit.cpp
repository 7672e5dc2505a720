// Whole fits with default options on one thread, a new seed each time, against the exact maxima of
// the grids in MONRO_DATA_DIR. `within_0.05` and `errors_within_5%` are shares of the fits, and
// `rms` is in standard errors.
#include <monro/methods/maximum_likelihood.hpp>
#include <monro/models/lattice_field.hpp>
#include <support/grid_file.hpp>

#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

namespace {

using Eigen::VectorXd;

struct known_grid {
  std::string name;
  std::string file;
  std::vector<double> theta;
  std::vector<double> error;
};

VectorXd last_of(const std::vector<double>& values, std::size_t count) {
  count = std::min(count, values.size());
  return VectorXd::Map(values.data() + values.size() - count, static_cast<Eigen::Index>(count));
}

void fits(benchmark::State& state, const known_grid& known, const std::vector<double>& start) {
  const char* folder = std::getenv("MONRO_DATA_DIR");
  const auto path =
      std::filesystem::path(folder ? folder : MONRO_SOURCE_DIR "/../shared/data") / known.file;
  if (!exists(path)) return state.SkipWithError("no data; set MONRO_DATA_DIR");
  const monro::grid data = support::read_grid(path).colours;
  const std::size_t d = known.theta.size();
  const Eigen::ArrayXd error = last_of(known.error, d);
  std::uint64_t seed = 0;
  double squares = 0;
  for ([[maybe_unused]] auto iteration : state) {
    const auto fit =
        monro::maximum_likelihood(monro::lattice_field(data, {.field = d > 1}),
                                  {.start = last_of(start, d), .seed = seed++, .threads = 1});
    const Eigen::ArrayXd miss = (fit.theta - last_of(known.theta, d)).array().abs() / error;
    squares += miss.square().mean();
    state.counters["within_0.05"] +=
        fit.status == monro::status::converged && miss.maxCoeff() <= 0.05;
    state.counters["errors_within_5%"] +=
        ((fit.standard_error.array() / error - 1).abs() <= 0.05).all();
    state.counters["sweeps"] += static_cast<double>(fit.sweeps);
  }
  for (auto& [name, counter] : state.counters) counter.flags = benchmark::Counter::kAvgIterations;
  state.counters["rms"] = std::sqrt(squares / static_cast<double>(seed));
}

const bool registered = [] {
  const std::vector<known_grid> grids{
      {"endive", "endive.txt", {-0.375459419, 0.201112210}, {0.0491591, 0.0218270}},
      {"critical_strip",
       "sim_ising_b044_14x179.txt",
       {0.001254722, 0.429743578},
       {0.0024546, 0.0086935}},
      {"potts2", "sim_potts2_14x179.txt", {0.708455349 / 2}, {0.0210670 / 2}},
      {"potts3", "sim_potts3_9x278.txt", {0.806427794}, {0.0205790}}};
  const std::vector<std::pair<std::string, std::vector<double>>> starts{{"", {}},
                                                                        {"/from_0,0", {0, 0}},
                                                                        {"/from_1,-0.5", {1, -0.5}},
                                                                        {"/from_0,1", {0, 1}},
                                                                        {"/from_-2,1", {-2, 1}}};
  for (const known_grid& known : grids) {
    for (const auto& [suffix, start] : starts) {
      benchmark::RegisterBenchmark(("fit/" + known.name + suffix).c_str(), fits, known, start)
          ->Iterations(200)
          ->Unit(benchmark::kMillisecond);
    }
  }
  return true;
}();

}  // namespace
