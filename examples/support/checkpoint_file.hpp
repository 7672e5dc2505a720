#pragma once

#include <support/program.hpp>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// The file of `--checkpoint`, whose format is in docs/checkpoints.md. Every fault is a `bad_input`
/// that names the file and the cause.
namespace support {

/// Everything that the bits of a result depend on, as names and values.
using fingerprint = std::vector<std::pair<std::string, std::string>>;

struct checkpoint {
  fingerprint made_by;
  /// The last saved state of each solver of the program, or nothing if it was never saved.
  std::vector<std::string> stages = {};
};

/// The program, its build, the bytes of its inputs and the arguments that affect its result.
fingerprint fingerprint_of(const std::string& program, const std::vector<argument>& arguments);

/// The checkpoint in a file, which must have this fingerprint; or an empty one if there is no file.
checkpoint open_checkpoint(const std::string& file, const fingerprint& expected);

/// The checkpoint in these bytes of a file.
checkpoint parse_checkpoint(const std::string& file, std::string_view bytes);

/// Replaces the file. Whenever that fails, or the machine does, the file is the old one or the new.
void write_checkpoint(const std::string& file, const checkpoint& saved);

}  // namespace support
