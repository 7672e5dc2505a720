#pragma once

#include <monro/core/concepts.hpp>
#include <monro/length/fixed_length.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/bounds/chain_average_bound.hpp>
#include <monro/theory/bounds/contraction.hpp>
#include <monro/theory/bounds/recursive_bound.hpp>
#include <monro/theory/bounds/tail_bound.hpp>

#include <cstdint>
#include <optional>

namespace monro {

/// What is assumed of the mean field h, and of the solution ρ_θ of the Poisson equation for
/// f(θ, ·) and P_θ, at every θ that the iterates can reach. Norms are Euclidean.
struct markov_constants {
  double attraction = math::not_a_number;  ///< λ: ⟨h(θ), θ − θ*⟩ ≤ −λ|θ − θ*|².
  double growth = math::not_a_number;      ///< L_h: |h(θ)| ≤ L_h |θ − θ*|.
  double start_distance = math::not_a_number;  ///< At least |θ_0 − θ*|.
  poisson_constants poisson = {};              ///< Both forms read `jump` and `remainder`.

  // The shifted form also reads `poisson.size` and these.
  double poisson_lipschitz = math::not_a_number;     ///< L_u, of θ ↦ P_θρ_θ(x).
  std::optional<double> field_bound = std::nullopt;  ///< F ≥ |f|; not needed if L_u = 0.

  bool projected = false;  ///< Whether the run projects on a closed convex set that holds θ*.

  constexpr void validate() const {
    detail::require_stated("attraction", attraction);
    detail::require_positive("attraction", attraction);
    detail::require_stated("growth", growth);
    detail::require_ordered("attraction", attraction, "growth", growth);
    detail::require_stated("start_distance", start_distance);
    detail::require_stated("poisson.jump", poisson.jump);
    detail::require_stated("poisson.remainder", poisson.remainder);
  }
};

namespace detail {

/// The sum of f − h over a block is a martingale with jumps of at most R, plus a remainder. In any
/// dimension E cosh(t|θ_n − θ*|) ≤ exp(t D_n + t² W_n/2), whence the tail of Proposition 3.1 with
/// α = 2 and two sides. The shifted form follows θ_n + γ_{n+1} P_θρ_θ(X)/k, in which the remainders
/// of successive blocks nearly cancel.
template <bool shifted>
class markov_recursion {
 public:
  static constexpr bool bounds_the_iterate = true;

  struct state {
    double distance;         ///< D_n, or E_n.
    double sensitivity = 0;  ///< W_n.
    double shift = 0;        ///< γ_{n+1} U/k, in the shifted form.

    [[nodiscard]] constexpr bool overflowed() const {
      return distance == math::infinity || sensitivity == math::infinity;
    }
  };

  constexpr markov_recursion(const markov_constants& given, double k)
      : field{given.attraction, given.growth}, start_distance_(given.start_distance) {
    given.validate();
    variance_ = squared_scale(given.poisson.jump) / k;
    remainder_ = given.poisson.remainder / k;
    if constexpr (shifted) {
      require(!given.projected, "the shifted form does not allow a projection: use the block form");
      require_stated("poisson.size", given.poisson.size);
      require_stated("poisson_lipschitz", given.poisson_lipschitz);
      require(given.field_bound || given.poisson_lipschitz == 0,
              "field_bound must be given unless poisson_lipschitz is 0");
      require_non_negative("field_bound", given.field_bound.value_or(0));
      remainder_ = given.poisson.size / k;
      moving_ = times(given.poisson_lipschitz, given.field_bound.value_or(0)) / k;
    }
  }

  [[nodiscard]] constexpr state start() const { return {start_distance_}; }

  MONRO_INLINE constexpr void advance(state& now, std::uint64_t n, double gamma,
                                      double next_gamma) const {
    double added = gamma * remainder_;
    if constexpr (shifted) {
      if (n == 1) now.distance += added;
      const double fall = gamma > next_gamma ? gamma - next_gamma : next_gamma - gamma;
      added = (gamma * gamma * field.lipschitz + fall) * remainder_ + gamma * next_gamma * moving_;
      now.shift = next_gamma * remainder_;
    }
    const double factor = field(gamma);
    now.distance = kept_normal(times(factor, now.distance) + added);
    now.sensitivity = times(factor * factor, now.sensitivity) + gamma * gamma * variance_;
  }

  [[nodiscard]] MONRO_INLINE constexpr tail_bound read(const state& now) const {
    return tail_bound::of_increments(2, now.sensitivity, square(now.distance + now.shift), 2);
  }

  contraction field;

 private:
  double start_distance_;
  double variance_ = 0;
  double remainder_ = 0;
  double moving_ = 0;
};

}  // namespace detail

/// Bounds |θ_N − θ*| for the driver on a Markov chain, from any first state, with or without
/// projection. The radius tends to B/(kλ), not to 0, so it is for long blocks.
template <Gain G>
constexpr auto markov_block_bound(const markov_constants& constants, const G& gain,
                                  fixed_length length) {
  return recursive_bound(detail::markov_recursion<false>(constants, detail::block_length(length)),
                         gain, length);
}

/// The same without projection, with a radius that tends to 0 for any k.
template <Gain G>
constexpr auto markov_shifted_bound(const markov_constants& constants, const G& gain,
                                    fixed_length length) {
  return recursive_bound(detail::markov_recursion<true>(constants, detail::block_length(length)),
                         gain, length);
}

}  // namespace monro
