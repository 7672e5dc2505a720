#pragma once

#include <monro/models/lattice/grid.hpp>

#include <string>
#include <vector>

namespace support {

struct labelled_grid {
  monro::grid colours;
  std::vector<std::string> labels;  ///< By colour, in rising order; at least two.
};

/// Reads a grid of up to 16 labels, all numbers or all words, with NA outside the region. It passes
/// over titles, and column and row names where it is plain that they are not sites.
labelled_grid read_grid(const std::string& file);

/// Writes a grid as CSV.
void write_grid(const std::string& file, const labelled_grid& grid);

}  // namespace support
