// Runs the benchmarks, and then compares each NAME with NAME_baseline and with the peers'
// NAME_quantlib and NAME_ensmallen, wherever both were run.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace {

/// Passes everything on to the reporter that the command line chose, and keeps the best times.
class comparing_reporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override { return shown_->ReportContext(context); }

  void ReportRuns(const std::vector<Run>& runs) override {
    shown_->ReportRuns(runs);
    for (const Run& run : runs) {
      const bool is_time = run.run_type == Run::RT_Iteration || run.aggregate_name == "median";
      if (!is_time || run.cpu_accumulated_time <= 0) continue;
      const auto items = run.counters.find("items_per_second");
      const double seconds = items != run.counters.end()
                                 ? 1 / items->second.value
                                 : run.cpu_accumulated_time / static_cast<double>(run.iterations);
      double& best = seconds_.try_emplace(run.run_name.function_name, seconds).first->second;
      best = std::min(best, seconds);
    }
  }

  void Finalize() override {
    shown_->Finalize();
    // A table would spoil JSON or CSV.
    if (dynamic_cast<benchmark::ConsoleReporter*>(shown_) == nullptr) return;
    for (const char* rival : {"baseline", "quantlib", "ensmallen"}) compare_with(rival);
  }

 private:
  void compare_with(const std::string& rival) const {
    const std::string suffix = "_" + rival;
    int rows = 0;
    for (const auto& [name, own] : seconds_) {
      const auto other = seconds_.find(name + suffix);
      if (other == seconds_.end()) continue;
      if (rows++ == 0) {
        std::printf("\n%-32s %12s %12s %9s\n", "ns an item, or a call", "monro", rival.c_str(),
                    "speed-up");
      }
      std::printf("%-32s %12.4g %12.4g %9.2f\n", name.c_str(), 1e9 * own, 1e9 * other->second,
                  other->second / own);
    }
    if (rows == 0) std::printf("\n%s: not installed, or not among those run\n", rival.c_str());
  }

  benchmark::BenchmarkReporter* shown_ = benchmark::CreateDefaultDisplayReporter();
  std::map<std::string, double> seconds_;
};

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  comparing_reporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::Shutdown();
}
