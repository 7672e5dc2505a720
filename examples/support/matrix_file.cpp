#include <support/matrix_file.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <span>

namespace support {
namespace {

std::optional<double> to_share(std::string cell) {
  if (const auto plain = to_number(cell)) return plain;
  std::ranges::replace(cell, ',', '.');
  if (cell.ends_with('%')) cell.replace(cell.find_last_not_of("% ") + 1, cell.size(), "/100");
  const std::size_t slash = cell.find('/');
  if (slash == std::string::npos) return to_number(cell);
  const auto above = to_number(cell.substr(0, slash)), below = to_number(cell.substr(slash + 1));
  if (!above || !below || !std::isfinite(*above / *below)) return std::nullopt;
  return *above / *below;
}

bool is_word(const std::string& cell) { return !to_share(cell); }

struct text_row {
  std::size_t line;
  std::vector<std::string> cells;

  [[nodiscard]] std::size_t numbers() const {
    return cells.size() - std::ranges::count_if(cells, is_word);
  }
};

// The rows, without empty columns or empty cells at their ends.
std::vector<text_row> rows_of(const std::string& file, std::size_t most) {
  constexpr std::size_t spare = 100;  // for titles, names and margins
  const std::string limit =
      "the matrix is larger than the limit of " + std::to_string(most) + " states";
  std::vector<text_row> rows;
  std::vector<bool> used(most + spare);
  read_table(file, [&](const table_row& row) {
    auto cells = row.cells;
    while (!cells.empty() && cells.back().empty()) cells = cells.first(cells.size() - 1);
    if (cells.empty()) return;
    if (std::max(cells.size(), rows.size()) > most + spare) throw bad_input(file, row.line, limit);
    rows.push_back({row.line, {cells.begin(), cells.end()}});
    for (std::size_t j = 0; j < cells.size(); ++j) used[j] = used[j] || !cells[j].empty();
  });
  if (rows.empty()) throw bad_input(file, 0, "the file holds no matrix");
  for (text_row& row : rows) {
    std::size_t kept = 0;
    for (std::size_t j = 0; j < row.cells.size(); ++j) {
      if (used[j]) std::swap(row.cells[kept++], row.cells[j]);
    }
    row.cells.resize(kept);
  }
  return rows;
}

// Moves a column of row names that stands elsewhere to the front.
void put_names_first(std::vector<text_row>& rows) {
  const auto& last = rows.back().cells;
  const auto at = std::ranges::find_if(last, is_word) - last.begin();
  const std::size_t width = last.size();
  const auto named_there = [&](const text_row& row) {
    return row.cells.size() == width && is_word(row.cells[at]);
  };
  if (rows.back().numbers() + 1 != width || rows.size() + 1 < width || width < 3 ||
      !std::all_of(rows.end() - std::ssize(last) + 1, rows.end(), named_there)) {
    return;
  }
  for (text_row& row : rows) {
    if (!named_there(row)) continue;
    std::rotate(row.cells.begin(), row.cells.begin() + at, row.cells.begin() + at + 1);
  }
}

// Whether the cells count 0, 1, 2, ... or 1, 2, 3, ..., as names of states do and a law does not.
bool count_up(std::span<const std::string> cells) {
  const double first = to_number(cells.front()) == 0.0 ? 0 : 1;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (to_number(cells[i]) != first + static_cast<double>(i)) return false;
  }
  return true;
}

std::vector<std::string> first_cells(std::span<const text_row> rows) {
  std::vector<std::string> cells;
  for (const text_row& row : rows) cells.push_back(row.cells.front());
  return cells;
}

// Whether the last width − 1 rows start with names: words, a count, or what the header repeats.
bool rows_are_named(std::span<const text_row> rows, std::size_t width) {
  if (width < 2 || rows.size() < width - 1) return is_word(rows.back().cells.front());
  const auto names = first_cells(rows.last(width - 1));
  if (rows.size() < width) return std::ranges::all_of(names, is_word) || count_up(names);
  const text_row& above = rows[rows.size() - width];
  if (above.cells.size() == width && above.numbers() == width) return false;
  return std::ranges::all_of(names, is_word) || count_up(names) ||
         (above.cells.size() >= names.size() &&
          std::is_permutation(names.begin(), names.end(), above.cells.end() - std::ssize(names)));
}

// The column names, if the row above the matrix holds them. Any other row above must be a title.
std::vector<std::string> header_of(const std::string& file, std::span<const text_row> above,
                                   std::size_t n, const std::vector<std::string>& row_names) {
  std::vector<std::string> names;
  for (const text_row& row : above) {
    const bool fits = row.cells.size() == n || row.cells.size() == n + 1;
    const bool words = 2 * row.numbers() < std::max(n, row.cells.size());
    if (&row == &above.back() && fits) {
      names.assign(row.cells.end() - static_cast<std::ptrdiff_t>(n), row.cells.end());
      if (words || count_up(names) || std::ranges::is_permutation(names, row_names)) break;
    }
    if (words || row.numbers() < 2) continue;
    throw bad_input(file, row.line,
                    "this row of numbers is one too many for a square matrix of " +
                        std::to_string(n) + " columns");
  }
  return names;
}

// The place of each column among the rows.
std::vector<std::size_t> column_places(const std::string& file, const square_table& table,
                                       const std::vector<std::string>& header) {
  std::map<std::string, std::size_t> row_of;
  for (std::size_t i = 0; i < table.names.size(); ++i) {
    if (row_of.emplace(table.names[i], i).second) continue;
    throw bad_input(file, table.lines[i], "two states have the name " + shown(table.names[i]));
  }
  std::vector<std::size_t> places(table.names.size());
  std::iota(places.begin(), places.end(), 0);
  const bool same_names = std::ranges::is_permutation(header, table.names);
  for (std::size_t j = 0; j < header.size(); ++j) {
    const auto found = row_of.find(header[j]);
    if (found == row_of.end() || found->second == j) continue;
    if (!same_names && !count_up(header)) {
      throw bad_input(file, table.lines[found->second],
                      "state " + shown(header[j]) +
                          " has another place among the columns, and not all names match");
    }
    if (same_names) places[j] = found->second;
  }
  return places;
}

}  // namespace

square_table read_square_table(const std::string& file, std::size_t most) {
  std::vector<text_row> all = rows_of(file, most);
  put_names_first(all);
  const std::size_t width = all.back().cells.size();
  const bool named = rows_are_named(all, width);
  const std::size_t n = width - named;
  if (n == 0 || all.back().numbers() == 0) {
    throw bad_input(file, all.back().line,
                    "the file must end with the matrix's last row, not with " +
                        shown(all.back().cells.front()));
  }
  const auto is_text = [](const text_row& row) { return row.numbers() == 0; };
  const auto height = static_cast<std::size_t>(all.end() - std::ranges::find_if_not(all, is_text));
  if (n > most || height < n) {
    throw bad_input(file, all.back().line,
                    "the matrix has " + std::to_string(n) + " columns and " +
                        std::to_string(height) + " rows; it must be square, of at most " +
                        std::to_string(most) + " states");
  }
  const std::span<const text_row> rows = std::span(all).last(n);
  square_table table{
      named ? first_cells(rows) : std::vector<std::string>{}, {}, std::vector<double>(n * n)};
  for (const text_row& row : rows) {
    table.lines.push_back(row.line);
    if (row.cells.size() == width) continue;
    throw bad_input(file, row.line,
                    "this row has " + std::to_string(row.cells.size()) +
                        " cells, and the last one, on line " + std::to_string(all.back().line) +
                        ", has " + std::to_string(width));
  }
  const auto header = header_of(file, std::span(all).first(all.size() - n), n, table.names);
  if (!named) table.names = header;
  for (std::size_t i = table.names.size(); i < n; ++i) table.names.push_back(std::to_string(i));

  const auto places = column_places(file, table, header);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) {
      const std::string& cell = rows[i].cells[j + named];
      const double value = table.values[i * n + places[j]] = to_share(cell).value_or(-1);
      if (value >= 0) continue;
      throw bad_input(file, rows[i].line,
                      "cell " + std::to_string(j + named + 1) + " is " + shown(cell) +
                          ", not a number of at least 0 in a matrix of " + std::to_string(n) +
                          " rows");
    }
  }
  return table;
}

}  // namespace support
