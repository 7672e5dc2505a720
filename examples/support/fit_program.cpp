#include <monro/math/require.hpp>
#include <support/fit_program.hpp>
#include <support/plot.hpp>
#include <support/table.hpp>

#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace support {
namespace {

using monro::detail::message;

void write_trace(const std::string& file, const monro::trace& path,
                 const std::vector<std::string>& names) {
  std::string text = "step,k,moves,gain";
  for (const auto& name : names) text += ',' + csv_cell(name);
  for (std::size_t i = 0; i < path.size(); ++i) {
    text += message("\n", path[i].n, ",", path[i].k, ",", path[i].moves, ",", path[i].gain);
    for (const double value : path.theta(i)) text += message(",", value);
  }
  write_file(file, text + '\n');
}

// The paths of the first parameters, then k.
void plot_trace(const std::string& file, const monro::trace& path, const fit_report& report) {
  if (path.size() == 0) throw bad_input(file, 0, "the fit made no step, so there is none to plot");
  const auto over_steps = [&](const std::string& label, auto value, curve::style drawn) {
    curve line{label, {}, drawn};
    for (std::size_t i = 0; i < path.size(); ++i) {
      line.points.push_back({static_cast<double>(path[i].n), static_cast<double>(value(i))});
    }
    return line;
  };
  std::vector<panel> panels;
  for (std::size_t j = 0; j < std::min<std::size_t>(report.names.size(), 17); ++j) {
    const auto iterate = [&](std::size_t i) { return path.theta(i)[j]; };
    const auto result = [&](std::size_t) { return report.theta[j]; };
    panels.push_back({report.names[j],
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

}  // namespace

int fit_program::run(int argc, char** argv, const std::string& description,
                     const std::string& file_help, std::vector<argument> own_arguments,
                     const std::function<fit_report()>& fit) {
  own_arguments.insert(
      own_arguments.end(),
      {{"FILE", &file, file_help + ". Without one, data is simulated from known parameters"},
       {"--seed", &seed, "The same seed gives the same result"},
       {"--threads", &threads, "How many threads to use; by default all"},
       {"--tolerance", &tolerance, "The Monte Carlo error to reach, in standard errors"},
       {"--json", &json_, "Print one JSON object in place of the table"},
       {"--trace", &trace_file_, "Write the steps of the fit to this CSV file", true},
       {"--plot", &plot_file_, "Draw the steps of the fit into this SVG file", true}});
  return run_program(argc, argv, description, own_arguments, [&] {
    on_terminal_ = isatty(STDERR_FILENO) == 1;
    const fit_report report = fit();
    if (shown_ != started_) std::fputs("\r\033[K", stderr);
    // The result goes first, so that a file that cannot be written does not lose it.
    (json_ ? print_json : print_table)(report, seconds_);
    if (std::fflush(stdout) != 0) throw bad_input("the result could not be written");
    for (const auto& write : writers_) write();
    if (!trace_file_.empty()) write_trace(trace_file_, path_, report.names);
    if (!plot_file_.empty()) plot_trace(plot_file_, path_, report);
    return report.status == monro::status::converged ? 0 : 1;
  });
}

void fit_program::show_progress(std::uint64_t n, std::uint64_t k, std::span<const double> theta) {
  const auto now = clock::now();
  if (now - shown_ < std::chrono::milliseconds(200)) return;
  shown_ = now;
  std::fprintf(stderr, "\r\033[K%.1f s, %s", std::chrono::duration<double>(now - started_).count(),
               message("step ", n, ", k = ", k, ":").c_str());
  for (const double value : theta.first(std::min<std::size_t>(theta.size(), 4))) {
    std::fprintf(stderr, " %.4g", value);
  }
}

}  // namespace support
