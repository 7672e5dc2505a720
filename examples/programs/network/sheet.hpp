#pragma once

#include <support/table.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace network_input {

/// The rows of a file, with the checks that name a line.
class sheet {
 public:
  struct row {
    std::size_t line = 0;
    std::vector<std::string> cells = {};

    [[nodiscard]] std::ptrdiff_t filled() const {
      return std::ssize(cells) - std::ranges::count(cells, "");
    }

    /// Where the first of these names stands, in any letter case.
    [[nodiscard]] std::optional<std::size_t> find(
        std::initializer_list<std::string_view> names) const {
      for (const auto name : names) {
        const auto at = std::ranges::find(cells, support::lower_case(name), support::lower_case);
        if (at != cells.end()) return at - cells.begin();
      }
      return std::nullopt;
    }
  };

  row header;
  std::vector<row> rows;

  explicit sheet(std::string file) : file_(std::move(file)) {
    support::read_table(file_, [&](const support::table_row& read) {
      rows.push_back({read.line, {read.cells.begin(), read.cells.end()}});
    });
    if (rows.empty()) refuse({1}, "the file is empty");
  }

  [[noreturn]] void refuse(const row& at, const std::string& cause) const {
    throw support::bad_input(file_, at.line, cause);
  }

  /// Takes this row as the header, and drops the titles above it and its repetitions below.
  void start_below(std::vector<row>::iterator found) {
    header = *found;
    rows.erase(rows.begin(), found);
    std::erase_if(rows, [&](const row& each) { return each.cells == header.cells; });
    for (row& each : rows) {
      while (each.cells.size() > header.cells.size() && each.cells.back().empty())
        each.cells.pop_back();
      // A short row may lack a cell anywhere, and R leaves out the heading of its row names.
      if (each.cells.size() > header.cells.size() || std::ssize(each.cells) < header.filled()) {
        refuse(each, "the row has " + std::to_string(each.cells.size()) +
                         " cells and the header has " + std::to_string(header.cells.size()));
      }
    }
  }

  /// The place of a column that the header is known to have.
  [[nodiscard]] std::size_t column(const std::string& name) const {
    if (std::ranges::count(header.cells, support::lower_case(name), support::lower_case) > 1) {
      refuse(header, "two columns are named " + support::shown(name));
    }
    return header.find({name}).value_or(0);
  }

  [[nodiscard]] const std::string& cell(const row& in, std::size_t column) const {
    if (column >= in.cells.size() || in.cells[column].empty() ||
        support::is_missing(in.cells[column])) {
      refuse(in, "a value is missing in column " + heading(column));
    }
    const std::string& text = in.cells[column];
    if (text.starts_with('#') && (text.ends_with('!') || text.ends_with('?'))) {
      refuse(in,
             support::shown(text) + " in column " + heading(column) + " is a spreadsheet error");
    }
    return text;
  }

  [[nodiscard]] double number(const row& in, std::size_t column) const {
    const std::string& text = cell(in, column);
    const double value = support::to_decimal(text).value_or(HUGE_VAL);
    if (value != 0 && (std::abs(value) > 1e100 || std::abs(value) < 1e-100)) {
      refuse(in, support::shown(text) + " in column " + heading(column) +
                     " is not a plain number such as 1234.5, of size 1e-100 to 1e100");
    }
    return value;
  }

 private:
  [[nodiscard]] std::string heading(std::size_t column) const {
    return column < header.cells.size() ? support::shown(header.cells[column])
                                        : std::to_string(column + 1);
  }

  std::string file_;
};

}  // namespace network_input
