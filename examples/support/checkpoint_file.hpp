#pragma once

#include <support/program.hpp>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// The file of `--checkpoint`, whose format is in docs/checkpoints.md. Every fault is a `bad_input`
/// that names the file and the cause.
namespace support {

/// What a saved state belongs to, as names and values.
using fingerprint = std::vector<std::pair<std::string, std::string>>;

struct checkpoint {
  fingerprint made_by;
  std::string build = {};
  /// The last saved state of each solver of the program, or nothing if it was never saved.
  std::vector<std::string> stages = {};
};

/// Keeps other runs away from a checkpoint, and shows at once that its folder can be written.
class checkpoint_lock {
 public:
  explicit checkpoint_lock(const std::string& file);
  checkpoint_lock(const checkpoint_lock&) = delete;
  checkpoint_lock& operator=(const checkpoint_lock&) = delete;
  ~checkpoint_lock();

 private:
  std::string name_;
  int descriptor_;
};

/// What decides the bits that a program computes. Any build can load the state that another saved.
std::string this_build();

/// The program, the bytes of its inputs and the arguments that affect its result. Simulated data
/// depends on the build, which is then a part of it too.
fingerprint fingerprint_of(const std::string& program, const std::vector<argument>& arguments);

/// The checkpoint in a file, which must have the fingerprint of this run; or an empty one if there
/// is no file. An option that is newer than the file counts there as having its default.
checkpoint open_checkpoint(const std::string& file, const std::string& program,
                           const std::vector<argument>& arguments, const fingerprint& defaults);

/// The checkpoint in these bytes of a file.
checkpoint parse_checkpoint(const std::string& file, std::string_view bytes);

/// The bytes that go before this body in a file.
std::string header_for(std::string_view body);

/// Replaces the file. Whenever that fails, or the machine does, the file is the old one or the new.
void write_checkpoint(const std::string& file, const checkpoint& saved);

}  // namespace support
