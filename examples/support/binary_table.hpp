#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace support {

/// Cases in rows, and variables with two values in columns.
struct binary_table {
  static constexpr std::uint8_t missing = 255;

  std::vector<std::string> names;   ///< From the header, or x1, x2, ... by place in the file.
  std::vector<std::uint8_t> cells;  ///< Row by row: 0, 1, or `missing`.
  std::vector<std::size_t> lines;   ///< Where each row is in the file.

  [[nodiscard]] std::size_t rows() const { return lines.size(); }
};

/// Reads cells that are 0 and 1, −1 and +1, or FALSE and TRUE, or rows of packed digits such as
/// 01101. NA and empty cells are missing. A title, a header, and a first column of row names with
/// no name of its own may be there. `excluded` names columns to leave out, in any letter case.
/// Throws `bad_input` with the line and the column of any other cell.
binary_table read_binary_table(const std::string& file,
                               const std::vector<std::string>& excluded = {});

/// Leaves out the rows with a missing cell, and returns how many. Throws `bad_input` if that is
/// all.
std::size_t drop_incomplete(binary_table& table, const std::string& file);

}  // namespace support
