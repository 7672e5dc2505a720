#include <monro/math/require.hpp>
#include <support/binary_table.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <span>

namespace support {
namespace {

using monro::errors::message;
using cell_span = std::span<const std::string>;

// −1, 0 or 1.
std::optional<int> level_of(const std::string& cell) {
  if (cell == "0" || cell == "1") return cell[0] - '0';
  const std::string word = lower_case(cell);
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  if (word == "−1") return -1;
  const auto number = to_decimal(cell);
  if (number && (*number == 0 || std::abs(*number) == 1)) return static_cast<int>(*number);
  return std::nullopt;
}

bool is_level(const std::string& cell) { return level_of(cell).has_value(); }

bool is_absent(const std::string& cell) { return cell.empty() || is_missing(cell); }

std::size_t filled(cell_span cells) {
  return cells.size() - static_cast<std::size_t>(std::ranges::count(cells, std::string()));
}

const std::string& first_filled(cell_span cells) {
  return *std::ranges::find_if_not(cells, &std::string::empty);
}

bool is_packed(cell_span cells) {
  return filled(cells) == 1 && first_filled(cells).size() > 1 &&
         first_filled(cells).find_first_not_of("01") == std::string::npos;
}

// Columns that are named 0, 1, 2, ... or 1, 2, 3, ..., perhaps after one with no name.
bool is_numbering(cell_span cells) {
  if (cells[0].empty()) cells = cells.subspan(1);
  if (cells.size() < 3 || !is_level(cells[0])) return false;
  double next = *level_of(cells[0]);
  return std::ranges::all_of(cells, [&](const auto& cell) { return to_number(cell) == next++; });
}

struct kept_row {
  std::size_t line;
  std::vector<std::string> cells;
};

class table_builder {
 public:
  table_builder(const std::string& file, const std::vector<std::string>& excluded)
      : file_(file), excluded_(excluded) {}

  void add(const table_row& row) {
    if (filled(row.cells) == 0) return;
    if (!columns_.empty()) return add_case(row.line, row.cells);
    opening_.push_back({row.line, {row.cells.begin(), row.cells.end()}});
    if (opening_.size() == enough_rows) begin();
  }

  binary_table finish() {
    if (opening_.empty()) throw bad_input(file_, 1, "the file is empty");
    if (columns_.empty()) begin();
    if (table_.rows() == 0) throw bad_input(file_, model_line_, "there is no row below the header");
    std::erase_if(columns_, [](const column& each) { return !each.kept; });
    // A spreadsheet pads its rows with columns that have neither a name nor a cell.
    std::size_t size = 0;
    for (std::size_t i = 0; i < table_.cells.size(); ++i) {
      if (columns_[i % columns_.size()].in_use) table_.cells[size++] = table_.cells[i];
    }
    table_.cells.resize(size);
    for (const column& each : columns_) {
      if (each.in_use) table_.names.push_back(each.name);
    }
    if (table_.names.empty()) throw bad_input(file_, model_line_, "no column is left to read");
    return std::move(table_);
  }

 private:
  static constexpr std::size_t enough_rows = 32;

  struct column {
    std::string name;
    bool in_use;
    bool kept = true;
  };

  // The first rows show where the cases begin and how they are written.
  void begin() {
    const kept_row& typical = opening_[opening_.size() * 3 / 4];
    packed_ = is_packed(typical.cells);
    const std::size_t width = packed_ ? first_filled(typical.cells).size() : typical.cells.size();
    const std::size_t full = packed_ ? width : filled(typical.cells);
    std::size_t first = 0;
    while (&opening_[first] != &typical && is_title(opening_[first].cells, width, full)) ++first;
    model_line_ = opening_[first].line;
    const cell_span top = opening_[first].cells;
    if (is_header(top)) {
      name_columns(top, width, ++first);
    } else {
      const std::size_t size = packed_ ? first_filled(top).size() : top.size();
      name_columns(std::vector<std::string>(size), size, first);
      needed_ = packed_ ? size : std::min(size, width);
    }
    exclude();
    for (; first < opening_.size(); ++first) add_case(opening_[first].line, opening_[first].cells);
  }

  [[nodiscard]] bool is_title(cell_span cells, std::size_t width, std::size_t full) const {
    const std::string& lead = first_filled(cells);
    if (is_missing(lead) || to_number(lead) || is_level(lead)) return false;
    if (packed_) return filled(cells) != width && lead.find_first_of("01") != 0;
    if (filled(cells) == 1) return full > 2 || (full == 2 && cells.size() == 1);
    return cells.size() + 1 < width ||
           (cells.size() > width && !cells.back().empty() && !std::ranges::any_of(cells, is_level));
  }

  [[nodiscard]] bool is_header(cell_span cells) const {
    if (packed_) return filled(cells) > 1;
    return is_numbering(cells) ||
           !(std::ranges::any_of(cells, is_level) || std::ranges::all_of(cells, is_absent));
  }

  // R and pandas leave the name of the row names' column empty, or leave it out.
  void name_columns(cell_span header, std::size_t width, std::size_t first_case) {
    std::set<std::string> leads;
    for (std::size_t r = first_case; r < opening_.size(); ++r) leads.insert(opening_[r].cells[0]);
    const bool row_names = filled(header) > 0 && leads.size() == opening_.size() - first_case &&
                           !std::ranges::all_of(leads, is_level);
    if (row_names && header.size() + 1 == width) columns_.push_back({"", false});
    for (const std::string& name : header) {
      columns_.push_back({name, !name.empty()});
      if (!name.empty()) needed_ = columns_.size();
    }
    columns_[0].kept = !row_names || columns_[0].in_use;
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (columns_[c].name.empty()) columns_[c].name = message("x", c + 1);
    }
  }

  void exclude() {
    for (const std::string& name : excluded_) {
      bool found = false;
      for (column& each : columns_) {
        if (lower_case(each.name) != lower_case(name)) continue;
        each.kept = false;
        found = true;
      }
      if (found) continue;
      throw bad_input(
          file_, model_line_,
          message("there is no column ", shown(name), " to exclude; the columns run from ",
                  shown(columns_.front().name), " to ", shown(columns_.back().name)));
    }
  }

  void add_case(std::size_t line, cell_span cells) {
    if (packed_ && filled(cells) == 1) {
      const std::string& digits = first_filled(cells);
      unpacked_.resize(digits.size());
      for (std::size_t c = 0; c < digits.size(); ++c) unpacked_[c].assign(1, digits[c]);
      cells = unpacked_;
    }
    if (cells.size() < needed_ ||
        filled(cells.subspan(std::min(cells.size(), columns_.size()))) > 0) {
      throw bad_input(file_, line,
                      message("this row has ", cells.size(), " cells, but line ", model_line_,
                              " has ", columns_.size()));
    }
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (!columns_[c].kept) continue;
      const bool empty = c >= cells.size() || cells[c].empty();
      columns_[c].in_use = columns_[c].in_use || !empty;
      table_.cells.push_back(empty ? binary_table::missing : value_of(cells[c], line, c));
    }
    table_.lines.push_back(line);
  }

  std::uint8_t value_of(const std::string& cell, std::size_t line, std::size_t c) {
    const auto level = level_of(cell);
    if (level == 1) return 1;
    if (level && low_line_ == 0) {
      low_ = *level;
      low_line_ = line;
    }
    if (level == low_) return 0;
    if (is_missing(cell)) return binary_table::missing;
    const std::string& name = columns_[c].name;
    const std::string cause =
        level ? message(", but line ", low_line_, " has ", low_,
                        ": write all cells as 0 and 1, or all as -1 and 1, with NA for no value")
              : ", which is not 0, 1, -1, TRUE, FALSE or NA";
    const std::string word = name.find(' ') == std::string::npos ? name : '"' + name + '"';
    throw bad_input(file_, line,
                    message("column ", c + 1, " (", name, ") has ", shown(cell), cause,
                            "; if the column is not binary, pass --exclude ", word));
  }

  const std::string& file_;
  const std::vector<std::string>& excluded_;
  std::vector<kept_row> opening_;
  std::vector<column> columns_;
  std::vector<std::string> unpacked_;
  bool packed_ = false;
  std::size_t model_line_ = 0;  // The header, or else the first case.
  std::size_t needed_ = 0;      // The fewest cells that a row may have.
  int low_ = 0;                 // 0 or −1, as first seen on `low_line_`.
  std::size_t low_line_ = 0;
  binary_table table_;
};

}  // namespace

binary_table read_binary_table(const std::string& file, const std::vector<std::string>& excluded) {
  table_builder builder(file, excluded);
  read_table(file, [&](const table_row& row) { builder.add(row); });
  return builder.finish();
}

std::size_t drop_incomplete(binary_table& table, const std::string& file) {
  binary_table kept{table.names, {}, {}};
  for (std::size_t r = 0; r < table.rows(); ++r) {
    const auto row = std::span(table.cells).subspan(r * kept.names.size(), kept.names.size());
    if (std::ranges::count(row, binary_table::missing) > 0) continue;
    kept.cells.insert(kept.cells.end(), row.begin(), row.end());
    kept.lines.push_back(table.lines[r]);
  }
  if (kept.rows() == 0) throw bad_input(file, 0, "no row is complete");
  std::swap(table, kept);
  return kept.rows() - table.rows();
}

}  // namespace support
