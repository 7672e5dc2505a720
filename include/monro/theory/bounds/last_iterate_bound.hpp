#pragma once

#include <monro/core/concepts.hpp>
#include <monro/length/fixed_length.hpp>
#include <monro/theory/bounds/contraction.hpp>
#include <monro/theory/bounds/recursive_bound.hpp>
#include <monro/theory/bounds/robbins_monro_constants.hpp>
#include <monro/theory/bounds/tail_bound.hpp>

#include <algorithm>
#include <cstdint>

namespace monro {
namespace detail {

/// The corrected form of Frikha and Menozzi's Theorem 2.2. The mean of k draws is one draw of a
/// field whose variances are k times smaller.
class iterate_recursion {
 public:
  static constexpr bool bounds_the_iterate = true;

  struct state {
    double mean_square;      ///< m_n ≥ E|θ_n − θ*|².
    double sensitivity = 0;  ///< V_n = Σ γ_i² ρ_{i+1} ··· ρ_n.

    [[nodiscard]] constexpr bool overflowed() const {
      return mean_square == math::infinity || sensitivity == math::infinity;
    }
  };

  constexpr iterate_recursion(const robbins_monro_constants& given, noise_constants noise, double k)
      : field{given.attraction, given.lipschitz},
        mean{given.attraction, given.mean_lipschitz.value_or(given.lipschitz), given.gradient},
        start_distance(given.start_distance),
        has_radius_(given.noise_lipschitz.has_value()) {
    if (k > 1) {
      const double share = square(mean.lipschitz / field.lipschitz);
      field.lipschitz =
          std::max(mean.lipschitz, field.lipschitz * math::sqrt(share + (1 - share) / k));
    }
    if (has_radius_) {
      alpha = times(noise.alpha, squared_scale(*given.noise_lipschitz)) / k;
      variance = times(noise.total_variance, square(*given.noise_lipschitz)) / k;
    }
    if (given.noise_deviation) variance = square(*given.noise_deviation) / k;
    if (given.root_deviation) {
      root_variance_ = square(*given.root_deviation) / k;
      cross_ =
          2 * math::sqrt(times(square(field.lipschitz) - square(field.lambda), root_variance_));
    }
  }

  [[nodiscard]] constexpr state start() const { return {square(start_distance)}; }

  // m splits the field at h(θ), which leaves no cross term, or at f(θ*, Y), which leaves one.
  MONRO_INLINE constexpr void advance(state& now, std::uint64_t /*n*/, double gamma,
                                      double /*next_gamma*/) const {
    const double rho = field.squared(gamma);
    const double m = now.mean_square;
    now = {kept_normal(times(mean.squared(gamma), m) + times(gamma * gamma, variance)),
           times(rho, now.sensitivity) + gamma * gamma};
    if (root_variance_ == math::infinity) return;
    const double added = times(cross_, math::sqrt(m)) + root_variance_;
    now.mean_square = std::min(now.mean_square, times(rho, m) + times(gamma * gamma, added));
  }

  [[nodiscard]] MONRO_INLINE constexpr tail_bound read(const state& now) const {
    if (!has_radius_) misuse("a radius needs noise_lipschitz; mean_square_error does not");
    return tail_bound::of_increments(alpha, now.sensitivity, now.mean_square, 1);
  }

  contraction field;
  contraction mean;
  double start_distance;
  double alpha = math::infinity;     ///< α K²/k: the GC constant of the averaged field.
  double variance = math::infinity;  ///< s²/k.

 private:
  bool has_radius_;
  double root_variance_ = math::infinity;
  double cross_ = 0;
};

}  // namespace detail

/// Bounds |θ_N − θ*| for the driver with this gain and length, on independent draws, with or
/// without projection.
template <Gain G, IndependentDraws Source>
constexpr auto last_iterate_bound(const robbins_monro_constants& constants, const G& gain,
                                  const Source& source, fixed_length length = fixed_length{1}) {
  constants.validate();
  const auto noise = detail::constants_of(source, constants.noise_dimension);
  return recursive_bound(detail::iterate_recursion(constants, noise, detail::block_length(length)),
                         gain, length);
}

/// A bound on E|θ_N − θ*|². Unlike the radius it does not need `noise_lipschitz`.
template <Gain G>
constexpr double mean_square_error(const recursive_bound<detail::iterate_recursion, G>& bound,
                                   std::uint64_t steps) {
  return bound.state_after(steps).mean_square;
}

}  // namespace monro
