#pragma once

#include <monro/models/pairwise/fresh_chains.hpp>
#include <monro/models/pairwise/schedule.hpp>
#include <monro/solver/allowance.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace monro::detail::pairwise {

/// The chains that are trained.
inline constexpr std::size_t trained_chains = 2048;

/// Divides a solver's limits between training and a last check of a `check_series`, so that a fit
/// that meets one of them still knows what it returns.
template <class Checks>
class check_planner {
 public:
  /// `replicas` are the moves of one sweep of training.
  explicit check_planner(std::uint64_t replicas) : replicas_(replicas) {}

  void begin_stage(const allowance& left) { seen_ = left.seconds(); }

  /// Takes in the time of a step of k sweeps.
  void time_step(const allowance& left, std::uint64_t k) {
    constexpr double memory = 32;  // steps, over which the load of a machine changes little
    const double seconds = (left.seconds() - seen_) / static_cast<double>(k);
    timed_steps_ = std::min(timed_steps_ + 1, memory);
    sweep_seconds_ += (seconds - sweep_seconds_) / timed_steps_;
    seen_ = left.seconds();
  }

  /// Whether the rest of the time is for the last check.
  [[nodiscard]] bool time_is_short(const Checks& checks, const allowance& left) const {
    constexpr double safety = 1.25;  // for the statistics, and a machine that slows down
    return left.seconds_left() <=
           std::min(safety * check_seconds(checks), left.given().max_seconds / shares);
  }

  /// The sweeps of training that leave the moves for a last check. It is a full one, unless that
  /// would leave too few for any training worth a check.
  [[nodiscard]] std::uint64_t affordable_sweeps(const Checks& checks, const allowance& left) const {
    const std::uint64_t all = left.given().max_moves;
    const std::uint64_t full = fresh_chains::full_stride * checks.moves_a_stride();
    const std::uint64_t reserve =
        full + schedule::shortest_interval * replicas_ <= all ? full : all / shares;
    return (left.moves_left() - std::min(reserve, left.moves_left())) / replicas_;
  }

  [[nodiscard]] bool has_time_for(const Checks& checks, const allowance& left) const {
    return left.seconds_left() >= check_seconds(checks);
  }

  /// The longest stride, up to the full one, of a check that fits the limits; 0 if none does.
  [[nodiscard]] std::uint64_t stride(const Checks& checks, const allowance& left) const {
    if (left.seconds_left() <= 0) return 0;
    const double share =
        has_time_for(checks, left) ? 1 : left.seconds_left() / check_seconds(checks);
    return std::min(static_cast<std::uint64_t>(std::max(1.0, share * fresh_chains::full_stride)),
                    left.moves_left() / checks.moves_a_stride());
  }

 private:
  // A check that is too long for a limit gets one of this many shares of it, and is shortened.
  static constexpr std::uint64_t shares = 3;

  // Counted in sweeps of training, which overstates it.
  [[nodiscard]] double check_seconds(const Checks& checks) const {
    const auto sweeps = fresh_chains::groups * checks.plan.group_size * full_check_sweeps;
    return sweep_seconds_ * static_cast<double>(sweeps) / trained_chains;
  }

  std::uint64_t replicas_;
  double seen_ = 0;
  double timed_steps_ = 0;
  double sweep_seconds_ = 0;
};

}  // namespace monro::detail::pairwise
