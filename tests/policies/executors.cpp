#include <monro/parallel/thread_executor.hpp>
#include <support/catch.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#if defined(_OPENMP)
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace {

using monro::thread_executor;

// Long enough for a loop to be shared.
void pause_a_task() { std::this_thread::sleep_for(std::chrono::microseconds(20)); }

bool runs_each_once(const thread_executor& executor, std::size_t count, bool slowly) {
  std::vector<int> runs(count);
  executor(count, [&](std::size_t i) {
    if (slowly && i % 8 == 0) pause_a_task();
    ++runs.at(i);
  });
  return runs == std::vector<int>(count, 1);
}

TEST_CASE("an executor runs each task once, as loops and teams grow and shrink", "[policies]") {
  for (const std::size_t count : {0U, 1U, 2U, 3U, 7U, 64U, 301U}) {
    for (const int threads : {0, 1, 9, 2, 3}) {
      for (const bool slowly : {false, false, false, true, true}) {
        REQUIRE(runs_each_once(thread_executor(threads), count, slowly));
      }
    }
  }
  CHECK_REFUSED("not -1", thread_executor(-1));
}

TEST_CASE("an executor throws the exception of the lowest index, and goes on", "[policies]") {
  const thread_executor executor(4);
  for (const bool slowly : {true, false}) {
    for (std::size_t lowest = 0; lowest < 20; ++lowest) {
      const auto task = [&](std::size_t i) {
        if (slowly && i <= lowest) pause_a_task();
        if (i >= lowest) throw std::runtime_error(std::to_string(i));
      };
      CHECK_THROWS_WITH(executor(20, task), std::to_string(lowest));
    }
  }
  CHECK(runs_each_once(executor, 20, true));
}

TEST_CASE("an executor is called from several threads at once, and from its tasks", "[policies]") {
  const thread_executor executor(3);
  std::atomic<int> sound = 0;
  std::vector<std::thread> callers(3);
  for (std::thread& caller : callers) {
    caller = std::thread([&] {
      for (int call = 0; call < 20; ++call) {
        executor(5, [&](std::size_t) {
          sound += executor.threads() == 1 && runs_each_once(executor, 4, true);
        });
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(sound == 3 * 20 * 5);
}

#if defined(_OPENMP)

// The threads of a loop whose tasks, but for the first, wait until `expected` threads have come.
// With 0 the same loop is too short to share.
std::size_t threads_met(const thread_executor& executor, std::size_t expected) {
  std::mutex guard;
  std::set<std::thread::id> met;
  const auto meet = [&] {
    const std::lock_guard lock(guard);
    met.insert(std::this_thread::get_id());
    return met.size();
  };
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  executor(expected > 0 ? 40 : 2, [&](std::size_t i) {
    if (expected == 0) return;
    do {
      pause_a_task();
    } while (meet() < expected && i > 0 && std::chrono::steady_clock::now() < give_up);
  });
  return met.size();
}

TEST_CASE("a long loop gets the threads that were asked for, and no more", "[policies]") {
  for (const int threads : {5, 2, 3}) {
    CHECK(threads_met(thread_executor(threads), threads) == static_cast<std::size_t>(threads));
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // until the helpers sleep
  CHECK(threads_met(thread_executor(4), 4) == 4);
  for (int call = 0; call < 100; ++call) threads_met(thread_executor(4), 0);
  CHECK(threads_met(thread_executor(4), 4) == 4);
}

TEST_CASE("an executor follows OpenMP's settings, and nests as OpenMP does", "[policies]") {
  const int before = omp_get_max_threads();
  omp_set_num_threads(3);
  CHECK(threads_met(thread_executor(), 3) == 3);
  std::atomic<int> confined = 0;
  thread_executor()(6, [&](std::size_t) { confined += omp_get_max_threads() == 1; });
#pragma omp parallel num_threads(2)
  confined += thread_executor(2).threads() == 1;
  CHECK(confined == 6 + 2);
  CHECK(omp_get_max_threads() == 3);
  omp_set_num_threads(before);
}

// A forked child has the team, but none of its threads.
TEST_CASE("a loop does not wait for threads that never get a core", "[policies]") {
  REQUIRE(threads_met(thread_executor(3), 3) == 3);
  if (omp_get_proc_bind() != omp_proc_bind_false) return;  // then the threads are those of OpenMP
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    alarm(20);
    _exit(runs_each_once(thread_executor(3), 30, true) ? 0 : 1);
  }
  int ending = -1;
  waitpid(child, &ending, 0);
  CHECK(ending == 0);
}

#endif

}  // namespace
