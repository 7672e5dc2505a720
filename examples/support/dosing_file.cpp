#include <monro/math/require.hpp>
#include <support/dosing_file.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string_view>
#include <tuple>

namespace support {
namespace {

using monro::errors::message;

enum column : std::size_t { id, weight, dose, time, concentration, columns };

constexpr std::array<std::array<std::string_view, 3>, columns> spellings{
    {{"subject", "id", "subj"},
     {"wt", "weight", "bw"},
     {"dose", "dose", "dose"},
     {"time", "time", "time"},
     {"conc", "concentration", "dv"}}};

// "Time (h)" is "time".
std::string heading_of(std::string_view cell) {
  cell = cell.substr(0, cell.find_first_of("(["));
  return lower_case(cell.substr(0, cell.find_last_not_of(' ') + 1));
}

// As in "Dose (mg)", where "Dose (mg/kg)" is needed.
bool has_unit_of_mass(const std::string& heading) {
  const std::size_t open = heading.find_first_of("([");
  if (open == std::string::npos) return false;
  const std::string unit = heading.substr(open + 1, heading.find_first_of(")]", open) - open - 1);
  constexpr std::array<std::string_view, 7> masses{"g", "mg", "mcg", "ug", "µg", "μg", "ng"};
  return std::ranges::count(masses, lower_case(unit)) > 0;
}

class study_reader {
 public:
  explicit study_reader(const std::string& file) : file_(file) {}

  void add(const table_row& row) {
    line_ = row.line;
    if (header_.empty()) return try_header(row);
    if (std::ranges::equal(row.cells, header_)) return;
    const auto filled =
        std::ranges::count_if(row.cells.subspan(std::min(row.cells.size(), header_.size())),
                              [](const auto& cell) { return !cell.empty(); });
    if (row.cells.size() <= *std::ranges::max_element(places_) || filled > 0) {
      refuse(
          message("the row has ", row.cells.size(), " cells and the header has ", header_.size()));
    }
    const std::string& name = row.cells[places_[id]];
    if (name.empty() || is_missing(name)) refuse("the subject is missing");
    const std::string& measured = row.cells[places_[concentration]];
    if (measured.empty() || is_missing(measured) || flagged_missing(row)) {
      ++missing_;
      return;
    }
    const double amount = number(row, weight) * number(row, dose);
    subject& owner = subjects_[name];
    if (!owner.samples.empty() && owner.amount != amount) {
      refuse(message("subject ", shown(name),
                     " had another dose or weight in an earlier row; the model has one dose"));
    }
    owner.amount = amount;
    owner.samples.push_back({number(row, time), number(row, concentration)});
  }

  study finish() {
    if (header_.empty()) {
      line_ = nearest_line_;
      refuse(message("no header has the columns Subject, Wt, Dose, Time and conc", lacking_));
    }
    study result{{}, missing_};
    for (auto& [name, each] : subjects_) {
      std::ranges::sort(each.samples);
      result.subjects.push_back(std::move(each));
    }
    std::ranges::sort(result.subjects, {},
                      [](const subject& s) { return std::tie(s.amount, s.samples); });
    return result;
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const { throw bad_input(file_, line_, cause); }

  // Rows above the header are titles.
  void try_header(const table_row& row) {
    std::size_t found = 0;
    std::string lacking = "; this row lacks";
    for (std::size_t c = 0; c < columns; ++c) {
      const auto names_it = [c](const std::string& cell) {
        return std::ranges::count(spellings[c], heading_of(cell)) > 0;
      };
      const auto count = std::ranges::count_if(row.cells, names_it);
      if (count > 1) refuse(message("two columns could be '", spellings[c][0], "'"));
      if (count == 0) lacking += message(" '", spellings[c][0], "'");
      found += count;
      places_[c] = std::ranges::find_if(row.cells, names_it) - row.cells.begin();
    }
    if (found == columns) take_header(row);
    if (found > most_found_)
      std::tie(most_found_, nearest_line_, lacking_) = std::tie(found, line_, lacking);
  }

  void take_header(const table_row& row) {
    header_.assign(row.cells.begin(), row.cells.end());
    flag_place_ = std::ranges::find(header_, "mdv", heading_of) - header_.begin();
    if (has_unit_of_mass(header_[places_[dose]])) {
      refuse(message("column ", shown(header_[places_[dose]]),
                     " is a whole dose, and the model multiplies it by the weight; divide it by "
                     "the weight, and call it Dose (mg/kg), say"));
    }
  }

  // NONMEM's tables hold a placeholder, often 0, for the concentration of a row whose MDV is 1.
  [[nodiscard]] bool flagged_missing(const table_row& row) const {
    if (flag_place_ >= std::min(row.cells.size(), header_.size())) return false;
    const std::string& cell = row.cells[flag_place_];
    if (cell.empty() || cell == ".") return false;
    const double flag = to_decimal(cell).value_or(-1);
    if (flag != 0 && flag != 1)
      refuse(message(shown(cell), " in column ", shown(header_[flag_place_]), " must be 0 or 1"));
    return flag == 1;
  }

  [[nodiscard]] double number(const table_row& row, column c) const {
    const std::string& cell = row.cells[places_[c]];
    const auto fault = [&](const char* cause) {
      return message(shown(cell), " in column ", shown(header_[places_[c]]), cause);
    };
    if (cell.starts_with('<'))
      refuse(
          fault(" is censored, which the model does not allow for; write NA to leave the row out"));
    const auto value = to_decimal(cell);
    if (!value) refuse(fault(" is not a plain number such as 1234.5"));
    if (std::abs(*value) > 1e30) refuse(fault(" is beyond the limit of 1e30"));
    if (c == time && *value < 0) refuse(fault(" is before the dose, which is at time 0"));
    if (c < time && *value <= 0) refuse(fault(" must be positive"));
    return *value;
  }

  const std::string& file_;
  std::size_t line_ = 0;
  std::vector<std::string> header_;
  std::array<std::size_t, columns> places_{};
  std::size_t flag_place_ = 0;  // of MDV, or past the header
  std::size_t most_found_ = 0;
  std::size_t nearest_line_ = 0;
  std::string lacking_;
  std::map<std::string, subject> subjects_;
  std::size_t missing_ = 0;
};

}  // namespace

study read_study(const std::string& file) {
  study_reader reader(file);
  read_table(file, [&reader](const table_row& row) { reader.add(row); });
  return reader.finish();
}

}  // namespace support
