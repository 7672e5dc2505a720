#pragma once

#include <monro/core/result.hpp>
#include <monro/hooks/trace.hpp>
#include <support/fit_report.hpp>
#include <support/program.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace support {

/// The options, progress, output and exit code that every fit_* program has. Pass it to the fit as
/// a hook, for the trace and the progress line.
class fit_program {
 public:
  std::string file;  ///< The positional argument. Empty asks for simulated data.
  std::uint64_t seed = 0;
  int threads = 0;
  double tolerance = 0.05;

  /// Parses the command line, calls `fit`, prints its report, and returns the exit code.
  int run(int argc, char** argv, const std::string& description, const std::string& file_help,
          std::vector<argument> own_arguments, const std::function<fit_report()>& fit);

  /// Calls the fit proper, whose time is the `seconds` of the output.
  template <class Fit>
  auto timed(Fit fit) {
    started_ = shown_ = clock::now();
    auto outcome = fit();
    seconds_ = std::chrono::duration<double>(clock::now() - started_).count();
    return outcome;
  }

  /// Writes a further output once the result is printed, so that a failure does not lose it.
  void afterwards(std::function<void()> write) { writers_.push_back(std::move(write)); }

  template <monro::Parameter Theta>
  void observe(const monro::step<Theta>& taken) {
    if (!trace_file_.empty() || !plot_file_.empty()) path_.observe(taken);
    if (on_terminal_) show_progress(taken.n, taken.k, monro::coefficients(taken.theta));
  }

 private:
  using clock = std::chrono::steady_clock;

  void show_progress(std::uint64_t n, std::uint64_t k, std::span<const double> theta);

  std::string trace_file_;
  std::string plot_file_;
  std::vector<std::function<void()>> writers_;
  bool json_ = false;
  bool on_terminal_ = false;
  monro::trace path_{{.capacity = 4096}};
  clock::time_point started_;
  clock::time_point shown_;
  double seconds_ = 0;
};

}  // namespace support
