#pragma once

#include <array>
#include <string>
#include <vector>

namespace support {

struct curve {
  enum class style { line, dashed, points };

  std::string label;  ///< Curves with one label share a colour and an entry in the legend.
  std::vector<std::array<double, 2>> points = {};
  style drawn = style::line;
};

struct panel {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<curve> curves = {};
  bool log_x = false;
  bool log_y = false;
};

/// Draws the panels into an SVG file with gnuplot, up to three in a row. Throws `bad_input` if
/// gnuplot is missing or the file cannot be written.
void plot(const std::string& file, const std::vector<panel>& panels);

}  // namespace support
