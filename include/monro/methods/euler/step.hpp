#pragma once

#include <monro/math/lanes.hpp>
#include <monro/methods/euler/coefficient.hpp>
#include <monro/methods/euler/sde.hpp>
#include <monro/methods/euler/state.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <type_traits>

namespace monro::detail {

/// Calls `use` with a function of i that gives component i of b(t, x).
template <class V, Sde Model, class Real, class X, class Use>
MONRO_INLINE void with_drift(const Model& model, Real t, const X& x, lane_memory<Real>& memory,
                             Use use) {
  const std::size_t d = model.dimension();
  const auto& b =
      evaluate(model.drift(), t, x, [&] { return memory.template zeros<V>(memory.drift, d); });
  static_assert(columns<std::remove_cvref_t<decltype(b)>>() == 0, "the drift is not a matrix");
  require_entries("the drift", b, d);
  use([&](std::size_t i) { return entry<V>(b, i); });
}

/// Calls `use` with a function of i that gives component i of σ(t, x) · dw, where dw is a function
/// of j.
template <class V, Sde Model, class Real, class X, class Increment, class Use>
MONRO_INLINE void with_shock(const Model& model, Real t, const X& x, Increment dw,
                             lane_memory<Real>& memory, Use use) {
  const std::size_t d = model.dimension();
  const auto zeros = [&] { return memory.template zeros<V>(memory.diffusion, d); };
  if constexpr (Applied<std::remove_cvref_t<decltype(model.diffusion())>>) {
    const auto increments = memory.template take<V>(memory.increments, model.noise_dimension());
    for (std::size_t j = 0; j < increments.size(); ++j) increments[j] = dw(j);
    const std::span<const V> given = increments;
    const std::span<V> shock = zeros();
    std::span<V> out = shock;
    model.diffusion().apply(t, x, given, out);
    use([&](std::size_t i) { return shock[i]; });
  } else {
    const auto& sigma = evaluate(model.diffusion(), t, x, zeros);
    require_entries("the diffusion", sigma, d);
    constexpr std::size_t q = columns<std::remove_cvref_t<decltype(sigma)>>();
    if constexpr (q == 0) {
      use([&](std::size_t i) { return entry<V>(sigma, i) * dw(i); });
    } else {
      std::array<V, q> increments;
      for (std::size_t j = 0; j < q; ++j) increments[j] = dw(j);
      use([&](std::size_t i) {
        V sum = entry<V>(sigma, i, std::size_t{0}) * increments[0];
        for (std::size_t j = 1; j < increments.size(); ++j)
          sum += entry<V>(sigma, i, j) * increments[j];
        return sum;
      });
    }
  }
}

/// X ← X + b(t, X) Δ + σ(t, X) · root_dt · Y in every column (Frikha and Menozzi, equation 1.3).
template <class V, Sde Model, class Real>
[[gnu::flatten, gnu::noinline]] void euler_step(const Model& model, Real t, Real dt, Real root_dt,
                                                lane_rows<Real> x, lane_rows<Real> y,
                                                lane_memory<Real>& memory) {
  const std::size_t d = model.dimension();
  for (std::size_t column = 0; column < x.width; column += lane_count<V>) {
    const auto state = load_state<V, typename Model::state_type>(x, column, d, memory);
    const auto dw = [&](std::size_t j) { return load_lanes<V>(y[j] + column) * root_dt; };
    with_drift<V>(model, t, state, memory, [&](auto drift) {
      with_shock<V>(model, t, state, dw, memory, [&](auto shock) {
        const auto next = [&](std::size_t i) {
          return entry<V>(state, i) + drift(i) * dt + shock(i);
        };
        for (std::size_t i = 0; i < d; ++i) store_lanes<V>(next(i), x[i] + column);
      });
    });
  }
}

}  // namespace monro::detail
