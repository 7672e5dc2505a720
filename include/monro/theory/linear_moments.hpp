#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/run_state.hpp>
#include <monro/math/dense.hpp>
#include <monro/math/require.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace monro {

/// `table(x)` is a matrix for each state x.
template <class T>
concept MatrixOfState = requires(const T& table, std::ptrdiff_t x) {
  { table(x) } -> Matrix;
};

template <std::ptrdiff_t D = detail::dynamic>
struct iterate_moments {
  detail::dense_column<D> mean;    ///< E θ.
  detail::dense<D> second_moment;  ///< E θθᵀ.

  [[nodiscard]] constexpr detail::dense<D> covariance() const {
    return second_moment - detail::product(mean, mean.transpose());
  }
};

/// The exact moments of θ after `steps` steps with k = 1, when f(θ, x) = slope(x) θ + intercept(x)
/// and the chain, which starts at x0, does not depend on θ. With w = (θ, 1) it carries
/// E[w wᵀ; X = y] for each state y, in O(states² d² + states d³) operations a step.
template <Matrix M, MatrixOfState A, MatrixOfState C, Matrix Theta, Gain G>
constexpr auto linear_moments(const M& p, const A& slope, const C& intercept, const Theta& theta0,
                              std::ptrdiff_t x0, const G& gain, std::uint64_t steps) {
  using namespace detail;
  constexpr bool fixed = rows_of<M> != dynamic && rows_of<Theta> != dynamic;
  constexpr index_t states = fixed ? rows_of<M> : dynamic;
  constexpr index_t size = fixed ? rows_of<Theta> : dynamic;
  using square = dense<fixed ? size + 1 : dynamic>;
  using stack = dense<fixed ? (size + 1) * (size + 1) : dynamic, states>;  // a square to a column

  const auto transitions = stored_as<dense<states>>(checked_transitions(p));
  const index_t n = transitions.rows(), d = theta0.rows(), w = d + 1;
  require(x0 >= 0 && x0 < n, "state ", x0, " is not one of the chain's ", n, ", counted from 0");
  const auto start = checked<dense_column<size>>("the starting theta", theta0, d, 1);

  stack fields = zeros<stack>(w * w, n), moments = fields;
  for (index_t x = 0; x < n; ++x) {
    const auto a = checked<dense<size>>("the slope", slope(x), d, d);
    const auto c = checked<dense_column<size>>("the intercept", intercept(x), d, 1);
    for (index_t i = 0; i < d; ++i) {
      for (index_t j = 0; j < w; ++j) fields(i * w + j, x) = j < d ? a(i, j) : c[i];
    }
  }
  const auto extended = [&](index_t i) { return i < d ? start[i] : 1; };
  for (index_t at = 0; at < w * w; ++at) moments(at, x0) = extended(at / w) * extended(at % w);

  square half = zeros<square>(w, w);
  for (std::uint64_t step = 1; step <= steps; ++step) {
    const double gamma = checked_gain(gain(step), step);
    moments = product(moments, transitions);
    for (index_t y = 0; y < n; ++y) {
      // Q ← G Q Gᵀ with G = I + γ [A c; 0 0], as twice Q ← (G Q)ᵀ.
      for (int side = 0; side < 2; ++side) {
        for (index_t i = 0; i < w; ++i) {
          for (index_t j = 0; j < w; ++j) {
            double sum = 0;
            for (index_t k = 0; k < w; ++k) sum += fields(i * w + k, y) * moments(k * w + j, y);
            half(i, j) = moments(i * w + j, y) + gamma * sum;
          }
        }
        for (index_t i = 0; i < w; ++i) {
          for (index_t j = 0; j < w; ++j) moments(i * w + j, y) = half(j, i);
        }
      }
    }
  }
  require(all_finite(moments), "the moments overflow within ", steps, " steps");

  iterate_moments<size> result{zeros<dense_column<size>>(d), zeros<dense<size>>(d, d)};
  for (index_t y = 0; y < n; ++y) {
    for (index_t i = 0; i < d; ++i) {
      result.mean[i] += moments(i * w + d, y);
      for (index_t j = 0; j < d; ++j) result.second_moment(i, j) += moments(i * w + j, y);
    }
  }
  return result;
}

}  // namespace monro
