#pragma once

#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/bounds/recursive_bound.hpp>
#include <monro/theory/bounds/tail_bound.hpp>

#include <concepts>
#include <cstdint>
#include <optional>

namespace monro {

/// `bound.after(n)` is the guarantee after n ≥ 1 steps or paths, for an n fixed beforehand.
template <class B>
concept Bound = requires(const B& bound, std::uint64_t n) {
  { bound.after(n) } -> std::same_as<tail_bound>;
};

/// An error that may be exceeded with probability δ.
struct accuracy {
  double error = math::not_a_number;
  double delta = 0.05;
  /// The most steps or paths to consider. By default 10⁸ for a `recursive_bound`, whose time is
  /// linear in the steps, and 2⁶² for the others.
  std::optional<std::uint64_t> limit = std::nullopt;
};

/// The answer to "how many?".
struct plan {
  bool reachable = false;
  std::uint64_t examined = 0;  ///< The count that reaches the target, or where the search ended.
  double radius = 0;           ///< The radius at that count.

  /// The count. An unreachable target throws, and in a constant expression does not compile.
  [[nodiscard]] constexpr std::uint64_t count() const {
    detail::require(reachable, "the target is unreachable: the radius is still ", radius, " after ",
                    examined, " steps or paths");
    return examined;
  }
};

namespace detail {

template <class Recursion, class G>
constexpr plan search(const recursive_bound<Recursion, G>& bound, const accuracy& target) {
  const std::uint64_t limit = target.limit.value_or(100'000'000);
  require(limit <= bound.most_steps, "the target's limit must be at most 10^11, not ", limit);
  const Recursion& recursion = bound.recursion();
  auto state = recursion.start();
  const double level = recursion.read(state).level(target.delta);
  // Offset a and spread b have a + b ≤ 1 only if a² + b² ≤ 1 and 4a²b² ≤ (1 − a² − b²)². That
  // takes no root, and the slack leaves the last word to the radius itself.
  const double allowed = square(target.error * (1 + 1e-9));
  const auto met = [&, widest = allowed / level](const auto& reached) {
    const tail_bound now = recursion.read(reached);
    if (now.squared_offset > allowed || now.scale > widest) return reached.overflowed();
    const double a = now.squared_offset / allowed;
    const double b = now.scale / widest;
    return a + b <= 1 && 4 * a * b <= (1 - a - b) * (1 - a - b) &&
           now.radius_at_level(level) <= target.error;
  };
  const std::uint64_t steps = bound.go_on(state, 0, limit, met);
  const double radius = recursion.read(state).radius_at_level(level);
  return {radius <= target.error, steps, radius};
}

/// Bisection, for a radius that falls with n.
template <Bound B>
constexpr plan search(const B& bound, const accuracy& target) {
  const std::uint64_t limit = target.limit.value_or(std::uint64_t{1} << 62);
  const auto radius = [&](std::uint64_t n) { return bound.after(n).radius(target.delta); };
  if (radius(limit) > target.error) return {false, limit, radius(limit)};
  std::uint64_t too_few = 0;
  std::uint64_t enough = limit;
  while (enough - too_few > 1) {
    const std::uint64_t middle = too_few + (enough - too_few) / 2;
    (radius(middle) <= target.error ? enough : too_few) = middle;
  }
  return {true, enough, radius(enough)};
}

constexpr void require_target(const accuracy& target) {
  require(target.error > 1e-140 && target.error < 1e140,
          "the target's error must be between 1e-140 and 1e140, not ", target.error);
  require_delta(target.delta);
  require(target.limit != std::uint64_t{0}, "the target's limit must be at least 1");
}

}  // namespace detail

/// The fewest steps, or paths, after which the radius for δ is at most the target's error.
template <Bound B>
constexpr plan plan_for(const B& bound, const accuracy& target) {
  detail::require_target(target);
  return detail::search(bound, target);
}

}  // namespace monro
