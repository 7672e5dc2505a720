#include <support/plot.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <sstream>

namespace support {
namespace {

// A gnuplot string in single quotes, where only a quote or a line end has a meaning.
std::string literal(const std::string& text) {
  std::string result = "'";
  for (const char c : text) {
    if (c == '\'') result += c;
    result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  }
  return result + "'";
}

void draw(std::ostream& script, const panel& shown) {
  script << "set title " << literal(shown.title) << "\nset xlabel " << literal(shown.x_label)
         << "\nset ylabel " << literal(shown.y_label) << "\nunset logscale\n"
         << (shown.log_x ? "set logscale x\n" : "") << (shown.log_y ? "set logscale y\n" : "");
  std::vector<std::string> labels;
  std::ostringstream data;
  data.precision(12);
  const char* lead = "plot ";
  for (const curve& each : shown.curves) {
    if (each.points.empty()) continue;
    const auto colour = std::ranges::find(labels, each.label) - labels.begin();
    const bool is_new = colour == std::ssize(labels);
    if (is_new) labels.push_back(each.label);
    const char* style = each.drawn == curve::style::points   ? "points pt 7 ps 0.5"
                        : each.drawn == curve::style::dashed ? "lines lw 1.5 dt 2"
                                                             : "lines lw 1.5";
    script << lead << "'-' with " << style << " lc " << colour + 1 << " title "
           << literal(is_new ? each.label : "");
    lead = ", ";
    for (const auto& [x, y] : each.points) data << x << ' ' << y << '\n';
    data << "e\n";
  }
  script << '\n' << data.str();
}

}  // namespace

void plot(const std::string& file, const std::vector<panel>& panels) {
  const std::size_t columns = panels.size() == 4 ? 2 : std::clamp<std::size_t>(panels.size(), 1, 3);
  const std::size_t rows = (panels.size() + columns - 1) / columns;
  std::ostringstream script;
  // The path is absolute because gnuplot runs a name that starts with '|' as a command.
  script << "set encoding utf8\nset terminal svg noenhanced background 'white' font 'sans,12' size "
         << 480 * columns << ',' << 380 * rows << "\nset output "
         << literal(std::filesystem::absolute(file)) << "\nset grid\nset key below\n"
         << "set multiplot layout " << rows << ',' << columns << '\n';
  for (const panel& each : panels) draw(script, each);
  script << "unset multiplot\n";

  const auto previous = std::signal(SIGPIPE, SIG_IGN);
  std::FILE* gnuplot = popen("gnuplot 2>/dev/null", "w");
  const bool sent = gnuplot != nullptr && std::fputs(script.str().c_str(), gnuplot) >= 0;
  const bool drawn = gnuplot != nullptr && pclose(gnuplot) == 0;
  std::signal(SIGPIPE, previous);
  if (!sent || !drawn) {
    throw bad_input(file, 0,
                    "could not be drawn; plots need gnuplot (Debian: gnuplot-nox) and a file that "
                    "can be written");
  }
}

}  // namespace support
