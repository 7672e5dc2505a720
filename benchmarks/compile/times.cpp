// What it costs a user to compile, at -O3 -march=native with no macro and no precompiling. The time
// is the compiler's processor time, and `units` is its ratio to that of programs/unit.cpp.
#include <monro/math/require.hpp>

#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

namespace {

const std::filesystem::path headers = MONRO_SOURCE_DIR "/include/monro";
const std::filesystem::path programs = MONRO_SOURCE_DIR "/benchmarks/compile/programs";

double seconds_of_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

/// Compiles a program, or an empty one that includes a header.
double seconds_once(const std::filesystem::path& file) {
  const bool is_header = file.extension() == ".hpp";
  const std::string command =
      monro::errors::message(MONRO_COMPILE " -o /dev/null -c ", is_header ? "-include '" : "'",
                             file.string(), is_header ? "' -x c++ /dev/null" : "'");
  const double before = seconds_of_children();
  if (std::system(command.c_str()) != 0) throw std::runtime_error("this failed: " + command);
  return seconds_of_children() - before;
}

/// The better of two, since the first may have to read the headers from disk.
double seconds(const std::filesystem::path& file) {
  return std::min(seconds_once(file), seconds_once(file));
}

double unit() {
  static const double measured = seconds(programs / "unit.cpp");
  return measured;
}

/// A header costs no more than one that includes it, so only those that none includes are timed.
/// That leaves out monro.hpp, which has its own row, and the header that needs MPI.
std::filesystem::path dearest_header() {
  const std::string directive = "#include <monro/";
  std::set<std::filesystem::path> candidates;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(headers)) {
    if (entry.path().extension() == ".hpp") candidates.insert(entry.path());
  }
  candidates.erase(headers / "monro.hpp");
  candidates.erase(headers / "parallel/mpi_executor.hpp");
  for (const auto& header : std::set(candidates)) {
    std::ifstream text(header);
    for (std::string line; std::getline(text, line);) {
      if (!line.starts_with(directive)) continue;
      candidates.erase(headers / line.substr(directive.size(), line.find('>') - directive.size()));
    }
  }
  std::pair<double, std::filesystem::path> dearest;
  for (const auto& header : candidates) dearest = std::max(dearest, {seconds_once(header), header});
  return dearest.second;
}

template <class Measure>
void add(const std::string& name, Measure measure) {
  const auto run = [measure](benchmark::State& state) {
    for ([[maybe_unused]] auto _ : state) {
      try {
        const double taken = measure(state);
        state.SetIterationTime(taken);
        state.counters["units"] = taken / unit();
      } catch (const std::runtime_error& error) {
        return state.SkipWithError(error.what());
      }
    }
  };
  benchmark::RegisterBenchmark(("compile/" + name).c_str(), run)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

[[maybe_unused]] const bool registered = [] {
  add("unit", [](benchmark::State&) { return unit(); });
  add("monro.hpp", [](benchmark::State&) { return seconds(headers / "monro.hpp"); });
  add("dearest_header", [](benchmark::State& state) {
    const auto header = dearest_header();
    state.SetLabel(header.lexically_relative(headers).string());
    return seconds(header);
  });
  for (const std::string name : {"solve", "maximum_likelihood"}) {
    add(name, [name](benchmark::State&) { return seconds(programs / (name + ".cpp")); });
  }
  return true;
}();

}  // namespace
