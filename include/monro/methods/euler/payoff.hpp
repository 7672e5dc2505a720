#pragma once

#include <monro/math/lanes.hpp>
#include <monro/methods/euler/coefficient.hpp>
#include <monro/theory/bounds/euler_bound.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <tuple>
#include <utility>

namespace monro {

/// The point of the grid that a path has just reached.
template <std::floating_point Real>
struct grid_point {
  Real time;
  Real step;   ///< Δ.
  Real share;  ///< Δ over the horizon.
};

/// A payoff that reads the whole path through one running value: `start(x)` at time 0, then
/// `update(value, x, grid_point)` after each step, and at the end `finish(value)` or
/// `finish(value, x)`.
template <std::move_constructible Start, std::move_constructible Update,
          std::move_constructible Finish = std::identity>
struct path_functional {
  Start start;
  Update update;
  Finish finish = {};
  /// The bias is taken to fall as Δ to this power. An extreme or a barrier, seen only on the grid,
  /// has ½.
  double weak_order = 0.5;
};

template <class Start, class Update>
path_functional(Start, Update) -> path_functional<Start, Update>;

template <class Start, class Update, class Finish, class... Order>
path_functional(Start, Update, Finish, Order...) -> path_functional<Start, Update, Finish>;

// The return types below let a g that takes only numbers decline batches.

/// `finish` of the largest g(X) on the grid, time 0 included.
template <std::copy_constructible G = std::identity, std::move_constructible Finish = std::identity>
auto running_maximum(G g = {}, Finish finish = {}) {
  auto update = [g](auto value, const auto& x, auto) -> decltype(monro::max(g(x), value)) {
    return where(value != value, value, monro::max(g(x), value));  // NOLINT(*redundant*)
  };
  return path_functional{g, update, std::move(finish)};
}

/// `finish` of the smallest g(X) on the grid, time 0 included.
template <std::copy_constructible G = std::identity, std::move_constructible Finish = std::identity>
auto running_minimum(G g = {}, Finish finish = {}) {
  auto update = [g](auto value, const auto& x, auto) -> decltype(monro::min(g(x), value)) {
    return where(value != value, value, monro::min(g(x), value));  // NOLINT(*redundant*)
  };
  return path_functional{g, update, std::move(finish)};
}

/// `finish` of the mean of g(X) over the N points after time 0.
template <std::copy_constructible G = std::identity, std::move_constructible Finish = std::identity>
auto path_average(G g = {}, Finish finish = {}) {
  auto update = [g](auto value, const auto& x, auto at) -> decltype(static_cast<void>(g(x)),
                                                                    +value) {
    return value + detail::to_lanes<decltype(value)>(g(x)) * at.share;
  };
  return path_functional{[](const auto&) { return 0; }, update, std::move(finish), 1.0};
}

/// A payoff with the constants under which its result gets a guaranteed interval.
template <std::move_constructible P>
struct with_constants {
  with_constants(P plain, const euler_constants& stated)
      : payoff(std::move(plain)), constants(stated) {
    constants.validate();
  }

  P payoff;
  euler_constants constants;
};

namespace detail {

template <class P>
concept PathFunctional = requires(const P& payoff) {
  payoff.update;
  payoff.weak_order;
};

template <class P>
const P& plain_payoff(const P& payoff) {
  return payoff;
}

template <class P>
const P& plain_payoff(const with_constants<P>& payoff) {
  return payoff.payoff;
}

/// Calls `visit(payoff, index)` on one payoff, or on each of a tuple, array or vector of them.
template <class Payoffs, class Visit>
void for_each_payoff(const Payoffs& payoffs, Visit visit) {
  if constexpr (Indexed<Payoffs>) {
    for (std::size_t i = 0; i < payoffs.size(); ++i) visit(payoffs[i], i);
  } else if constexpr (TupleLike<Payoffs>) {
    std::size_t i = 0;
    std::apply([&](const auto&... payoff) { (visit(payoff, i++), ...); }, payoffs);
  } else {
    visit(payoffs, std::size_t{0});
  }
}

template <class Payoffs>
std::size_t payoff_count(const Payoffs& payoffs) {
  std::size_t count = 0;
  for_each_payoff(payoffs, [&](const auto&, std::size_t) { ++count; });
  require(count > 0, "there must be at least one payoff");
  return count;
}

}  // namespace detail
}  // namespace monro
