#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/hook.hpp>
#include <monro/core/hook_calls.hpp>
#include <monro/core/run_state.hpp>
#include <monro/hooks/projection.hpp>
#include <monro/math/archive.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/options.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace monro {
namespace detail::root {

template <class T>
inline constexpr bool is_box = false;
template <class Bound>
inline constexpr bool is_box<box_projection<Bound>> = true;

}  // namespace detail::root

/// A trailing argument that changes the problem of `solve`: a `box_projection`,
/// `fixed_coordinates`, or an `AveragingLength` that is a floor on k.
template <class T, class Theta>
concept Constraint = detail::root::is_box<std::remove_cvref_t<T>> || Fixer<T> ||
    (!Hook<T, Theta> && AveragingLength<std::remove_cvref_t<T>, Theta>);

namespace detail::root {

/// The nearest `Scalar` to x on the side of `towards`, or x if it is one.
template <class Scalar>
double rounded(double x, double towards) {
  if constexpr (std::is_same_v<Scalar, float>) {
    const auto nearest = static_cast<float>(x);
    if (towards > x ? nearest < x : nearest > x) {
      return std::nextafter(nearest, static_cast<float>(towards));
    }
    return nearest;
  } else {
    return x;
  }
}

/// Adds a `Constraint`, of which it keeps a copy. It passes over a hook.
template <Parameter Theta, class T>
void add_constraint(constraints& all, const Theta& start, [[maybe_unused]] const T& given) {
  if constexpr (is_box<T>) {
    require_fits("the box", given.low(), start);
    for (Index i = 0; i < all.low.size(); ++i) {
      all.low[i] = std::max<double>(
          all.low[i], rounded<scalar_t<Theta>>(component(given.low(), i), math::infinity));
      all.high[i] = std::min<double>(
          all.high[i], rounded<scalar_t<Theta>>(component(given.high(), i), -math::infinity));
      require(all.low[i] <= all.high[i], "the boxes have no common point in component ", i);
    }
  } else if constexpr (Fixer<T>) {
    check_fixed(given, start);
    all.fixed.insert(all.fixed.end(), given.fixed().begin(), given.fixed().end());
  } else if constexpr (Constraint<T, Theta>) {
    require(!all.least_length, "solve takes one length");
    const auto length = std::make_shared<T>(given);
    all.save_length = [length](field_archive& archive) { archive_if_stateful(archive, *length); };
    all.least_length = [length, theta = start](std::uint64_t n, const VectorXd& values) mutable {
      copy_values(values, theta);
      return static_cast<double>(checked_length((*length)(n, std::as_const(theta)), n));
    };
  }
}

}  // namespace detail::root
}  // namespace monro
