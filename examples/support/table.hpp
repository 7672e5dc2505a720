#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace support {

/// A fault in what the user gave a program, which then exits with code 2.
class bad_input : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// "FILE:LINE: CAUSE", or "FILE: CAUSE" when line is 0.
  bad_input(const std::string& file, std::size_t line, const std::string& cause);
};

/// One row of a table, with its cells unquoted and trimmed.
struct table_row {
  std::size_t line;  ///< Counted from 1.
  std::span<const std::string> cells;
};

/// Calls `visit` for each row of a UTF-8 file whose cells are separated by tabs, semicolons,
/// commas, bars or blanks: the first of these that half its lines have. It leaves out blank rows
/// and comments, which start with `# ` or `##`. The file may hold up to 1 GiB.
void read_table(const std::string& file, const std::function<void(const table_row&)>& visit);

/// Calls `visit(number, line)` for the lines of such a file that `read_table` would not leave out.
void read_lines(const std::string& file,
                const std::function<void(std::size_t, std::string_view)>& visit);

/// The finite number that is the whole of a cell, written with a decimal point.
std::optional<double> to_number(std::string_view cell);

/// The same with a decimal point or comma, but for 1,234, whose comma may separate thousands.
std::optional<double> to_decimal(std::string cell);

/// Whether a cell says that there is no value: NA, N/A, #N/A or NaN, in any letter case.
bool is_missing(std::string_view cell);

std::string lower_case(std::string_view text);

/// Text as a quoted CSV cell that a spreadsheet will not take for a formula.
std::string csv_cell(std::string_view text);

/// Writes a whole file, or throws `bad_input`.
void write_file(const std::string& file, std::string_view text);

/// The same for a file too large to hold: `next` fills an empty piece, until it leaves one so.
void write_pieces(const std::string& file, const std::function<void(std::string&)>& next);

/// A cell as a message shows it: in quotes, and shortened.
std::string shown(std::string_view cell);

}  // namespace support
