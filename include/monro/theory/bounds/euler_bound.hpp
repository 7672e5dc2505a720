#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/noise/properties.hpp>
#include <monro/theory/bounds/tail_bound.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace monro {

/// What is assumed of dX = b dt + σ dW and of the payoff, uniformly in time. State the four
/// Lipschitz and size constants, or the payoff's range, or both: the smaller radius is taken.
struct euler_constants {
  /// ℓ: in the Euclidean norm of X_N, or for a path functional in max_j |X_j|.
  std::optional<double> payoff_lipschitz = std::nullopt;
  std::optional<double> drift_lipschitz = std::nullopt;  ///< L_b.
  /// μ with ⟨b(x) − b(x'), x − x'⟩ ≤ μ|x − x'|²; negative under mean reversion. By default L_b.
  std::optional<double> drift_expansion = std::nullopt;
  std::optional<double> diffusion_lipschitz = std::nullopt;  ///< L_σ, in the Frobenius norm.
  std::optional<double> diffusion_bound = std::nullopt;      ///< σ_max, in the operator norm.
  /// sup f − inf f. It needs nothing of b and σ (Frikha and Menozzi, Remark 2.2).
  std::optional<double> payoff_range = std::nullopt;

  [[nodiscard]] constexpr bool states_lipschitz() const {
    return payoff_lipschitz || drift_lipschitz || drift_expansion || diffusion_lipschitz ||
           diffusion_bound;
  }

  constexpr void validate() const {
    if (payoff_range) detail::require_non_negative("payoff_range", *payoff_range);
    if (payoff_range && !states_lipschitz()) return;
    detail::require_stated("payoff_lipschitz", payoff_lipschitz.value_or(math::not_a_number));
    detail::require_stated("drift_lipschitz", drift_lipschitz.value_or(math::not_a_number));
    detail::require_stated("diffusion_lipschitz", diffusion_lipschitz.value_or(math::not_a_number));
    detail::require_stated("diffusion_bound", diffusion_bound.value_or(math::not_a_number));
    detail::require(math::abs(drift_expansion.value_or(0)) <= *drift_lipschitz, "drift_expansion (",
                    drift_expansion.value_or(0), ") cannot exceed drift_lipschitz (",
                    *drift_lipschitz, ") in size");
  }
};

/// The scheme that a bound is about.
struct euler_scheme {
  double horizon = math::not_a_number;
  std::uint64_t steps = 0;
  std::size_t noise_dimension = 0;
  bool path_dependent = false;  ///< Whether the payoff reads the path, and not only its end.
};

/// Bounds |mean of M independent paths − E f(X_N)|, the statistical term of Frikha and Menozzi's
/// equation 1.4. It says nothing of the discretisation bias.
class euler_bound {
 public:
  template <Noise N = normal>
  constexpr euler_bound(const euler_constants& constants, const euler_scheme& scheme,
                        const N& noise = {}) {
    constants.validate();
    detail::require_positive("the horizon", scheme.horizon);
    detail::require(scheme.steps > 0, "the scheme needs at least one step");
    if (constants.payoff_range) {
      one_path_ =
          tail_bound::of_increments(0.5, detail::squared_scale(*constants.payoff_range), 0, 2);
    }
    if (!constants.states_lipschitz()) return;
    detail::require(ConcentratedNoise<N>, "Lipschitz constants need a noise with concentration(q)");
    detail::require(scheme.noise_dimension > 0, "noise_dimension must be given");
    if constexpr (ConcentratedNoise<N>) {
      const std::size_t q = scheme.noise_dimension;
      squares_ = sum_of_squares(constants, scheme, detail::largest_variance(noise, q),
                                detail::is_gaussian<N>);
      const auto smooth = tail_bound::of_increments(noise.concentration(q), squares_, 0, 2);
      if (smooth.scale < one_path_.scale) one_path_ = smooth;
    }
  }

  [[nodiscard]] constexpr tail_bound after(std::uint64_t paths) const {
    detail::require(paths > 0, "a bound needs at least one path");
    return {0, one_path_.scale / static_cast<double>(paths), 2};
  }

  /// V, the sum over the steps of the payoff's squared Lipschitz constant in that step's draw.
  [[nodiscard]] constexpr double sensitivity() const { return squares_; }

 private:
  // Two schemes that share their draws have E|X' − X̃'|² ≤ ρ|X − X̃|² over one step.
  static constexpr double sum_of_squares(const euler_constants& constants,
                                         const euler_scheme& scheme, double variance,
                                         bool gaussian) {
    using detail::square;
    using detail::squared_scale;
    using detail::times;
    const auto n = static_cast<double>(scheme.steps);
    const double dt = scheme.horizon / n;
    const double mu = constants.drift_expansion.value_or(*constants.drift_lipschitz);
    const double shaking = times(square(*constants.diffusion_lipschitz), variance);
    const bool additive = *constants.diffusion_lipschitz == 0;
    // With additive Gaussian noise the whole path is Lipschitz in the vector of all the draws.
    const bool as_terminal = !scheme.path_dependent || (additive && gaussian);
    const double growth =
        std::max((2 * mu + shaking) * dt + square(*constants.drift_lipschitz * dt),
                 as_terminal ? -1.0 : 0.0);  // ρ − 1
    const double exponent = growth > -1 ? n * math::log1p(growth) : -math::infinity;
    const double powers = growth == 0      ? n
                          : exponent > 650 ? math::infinity
                                           : math::expm1(exponent) / growth;
    const double one_step =
        times(squared_scale(times(*constants.payoff_lipschitz, *constants.diffusion_bound)), dt);
    return times(times(one_step, as_terminal || additive ? 1 : 4), powers);
  }

  double squares_ = math::infinity;
  tail_bound one_path_{0, math::infinity, 2};
};

}  // namespace monro
