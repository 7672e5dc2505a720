#include <support/interruption.hpp>

#include <atomic>
#include <cstddef>
#include <cstdlib>

namespace support {
namespace {

std::atomic<int> received = 0;  // by any thread

void note(int signal) { received = signal; }

}  // namespace

interruption::interruption() {
  for (std::size_t i = 0; i < signals.size(); ++i) {
    before_[i] = std::signal(signals[i], signals[i] == SIGXFSZ ? SIG_IGN : note);
    // A shell makes its background jobs ignore SIGINT, and they should go on doing so.
    if (before_[i] == SIG_IGN) std::signal(signals[i], SIG_IGN);
  }
}

interruption::~interruption() {
  for (std::size_t i = 0; i < signals.size(); ++i) std::signal(signals[i], before_[i]);
}

bool interruption::pending() { return received != 0; }

void interruption::end_program() {
  std::signal(received, SIG_DFL);
  std::raise(received);
  std::_Exit(128 + received);
}

}  // namespace support
