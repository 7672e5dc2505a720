#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace support {

/// A command-line argument: "--name" for an option, or a bare word for a positional one. The
/// variable's value beforehand is the default.
struct argument {
  std::string name;
  std::variant<bool*, int*, std::uint64_t*, double*, std::string*, std::vector<double>*,
               std::vector<std::string>*>
      variable;
  std::string help;
  /// Marks a file to write. Before any work, the program checks that its folder exists and that no
  /// other argument names the same file.
  bool is_output = false;
  /// Marks a file to read. A checkpoint depends on its bytes, and not on its name.
  bool is_input = false;
  /// Unset for what may change when a checkpoint is resumed, such as a time limit. An output may.
  bool affects_result = true;
};

/// The same argument, as one that does not affect the result.
inline argument incidental(argument given) {
  given.affects_result = false;
  return given;
}

/// Parses the command line into the arguments and returns the exit code of `body`. For a bad
/// command line, `bad_input` or `std::invalid_argument`, it prints the cause and returns 2.
int run_program(int argc, char** argv, const std::string& description,
                const std::vector<argument>& arguments, const std::function<int()>& body);

}  // namespace support
