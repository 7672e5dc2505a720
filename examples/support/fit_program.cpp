#include <monro/math/require.hpp>
#include <monro/solver/field_archive.hpp>
#include <support/fit_program.hpp>
#include <support/interruption.hpp>
#include <support/plot.hpp>
#include <support/table.hpp>

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <new>

namespace support {
namespace {

using monro::errors::message;

// A fit that ends in an early stage has traced only the first of its parameters.
std::size_t traced_among(const std::vector<std::string>& names, const monro::trace& path) {
  return path.size() == 0 ? names.size() : std::min(names.size(), path.theta(0).size());
}

void write_trace(const std::string& file, const monro::trace& path,
                 const std::vector<std::string>& names) {
  std::string text = "step,k,moves,gain";
  for (std::size_t j = 0; j < traced_among(names, path); ++j) text += ',' + csv_cell(names[j]);
  for (std::size_t i = 0; i < path.size(); ++i) {
    text += message("\n", path[i].n, ",", path[i].k, ",", path[i].moves, ",", path[i].gain);
    for (const double value : path.theta(i)) text += message(",", value);
  }
  write_file(file, text + '\n');
}

// The paths of the first parameters, then k.
void plot_trace(const std::string& file, const monro::trace& path,
                const std::vector<std::string>& names, const fit_report& report) {
  if (path.size() == 0) throw bad_input(file, 0, "the fit made no step, so there is none to plot");
  const auto over_steps = [&](const std::string& label, auto value, curve::style drawn) {
    curve line{label, {}, drawn};
    for (std::size_t i = 0; i < path.size(); ++i) {
      line.points.push_back({static_cast<double>(path[i].n), static_cast<double>(value(i))});
    }
    return line;
  };
  std::vector<panel> panels;
  for (std::size_t j = 0; j < std::min<std::size_t>(traced_among(names, path), 17); ++j) {
    const auto iterate = [&](std::size_t i) { return path.theta(i)[j]; };
    const auto result = [&](std::size_t) {
      return report.traced.empty() ? report.theta[j] : iterate(path.size() - 1);
    };
    panels.push_back({names[j],
                      "step",
                      "",
                      {over_steps("iterate", iterate, curve::style::line),
                       over_steps("result", result, curve::style::dashed)}});
  }
  const auto length = [&](std::size_t i) { return path[i].k; };
  panels.push_back(
      {"averaging length", "step", "", {over_steps("k", length, curve::style::points)}});
  panels.back().log_y = true;
  plot(file, panels);
}

// What the program adds to the state of a solver. Version 1 began with the seconds.
template <class Archive, class Role>
std::optional<std::uint64_t> archive_stage(Archive& archive, double& seconds, bool& traced,
                                           monro::trace& path, Role& role) {
  return monro::saving::archive_state(archive, [&](monro::saving::field_archive& fields) {
    fields.named("role seconds traced trace", role, seconds, traced, path);
  });
}

}  // namespace

int fit_program::run(int argc, char** argv, const std::string& description,
                     const std::string& file_help, std::vector<argument> own_arguments,
                     const std::function<fit_report()>& fit) {
  const bool trains = std::ranges::count(own_arguments, "--max-sweeps", &argument::name) > 0;
  const char* const budget = trains ? "--max-moves" : "--max-moves,--max-sweeps";
  own_arguments.insert(
      own_arguments.end(),
      {argument{.name = "FILE",
                .variable = &file,
                .help = file_help + ". Without one, data is simulated from known parameters",
                .is_input = true},
       {"--seed", &seed, "The same seed gives the same result"},
       incidental({"--threads", &threads, "How many threads to use; by default all"}),
       incidental({"--tolerance", &tolerance, tolerance_help}),
       incidental({budget, &max_moves,
                   "The most sweeps of all the chains together; 0 leaves it to the fit"}),
       incidental({"--max-seconds", &max_seconds, "The most time for this run of the fit"}),
       incidental({"--json", &json_, "Print one JSON object in place of the table"}),
       {"--trace", &trace_file_, "Write the steps of the fit to this CSV file", true},
       {"--plot", &plot_file_, "Draw the steps of the fit into this SVG file", true},
       {"--checkpoint", &checkpoint_file_,
        "Save the fit to this file now and then and when interrupted, and resume from it", true},
       incidental({"--checkpoint-every", &checkpoint_every_, "The seconds between two saves"})});
  name_ = std::filesystem::path(argv[0]).filename();
  const fingerprint defaults = fingerprint_of(name_, own_arguments);
  return run_program(argc, argv, description, own_arguments, [&] {
    on_terminal_ = isatty(STDERR_FILENO) == 1;
    tracing_ = !trace_file_.empty() || !plot_file_.empty();
    monro::errors::require_non_negative("--checkpoint-every", checkpoint_every_);
    monro::errors::require(max_seconds >= 0, "--max-seconds must be at least 0, not ", max_seconds);
    std::optional<checkpoint_lock> lock;
    if (!checkpoint_file_.empty()) {
      if (std::filesystem::is_symlink(checkpoint_file_)) {
        checkpoint_file_ = std::filesystem::weakly_canonical(checkpoint_file_);
      }
      lock.emplace(checkpoint_file_);
      saved_ = open_checkpoint(checkpoint_file_, name_, own_arguments, defaults);
      if (std::exchange(saved_.build, this_build()) != this_build()) {
        tell("another build saved the checkpoint, so the bits may differ from an unbroken run's");
      }
    }
    last_save_ = shown_ = clock::now();
    const fit_report report = fit();
    clear_progress();
    // The result goes first, so that a file that cannot be written does not lose it.
    (json_ ? print_json : print_table)(report, seconds_);
    if (std::fflush(stdout) != 0) throw bad_input("the result could not be written");
    for (const auto& write : writers_) write();
    const auto& traced = report.traced.empty() ? report.names : report.traced;
    if (!trace_file_.empty()) write_trace(trace_file_, path_, traced);
    if (!plot_file_.empty()) plot_trace(plot_file_, path_, traced, report);
    using enum monro::status;
    return report.status == converged || report.status == completed ? 0 : 1;
  });
}

void fit_program::drive(const erased_solver& solver) {
  if (checkpoint_file_.empty()) {
    solver.run();
    return;
  }
  const interruption signals;
  const std::optional<role> own = saved_role(stage_), next = saved_role(stage_ + 1);
  const bool is_another = own && (own == role::aside) != aside_;
  if (!is_another && !(aside_ && fit_has_moved_)) load(solver);
  monro::status outcome{};
  saving_ = true;
  for (bool paused = true; paused;) {
    outcome = solver.run();
    paused = outcome == monro::status::stopped && std::exchange(asked_to_stop_, false);
    if (fit_has_moved_ && next && next != role::after_converged) saved_.stages.resize(stage_ + 1);
    // A signal that comes during the save is answered after the next step.
    const bool interrupted = interruption::pending();
    const bool kept = save(solver);
    if (!interrupted) continue;
    tell(kept ? "interrupted; the same command resumes from " + checkpoint_file_ : "interrupted");
    interruption::end_program();
  }
  saving_ = asked_to_stop_ = false;
  all_converged_ = all_converged_ && (outcome == monro::status::converged || is_overtaken());
  ++stage_;
}

bool fit_program::save_is_due() const {
  return interruption::pending() || seconds_since(last_save_) >= checkpoint_every_;
}

// Nothing is known of a stage that is not there, is damaged, or is of version 1.
std::optional<fit_program::role> fit_program::saved_role(std::size_t stage) const {
  if (stage >= saved_.stages.size()) return std::nullopt;
  role found{};
  try {
    byte_reader archive(saved_.stages[stage]);
    const auto describe = [&found](auto& fields) { fields.named("role", found); };
    if (!monro::saving::archive_state(archive, describe)) return found;
  } catch (const std::invalid_argument&) {  // `load` reports it
  }
  return std::nullopt;
}

bool fit_program::is_overtaken() const { return saved_role(stage_ + 1) == role::after_converged; }

// A solver that had ended is loaded too, for its result.
void fit_program::load(const erased_solver& solver) {
  if (stage_ >= saved_.stages.size() || saved_.stages[stage_].empty()) return;
  double spent = 0;
  bool traced = false;
  role saved_as{};
  monro::trace path = empty_trace();
  try {
    byte_reader archive(saved_.stages[stage_]);
    if (const auto first = archive_stage(archive, spent, traced, path, saved_as)) {
      spent = std::bit_cast<double>(*first);
      archive(traced, path);
    }
    solver.load(archive);
    archive.expect_end();
  } catch (const std::exception& error) {
    throw bad_input(checkpoint_file_, 0, message("does not fit this run: ", error.what()));
  }
  if (!std::exchange(resumed_, true)) tell("resuming from " + checkpoint_file_);
  if (aside_) return;
  seconds_before_ += spent - seconds();
  seconds_ = spent;
  started_ = clock::now();
  path_ = std::move(path);
  if (tracing_ && !traced) tell("the checkpoint has no trace, so it starts from here");
  tracing_ = tracing_ || traced;
}

bool fit_program::save(const erased_solver& solver) {
  std::string fault;
  try {
    std::string bytes;
    byte_writer archive(bytes);
    double spent = seconds();
    role own = aside_           ? role::aside
               : all_converged_ ? role::after_converged
                                : role::after_unfinished;
    archive_stage(archive, spent, tracing_, path_, own);
    solver.save(archive);
    saved_.stages.resize(std::max(saved_.stages.size(), stage_ + 1));
    saved_.stages[stage_] = std::move(bytes);
    write_checkpoint(checkpoint_file_, saved_);
  } catch (const bad_input& error) {
    fault = error.what();
  } catch (const std::bad_alloc&) {
    fault = checkpoint_file_ + ": there is not enough memory to save";
  }
  if (!fault.empty() && fault != last_fault_) tell(fault + "; any earlier checkpoint is kept");
  last_fault_ = fault;
  last_save_ = clock::now();
  return fault.empty();
}

void fit_program::tell(const std::string& text) {
  clear_progress();
  std::fprintf(stderr, "%s: %s\n", name_.c_str(), text.c_str());
}

void fit_program::clear_progress() {
  if (std::exchange(showing_, false)) std::fputs("\r\033[K", stderr);
}

void fit_program::show_progress(std::uint64_t n, std::uint64_t k, std::span<const double> theta) {
  shown_ = clock::now();
  showing_ = true;
  std::fprintf(stderr, "\r\033[K%.1f s, %s", seconds(),
               message("step ", n, ", k = ", k, ":").c_str());
  for (const double value : theta) std::fprintf(stderr, " %.4g", value);
}

}  // namespace support
