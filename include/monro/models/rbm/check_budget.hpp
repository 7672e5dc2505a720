#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/elementary.hpp>
#include <monro/models/rbm/layers.hpp>
#include <monro/solver/allowance.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace monro::detail::restricted {

/// Runs the sweeps of an assessment within shares of a solver's limits.
class check_budget {
 public:
  /// The share for the shortest check, which may take any of the moves and does not heed the time.
  static constexpr double essential = math::infinity;

  explicit check_budget(allowance& left) : left_(left) {}

  /// Calls `sweep(b, t)` for each of the blocks of chains, with t from `first` to before `end`.
  /// Returns whether that was completed before this share of either limit was spent.
  template <Executor E, class Sweep>
  bool run(const layers& model, std::size_t blocks, std::uint64_t first, std::uint64_t end,
           double share, const E& executor, const Sweep& sweep) {
    const std::uint64_t chains = blocks * block_rows;
    if (!affords(end - first, chains, share)) {
      lacked_moves_ = true;
      return false;
    }
    // The clock is read about every millisecond of a block's work.
    constexpr std::uint64_t weights_a_slice = 1 << 18;
    const std::uint64_t slice =
        1 + weights_a_slice / padded(model.visible.units) / padded(model.hidden.units);
    while (first < end) {
      if (share < essential && left_.seconds() > share * left_.given().max_seconds) {
        lacked_time_ = true;
        return false;
      }
      const std::uint64_t count = std::min(slice, end - first);
      executor(blocks, [&](std::size_t b) {
        for (std::uint64_t t = first; t < first + count; ++t) sweep(b, t);
      });
      first += count;
      left_.spend(count * chains);
      left_.tick();
    }
    return true;
  }

  [[nodiscard]] bool lacked_moves() const { return lacked_moves_; }
  [[nodiscard]] bool lacked_time() const { return lacked_time_; }

 private:
  [[nodiscard]] bool affords(std::uint64_t sweeps, std::uint64_t chains, double share) const {
    const double kept = (1 - std::min(share, 1.0)) * static_cast<double>(left_.given().max_moves);
    const std::uint64_t reserve = std::min(static_cast<std::uint64_t>(kept), left_.moves_left());
    return sweeps <= (left_.moves_left() - reserve) / chains;
  }

  allowance& left_;
  bool lacked_moves_ = false;
  bool lacked_time_ = false;
};

}  // namespace monro::detail::restricted
