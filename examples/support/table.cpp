#include <support/table.hpp>

#include <csv.h>
#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <utility>
#include <vector>

namespace support {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{1} << 30;

std::string text_of(const std::string& file) {
  std::ifstream in(file, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> buffer{};
  while (in.read(buffer.data(), buffer.size()).gcount() > 0) {
    const std::string_view piece(buffer.data(), static_cast<std::size_t>(in.gcount()));
    if (piece.find('\0') != std::string_view::npos) {
      throw bad_input(file, 1, "this is binary or UTF-16, not plain text; save it as UTF-8");
    }
    if (text.append(piece).size() > max_file_bytes) {
      throw bad_input(file, 0, "the file is larger than the limit of 1 GiB");
    }
  }
  if (!in.eof()) throw bad_input(file, 0, std::string("cannot be read: ") + std::strerror(errno));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

// A comment has a word of three characters or more. #N/A and #topic are cells, and so is a # among
// other short labels.
bool is_comment(std::string_view line) {
  if (!line.starts_with("# ")) return line == "#" || line.starts_with("##");
  return std::search_n(line.begin(), line.end(), 3, ' ', std::not_equal_to<>{}) != line.end();
}

// Calls visit(number, line) for the lines that hold something.
template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
    const std::string_view line(text.begin(), end);
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
    const std::size_t first = line.find_first_not_of(" \t,;\"");
    if (first == std::string_view::npos) continue;
    if (!is_comment(line.substr(first))) visit(number, line);
  }
}

char separator_of(std::string_view text) {
  constexpr std::string_view candidates = ";\t,|";
  std::array<std::size_t, candidates.size()> lines_with{};
  std::size_t lines = 0;
  for_each_line(text, [&](std::size_t, std::string_view line) {
    if (lines == 100) return;
    ++lines;
    line = line.substr(0, line.find_last_not_of(" \t") + 1).substr(line.find_first_not_of(" \t"));
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      const std::size_t at = line.find(candidates[i]);
      const bool pads_a_comma = candidates[i] == '\t' && at < line.size() && line[at - 1] == ',';
      lines_with[i] += at < line.size() && !pads_a_comma ? 1 : 0;
    }
  });
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (2 * lines_with[i] >= lines) return candidates[i];
  }
  return ' ';
}

class splitter {
 public:
  explicit splitter(char separator) : blanks_(separator == ' ') {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator));
  }
  splitter(const splitter&) = delete;
  splitter& operator=(const splitter&) = delete;
  ~splitter() { csv_free(&parser_); }

  /// The cells of a line, or nothing if its quotes do not pair up.
  const std::vector<std::string>* operator()(std::string_view line) {
    cells_.clear();
    const bool whole =
        csv_parse(&parser_, line.data(), line.size(), add, nullptr, this) == line.size();
    return whole && csv_fini(&parser_, add, nullptr, this) == 0 ? &cells_ : nullptr;
  }

 private:
  static void add(void* text, std::size_t size, void* self) {
    auto& split = *static_cast<splitter*>(self);
    if (size > 0) {
      split.cells_.emplace_back(static_cast<const char*>(text), size);
    } else if (!split.blanks_) {
      split.cells_.emplace_back();
    }
  }

  csv_parser parser_{};
  bool blanks_;
  std::vector<std::string> cells_;
};

}  // namespace

bad_input::bad_input(const std::string& file, std::size_t line, const std::string& cause)
    : std::runtime_error((line > 0 ? file + ":" + std::to_string(line) : file) + ": " + cause) {}

void read_table(const std::string& file, const std::function<void(const table_row&)>& visit) {
  const std::string text = text_of(file);
  splitter split(separator_of(text));
  for_each_line(text, [&](std::size_t number, std::string_view line) {
    const auto* cells = split(line);
    if (cells == nullptr) throw bad_input(file, number, "a quotation mark is out of place");
    visit({number, *cells});
  });
}

void read_lines(const std::string& file,
                const std::function<void(std::size_t, std::string_view)>& visit) {
  for_each_line(text_of(file), visit);
}

std::optional<double> to_number(std::string_view cell) {
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  double value = 0;
  const char* last = cell.data() + cell.size();
  const auto [end, error] = fast_float::from_chars(cell.data(), last, value);
  if (error != std::errc{} || end != last || !std::isfinite(value)) return std::nullopt;
  // 1e-400 is not 0.
  if (value == 0 && cell.find_first_of("123456789") < cell.find_first_of("eE")) return std::nullopt;
  return value;
}

std::optional<double> to_decimal(std::string cell) {
  const std::size_t comma = cell.find(',');
  if (comma == std::string::npos) return to_number(cell);
  if (cell.size() == comma + 4 && cell.find_first_not_of("+-0") < comma) return std::nullopt;
  cell[comma] = '.';
  return to_number(cell);
}

bool is_missing(std::string_view cell) {
  const std::string word = lower_case(cell.substr(0, 5));
  return word == "na" || word == "n/a" || word == "#n/a" || word == "nan";
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string csv_cell(std::string_view text) {
  std::string plain(text);
  if (text.find_first_of("=+-@\t\r") == 0) plain.insert(0, 1, '\'');
  std::string cell(2 * plain.size() + 2, '\0');
  cell.resize(csv_write(cell.data(), cell.size(), plain.data(), plain.size()));
  return cell;
}

void write_file(const std::string& file, std::string_view text) {
  write_pieces(file, [&](std::string& piece) { piece = std::exchange(text, {}); });
}

void write_pieces(const std::string& file, const std::function<void(std::string&)>& next) {
  std::ofstream out(file, std::ios::binary);
  for (std::string piece; out && (next(piece), !piece.empty()); piece.clear()) out << piece;
  if (!out.flush()) {
    throw bad_input(file, 0, std::string("cannot be written: ") + std::strerror(errno));
  }
}

std::string shown(std::string_view cell) {
  constexpr std::size_t longest = 24;
  return std::string("'")
      .append(cell.substr(0, longest))
      .append(cell.size() > longest ? "...'" : "'");
}

}  // namespace support
