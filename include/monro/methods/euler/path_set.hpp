#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/math/lanes.hpp>
#include <monro/methods/euler/payoff.hpp>
#include <monro/methods/euler/sde.hpp>
#include <monro/methods/euler/state.hpp>
#include <monro/methods/euler/step.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace monro::detail {

/// Paths that move together on one grid, and their payoffs, in memory that the caller owns: a row
/// for each component of the state, then one for each payoff.
template <Sde Model, class Payoffs>
class path_set {
 public:
  using real = typename Model::real;

  path_set(const Model& model, const Payoffs& payoffs, std::uint64_t steps, lane_rows<real> storage,
           lane_memory<real>& memory)
      : model_(model),
        payoffs_(payoffs),
        steps_(steps),
        dt_(model.horizon() / static_cast<double>(steps)),
        root_dt_(static_cast<real>(std::sqrt(dt_))),
        x_(storage),
        memory_(memory) {}

  /// Puts every path at the start.
  void start() {
    const auto x0 = coefficients(model_.start());
    for (std::size_t i = 0; i < x0.size(); ++i) std::fill_n(x_[i], x_.width, x0[i]);
    start_payoffs();
  }

  /// Makes step n, counted from 0, with the draws y, or with −y if the sign is −1.
  void advance(std::uint64_t n, lane_rows<real> y, real sign = 1) {
    euler_step<typename Model::lanes>(model_, time(n), static_cast<real>(dt_), sign * root_dt_, x_,
                                      y, memory_);
    update_payoffs(n + 1);
  }

  void start_payoffs() {
    each([&](const auto& payoff, real* values) {
      if constexpr (PathFunctional<std::remove_cvref_t<decltype(payoff)>>) {
        map(values,
            [&](auto, const auto& x) -> decltype(payoff.start(x)) { return payoff.start(x); });
      }
    });
  }

  /// Shows the state to the path functionals as that of grid point n.
  void update_payoffs(std::uint64_t n) {
    each([&](const auto& payoff, real* values) {
      if constexpr (PathFunctional<std::remove_cvref_t<decltype(payoff)>>) {
        const grid_point<real> at{time(n), static_cast<real>(dt_), 1 / static_cast<real>(steps_)};
        map(values,
            [&payoff, at](auto value, const auto& x) -> decltype(payoff.update(value, x, at)) {
              return payoff.update(value, x, at);
            });
      }
    });
  }

  /// Leaves each payoff's value in its row.
  void finish() {
    each([&](const auto& payoff, real* values) {
      map(values, [&](auto value, const auto& x) -> decltype(+last_call(payoff, value, x)) {
        return last_call(payoff, value, x);
      });
    });
  }

  [[nodiscard]] std::uint64_t steps() const { return steps_; }
  [[nodiscard]] lane_rows<real> state() const { return x_; }
  [[nodiscard]] real* values(std::size_t payoff) const { return x_[model_.dimension() + payoff]; }

 private:
  using state_type = typename Model::state_type;

  [[nodiscard]] real time(std::uint64_t n) const {
    return static_cast<real>(n == steps_ ? model_.horizon() : static_cast<double>(n) * dt_);
  }

  template <class P, class V, class X>
  requires std::invocable<const P&, const X&>
  static V last_call(const P& payoff, const V& /*value*/, const X& x) {
    return to_lanes<V>(payoff(x));
  }

  template <PathFunctional P, class V, class X, class F = const decltype(P::finish)&>
  requires std::invocable<F, const V&> || std::invocable<F, const V&, const X&>
  static V last_call(const P& payoff, const V& value, const X& x) {
    if constexpr (std::invocable<F, const V&>) {
      return to_lanes<V>(payoff.finish(value));
    } else {
      return to_lanes<V>(payoff.finish(value, x));
    }
  }

  template <class Visit>
  void each(Visit visit) {
    for_each_payoff(payoffs_, [&](const auto& payoff, std::size_t index) {
      visit(plain_payoff(payoff), values(index));
    });
  }

  // value ← f(value, x) in every column, on batches if f takes them.
  template <class F>
  [[gnu::flatten, gnu::noinline]] void map(real* values, F f) {
    using batch = simd::batch<real>;
    using lanes = lanes_if<std::invocable<F&, batch, const state_t<batch, state_type>&>, real>;
    static_assert(std::invocable<F&, lanes, const state_t<lanes, state_type>&>,
                  "a payoff must be a path_functional, or callable as const as f(x) with x of the "
                  "type of the start (a span for a std::vector)");
    const lane_rows<real> x = x_;
    const std::size_t d = model_.dimension();
    for (std::size_t column = 0; column < x.width; column += lane_count<lanes>) {
      const auto state = load_state<lanes, state_type>(x, column, d, memory_);
      store_lanes(to_lanes<lanes>(f(load_lanes<lanes>(values + column), state)), values + column);
    }
  }

  const Model& model_;
  const Payoffs& payoffs_;
  std::uint64_t steps_;
  double dt_;
  real root_dt_;
  lane_rows<real> x_;
  lane_memory<real>& memory_;
};

}  // namespace monro::detail
