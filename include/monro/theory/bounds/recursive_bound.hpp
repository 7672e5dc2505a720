#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/run_state.hpp>
#include <monro/length/fixed_length.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/bounds/tail_bound.hpp>

#include <cstdint>
#include <utility>

namespace monro {

/// A bound on a run of the driver: a recursion, and the gain and length that the run uses. Make
/// one with `last_iterate_bound`, `average_bound`, `markov_block_bound` or `markov_shifted_bound`.
/// Its time is linear in the steps and its memory constant.
template <class Recursion, Gain G>
class recursive_bound {
 public:
  using state_type = typename Recursion::state;

  constexpr recursive_bound(const Recursion& recursion, G gain, fixed_length length)
      : recursion_(recursion), gain_(std::move(gain)), length_(length) {}

  /// The guarantee after this many steps, a number fixed before the run.
  [[nodiscard]] constexpr tail_bound after(std::uint64_t steps) const {
    return recursion_.read(state_after(steps));
  }

  [[nodiscard]] constexpr state_type state_after(std::uint64_t steps) const {
    detail::require(steps >= 1 && steps <= most_steps, "a bound takes from 1 to 10^11 steps, not ",
                    steps);
    state_type state = recursion_.start();
    go_on(state, 0, steps, [](const state_type&) { return false; });
    return state;
  }

  /// Takes the state from step `done` to step `last`, or to the first at which `stop(state)`
  /// holds, and returns the step reached.
  template <class Stop>
  constexpr std::uint64_t go_on(state_type& state, std::uint64_t done, std::uint64_t last,
                                Stop stop) const {
    auto gains = detail::gain_sequence(gain_);
    for (double gamma = gains(done + 1); done < last;) {
      if (!(gamma >= 0 && gamma < 1e75)) refuse(gamma, done + 1);
      const double next = gains(++done + 1);
      recursion_.advance(state, done, gamma, next);
      if (stop(state)) break;
      gamma = next;
    }
    return done;
  }

  /// The same bound for another gain.
  template <Gain Other>
  [[nodiscard]] constexpr recursive_bound<Recursion, Other> with(const Other& gain) const {
    return {recursion_, gain, length_};
  }

  [[nodiscard]] constexpr const Recursion& recursion() const { return recursion_; }
  [[nodiscard]] constexpr const G& gain() const { return gain_; }
  [[nodiscard]] constexpr fixed_length length() const { return length_; }

  static constexpr std::uint64_t most_steps = 100'000'000'000;

 private:
  [[noreturn]] static void refuse(double gamma, std::uint64_t n) {
    detail::misuse("the gain must be from 0 to 1e75, not ", gamma, " at step ", n);
  }

  Recursion recursion_;
  G gain_;
  fixed_length length_;
};

}  // namespace monro
