#pragma once

#include <monro/core/concepts.hpp>
#include <monro/models/rbm/layers.hpp>
#include <monro/solver/allowance.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace monro::detail::restricted {

/// The moves that are left of the first `share` of the budget.
inline std::uint64_t moves_within(const allowance& left, double share) {
  const double reserve = (1 - std::min(share, 1.0)) * static_cast<double>(left.given().max_moves);
  return left.moves_left() - std::min(static_cast<std::uint64_t>(reserve), left.moves_left());
}

/// Runs the sweeps of an assessment within shares of a solver's limits.
class check_budget {
 public:
  /// The share for the shortest check. Like any above 1, it allows all the moves and any time.
  static constexpr double essential = 2;

  explicit check_budget(allowance& left) : left_(left) {}

  /// Calls `sweep(b, t)` for each of the blocks of chains, with t from `first` to before `end`.
  /// Returns whether that was completed before this share of either limit was spent.
  template <Executor E, class Sweep>
  bool run(const layers& model, std::size_t blocks, std::uint64_t first, std::uint64_t end,
           double share, const E& executor, const Sweep& sweep) {
    const std::uint64_t chains = blocks * block_rows;
    if (end - first > moves_within(left_, share) / chains) {
      lacked_moves_ = true;
      return false;
    }
    // The clock is read about every millisecond of a block's work.
    constexpr std::uint64_t weights_a_slice = 1 << 18;
    const std::uint64_t slice =
        1 + weights_a_slice / padded(model.visible.units) / padded(model.hidden.units);
    while (first < end) {
      if (share <= 1 && left_.seconds() > share * left_.given().max_seconds) {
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
  allowance& left_;
  bool lacked_moves_ = false;
  bool lacked_time_ = false;
};

}  // namespace monro::detail::restricted
