#pragma once

#include <monro/math/require.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>

#if defined(_OPENMP)
#include <monro/parallel/shared_loop.hpp>

#include <omp.h>
#endif

namespace monro {

/// The default `Executor`: threads in a build with OpenMP, and otherwise the calling thread. Other
/// threads help only if they get a core and the loop is long enough, so one task must not wait for
/// another. A call from a task, or from an OpenMP region, stays on its thread. If tasks throw, the
/// caller gets the exception of the lowest index, as on one thread.
class thread_executor {
 public:
  static constexpr int max_threads = 4096;

  /// 0 threads means as many as OpenMP offers.
  constexpr explicit thread_executor(int threads = 0) : threads_(threads) {
    detail::require(threads >= 0 && threads <= max_threads, "threads must be from 0 (all) to ",
                    max_threads, ", not ", threads);
  }

  /// The most threads that a call from here would use, this one among them.
  [[nodiscard]] int threads() const {
#if defined(_OPENMP)
    static_assert(max_threads <= detail::thread_team::max_threads);
    if (threads_ != 1 && detail::shared_loop::may_start()) {
      const int wanted = threads_ > 0 ? threads_ : omp_get_max_threads();
      return std::min({wanted, omp_get_thread_limit(), max_threads});
    }
#endif
    return 1;
  }

  template <std::invocable<std::size_t> Task>
  void operator()(std::size_t count, Task&& task) const {
#if defined(_OPENMP)
    if (const int most = count > 1 ? threads() : 1; most > 1) {
      // A lambda's type is its own, so each loop in the code has its own history.
      static thread_local detail::loop_history history;
      const auto run_range = [&task](std::size_t& i, std::size_t end) {
        for (; i < end; ++i) task(i);
      };
      return detail::shared_loop(run_range).run(most, count, history);
    }
#endif
    for (std::size_t i = 0; i < count; ++i) task(i);
  }

 private:
  [[maybe_unused]] int threads_;
};

}  // namespace monro
