#include <monro/math/require.hpp>
#include <support/grid_file.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>
#include <unordered_map>
#include <variant>

namespace support {
namespace {

using monro::errors::message;
using cell_span = std::span<const std::string>;

bool is_word(const std::string& cell) {
  return !cell.empty() && !is_missing(cell) && !to_number(cell);
}

cell_span without_empty_end(cell_span cells) {
  while (!cells.empty() && cells.back().empty()) cells = cells.first(cells.size() - 1);
  return cells;
}

// Consecutive numbers.
bool counts_up(cell_span cells) {
  double next = cells.empty() ? 0 : to_number(cells[0]).value_or(0);
  return std::ranges::all_of(cells, [&](const auto& cell) { return to_number(cell) == next++; });
}

// The first rows of a file, which show where its sites begin.
class opening {
 public:
  static constexpr std::size_t enough = 16;

  std::vector<std::vector<std::string>> rows;
  std::vector<std::size_t> lines;
  std::size_t first_row = 0;
  std::size_t first_column = 0;

  void find_sites(const std::string& file) {
    const cell_span body = rows.back();
    const bool numeric = std::ranges::none_of(body.subspan(body.size() > 1 ? 1 : 0), is_word);
    while (first_row + 1 < rows.size() && is_heading(rows[first_row], numeric)) ++first_row;
    while (std::all_of(rows.begin() + static_cast<std::ptrdiff_t>(first_row), rows.end(),
                       [&](const auto& row) {
                         return row.size() > first_column + 1 && row[first_column].empty();
                       })) {
      ++first_column;
    }
    // R and pandas leave the name of the row names' column empty, or leave it out.
    const cell_span names = first_row > 0 ? cell_span(rows[first_row - 1]) : cell_span();
    const auto column = cells_of_column(first_column);
    const bool unnamed =
        names.size() == body.size()
            ? names[first_column].empty()
            : first_row > 0 && names.size() + 1 == body.size() && counts_up(column);
    if (body.size() > first_column + 1 &&
        (unnamed || (numeric && std::ranges::all_of(column, is_word)))) {
      ++first_column;
    } else if (names.size() == body.size() && body.size() > 1 && column.size() > 1 &&
               counts_up(column)) {
      throw bad_input(file, lines[first_row],
                      "the first column looks like row names, not sites; remove it");
    }
    refuse_doubtful_names(file);
  }

 private:
  [[nodiscard]] std::ptrdiff_t occurrences(const std::string& cell) const {
    std::ptrdiff_t count = 0;
    for (std::size_t r = first_row; r < rows.size(); ++r)
      count += std::ranges::count(rows[r], cell);
    return count;
  }

  [[nodiscard]] std::vector<std::string> cells_of_column(std::size_t c) const {
    std::vector<std::string> column;
    for (std::size_t r = first_row; r < rows.size(); ++r) {
      column.push_back(c < rows[r].size() ? rows[r][c] : "");
    }
    return column;
  }

  [[nodiscard]] bool is_heading(cell_span row, bool numeric) const {
    const cell_span body = rows.back();
    if (row.size() > 1 && row[0].empty() && !body[0].empty() && counts_up(row.subspan(1)))
      return true;
    // Names differ from each other, where a row of sites repeats its labels.
    const std::set<std::string> distinct(row.begin(), row.end());
    if (row.size() == body.size()) {
      const bool named = numeric ? std::ranges::all_of(row.subspan(row.size() > 1 ? 1 : 0), is_word)
                                 : row[0].empty() && !body[0].empty();
      return named && distinct.size() == row.size();
    }
    if (numeric && !is_word(body[0])) {
      return is_word(row[0]) &&
             (row.size() < 4 || 2 * std::ranges::count_if(row, is_word) >= std::ssize(row));
    }
    return occurrences(row.back()) == 1 && occurrences(row[0]) == 1;
  }

  // A first row or column that may be names or may be sites is not guessed at.
  void refuse_doubtful_names(const std::string& file) const {
    const auto looks_like_names = [&](cell_span cells) {
      if (cells.size() < 3 || occurrences(cells.back()) > 1) return false;
      return counts_up(cells) || std::ranges::all_of(cells, [&](const auto& cell) {
               return is_word(cell) && occurrences(cell) == 1;
             });
    };
    const cell_span row = rows[first_row];
    if (row.size() <= first_column) return;
    if (rows.size() > first_row + 1 && looks_like_names(row.subspan(first_column))) {
      throw bad_input(file, lines[first_row],
                      "this row looks like column names, not sites; remove it");
    }
    if (row.size() > first_column + 1 && looks_like_names(cells_of_column(first_column))) {
      throw bad_input(file, lines[first_row],
                      "the first column looks like row names, not sites; remove it");
    }
    if (row.size() == 1 && row[0].size() > 2 &&
        row[0].find_first_not_of("0123456789") == std::string::npos) {
      throw bad_input(file, lines[first_row],
                      shown(row[0]) + " is one cell; put a blank or a comma between sites");
    }
  }
};

class grid_builder {
 public:
  explicit grid_builder(const std::string& file) : file_(file) {}

  void add(std::size_t line, cell_span cells, std::size_t first_column) {
    if (first_column > 0 && first_column <= cells.size()) cells = cells.subspan(first_column);
    if (rows_++ == 0) {
      columns_ = cells.size();
      first_line_ = line;
    }
    if (cells.size() != columns_) {
      throw bad_input(file_, line,
                      message("this row has ", cells.size(), " sites, but line ", first_line_,
                              " has ", columns_, "; write NA for a site outside the region"));
    }
    for (const std::string& cell : cells) {
      auto known = spellings_.find(cell);
      if (known == spellings_.end()) known = spellings_.emplace(cell, code_of(cell, line)).first;
      codes_.push_back(known->second);
    }
  }

  /// An ESRI raster's heading names the number that stands for NA.
  void note_heading(cell_span cells) {
    if (cells.size() == 2 && lower_case(cells[0]) == "nodata_value") no_data_ = to_number(cells[1]);
  }

  labelled_grid finish() {
    if (labels_.empty()) throw bad_input(file_, first_line_, "every site is NA");
    // A lone label is the upper colour, unless it is 0 or negative.
    const auto* lone = std::get_if<double>(&labels_.begin()->first);
    std::vector<std::string> names;
    if (labels_.size() == 1 && (lone == nullptr || *lone > 0)) names.emplace_back("(none)");
    std::array<std::uint8_t, 256> colour{};
    colour[monro::grid::outside] = monro::grid::outside;
    for (const auto& [value, seen] : labels_) {
      colour[seen.code] = static_cast<std::uint8_t>(names.size());
      names.push_back(seen.spelling);
    }
    if (names.size() == 1) names.emplace_back("(none)");
    for (auto& code : codes_) code = colour[code];
    return {monro::grid(rows_, columns_, std::move(codes_)), names};
  }

 private:
  using label = std::variant<double, std::string>;
  struct first_seen {
    std::uint8_t code;
    std::string spelling;
  };

  std::uint8_t code_of(const std::string& cell, std::size_t line) {
    if (is_missing(cell)) return monro::grid::outside;
    if (cell.empty()) {
      throw bad_input(file_, line, "a cell is empty; write NA for a site outside the region");
    }
    const auto number = to_number(cell);
    if (number && number == no_data_) return monro::grid::outside;
    const label value = number ? label(*number) : label(lower_case(cell));
    if (!labels_.empty() && labels_.begin()->first.index() != value.index()) {
      throw bad_input(file_, line,
                      "the labels must be all numbers or all words, but " + shown(cell) +
                          " follows " + shown(labels_.begin()->second.spelling));
    }
    const first_seen next{static_cast<std::uint8_t>(labels_.size()), cell};
    const std::uint8_t code = labels_.emplace(value, next).first->second.code;
    if (code == monro::grid::max_colours) {
      throw bad_input(file_, line, shown(cell) + " is the 17th label, and a grid may have 16");
    }
    return code;
  }

  const std::string& file_;
  std::optional<double> no_data_;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t first_line_ = 0;
  std::vector<std::uint8_t> codes_;
  std::map<label, first_seen> labels_;
  std::unordered_map<std::string, std::uint8_t> spellings_;
};

}  // namespace

labelled_grid read_grid(const std::string& file) {
  opening start;
  grid_builder sites(file);
  const auto begin_sites = [&] {
    start.find_sites(file);
    for (std::size_t r = 0; r < start.first_row; ++r) sites.note_heading(start.rows[r]);
    for (std::size_t r = start.first_row; r < start.rows.size(); ++r) {
      sites.add(start.lines[r], start.rows[r], start.first_column);
    }
  };
  read_table(file, [&](const table_row& row) {
    const cell_span cells = without_empty_end(row.cells);
    if (cells.empty()) return;
    if (start.rows.size() == opening::enough) return sites.add(row.line, cells, start.first_column);
    start.rows.emplace_back(cells.begin(), cells.end());
    start.lines.push_back(row.line);
    if (start.rows.size() == opening::enough) begin_sites();
  });
  if (start.rows.empty()) throw bad_input(file, 1, "the file is empty: it has no row of labels");
  if (start.rows.size() < opening::enough) begin_sites();
  return sites.finish();
}

void write_grid(const std::string& file, const labelled_grid& grid) {
  std::vector<std::string> cells(monro::grid::outside + 1, "NA");
  std::ranges::transform(grid.labels, cells.begin(), [](const auto& label) {
    return to_number(label) ? label : csv_cell(label);
  });
  std::string text;
  for (std::size_t row = 0; row < grid.colours.rows(); ++row) {
    for (std::size_t column = 0; column < grid.colours.columns(); ++column) {
      text.append(cells[grid.colours(row, column)]).push_back(',');
    }
    text.back() = '\n';
  }
  write_file(file, text);
}

}  // namespace support
