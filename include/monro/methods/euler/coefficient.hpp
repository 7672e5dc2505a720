#pragma once

#include <monro/math/lanes.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/euler/state.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

namespace monro {

/// A diffusion given by its effect: `apply(t, x, dw, out)` adds σ(t, x) · dw to out, a span of
/// zeros. It suits a σ that is large, sparse, or of a size known only at run time.
template <std::move_constructible F>
struct applied_diffusion {
  std::size_t noise_dimension;
  F apply;
};

template <class F>
applied_diffusion(std::size_t, F) -> applied_diffusion<F>;

/// The forms that a drift or a diffusion may take, and how each is called and read.
namespace detail {

template <class T>
concept Indexed = requires(const T& entries) {
  entries[entries.size()];
};

template <class T>
concept TupleLike = requires {
  std::tuple_size<T>::value;
};

template <class T>
concept Entries = Indexed<T> || TupleLike<T>;

template <class F, class V, class State>
concept WritesInPlace = std::invocable < const F&,
        scalar_t<State>,
const state_t<V, State>&, std::span<V>& > ;

template <class F, class V, class State>
concept Coefficient = std::is_arithmetic_v<F> || Entries<F> || std::invocable < const F&,
        const state_t<V, State>
& > || std::invocable<const F&, scalar_t<State>, const state_t<V, State>&> ||
    WritesInPlace<F, V, State>;

template <class F>
concept Applied = std::same_as<F, applied_diffusion<decltype(F::apply)>>;

template <class F, class V, class State>
concept Diffusion = Coefficient<F, V, State> ||
    (Applied<F>&&
         std::invocable<const decltype(F::apply)&, scalar_t<State>, const state_t<V, State>&,
                        const std::span<const V>&, std::span<V>&>);

/// The value of a coefficient. `zeros()` gives the span for one that writes in place.
template <class F, class Real, class X, class Zeros>
MONRO_INLINE decltype(auto) evaluate(const F& f, Real t, const X& x, Zeros zeros) {
  if constexpr (std::is_arithmetic_v<F> || Entries<F>) {
    return (f);
  } else if constexpr (std::invocable<const F&, const X&>) {
    return f(x);
  } else if constexpr (std::invocable<const F&, Real, const X&>) {
    return f(t, x);
  } else {
    const auto written = zeros();
    auto out = written;
    f(t, x, out);
    return decltype(out)(written);
  }
}

/// Entry i, or entry (i, j), of a value. A single number stands for every entry.
template <class V, class T, class... Rest>
MONRO_INLINE V entry(const T& value, [[maybe_unused]] std::size_t i = 0, Rest... rest) {
  static_assert(LaneValue<T> || Entries<T>,
                "a coefficient must return a number, or a std::array or std::tuple of entries");
  if constexpr (LaneValue<T>) {
    return to_lanes<V>(value);
  } else if constexpr (Indexed<T>) {
    return entry<V>(value[i], rest...);
  } else {
    const auto all = [=](const auto&... part) { return std::array{entry<V>(part, rest...)...}; };
    return std::apply(all, value)[i];
  }
}

template <class T>
MONRO_INLINE void require_entries(const char* name, const T& value, std::size_t d) {
  std::size_t size = d;
  if constexpr (TupleLike<T>) {
    size = std::tuple_size_v<T>;
  } else if constexpr (Indexed<T>) {
    size = static_cast<std::size_t>(value.size());
  }
  require(size == d, name, " has ", size, " entries and the state has ", d);
}

/// The columns of a matrix given by rows, and 0 for a number or a vector.
template <class T>
constexpr std::size_t columns() {
  if constexpr (TupleLike<T>) {
    return []<std::size_t... i>(std::index_sequence<i...>) {
      constexpr auto length = []<class Row>(std::type_identity<Row>) {
        static_assert(LaneValue<Row> || TupleLike<Row>,
                      "rows must be std::arrays or std::tuples; else use applied_diffusion");
        if constexpr (TupleLike<Row>) return std::tuple_size_v<Row>;
        return std::size_t{0};
      };
      constexpr std::array lengths{
          length(std::type_identity<std::remove_cvref_t<std::tuple_element_t<i, T>>>{})...};
      static_assert(((lengths[i] == lengths[0]) && ...), "the rows must have one length");
      return lengths[0];
    }
    (std::make_index_sequence < Indexed<T> ? 1 : std::tuple_size_v < T >> {});
  } else {
    if constexpr (Indexed<T>) {
      static_assert(LaneValue<std::remove_cvref_t<decltype(std::declval<const T&>()[0])>>,
                    "a matrix whose size is known only at run time needs applied_diffusion");
    }
    return 0;
  }
}

template <class V, class State, class F>
MONRO_INLINE std::size_t noise_dimension([[maybe_unused]] const F& diffusion, std::size_t d) {
  if constexpr (Applied<F>) {
    return diffusion.noise_dimension;
  } else {
    using value = decltype(evaluate(diffusion, scalar_t<State>{}, std::declval<state_t<V, State>>(),
                                    std::declval<std::span<V> (*)()>()));
    constexpr std::size_t q = columns<std::remove_cvref_t<value>>();
    return q > 0 ? q : d;
  }
}

}  // namespace detail
}  // namespace monro
