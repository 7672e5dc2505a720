#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/math/lanes.hpp>
#include <monro/math/simd.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

namespace monro {
namespace detail {

template <class V, class State>
struct state_in_lanes;

template <class V, std::floating_point Real>
struct state_in_lanes<V, Real> : std::type_identity<V> {};

template <class V, std::floating_point Real, std::size_t d>
struct state_in_lanes<V, std::array<Real, d>> : std::type_identity<std::array<V, d>> {};

template <class V, std::floating_point Real>
struct state_in_lanes<V, std::vector<Real>> : std::type_identity<std::span<const V>> {};

/// The x that the user's functions see, when one component is a V.
template <class V, class State>
using state_t = typename state_in_lanes<V, State>::type;

template <bool in_batches, class Real>
using lanes_if = std::conditional_t<in_batches, simd::batch<Real>, Real>;

/// Values of many paths: one row for each component, one column for each path.
template <class Real>
struct lane_rows {
  Real* data;
  std::size_t width;

  MONRO_INLINE Real* operator[](std::size_t row) const { return data + row * width; }
};

/// Working vectors for one group of lanes, for what has its size only at run time.
template <class Real>
class lane_memory {
 public:
  enum slot : std::size_t { state, drift, diffusion, increments, slots };

  /// No memory is taken until a vector is asked for.
  explicit lane_memory(std::size_t longest) : longest_(longest) {}

  template <class V>
  MONRO_INLINE std::span<V> take(slot which, std::size_t size) {
    auto& values = std::get<std::vector<V>>(values_);
    if (values.empty()) [[unlikely]]
      allocate(values);
    return {values.data() + which * longest_, size};
  }

  template <class V>
  MONRO_INLINE std::span<V> zeros(slot which, std::size_t size) {
    const std::span<V> values = take<V>(which, size);
    std::fill(values.begin(), values.end(), to_lanes<V>(0));
    return values;
  }

 private:
  template <class V>
  [[gnu::noinline]] void allocate(std::vector<V>& values) const {
    values.resize(slots * longest_);
  }

  std::size_t longest_;
  std::tuple<std::vector<Real>, std::vector<simd::batch<Real>>> values_;
};

template <class V, class Real, class Vector>
MONRO_INLINE Vector load_components(lane_rows<Real> x, std::size_t column, Vector state) {
  for (std::size_t i = 0; i < state.size(); ++i) state[i] = load_lanes<V>(x[i] + column);
  return state;
}

template <class V, class Array, class Real>
MONRO_INLINE Array load_array(lane_rows<Real> x, std::size_t column) {
  Array state;
  load_components<V>(x, column, std::span(state));
  return state;
}

/// The state of the paths that start at this column.
template <class V, class State, class Real>
MONRO_INLINE state_t<V, State> load_state(lane_rows<Real> x, std::size_t column, std::size_t d,
                                          lane_memory<Real>& memory) {
  if constexpr (std::floating_point<State>) {
    return load_lanes<V>(x[0] + column);
  } else if constexpr (std::same_as<State, std::vector<Real>>) {
    return load_components<V>(x, column, memory.template take<V>(memory.state, d));
  } else {
    return load_array<V, state_t<V, State>>(x, column);
  }
}

}  // namespace detail

/// The state of a diffusion: a float or a double, or a `std::array` or `std::vector` of them.
template <class T>
concept SdeState = requires {
  typename detail::state_t<double, T>;
  requires std::same_as < scalar_t<T>,
  float > || std::same_as<scalar_t<T>, double>;
};

}  // namespace monro
