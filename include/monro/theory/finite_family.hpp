#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/dense.hpp>
#include <monro/math/derivative.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/poisson.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace monro {

/// θ in the theory: a `double`, an Eigen vector of doubles, or a `static_matrix` column.
template <class T>
concept Point = Coefficients<T> && std::same_as < scalar_t<T>,
double > &&(Parameter<T> || detail::cols_of<T> == 1);

/// A `Point`, or an Eigen expression that evaluates to one.
template <class T>
concept PointValue = Point<detail::plain_t<T>>;

namespace detail {

template <class Theta>
inline constexpr index_t size_of = std::floating_point<Theta> ? 1 : rows_of<Theta>;

template <class Theta>
constexpr auto as_column(const Theta& theta) {
  auto column = zeros<dense_column<size_of<Theta>>>(std::ssize(coefficients(theta)));
  for (index_t i = 0; const double value : coefficients(theta)) column[i++] = value;
  return column;
}

/// The entries of a column, in the type and shape of θ.
template <class Theta, class Column>
constexpr Theta shaped_as(Theta theta, const Column& column) {
  for (index_t i = 0; double& value : coefficients(theta)) value = column[i++];
  return theta;
}

}  // namespace detail

/// The model behind a run on the states 0, ..., n − 1. `transitions(theta)` is the matrix P_θ and
/// `field` is f, as `finite_kernel` and `markov_chain` take them. With a `static_matrix` P_θ, and θ
/// a `double` or a `static_matrix`, everything works in constant expressions.
template <std::move_constructible Transitions, std::move_constructible F>
struct finite_family {
  Transitions transitions;
  F field;

  /// f(θ, x).
  template <Point Theta>
  [[nodiscard]] constexpr Theta value(const Theta& theta, int x) const {
    static_assert(Field<const F, Theta, int>, "f must be f(theta, x) or f(theta, x, sum)");
    Theta sum = theta;
    if constexpr (AddingField<const F, Theta, int>) {
      detail::start_sum(sum);
      field(theta, x, sum);
    } else if constexpr (std::floating_point<Theta>) {
      sum = field(theta, x);
    } else {
      const auto& given = field(theta, x);
      detail::require(given.rows() == theta.rows() && given.cols() == theta.cols(), "the field is ",
                      given.rows(), " by ", given.cols(), " and theta is ", theta.rows(), " by ",
                      theta.cols());
      sum = given;
    }
    return sum;
  }

  /// π_θ, h(θ), ρ_θ and S(θ).
  template <PointValue Theta>
  [[nodiscard]] constexpr auto poisson(const Theta& at) const {
    const detail::plain_t<Theta>& theta = at;
    const auto p = matrix_at(theta);
    return solve_poisson(p, table<decltype(p)>(theta, p.rows()));
  }

  /// h(θ) = π_θ f(θ, ·), in the type of θ.
  template <PointValue Theta>
  [[nodiscard]] constexpr auto mean_field(const Theta& at) const {
    const detail::plain_t<Theta>& theta = at;
    return detail::shaped_as(theta, mean_and_size(theta).value);
  }

  /// h′(θ) = π ∂f + π ∂P ρ, which includes the dependence of π_θ on θ. Only the user's two
  /// functions are differenced, so one Poisson solve suffices and a stiff chain costs no accuracy.
  /// They must be smooth; the error is then about 1e-11 of the terms' size.
  template <PointValue Theta>
  [[nodiscard]] constexpr auto jacobian(const Theta& at) const {
    using namespace detail;
    const plain_t<Theta>& theta = at;
    const auto p = matrix_at(theta);
    const auto f = table<decltype(p)>(theta, p.rows());
    const auto solution = solve_poisson(p, f);
    const index_t d = solution.mean.size();
    auto result = zeros<dense<size_of<plain_t<Theta>>>>(d, d);
    for (index_t j = 0; j < d; ++j) {
      auto moved = theta;
      const auto along = [&](double coordinate) {
        coefficients(moved)[j] = coordinate;
        return field_change(moved, p, f, solution);
      };
      const auto column = derivative(along, coefficients(theta)[j]);
      require(all_finite(column), "the family is not finite on both sides of component ", j);
      for (index_t i = 0; i < d; ++i) result(i, j) = column[i];
    }
    return result;
  }

  /// h(θ) as a column, with π_θ |f(θ, ·)|, the size against which it is small or large.
  template <Point Theta>
  [[nodiscard]] constexpr auto mean_and_size(const Theta& theta) const {
    using namespace detail;
    using column = dense_column<size_of<Theta>>;
    const auto p = matrix_at(theta);
    const auto law = stationary_law(p);
    auto f = table<decltype(p)>(theta, p.rows());
    require(all_finite(f), "f has an entry that is not finite");
    auto size = zeros<column>(f.cols());
    for (index_t i = 0; i < f.cols(); ++i) {
      for (index_t x = 0; x < f.rows(); ++x) size[i] += law[x] * math::abs(f(x, i));
    }
    return rounded<column>{centre<size_of<Theta>>(law, f), size};
  }

 private:
  template <class Theta>
  [[nodiscard]] constexpr auto matrix_at(const Theta& theta) const {
    using given = std::remove_cvref_t<decltype(transitions(theta))>;
    static_assert(Matrix<given>, "transitions(theta) must return a dense matrix");
    return detail::plain_t<given>(transitions(theta));
  }

  template <class P, class Theta>
  [[nodiscard]] constexpr auto table(const Theta& theta, detail::index_t states) const {
    using namespace detail;
    auto values = zeros<dense<rows_of<std::remove_cv_t<P>>, size_of<Theta>>>(
        states, std::ssize(coefficients(theta)));
    for (int x = 0; x < states; ++x) {
      const Theta f = value(theta, x);
      for (index_t i = 0; const double each : coefficients(f)) values(x, i++) = each;
    }
    return values;
  }

  /// π(Δf + ΔP ρ), the first-order change of h from a point with this P, f and Poisson solution.
  template <class Theta, class P, class Table, class Solution>
  [[nodiscard]] constexpr auto field_change(const Theta& theta, const P& p0, const Table& f0,
                                            const Solution& near) const {
    using namespace detail;
    using column = dense_column<size_of<Theta>>;
    const P p = matrix_at(theta);
    require(p.rows() == p0.rows() && p.cols() == p0.cols(),
            "the number of states must not depend on theta");
    const Table f = table<P>(theta, p.rows());
    const auto none = zeros<column>(f.cols());
    rounded_change<column> sum{{none, none}, none};
    for (index_t i = 0; i < f.cols(); ++i) {
      const auto add = [&](double weight, double now, double before) {
        if (now == before) return;
        sum.value[i] += weight * (now - before);
        sum.gross[i] += math::abs(weight * (now - before));
        sum.terms[i] += math::abs(weight) * std::max(math::abs(now), math::abs(before));
      };
      for (index_t y = 0; y < p.rows(); ++y) {
        add(near.law[y], f(y, i), f0(y, i));
        for (index_t x = 0; x < p.rows(); ++x) {
          add(near.law[x] * (near.rho(y, i) - near.rho(x, i)), p(x, y), p0(x, y));
        }
      }
    }
    return sum;
  }
};

template <class Transitions, class F>
finite_family(Transitions, F) -> finite_family<Transitions, F>;

}  // namespace monro
