#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/result.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/bounds/planning.hpp>
#include <monro/theory/bounds/recursive_bound.hpp>

#include <bit>
#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>

namespace monro {

/// The question of an `anytime_stop` that has only its target.
struct no_question {
  constexpr bool operator()(const auto& /*theta*/, double /*radius*/) const { return false; }
};

/// A stopping rule whose radius holds at all steps at once, with probability 1 − δ. So it holds at
/// the step where the run ends, whatever ends it and however that depends on the draws. Each of
/// the 2^j steps from 2^j on gets the share 1/(2^j (j + 1)(j + 2)) of δ.
///
/// The run ends as `converged` once the radius is at most the target's error; for an
/// `average_bound` as `stopped`, since the promise is about the average and not about θ. It also
/// ends as `stopped` once `settled(theta, radius)` holds, as when the ball excludes a threshold.
template <class Recursion, Gain G, std::move_constructible Settled = no_question>
class anytime_stop {
 public:
  constexpr anytime_stop(const recursive_bound<Recursion, G>& bound, const accuracy& target,
                         Settled settled = {})
      : bound_(bound),
        target_(target),
        settled_(std::move(settled)),
        state_(bound.recursion().start()) {
    detail::require_target(target);
    detail::require(!target.limit, "a stopping rule takes its limit from the driver's budget");
  }

  template <Parameter Theta>
  constexpr std::optional<status> stop(const step<Theta>& taken) {
    const Recursion& recursion = bound_.recursion();
    // A new or a resumed run: the state depends on n alone, so it is computed again.
    if (taken.n != n_ + 1 || n_ == 0) restart(taken.n - 1);
    detail::require(math::abs(taken.gain - next_gain_) <= 1e-12 * next_gain_ &&
                        taken.k == bound_.length()(taken.n, taken.theta),
                    "the run's gain or length differs from the bound's at step ", taken.n);
    n_ = taken.n;
    next_gain_ = bound_.gain()(n_ + 1);
    recursion.advance(state_, n_, taken.gain, next_gain_);
    const tail_bound now = recursion.read(state_);
    if (level_ == 0 || std::has_single_bit(n_)) {
      const auto j = static_cast<double>(std::bit_width(n_) - 1);
      level_ = now.level(target_.delta) +
               math::log(static_cast<double>(std::bit_floor(n_)) * (j + 1) * (j + 2));
    }
    radius_ = now.radius_at_level(level_);
    if (radius_ <= target_.error) {
      return Recursion::bounds_the_iterate ? status::converged : status::stopped;
    }
    if (settled_(taken.theta, radius_)) return status::stopped;
    return std::nullopt;
  }

  /// The radius at the last step seen.
  [[nodiscard]] constexpr double radius() const { return radius_; }

 private:
  constexpr void restart(std::uint64_t done) {
    state_ = done == 0 ? bound_.recursion().start() : bound_.state_after(done);
    next_gain_ = bound_.gain()(done + 1);
    level_ = 0;
  }

  recursive_bound<Recursion, G> bound_;
  accuracy target_;
  Settled settled_;
  typename Recursion::state state_;
  std::uint64_t n_ = 0;
  double next_gain_ = 0;
  double level_ = 0;
  double radius_ = math::infinity;
};

}  // namespace monro
