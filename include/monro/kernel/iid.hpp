#pragma once

#include <monro/core/concepts.hpp>
#include <monro/random/generator.hpp>

#include <concepts>
#include <utility>

namespace monro {

/// The kernel that forgets x and draws it afresh from a noise: classical Robbins-Monro.
template <std::move_constructible N>
class iid {
 public:
  constexpr explicit iid(N noise) : noise_(std::move(noise)) {}

  [[nodiscard]] constexpr const N& noise() const { return noise_; }

  template <Parameter Theta, class State>
  MONRO_INLINE constexpr void operator()(const Theta& /*theta*/, State& x, generator& rng) const {
    static_assert(Noise<N, State>,
                  "a Noise must be callable, as const, as noise(y, rng) with y a reference to the "
                  "chain's state");
    if constexpr (Noise<N, State>) noise_(x, rng);
  }

 private:
  N noise_;
};

}  // namespace monro
