#pragma once

#include <monro/core/concepts.hpp>
#include <monro/kernel/iid.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/noise/properties.hpp>
#include <monro/theory/bounds/contraction.hpp>
#include <monro/theory/bounds/tail_bound.hpp>

#include <cstddef>
#include <optional>

namespace monro {

/// What is assumed of the driver's field f(θ, y), with mean h and root θ*, for all θ, θ', y and y'.
/// Under a projection on a closed convex set that holds θ*, only θ in that set counts. Norms are
/// Euclidean.
struct robbins_monro_constants {
  double attraction = math::not_a_number;  ///< λ: ⟨h(θ) − h(θ'), θ − θ'⟩ ≤ −λ|θ − θ'|².
  double lipschitz = math::not_a_number;  ///< L: E|f(θ, Y) − f(θ', Y)|² ≤ L²|θ − θ'|².
  /// K: |f(θ, y) − f(θ, y')| ≤ K|y − y'|. Without it there is a mean square error but no radius.
  std::optional<double> noise_lipschitz = std::nullopt;
  double start_distance = math::not_a_number;  ///< At least |θ_0 − θ*|.
  /// The dimension of y. It may be left out if the bound is given the chain.
  std::size_t noise_dimension = 0;

  // Each of the next five can shrink the radius. A value given replaces the default, even if
  // looser.
  std::optional<double> mean_lipschitz = std::nullopt;  ///< L_h, that of h. By default L.
  /// s: E|f(θ, Y) − h(θ)|² ≤ s². By default K √(tr Cov Y).
  std::optional<double> noise_deviation = std::nullopt;
  std::optional<double> root_deviation = std::nullopt;  ///< s*: E|f(θ*, Y)|² ≤ s*².
  /// M: the Lipschitz constant of h's Jacobian in operator norm, 0 for an affine h. It gives an
  /// average without projection a radius of order 1/√N.
  std::optional<double> jacobian_lipschitz = std::nullopt;
  bool gradient = false;  ///< Whether h is a gradient.

  bool projected = false;  ///< Whether the run has a projection.

  constexpr void validate() const {
    detail::require_stated("attraction", attraction);
    detail::require_positive("attraction", attraction);
    detail::require_stated("lipschitz", lipschitz);
    detail::require_stated("start_distance", start_distance);
    detail::require_ordered("attraction", attraction, "lipschitz", lipschitz);
    const double mean = mean_lipschitz.value_or(lipschitz);
    detail::require_ordered("attraction", attraction, "mean_lipschitz", mean);
    detail::require_ordered("mean_lipschitz", mean, "lipschitz", lipschitz);
    detail::require_non_negative("noise_lipschitz", noise_lipschitz.value_or(0));
    detail::require_non_negative("noise_deviation", noise_deviation.value_or(0));
    detail::require_non_negative("root_deviation", root_deviation.value_or(0));
    detail::require_non_negative("jacobian_lipschitz", jacobian_lipschitz.value_or(0));
    detail::require(noise_lipschitz || noise_deviation || root_deviation,
                    "one of noise_lipschitz, noise_deviation and root_deviation must be given");
  }
};

namespace detail {

template <class N>
concept Concentrated = requires(const N& noise, std::size_t q) {
  { noise.concentration(q) } -> std::convertible_to<double>;
};

struct noise_constants {
  double alpha;
  double total_variance;
};

template <Concentrated N>
constexpr noise_constants constants_of(const N& noise, std::size_t q) {
  require(q > 0, "noise_dimension must be given, unless the bound is given the chain");
  require_non_negative("the noise's concentration constant", noise.concentration(q));
  return {noise.concentration(q), detail::total_variance(noise, q)};
}

template <Concentrated N>
constexpr noise_constants constants_of(const iid<N>& kernel, std::size_t q) {
  return constants_of(kernel.noise(), q);
}

template <class C>
requires Coefficients<typename C::state_type>
constexpr auto constants_of(const C& chain, std::size_t q)
    -> decltype(constants_of(chain.kernel(), q)) {
  const std::size_t actual = dimension(chain.state());
  require(q == 0 || q == actual, "noise_dimension is ", q, " and the chain's state has ", actual);
  return constants_of(chain.kernel(), actual);
}

}  // namespace detail

/// A `ConcentratedNoise`, its `iid` kernel, or a `markov_chain` with that kernel. No other kernel
/// or chain qualifies: its draws depend on each other, and need `markov_block_bound`.
template <class S>
concept IndependentDraws = requires(const S& source) {
  detail::constants_of(source, std::size_t{1});
};

}  // namespace monro
