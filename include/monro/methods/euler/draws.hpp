#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/lanes.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/euler/state.hpp>
#include <monro/noise/properties.hpp>
#include <monro/random/block_generator.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <numbers>
#include <span>
#include <vector>

namespace monro::detail {

constexpr std::size_t round_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit * unit;
}

/// One draw of any noise, into a vector of its dimension.
template <class N, class Real>
void draw_one(const N& noise, std::vector<Real>& y, generator& rng) {
  if constexpr (Noise<N, std::vector<Real>>) {
    noise(y, rng);
  } else if constexpr (Noise<N, std::span<Real>>) {
    std::span<Real> view = y;
    noise(view, rng);
  } else {
    require(y.size() == 1, "the noise draws one number and the diffusion takes ", y.size());
    noise(y[0], rng);
  }
}

/// Replaces each column z by A z, for the root A of the covariance.
template <CorrelatedNormal N, class Real>
void correlate(const N& noise, lane_rows<Real> y, std::size_t q, lane_memory<Real>& memory) {
  using lanes = simd::batch<Real>;
  const auto z = memory.template take<lanes>(memory.increments, q);
  const auto& root = noise.root();
  using index = decltype(root.rows());
  for (std::size_t column = 0; column < y.width; column += lanes::size) {
    for (std::size_t j = 0; j < q; ++j) z[j] = load_lanes<lanes>(y[j] + column);
    for (std::size_t i = 0; i < q; ++i) {
      auto sum = to_lanes<lanes>(0);
      for (std::size_t j = 0; j < q; ++j) {
        sum += z[j] * static_cast<Real>(root(static_cast<index>(i), static_cast<index>(j)));
      }
      store_lanes(sum, y[i] + column);
    }
  }
}

/// Puts one draw of dimension q in each column. The library's laws are drawn in lanes, which may
/// write up to the next multiple of `block_generator::granule` values.
template <class N, class Real>
void draw_columns(const N& noise, lane_rows<Real> y, std::size_t q, block_generator& rng,
                  lane_memory<Real>& memory) {
  const std::span<Real> all(y.data, round_up(q * y.width, block_generator::granule));
  if constexpr (std::same_as<N, normal>) {
    rng.normals(all);
    const auto deviation = static_cast<Real>(noise.deviation());
    if (deviation != 1) std::ranges::for_each(all, [=](Real& value) { value *= deviation; });
  } else if constexpr (CorrelatedNormal<N>) {
    rng.normals(all);
    correlate(noise, y, q, memory);
  } else if constexpr (std::same_as<N, uniform>) {
    rng.from_uniforms(all,
                      [half = static_cast<Real>(noise.side() / 2)](auto u) { return u * half; });
  } else if constexpr (std::same_as<N, rademacher>) {
    rng.from_uniforms(all, [](auto u) { return where(u < Real{0}, -1, 1); });
  } else if constexpr (std::same_as<N, three_point>) {
    rng.from_uniforms(all, [](auto u) {
      constexpr Real edge = Real{2} / 3;
      return where(u > edge, std::numbers::sqrt3, where(u < -edge, -std::numbers::sqrt3, 0));
    });
  } else {
    std::vector<Real> one(q);
    for (std::size_t column = 0; column < y.width; ++column) {
      draw_one(noise, one, rng.scalar());
      for (std::size_t j = 0; j < q; ++j) y[j][column] = one[j];
    }
  }
}

}  // namespace monro::detail
