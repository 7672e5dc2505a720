#pragma once

#if defined(_OPENMP)

#include <monro/parallel/stopwatch.hpp>
#include <monro/parallel/thread_team.hpp>

#include <omp.h>

#include <algorithm>
#include <cstddef>
#include <exception>
#include <limits>
#include <mutex>

namespace monro::detail {

/// How long one loop in the code took when it last ran.
struct loop_history {
  double seconds_a_task = std::numeric_limits<double>::infinity();
  stopwatch watch;
  /// Whether whole periods from call to call are short, so that one look at the clock is enough.
  bool frequent = false;
};

/// One call of a `thread_executor`. Each calling thread has a team of its own, as in OpenMP. Teams
/// and histories decide only where tasks run, and so have no part in a result.
class shared_loop {
 public:
  /// `range(i, end)` runs tasks and advances i, which it leaves at one that throws.
  template <class Range>
  explicit shared_loop(const Range& range)
      : range_(&range), run_range_([](const void* erased, std::size_t& i, std::size_t end) {
          (*static_cast<const Range*>(erased))(i, end);
        }) {}

  [[nodiscard]] static bool may_start() { return !confined_ && omp_in_parallel() == 0; }

  void run(std::size_t threads, std::size_t count, loop_history& history) {
    const double gain_a_task = history.seconds_a_task - seconds_to_move_a_task;
    if (gain_a_task * static_cast<double>(count) < seconds_worth_sharing) {
      run_while_short(count, history);
    }
    if (first_ < count) {
      share(std::min(threads, count - first_), count);
      history.seconds_a_task = seconds_a_task_;
      history.frequent = false;
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  /// Handing a loop to another core and back takes about half of this.
  static constexpr double seconds_worth_sharing = 2e-6;
  /// A task's state and result are a few cache lines, each about 100 ns from a distant core.
  static constexpr double seconds_to_move_a_task = 0.5e-6;

  /// Whether this thread is in a task, or has outlived its team.
  static inline thread_local bool confined_ = false;

  /// While it lives, loops on this thread stay on it. As in a parallel region, that includes those
  /// of OpenMP, such as Eigen's.
  struct confinement {
    int offered = omp_get_max_threads();
    confinement() {
      confined_ = true;
      omp_set_num_threads(1);
    }
    ~confinement() {
      confined_ = false;
      omp_set_num_threads(offered);
    }
  };

  /// Runs the first task, and unless that shows that they have grown, the others.
  void run_while_short(std::size_t count, loop_history& history) {
    const confinement here;
    const bool timed = !history.frequent;
    if (timed) history.frequent = history.watch.lap() < seconds_worth_sharing / 2;
    run_range_(range_, first_, 1);
    const double lap = history.watch.lap();
    if (lap >= seconds_worth_sharing) return;
    run_range_(range_, first_, count);
    if (timed)
      history.seconds_a_task = (lap + history.watch.seconds()) / static_cast<double>(count);
  }

  void share(std::size_t threads, std::size_t end) {
    if (omp_get_proc_bind() != omp_proc_bind_false) {
      // OMP_PROC_BIND ties this thread to one core, which any thread that it started would inherit.
#pragma omp parallel for num_threads(static_cast <int>(threads)) schedule(guided)
      for (std::size_t i = first_; i < end; ++i) run_claim(this, i, i + 1);
      return;
    }
    static thread_local struct owner {
      thread_team team;
      ~owner() { confined_ = true; }
    } own;
    own.team.share(threads, first_, end, run_claim, this);
  }

  static void run_claim(void* loop, std::size_t first, std::size_t end) noexcept {
    shared_loop& self = *static_cast<shared_loop*>(loop);
    const confinement here;
    std::size_t i = first;
    try {
      if (first != self.first_) return self.run_range_(self.range_, i, end);
      const stopwatch watch;
      self.run_range_(self.range_, i, end);
      self.seconds_a_task_ = watch.seconds() / static_cast<double>(end - first);
    } catch (...) {
      const std::lock_guard lock(self.failing_);
      if (i > self.failed_) return;
      self.failed_ = i;
      self.failure_ = std::current_exception();
    }
  }

  const void* range_;
  void (*run_range_)(const void* range, std::size_t& i, std::size_t end);
  std::size_t first_ = 0;  ///< Of the tasks that are left to share.
  double seconds_a_task_ = std::numeric_limits<double>::infinity();
  std::mutex failing_;
  std::size_t failed_ = std::numeric_limits<std::size_t>::max();
  std::exception_ptr failure_;
};

}  // namespace monro::detail

#endif
