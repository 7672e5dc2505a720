#pragma once

#include <monro/math/elementary.hpp>
#include <monro/math/norms.hpp>
#include <monro/noise/bounded.hpp>
#include <monro/noise/normal.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>

/// What is known of a noise beyond its draws. Of a noise that says nothing, the least is assumed.
namespace monro::detail {

/// `correlated_normal`, recognised by its members so that Eigen is not included.
template <class N>
concept CorrelatedNormal = requires(const N& noise) {
  noise.mean().size();
  noise.root()(0, 0);
};

template <class N>
inline constexpr bool is_gaussian = std::same_as<N, normal> || CorrelatedNormal<N>;

/// The laws of this library, which are all symmetric about their mean.
template <class N>
inline constexpr bool is_built_in = is_gaussian<N> || std::same_as<N, uniform> ||
                                    std::same_as<N, rademacher> || std::same_as<N, three_point>;

/// Whether the mean is known to differ from 0.
template <class N>
constexpr bool is_off_centre(const N& noise) {
  if constexpr (is_gaussian<N>) {
    return max_norm{}(noise.mean()) != 0;
  } else if constexpr (std::same_as<N, uniform>) {
    return noise.low() + noise.side() / 2 != 0;
  } else {
    return false;
  }
}

/// Whether −Y has the law of Y. A user's noise says so with `static constexpr bool is_symmetric`.
template <class N>
constexpr bool is_symmetric(const N& noise) {
  if constexpr (requires { N::is_symmetric; }) {
    return N::is_symmetric;
  } else {
    return is_built_in<N> && !is_off_centre(noise);
  }
}

/// A bound on tr Cov Y. GC(α) limits the variance in each direction to α/2.
template <class N>
constexpr double total_variance(const N& noise, std::size_t q) {
  if constexpr (requires { noise.total_variance(q); }) {
    return noise.total_variance(q);
  } else {
    return static_cast<double>(q) * noise.concentration(q) / 2;
  }
}

/// A bound on the largest eigenvalue of Cov Y.
template <class N>
constexpr double largest_variance(const N& noise, std::size_t q) {
  if constexpr (is_built_in<N> && !CorrelatedNormal<N>) {
    return noise.total_variance(1);
  } else {
    return std::min<double>(noise.concentration(q) / 2, detail::total_variance(noise, q));
  }
}

}  // namespace monro::detail
