#pragma once

#include <monro/core/averaged_robbins_monro.hpp>
#include <monro/gain/power_gain.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/algorithm_time.hpp>
#include <monro/theory/hypotheses.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace monro {

/// A state that holds the chain while it pushes a scalar θ away (Younes, section 6.3).
struct metastable_state {
  double drift = 0;         ///< f there, of either sign and not depending on θ.
  double escape_decay = 0;  ///< ρ: a move leaves it with a chance of order exp(−ρ|θ|).
};

/// Younes's equation 39: whether a chain in this state leaves it almost surely. That is necessary
/// for convergence, and not sufficient.
constexpr bool escapes_surely(metastable_state trap, const power_gain& gain,
                              const length_schedule& length) {
  detail::require_positive("the size of the metastable state's drift", math::abs(trap.drift));
  detail::require_positive("the metastable state's escape_decay", trap.escape_decay);
  const double shortfall = trap.escape_decay - length.growth.rate;
  return gain.b() == 1 ? shortfall * gain.a() * math::abs(trap.drift) <= 1 : shortfall <= 0;
}

/// `leaving(theta)` is the chance that one move leaves the state. Give it directly, since 1 − P_xx
/// rounds to 0.
template <class L>
concept LeavingChance = std::is_invocable_r_v<double, const L&, double>;

namespace detail {

/// −ln P(one move stays).
template <class L>
constexpr double hazard(const L& leaving, double theta) {
  const double chance = leaving(theta);
  require(chance >= 0 && chance <= 1, "the chance of leaving at theta = ", theta, " is ", chance,
          ", not a probability");
  return -math::log1p(-chance);
}

/// The `Chain` that never moves. It adds up −ln of the chance that the real one does the same.
template <class L>
struct trapped_chain {
  const L& leaving;
  double push;
  double total = 0;

  constexpr void average(double theta, std::uint64_t k, double& drift) {
    total += static_cast<double>(k) * hazard(leaving, theta);
    drift = push;
  }
};

/// Runs the trapped chain, and returns the last θ. A k too large to count ends the run early.
template <class L, class G, class Length>
constexpr result<double> run_trapped(trapped_chain<L>& chain, double theta0, const G& gain,
                                     Length& length, std::uint64_t steps) {
  const auto hopeless = [&chain](const step<double>&) { return chain.total > 750; };
  const auto run = averaged_robbins_monro(theta0, chain, gain, length,
                                          {.steps = steps, .moves = unlimited}, hopeless);
  require(run.status != status::diverged, "theta is not finite at step ", run.failed_step);
  if (run.refused_length > 0) chain.total += 0x1p62 * hazard(chain.leaving, run.theta);
  return run;
}

}  // namespace detail

/// The exact probability that a chain which starts in the state is still there after `steps` steps,
/// for any gain and length. Should the moves pass 2⁶³ before then, it is that of lasting so far.
template <LeavingChance L, Gain G, AveragingLength<double> Length>
constexpr double trapped_probability(metastable_state trap, const L& leaving, double theta0,
                                     const G& gain, Length length, std::uint64_t steps) {
  detail::trapped_chain<L> chain{leaving, trap.drift};
  if (steps > 0) detail::run_trapped(chain, theta0, gain, length, steps);
  return math::exp(-chain.total);
}

/// The probability of staying for ever, which is a lower bound on that of divergence. The first
/// 1024 steps are exact and the rest is an integral: the relative error is about 1e-9 with a fixed
/// k, and 1e-3 with a κ, whose rounding the integral follows only roughly.
template <LeavingChance L, AveragingLength<double> Length>
requires std::convertible_to<Length, length_schedule>
constexpr double trapped_probability(metastable_state trap, const L& leaving, double theta0,
                                     const power_gain& gain, Length length) {
  using namespace detail;
  if (escapes_surely(trap, gain, length)) return 0;
  trapped_chain<L> chain{leaving, trap.drift};
  const auto run = run_trapped(chain, theta0, gain, length, 1024);

  if (chain.total > 750) return 0;

  // Step n stands for the clock from n + offset to n + offset + 1, and the variable is the time.
  const double start = static_cast<double>(run.steps) + gain.offset();
  const double theta_at_start = run.theta - trap.drift * gain_integral(gain, start, 0.5);
  const double first_gain = gain_at_clock(gain, start);
  const power_gain rest(gain.a(), gain.b(), start);
  const auto clock = [&](double time) { return start + cost_of_time(rest, 1, time); };
  const auto density = [&](double time) {
    const double u = clock(time), gamma = gain_at_clock(gain, u);
    // The terms over 24, here and below, turn the midpoint rule's integrals into sums.
    const double lag = gain.b() * (first_gain / start - gamma / u) / 24;
    const double theta = theta_at_start + trap.drift * (time - lag);
    double k = length_schedule(length).growth.k0;
    if constexpr (requires { length.kappa(); }) {
      auto kappa = length.kappa();
      k = kappa(theta);
    }
    return std::max(1.0, math::ceil(k)) * hazard(leaving, theta) / gamma;
  };
  chain.total +=
      (density(first_gain) * gain_at_clock(gain, start + 1) - density(0) * first_gain) / 24;

  const double speed = trap.escape_decay * math::abs(trap.drift);
  const double net_speed = speed - length_schedule(length).growth.rate * math::abs(trap.drift);
  for (double time = 0, left = density(0); chain.total < 750;) {
    const double u = clock(time);
    const double scale = std::min(1 / speed, u * gain_at_clock(gain, u));
    // Simpson's error goes as dt⁴ times the density, so the steps lengthen as that fades.
    const double dt = 0.02 * scale / math::sqrt(math::sqrt(std::clamp(left * scale, 1e-6, 1.0)));
    const double right = density(time + dt);
    chain.total += dt / 6 * (left + 4 * density(time + dt / 2) + right);
    time += dt;
    if (right <= left && right <= 1e-14 * net_speed) break;
    // Far out the density of a/n is a plain exponential, which may fall too slowly to follow.
    if (gain.b() == 1 && speed * (theta_at_start / trap.drift + time) > 100) {
      chain.total += right / (net_speed - 1 / gain.a());
      break;
    }
    left = right;
  }
  return math::exp(-chain.total);
}

}  // namespace monro
