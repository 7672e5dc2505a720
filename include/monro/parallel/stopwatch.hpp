#pragma once

#include <ctime>

namespace monro::detail {

/// Times spans of microseconds, to choose where tasks run. It avoids `<chrono>`, which is slow to
/// compile, and `omp_get_wtime`, which in LLVM's runtime is too coarse.
class stopwatch {
 public:
  /// Since it was made, or since the last `lap`.
  [[nodiscard]] double seconds() const { return stopwatch(*this).lap(); }

  /// The same, and starts again. A clock that is set back counts as time too, so that a wait ends.
  double lap() {
    const std::timespec before = start_;
    start_ = now();
    const double passed = static_cast<double>(start_.tv_sec - before.tv_sec) +
                          1e-9 * static_cast<double>(start_.tv_nsec - before.tv_nsec);
    return passed < 0 ? -passed : passed;
  }

 private:
  static std::timespec now() {
    std::timespec time{};
    std::timespec_get(&time, TIME_UTC);
    return time;
  }

  std::timespec start_ = now();
};

}  // namespace monro::detail
