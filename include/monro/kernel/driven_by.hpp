#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/scratch.hpp>
#include <monro/math/archive.hpp>
#include <monro/random/generator.hpp>

#include <concepts>
#include <type_traits>
#include <utility>

namespace monro {

/// The draw of a `driven_by` kernel that was given no other: it has the type and shape of x.
struct shaped_like_state {};

/// The kernel x ← φ(θ, x, y) with a fresh draw y. `phi(theta, x, y)` returns the new state, or
/// returns nothing and changes x in place. If y does not have x's type and shape, pass an object
/// that does as the third argument.
template <std::move_constructible N, std::move_constructible Phi, class Draw = shaped_like_state>
class driven_by {
 public:
  constexpr driven_by(N noise, Phi phi, Draw draw = {})
      : noise_(std::move(noise)), phi_(std::move(phi)), draw_(std::move(draw)) {}

  template <Parameter Theta, class State>
  MONRO_INLINE constexpr void operator()(const Theta& theta, State& x, generator& rng) {
    if constexpr (!std::same_as<Draw, shaped_like_state>) {
      move(theta, x, draw_, rng);
    } else {
      auto&& y = scratch_.like(x);
      move(theta, x, y, rng);
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_if_stateful(archive, phi_);
  }

 private:
  template <class Theta, class State, class Y>
  MONRO_INLINE constexpr void move(const Theta& theta, State& x, Y& y, generator& rng) {
    static_assert(Noise<N, Y>, "a Noise must be callable, as const, as noise(y, rng), filling y");
    static_assert(std::invocable<Phi&, const Theta&, State&, const Y&>,
                  "driven_by needs a function phi(theta, x, y)");
    noise_(y, rng);
    if constexpr (std::is_void_v<std::invoke_result_t<Phi&, const Theta&, State&, const Y&>>) {
      static_assert(!std::invocable<Phi&, const Theta&, State, const Y&>,
                    "a phi that returns nothing must take x by non-const reference");
      phi_(theta, x, std::as_const(y));
    } else {
      x = phi_(theta, x, std::as_const(y));
    }
  }

  N noise_;
  Phi phi_;
  Draw draw_;
  detail::scratch scratch_;
};

// Constrained like the class, or clang prefers the implicit guide and keeps an Eigen expression.
template <std::move_constructible N, std::move_constructible Phi, class Draw>
driven_by(N, Phi, Draw) -> driven_by<N, Phi, detail::plain_t<Draw>>;

}  // namespace monro
