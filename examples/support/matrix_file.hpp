#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace support {

/// A square table of numbers that are at least 0, whose rows and columns are the same things.
struct square_table {
  std::vector<std::string> names;  ///< From the file, or else "0", "1", ...
  std::vector<std::size_t> lines;  ///< Where each row stands in the file.
  std::vector<double> values;      ///< Row by row.
};

/// Reads a table with or without a title, column names and row names. Columns that have the rows'
/// names in another order are put in the rows' order. A number may also be written 1/3, 25% or
/// 0,25. Throws `bad_input` for anything else, and for more than `most` columns of numbers.
square_table read_square_table(const std::string& file, std::size_t most);

}  // namespace support
