#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/parallel/spread.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

namespace monro {

/// What a solver may spend. Neither is saved, so a run that has ended for lack of either goes on
/// when it is loaded into a solver with more.
struct limits {
  /// Moves of all the chains together, with those of the checks and those before a save.
  std::uint64_t max_moves = unlimited;
  /// Wall time within this solver's calls. The clock is read between steps, and a longer step
  /// that would overrun it is not begun. A run that it ends cannot be reproduced.
  double max_seconds = math::infinity;
};

namespace detail {

/// Of options in which the older `max_sweeps` stands for a `max_moves` that is not given.
template <class Options>
limits limits_of(const Options& options) {
  return {options.max_moves.value_or(options.max_sweeps), options.max_seconds};
}

}  // namespace detail

/// What a solver has spent of its `limits`, for its method to plan by.
class allowance {
 public:
  allowance(limits given) : limits_(given) {
    detail::require(given.max_seconds >= 0, "max_seconds must be at least 0, not ",
                    given.max_seconds);
  }
  /// Processes that share a run must end it at the same step, so they read the clock of one.
  template <Executor E>
  allowance(limits given, [[maybe_unused]] const E& executor) : allowance(given) {
    if constexpr (SpreadingExecutor<E>) {
      share_ = [executor](double& seconds) {
        executor.spread(
            1, [](std::size_t, std::size_t) {},
            [&seconds](auto& archive, std::size_t) { archive(seconds); });
      };
    }
  }

  [[nodiscard]] const limits& given() const { return limits_; }
  /// Within a stage, these are as they were at its start.
  [[nodiscard]] std::uint64_t moves() const { return moves_; }
  [[nodiscard]] std::uint64_t moves_left() const {
    return limits_.max_moves - std::min(moves_, limits_.max_moves);
  }
  /// Counts moves that the driver did not make.
  void spend(std::uint64_t moves) { moves_ += moves; }

  [[nodiscard]] bool timed() const { return limits_.max_seconds < math::infinity; }
  /// As of the last step or `must_pause()`. With no time limit the clock is never read.
  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] double seconds_left() const { return limits_.max_seconds - seconds_; }

  /// For a method to call between the parts of a long check. It is true once the time is over or
  /// one of the user's stopping rules has asked for a pause.
  [[nodiscard]] bool must_pause() {
    tick();
    return (ask_ && ask_()) || seconds_left() <= 0;
  }

  /// Why this run is `out_of_budget`, as the start of a sentence.
  template <class Theta>
  [[nodiscard]] const char* shortage(const result<Theta>& run) const {
    return timed() && run.refused_length == 0 ? "the time ran out" : "the moves ran out";
  }

  /// For the solver: starts the clock, and says how to ask the user.
  void resume(std::function<bool()> ask) {
    ask_ = std::move(ask);
    if (timed()) ticked_ = clock::now();
  }
  void tick() {
    if (!timed()) return;
    const auto before = std::exchange(ticked_, clock::now());
    seconds_ += std::chrono::duration<double>(ticked_ - before).count();
    if (share_) share_(seconds_);
  }

  /// For the solver: a step of k moves has just ended, and began at the last `tick()`.
  void time_step(std::uint64_t k) {
    const double before = seconds_;
    tick();
    if (static_cast<double>(k) != last_.k) other_ = last_;
    last_ = {static_cast<double>(k), seconds_ - before};
  }
  /// Whether a step that is longer than the last would end past the time limit, and so ends the
  /// run. The cost of a move is taken from two lengths, since part of a step's does not grow with
  /// k.
  bool refuses_step(std::uint64_t k) {
    const double more = static_cast<double>(k) - last_.k;
    if (!timed() || other_.k == 0 || more <= 0) return false;
    const double each = std::clamp((last_.seconds - other_.seconds) / (last_.k - other_.k), 0.0,
                                   last_.seconds / last_.k);
    return refused_step_ = last_.seconds + more * each > seconds_left();
  }
  [[nodiscard]] bool refused_step() const { return refused_step_; }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "moves", moves_);
  }

 private:
  using clock = std::chrono::steady_clock;

  struct timed_step {
    double k = 0;
    double seconds = 0;
  };

  limits limits_;
  timed_step last_;
  timed_step other_;  // the last of another length
  bool refused_step_ = false;
  std::uint64_t moves_ = 0;
  double seconds_ = 0;
  clock::time_point ticked_ = timed() ? clock::now() : clock::time_point();
  std::function<void(double&)> share_;
  std::function<bool()> ask_;
};

}  // namespace monro
