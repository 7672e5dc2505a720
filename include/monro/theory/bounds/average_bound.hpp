#pragma once

#include <monro/hooks/polyak_average.hpp>
#include <monro/theory/bounds/last_iterate_bound.hpp>
#include <monro/theory/bounds/recursive_bound.hpp>

#include <algorithm>
#include <cstdint>

namespace monro {
namespace detail {

/// Draw i moves the mean of Σ w_n θ_n by at most K γ_i c_i a unit, with c_i = w_i + √ρ_{i+1}
/// c_{i+1}. The sum T of (γ_i c_i)² is carried forward with one cross term. The weights are scaled
/// to sum to 1 only on reading, so one pass serves every N.
class average_recursion {
 public:
  static constexpr bool bounds_the_iterate = false;

  struct state {
    iterate_recursion::state iterate;
    double distance;       ///< √m_n.
    double bias;           ///< e_n ≥ |Eθ_n − θ*|.
    double weight = 0;     ///< Σ w_n.
    double squares = 0;    ///< T_n.
    double cross = 0;      ///< C_n.
    double distances = 0;  ///< Σ w_n √m_n.
    double biases = 0;     ///< Σ w_n e_n.

    [[nodiscard]] constexpr bool overflowed() const { return iterate.overflowed(); }
  };

  constexpr average_recursion(const iterate_recursion& iterate,
                              const robbins_monro_constants& given, polyak_weights weights)
      : field(iterate.field),
        iterate_(iterate),
        weights_(weights),
        curvature_(given.projected ? math::infinity
                                   : given.jacobian_lipschitz.value_or(math::infinity)) {
    weights.validate();
    require(given.noise_lipschitz.has_value(), "a radius needs noise_lipschitz");
  }

  [[nodiscard]] constexpr state start() const {
    return {iterate_.start(), iterate_.start_distance, iterate_.start_distance};
  }

  MONRO_INLINE constexpr void advance(state& now, std::uint64_t n, double gamma,
                                      double next_gamma) const {
    const double bent = times(gamma / 2, times(curvature_, now.iterate.mean_square));
    iterate_.advance(now.iterate, n, gamma, next_gamma);
    now.distance = math::sqrt(now.iterate.mean_square);
    now.bias = std::min(now.distance, kept_normal(times(iterate_.mean(gamma), now.bias) + bent));
    const double w = weights_(n);
    if (w == 0) return;
    const double carried = times(field(gamma), now.cross);
    now.cross = carried + times(w, now.iterate.sensitivity);
    now.squares += times(w, carried + now.cross);
    now.weight += w;
    now.distances += times(w, now.distance);
    now.biases += times(w, now.bias);
  }

  /// E|θ̄ − θ*| is at most the mean of the distances, and at most √(bias² + variance).
  [[nodiscard]] MONRO_INLINE constexpr tail_bound read(const state& now) const {
    if (now.weight == 0) return {math::infinity, math::infinity, 1};
    const double unit = 1 / now.weight;
    const double squares = now.squares * unit * unit;
    double squared_offset = square(now.distances * unit);
    if (curvature_ < math::infinity) {
      squared_offset =
          std::min(squared_offset, square(now.biases * unit) + times(iterate_.variance, squares));
    }
    return tail_bound::of_increments(iterate_.alpha, squares, squared_offset, 1);
  }

  contraction field;

 private:
  iterate_recursion iterate_;
  polyak_weights weights_;
  double curvature_;
};

}  // namespace detail

/// Bounds |θ̄_N − θ*| for the `polyak_average` with these weights, on independent draws. It is
/// infinite before the first averaged step.
template <Gain G, IndependentDraws Source>
constexpr auto average_bound(const robbins_monro_constants& constants, const G& gain,
                             const Source& source, polyak_weights weights = {},
                             fixed_length length = fixed_length{1}) {
  const auto iterate = last_iterate_bound(constants, gain, source, length).recursion();
  return recursive_bound(detail::average_recursion(iterate, constants, weights), gain, length);
}

}  // namespace monro
