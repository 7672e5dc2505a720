#include <monro/math/require.hpp>
#include <monro/models/pairwise/memory.hpp>
#include <support/alignment_file.hpp>
#include <support/parameter_file.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>
#include <string_view>

namespace support {
namespace {

using monro::pairwise_graph;
using monro::errors::append;
using monro::errors::message;

// One line at a time, since the file of a long protein is past the limit for tables.
class entry_reader {
 public:
  explicit entry_reader(const std::string& file) : file_(file), in_(file, std::ios::binary) {}

  bool next() {
    while (in_.getline(text_.data(), static_cast<std::streamsize>(text_.size()))) {
      ++line_;
      const std::string_view text(text_.data(), std::size_t(in_.gcount()) - (in_.eof() ? 0 : 1));
      if (text.find_first_not_of('\r', text.find('\r')) != text.npos)
        refuse("lines must end in LF or CRLF");
      split(text);
      if (count_ == 0 || words_[0].starts_with('#')) continue;
      const bool is_j = words_[0] == "J" || words_[0] == "j";
      const bool is_h = words_[0] == "h" || words_[0] == "H";
      if (!is_j && !is_h && !began_) continue;
      if ((is_j && count_ == 6) || (is_h && count_ == 4)) return began_ = true;
      refuse("expected 'J i j A C value' or 'h i A value'");
    }
    if (in_.eof()) return false;
    ++line_;
    if (in_.gcount() > 0) refuse("the line is too long; lines must end in LF or CRLF");
    throw bad_input(file_, 0, std::string("cannot be read: ") + std::strerror(errno));
  }

  [[nodiscard]] bool is_field() const { return count_ == 4; }

  [[nodiscard]] std::size_t site(std::size_t word, std::size_t sites) const {
    if (const auto found = index(word, sites)) return *found;
    refuse(message(shown(words_[word]), " is not a site from 0 to ", sites - 1));
  }

  [[nodiscard]] char letter(std::size_t word) const {
    if (words_[word].size() > 1) refuse(shown(words_[word]) + " is no letter; see --alphabet");
    return static_cast<char>(std::toupper(static_cast<unsigned char>(words_[word][0])));
  }

  [[nodiscard]] int state(std::size_t word, const std::string& alphabet) const {
    const std::size_t place =
        words_[word].size() == 1 ? alphabet.find(letter(word)) : alphabet.npos;
    if (place != alphabet.npos) return static_cast<int>(place);
    if (const auto found = index(word, alphabet.size())) return static_cast<int>(*found);
    refuse(shown(words_[word]) + " is not in the alphabet " + alphabet);
  }

  [[nodiscard]] float value() const {
    const auto number = to_number(words_[count_ - 1]);
    if (number && std::abs(*number) < 1e30) return static_cast<float>(*number);
    refuse(shown(words_[count_ - 1]) + " is not a finite number");
  }

  [[noreturn]] void refuse(const std::string& cause) const { throw bad_input(file_, line_, cause); }

 private:
  void split(std::string_view rest) {
    if (line_ == 1 && rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
    const auto is_blank = [](char c) {
      return c == ' ' || c == '\t' || c == '\r' || c == ',' || c == ';' || c == '"';
    };
    auto first = rest.begin();
    for (count_ = 0; count_ < words_.size(); ++count_) {
      first = std::find_if_not(first, rest.end(), is_blank);
      if (first == rest.end()) break;
      words_[count_] = {first, std::find_if(first, rest.end(), is_blank)};
      first += std::ssize(words_[count_]);
    }
  }

  [[nodiscard]] std::optional<std::size_t> index(std::size_t word, std::size_t end) const {
    const double number = to_number(words_[word]).value_or(-1);
    if (number < 0 || number >= double(end) || number != std::floor(number)) return std::nullopt;
    return static_cast<std::size_t>(number);
  }

  const std::string& file_;
  std::ifstream in_;
  std::array<char, 4096> text_{};
  std::array<std::string_view, 7> words_;
  std::size_t count_ = 0;
  std::size_t line_ = 0;
  bool began_ = false;
};

// The fields come last, and tell the shape.
potts_model read_shape(const std::string& file, std::string alphabet, double max_bytes) {
  std::string letters;
  std::size_t sites = 0;
  std::size_t fields = 0;
  for (entry_reader entry(file); entry.next();) {
    if (!entry.is_field()) continue;
    ++fields;
    sites = std::max(sites, entry.site(1, pairwise_graph::max_sites) + 1);
    if (alphabet.empty() && letters.find(entry.letter(2)) == std::string::npos) {
      letters += entry.letter(2);
    }
  }
  if (fields == 0) throw bad_input(file, 0, "it has no line 'h i A value'; is it cut short?");
  if (alphabet.empty()) alphabet = alphabet_named(letters);
  if (fields != sites * alphabet.size()) {
    throw bad_input(file, 0,
                    message(sites, " sites with the letters ", alphabet, " need ",
                            sites * alphabet.size(), " h lines, and it has ", fields));
  }
  const auto states = static_cast<int>(alphabet.size());
  monro::require_pairwise_memory(sites, pairwise_graph::pairs(sites), states, max_bytes);
  return {std::move(alphabet), pairwise_graph(sites, states)};
}

}  // namespace

void write_parameters(const std::string& file, const potts_model& model) {
  const pairwise_graph& graph = model.graph;
  const auto add_lines = [&](std::string& piece, const std::string& lead, Eigen::Index at) {
    for (const char letter : model.alphabet) {
      piece.append(lead).append({letter, ' '});
      append(piece, model.theta[at++]);
      piece += '\n';
    }
  };
  write_pieces(file, [&, e = std::size_t{0}, i = std::size_t{0}](std::string& piece) mutable {
    if (e < graph.edges().size()) {
      const std::string lead = message("J ", graph.edges()[e].i, " ", graph.edges()[e].j, " ");
      for (int a = 0; a < graph.states(); ++a) {
        add_lines(piece, lead + model.alphabet[a] + ' ', graph.coupling(e, a));
      }
      ++e;
    } else if (i < graph.sites()) {
      add_lines(piece, message("h ", i, " "), graph.field(i));
      ++i;
    }
  });
}

potts_model read_parameters(const std::string& file, std::string alphabet, double max_bytes) {
  potts_model model = read_shape(file, std::move(alphabet), max_bytes);
  const pairwise_graph& graph = model.graph;
  model.theta.setConstant(graph.parameters(), std::numeric_limits<float>::quiet_NaN());
  entry_reader entry(file);
  while (entry.next()) {
    const std::size_t i = entry.site(1, graph.sites());
    Eigen::Index at = 0;
    if (entry.is_field()) {
      at = graph.field(i, entry.state(2, model.alphabet));
    } else {
      const std::size_t j = entry.site(2, graph.sites());
      const int a = entry.state(3, model.alphabet);
      const int b = entry.state(4, model.alphabet);
      if (i == j) entry.refuse("a site has no coupling with itself");
      at = i < j ? graph.coupling(graph.edge_from(i, j), a, b)
                 : graph.coupling(graph.edge_from(j, i), b, a);
    }
    const float value = entry.value();
    if (!std::isnan(model.theta[at]) && (entry.is_field() || model.theta[at] != value)) {
      entry.refuse("an earlier line gave this parameter already");
    }
    model.theta[at] = value;
  }
  if (graph.fields_of(model.theta).hasNaN()) {
    throw bad_input(file, 0, "it must be read twice, so it cannot be a pipe");
  }
  model.theta = model.theta.array().isNaN().select(0, model.theta);
  return model;
}

}  // namespace support
