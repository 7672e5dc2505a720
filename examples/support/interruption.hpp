#pragma once

#include <array>
#include <csignal>

namespace support {

/// While one exists, SIGINT and SIGTERM are only noted, so that the program can save first, and a
/// file that outgrows its limit is a failed write instead of a fatal signal.
class interruption {
 public:
  interruption();
  interruption(const interruption&) = delete;
  interruption& operator=(const interruption&) = delete;
  ~interruption();

  static bool pending();

  /// Dies of the pending signal, as the parent expects of an interrupted program.
  [[noreturn]] static void end_program();

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGXFSZ};

  std::array<void (*)(int), signals.size()> before_{};
};

}  // namespace support
