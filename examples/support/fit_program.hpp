#pragma once

#include <monro/core/result.hpp>
#include <monro/hooks/trace.hpp>
#include <support/byte_archive.hpp>
#include <support/checkpoint_file.hpp>
#include <support/fit_report.hpp>
#include <support/program.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace support {

/// The options, progress, checkpoints, output and exit code that every fit_* program has.
class fit_program {
 public:
  static constexpr bool ignores_drift = true;

  std::string file;  ///< The positional argument. Empty asks for simulated data.
  std::uint64_t seed = 0;
  int threads = 0;
  std::uint64_t max_moves = 0;  ///< 0 if it was not given.
  double max_seconds = monro::math::infinity;
  double tolerance = 0.05;
  std::string tolerance_help = "The Monte Carlo error to reach, in standard errors";

  /// Parses the command line, calls `fit`, prints its report, and returns the exit code.
  int run(int argc, char** argv, const std::string& description, const std::string& file_help,
          std::vector<argument> own_arguments, const std::function<fit_report()>& fit);

  /// These options of a solver, with the limits and the threads of the command line.
  template <class Options>
  [[nodiscard]] Options limited(Options options) const {
    if (max_moves > 0) options.max_moves = max_moves;
    options.max_seconds = std::max(0.0, max_seconds - (seconds() - seconds_before_));
    if (is_overtaken()) options.max_seconds = 0;
    options.threads = threads;
    return options;
  }

  /// Runs a solver to its end, from the checkpoint if there is one, and returns its fit. The solver
  /// has `serialize(archive)`, and a `run(hook)` that goes on where a hook last stopped it. A
  /// program may complete several, in an order that its arguments and their results decide. Each
  /// gives the next its start, and once it has converged and that is saved, it is not taken up
  /// again. The trace is that of the last one.
  template <class Solver>
  auto complete(Solver&& solver) {
    return timed([&] { return finish(solver); });
  }

  /// The same for a solver that follows the fit proper, and is neither timed nor traced. It
  /// starts afresh whenever the fit has moved.
  template <class Solver>
  auto complete_aside(Solver&& solver) {
    aside_ = true;
    auto fit = finish(solver);
    aside_ = false;
    return fit;
  }

  /// Calls a part of the fit proper, whose time counts in the `seconds` of the output.
  template <class Part>
  auto timed(Part part) {
    if (std::exchange(timing_, true)) return part();
    started_ = clock::now();
    auto outcome = part();
    seconds_ = seconds();
    timing_ = false;
    return outcome;
  }

  /// The time of the fit so far, with that before the checkpoint.
  [[nodiscard]] double seconds() const {
    return seconds_ + (timing_ ? seconds_since(started_) : 0);
  }

  /// Writes a further output once the result is printed, so that a failure does not lose it.
  void afterwards(std::function<void()> write) { writers_.push_back(std::move(write)); }

  template <monro::Parameter Theta>
  void observe(const monro::step<Theta>& taken) {
    fit_has_moved_ = fit_has_moved_ || !aside_;
    if (tracing_ && !aside_) {
      if (taken.n == 1) path_ = empty_trace();
      path_.observe(taken);
    }
    if (on_terminal_ && seconds_since(shown_) >= 0.2) {
      const auto theta = monro::coefficients(taken.theta);
      const auto first = theta.first(std::min<std::size_t>(theta.size(), 4));
      show_progress(taken.n, taken.k, std::vector<double>(first.begin(), first.end()));
    }
  }

  /// Pauses a solver that is being completed, when it is time to save it.
  template <monro::Parameter Theta>
  bool stop(const monro::step<Theta>& /*taken*/) {
    return asked_to_stop_ = saving_ && save_is_due();
  }

 private:
  using clock = std::chrono::steady_clock;

  /// What a solver is to those before it.
  enum class role : std::uint8_t { after_converged, after_unfinished, aside };

  struct erased_solver {
    std::function<monro::status()> run;
    std::function<void(byte_writer&)> save;
    std::function<void(byte_reader&)> load;
  };

  static monro::trace empty_trace() { return monro::trace({.capacity = 4096}); }
  static double seconds_since(clock::time_point then) {
    return std::chrono::duration<double>(clock::now() - then).count();
  }

  template <class Solver>
  auto finish(Solver& solver) {
    std::optional<decltype(solver.run(*this))> fit;
    const auto serialize = [&solver](auto& archive) { solver.serialize(archive); };
    drive({[&] { return fit.emplace(solver.run(*this)).status; }, serialize, serialize});
    return std::move(fit).value();
  }

  void drive(const erased_solver& solver);
  [[nodiscard]] bool save_is_due() const;
  [[nodiscard]] std::optional<role> saved_role(std::size_t stage) const;
  [[nodiscard]] bool is_overtaken() const;
  void load(const erased_solver& solver);
  bool save(const erased_solver& solver);

  void tell(const std::string& text);
  void show_progress(std::uint64_t n, std::uint64_t k, std::span<const double> theta);
  void clear_progress();

  std::string name_;
  std::string trace_file_;
  std::string plot_file_;
  std::vector<std::function<void()>> writers_;
  bool json_ = false;

  monro::trace path_ = empty_trace();
  bool tracing_ = false;
  bool aside_ = false;
  bool on_terminal_ = false;
  bool showing_ = false;
  clock::time_point shown_;

  bool timing_ = false;
  clock::time_point started_;
  double seconds_ = 0;
  double seconds_before_ = 0;  // those of earlier runs

  std::string checkpoint_file_;
  double checkpoint_every_ = 60;
  checkpoint saved_;
  std::size_t stage_ = 0;  // the solvers completed so far
  bool resumed_ = false;
  bool all_converged_ = true;   // of the solvers so far
  bool fit_has_moved_ = false;  // in this run
  bool saving_ = false;
  bool asked_to_stop_ = false;
  clock::time_point last_save_;
  std::string last_fault_;
};

}  // namespace support
