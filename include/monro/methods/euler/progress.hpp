#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <utility>

namespace monro {

/// Where an Euler run stands. It makes one or more passes, each over fresh paths on one grid, and a
/// pair of paths counts as one.
struct euler_progress {
  std::uint64_t pass = 0;     ///< Counted from 1.
  std::uint64_t steps = 0;    ///< Of each path in this pass.
  std::uint64_t paths = 0;    ///< Made so far in this pass,
  std::uint64_t planned = 0;  ///< of this many.
};

/// Is called after each block of paths, on any of the threads but on one at a time. It returns
/// `true` to stop the run, and is then not called again until the run goes on.
using euler_callback = std::function<bool(const euler_progress&)>;

namespace detail {

/// Shares an `euler_callback` among the threads.
class euler_monitor {
 public:
  explicit euler_monitor(euler_callback callback) : callback_(std::move(callback)) {}

  [[nodiscard]] bool stopped() const { return stopped_.load(std::memory_order_relaxed); }

  void start_pass(std::uint64_t steps, std::uint64_t made, std::uint64_t planned) {
    progress_ = {progress_.pass + 1, steps, made, planned};
  }

  void add(std::uint64_t paths) {
    if (!callback_) return;
    const std::lock_guard lock(mutex_);
    if (stopped()) return;
    progress_.paths += paths;
    try {
      stopped_ = callback_(progress_);
    } catch (...) {
      stopped_ = true;  // so that the other threads end too
      throw;
    }
  }

 private:
  euler_callback callback_;
  euler_progress progress_;
  std::mutex mutex_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace detail
}  // namespace monro
