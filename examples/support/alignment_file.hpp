#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace support {

/// The letters of "protein", "rna" or "dna", with the gap first, or else the text itself in upper
/// case. Throws `bad_input` unless that is 2 to 32 different printable characters.
std::string alphabet_named(const std::string& text);

/// What becomes of a letter that is not in the alphabet.
enum class unknown_letter { drop_row, missing, gap };

struct alignment {
  static constexpr std::uint8_t missing = 255;

  std::string alphabet;
  std::size_t columns = 0;
  std::size_t dropped = 0;
  std::vector<std::string> names;   ///< The headers of the rows that are kept.
  std::vector<std::uint8_t> cells;  ///< Row by row, places in the alphabet.
  std::vector<std::string> notes;   ///< Each rule that applied, and to how many rows.
};

/// Reads FASTA, A2M or A3M. An empty alphabet asks for protein, RNA or DNA, by the letters.
alignment read_alignment(const std::string& file, const std::string& alphabet = "",
                         unknown_letter rule = unknown_letter::drop_row);

}  // namespace support
