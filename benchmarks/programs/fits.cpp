// Each program from its start to its exit, with default options, on real data and on the data that
// it simulates. A fit that does not converge is an error.
#include <monro/math/require.hpp>

#include <benchmark/benchmark.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

void run_program(benchmark::State& state, const std::string& command, bool needs_data) {
  const char* chosen = std::getenv("MONRO_DATA_DIR");
  const std::string data = chosen != nullptr ? chosen : MONRO_SOURCE_DIR "/../shared/data";
  if (needs_data && !std::filesystem::is_directory(data))
    return state.SkipWithError("no data folder; set MONRO_DATA_DIR");
  for (int seed = 0; [[maybe_unused]] auto iteration : state) {
    const std::string line =
        monro::errors::message("cd '", needs_data ? data : ".", "' && '" MONRO_EXAMPLES_DIR "'/",
                               command, " --seed ", seed++, " >/dev/null");
    if (std::system(line.c_str()) != 0) return state.SkipWithError("the fit did not converge");
  }
}

struct job {
  const char* name;
  const char* command;
  int seeds;
  bool needs_data = true;
};

[[maybe_unused]] const bool registered = [] {
  const std::array<job, 8> jobs{{
      {"lattice_endive", "fit_lattice endive.txt", 20},
      {"network_florentine",
       "fit_network flomarriage_edges.csv --nodes flomarriage_nodes.csv --terms edges,triangle",
       20},
      {"network_simulated", "fit_network", 3, false},
      {"pharmacokinetics_theophylline", "fit_pharmacokinetics theoph.csv", 20},
      {"boltzmann_rehnquist", "fit_boltzmann rehnquist_votes.csv --exclude term --complete-cases",
       20},
      {"boltzmann_simulated", "fit_boltzmann", 5, false},
      {"rbm_digits", "fit_rbm digits_binary.txt --hidden 16 --train-rows 1500", 1},
      {"potts_PF00014", "fit_potts PF00014.fasta", 1},
  }};
  for (const job& each : jobs) {
    benchmark::RegisterBenchmark(monro::errors::message("programs/", each.name).c_str(),
                                 run_program, each.command, each.needs_data)
        ->Iterations(each.seeds)
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond);
  }
  return true;
}();

}  // namespace
