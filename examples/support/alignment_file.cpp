#include <monro/math/require.hpp>
#include <support/alignment_file.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <array>
#include <set>
#include <string_view>

namespace support {
namespace {

using monro::errors::message;

struct record {
  std::size_t line;
  std::string name;
  std::string letters = {};
};

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_insertion(char c) { return is_lower(c) || c == '.'; }
char upper(char c) { return is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c; }

void note(alignment& found, std::size_t rows, const std::string& rule) {
  if (rows > 0) found.notes.push_back(message(rule, ": ", rows, rows == 1 ? " row" : " rows"));
}

std::vector<record> read_records(const std::string& file, alignment& found) {
  std::vector<record> records;
  std::size_t titles = 0;
  std::size_t annotations = 0;
  bool in_annotation = false;
  const std::string marks = found.alphabet + "-.*";
  read_lines(file, [&](std::size_t number, std::string_view line) {
    line.remove_prefix(line.find_first_not_of(" \t"));
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    if (line[0] == '>') {
      const std::string_view word = line.substr(0, line.find_first_of(" \t"));
      in_annotation = word == ">ss_pred" || word == ">ss_conf" || word == ">ss_dssp" ||
                      word == ">sa_dssp" || word == ">Consensus";
      annotations += in_annotation;
      if (!in_annotation) records.push_back({number, std::string(line.substr(1))});
    } else if (in_annotation) {
      return;
    } else if (records.empty()) {
      titles += line[0] != ';' && line[0] != '#';
    } else if (line[0] != ';') {
      for (const char c : line) {
        if (c == ' ' || c == '\t') continue;
        if (!is_upper(upper(c)) && marks.find(c) == std::string::npos) {
          throw bad_input(file, number,
                          shown(line) + " has a character that is not a letter or gap");
        }
        records.back().letters += c;
      }
    }
  });
  if (records.empty()) {
    throw bad_input(
        file, 0, "no sequence has a header that starts with >, so this is not FASTA, A2M or A3M");
  }
  note(found, titles, "text above the first header was passed over");
  note(found, annotations, "structure or consensus annotation was left out");
  return records;
}

// Lower case and dots are insertions if that leaves an alignment, and else letters and gaps.
void keep_columns(const std::string& file, std::vector<record>& records, alignment& found) {
  bool any_upper = false;
  for (record& each : records) {
    const bool ends_in_stop =
        each.letters.ends_with('*') && found.alphabet.find('*') == std::string::npos;
    if (ends_in_stop) each.letters.pop_back();
    any_upper = any_upper || std::ranges::any_of(each.letters, is_upper);
  }
  const auto matches = [](const record& each) {
    return each.letters.size() - std::ranges::count_if(each.letters, is_insertion);
  };
  const auto first_unlike = [&](auto width) {
    const auto usual = width(records[0]);
    return std::ranges::find_if(records, [&](const record& each) { return width(each) != usual; });
  };
  const auto by_matches = first_unlike(matches);
  const auto by_letters = first_unlike([](const record& each) { return each.letters.size(); });
  const bool insertions = any_upper && by_matches == records.end();
  if (!insertions && by_letters != records.end()) {
    const bool plain = !any_upper || by_letters > by_matches;
    const record& odd = plain ? *by_letters : *by_matches;
    throw bad_input(file, odd.line,
                    message(shown(odd.name), " has ", plain ? odd.letters.size() : matches(odd),
                            " columns and the first row has ",
                            plain ? records[0].letters.size() : matches(records[0]),
                            "; the sequences must be aligned"));
  }
  std::size_t changed = 0;
  for (record& each : records) {
    changed += std::ranges::any_of(each.letters, is_insertion);
    if (insertions) std::erase_if(each.letters, is_insertion);
    for (char& c : each.letters) c = c == '.' ? '-' : upper(c);
  }
  note(found, changed,
       insertions ? "lower case and dots were left out as insertions"
                  : "lower case was read as upper case, and dots as gaps");
}

std::string alphabet_of(const std::vector<record>& records) {
  std::array<std::size_t, 256> count{};
  for (const record& each : records) {
    for (const char c : each.letters) ++count[static_cast<unsigned char>(c)];
  }
  std::size_t bases = 0;
  std::size_t letters = 0;
  for (const char c : std::string_view("ACGTUN")) bases += count[c];
  for (char c = 'A'; c <= 'Z'; ++c) letters += count[c];
  if (10 * bases < 9 * letters) return alphabet_named("protein");
  return alphabet_named(count['T'] > count['U'] ? "dna" : "rna");
}

void encode(std::vector<record>& records, unknown_letter rule, alignment& found) {
  const bool rna = found.alphabet == alphabet_named("rna");
  const bool nucleic = rna || found.alphabet == alphabet_named("dna");
  const char own = rna ? 'U' : 'T';
  const char other = rna ? 'T' : 'U';
  const auto instead = static_cast<std::uint8_t>(
      rule == unknown_letter::gap ? found.alphabet.find('-') : alignment::missing);
  std::size_t translated = 0;
  std::size_t with_unknown = 0;
  std::set<char> unknown;
  for (record& each : records) {
    if (nucleic && each.letters.find(other) != std::string::npos) {
      std::ranges::replace(each.letters, other, own);
      ++translated;
    }
    bool known = true;
    for (const char c : each.letters) {
      const std::size_t state = found.alphabet.find(c);
      found.cells.push_back(state == std::string::npos ? instead : std::uint8_t(state));
      if (state != std::string::npos) continue;
      unknown.insert(c);
      known = false;
    }
    with_unknown += !known;
    if (known || rule != unknown_letter::drop_row) {
      found.names.push_back(std::move(each.name));
    } else {
      found.cells.resize(found.cells.size() - found.columns);
      ++found.dropped;
    }
  }
  note(found, translated, std::string{other} + " was read as " + own);
  note(found, with_unknown,
       message("letters outside the alphabet (", std::string(unknown.begin(), unknown.end()), ") ",
               rule == unknown_letter::drop_row ? "had their row dropped"
               : rule == unknown_letter::gap    ? "were read as gaps"
                                                : "were read as missing"));
}

}  // namespace

std::string alphabet_named(const std::string& text) {
  const std::string name = lower_case(text);
  if (name == "protein") return "-ACDEFGHIKLMNPQRSTVWY";
  if (name == "rna") return "-ACGU";
  if (name == "dna") return "-ACGT";
  std::string letters = text;
  for (char& c : letters) c = upper(c);
  const bool printable = std::ranges::all_of(letters, [](char c) { return c > ' ' && c <= '~'; });
  if (letters.size() < 2 || letters.size() > 32 || !printable ||
      letters.find_first_of(".>,;#\"") != std::string::npos ||
      std::set(letters.begin(), letters.end()).size() < letters.size()) {
    throw bad_input("the alphabet " + shown(text) +
                    " is not protein, rna, dna, or 2 to 32 different characters other than . > , ; "
                    "# and \"");
  }
  return letters;
}

alignment read_alignment(const std::string& file, const std::string& alphabet,
                         unknown_letter rule) {
  alignment found;
  found.alphabet = alphabet;
  std::vector<record> records = read_records(file, found);
  keep_columns(file, records, found);
  if (records[0].letters.empty()) throw bad_input(file, 0, "it has no sequence");
  found.columns = records[0].letters.size();
  if (alphabet.empty()) found.alphabet = alphabet_of(records);
  if (rule == unknown_letter::gap && found.alphabet.find('-') == std::string::npos) {
    throw bad_input("the alphabet has no gap (-) for unknown letters to become");
  }
  encode(records, rule, found);
  if (found.names.empty()) {
    throw bad_input(file, 0, found.notes.back() + ", which is all; see --alphabet and --unknown");
  }
  return found;
}

}  // namespace support
