#pragma once

#include <monro/core/concepts.hpp>

#include <cstddef>

namespace monro {

/// An executor over processes that share no memory and all run the same program. Its
/// `spread(count, work, results)` gives each process a range of the tasks, as `work(first, end)`,
/// and then copies to every process whatever `results(archive, i)` archives for task i. Its plain
/// call stays within one process.
template <class E>
concept SpreadingExecutor = Executor<E> && requires {
  requires E::spans_processes;
};

namespace detail {

/// Runs `task(i)` for each i < count, after which this process has the results of all of them.
/// With `in_turn`, the tasks of one process run on its calling thread.
template <Executor E, class Task, class Results>
void run_and_share(const E& executor, std::size_t count, Task&& task,
                   [[maybe_unused]] Results&& results, bool in_turn = false) {
  const auto work = [&](std::size_t first, std::size_t end) {
    if (in_turn) {
      for (std::size_t i = first; i < end; ++i) task(i);
    } else {
      executor(end - first, [&](std::size_t i) { task(first + i); });
    }
  };
  if constexpr (SpreadingExecutor<E>) {
    executor.spread(count, work, results);
  } else {
    work(0, count);
  }
}

}  // namespace detail
}  // namespace monro
