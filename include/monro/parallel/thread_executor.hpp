#pragma once

#include <monro/math/require.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <exception>

#if defined(_OPENMP)
#include <omp.h>
#endif

namespace monro {

/// The default `Executor`: OpenMP threads, or the calling thread in a build without OpenMP. If
/// tasks throw, the caller gets the exception of the lowest index, as on one thread.
class thread_executor {
 public:
  static constexpr int max_threads = 4096;

  /// 0 threads means as many as OpenMP offers.
  constexpr explicit thread_executor(int threads = 0) : threads_(threads) {
    detail::require(threads >= 0 && threads <= max_threads, "threads must be from 0 (all) to ",
                    max_threads, ", not ", threads);
  }

  template <std::invocable<std::size_t> Task>
  void operator()(std::size_t count, Task&& task) const {
#if defined(_OPENMP)
    const int offered = threads_ > 0 ? threads_ : omp_get_max_threads();
    const auto team = static_cast<int>(std::min(count, static_cast<std::size_t>(offered)));
    if (team > 1) return in_parallel(team, count, task);
#endif
    for (std::size_t i = 0; i < count; ++i) task(i);
  }

 private:
#if defined(_OPENMP)
  template <class Task>
  static void in_parallel(int team, std::size_t count, Task& task) {
    std::exception_ptr failure;
    std::size_t failed = count;
#pragma omp parallel for num_threads(team) schedule(guided)
    for (std::size_t i = 0; i < count; ++i) {
      try {
        task(i);
      } catch (...) {
#pragma omp critical(monro_task_failure)
        if (i < failed) {
          failed = i;
          failure = std::current_exception();
        }
      }
    }
    if (failure) std::rethrow_exception(failure);
  }
#endif

  [[maybe_unused]] int threads_;
};

}  // namespace monro
