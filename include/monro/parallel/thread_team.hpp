#pragma once

#include <monro/parallel/stopwatch.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

namespace monro::detail {

/// Threads that help their owner with a loop when they have a core to spare. An OpenMP region ends
/// only when all its threads have had a turn, which on busy cores takes milliseconds. Here tasks
/// are claimed from a counter, so the owner waits for no thread that has not begun one. A helper
/// also yields after each loop, so that it loses its core while it holds no task.
class thread_team {
 public:
  /// Runs the tasks from `first` up to `end`.
  using range_function = void (*)(void* loop, std::size_t first, std::size_t end) noexcept;

  static constexpr std::size_t max_threads = 4096;

  thread_team() = default;
  thread_team(const thread_team&) = delete;
  thread_team& operator=(const thread_team&) = delete;
  /// Does not wait for the helpers, which may have no core, or not exist after a `fork`.
  ~thread_team() {
    board_->offer = dismissed;
    wake(asleep_.size());
  }

  /// Runs the tasks from `first` up to `end` on at most `threads` threads, this one among them.
  void share(std::size_t threads, std::size_t first, std::size_t end, range_function run,
             void* loop) {
    while (asleep_.size() + 1 < threads) add_helper();
    board& b = *board_;
    const std::uint64_t all = (end - first) * one_task + threads;
    const std::size_t own = next_claim(all);
    b.run = run;
    b.loop = loop;
    b.end = end;
    b.unfinished.store(end - first - own, std::memory_order_relaxed);
    b.offer = all - own * one_task;
    wake(threads - 1);
    run(loop, first, first + own);
    b.work(0);
    if (b.unfinished == 0) return;
    const stopwatch waiting;
    while (const std::size_t left = b.unfinished) {
      if (waiting.seconds() > owner_spin_seconds) b.unfinished.wait(left);
    }
  }

 private:
  /// Waking a thread takes some microseconds, which is under 1% of this.
  static constexpr double helper_spin_seconds = 1e-3;
  /// The owner does not yield, which would cost it a time slice. A longer wait than this dwarfs the
  /// cost of sleeping, and may be for a helper that needs the owner's core.
  static constexpr double owner_spin_seconds = 200e-6;

  /// An offer is one word: unclaimed tasks × `one_task` + the threads that may claim them.
  static constexpr std::uint64_t one_task = 2 * max_threads;
  static constexpr std::uint64_t dismissed = one_task - 1;

  /// Guided self-scheduling (Polychronopoulos and Kuck): an equal share of what is left.
  static std::size_t next_claim(std::uint64_t offer) {
    return (offer / one_task - 1) / (offer % one_task) + 1;
  }

  static bool is_open_to(std::size_t member, std::uint64_t offer) {
    return offer >= one_task && member < offer % one_task;
  }

  /// The plain members may be read only by a thread that holds an unfinished task.
  struct alignas(128) board {
    std::atomic<std::uint64_t> offer = 0;
    std::atomic<std::size_t> unfinished = 0;
    range_function run = nullptr;
    void* loop = nullptr;
    std::size_t end = 0;

    /// Runs tasks while some are unclaimed, and says whether it ran any.
    bool work(std::size_t member) {
      std::size_t done = 0;
      for (std::uint64_t seen = offer; is_open_to(member, seen);) {
        const std::size_t count = next_claim(seen);
        if (!offer.compare_exchange_weak(seen, seen - count * one_task)) continue;
        const std::size_t first = end - seen / one_task;
        run(loop, first, first + count);
        done += count;
        seen = offer;
      }
      if (done > 0 && unfinished.fetch_sub(done) == done) unfinished.notify_one();
      return done > 0;
    }

    /// The life of a helper.
    void help(std::size_t member, std::atomic<int>& asleep) {
      for (stopwatch idle; offer != dismissed;) {
        if (work(member)) {
          idle = {};
        } else if (idle.seconds() > helper_spin_seconds) {
          asleep = 1;  // before the last look, so that this thread or the owner sees the other
          const std::uint64_t seen = offer;
          if (seen != dismissed && !is_open_to(member, seen)) asleep.wait(1);
          asleep = 0;
          idle = {};
          continue;
        }
        std::this_thread::yield();
      }
    }
  };

  void add_helper() {
    const std::size_t member = asleep_.size() + 1;
    auto asleep = std::make_shared<std::atomic<int>>(0);
    asleep_.reserve(member);
    std::thread([shared = board_, member, asleep] { shared->help(member, *asleep); }).detach();
    asleep_.push_back(asleep);
  }

  void wake(std::size_t helpers) {
    for (std::size_t i = 0; i < helpers; ++i) {
      if (*asleep_[i] != 0 && asleep_[i]->exchange(0) != 0) asleep_[i]->notify_one();
    }
  }

  std::shared_ptr<board> board_ = std::make_shared<board>();
  std::vector<std::shared_ptr<std::atomic<int>>> asleep_;
};

}  // namespace monro::detail
