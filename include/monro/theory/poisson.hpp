#pragma once

#include <monro/math/dense.hpp>
#include <monro/math/stochastic_matrix.hpp>
#include <monro/theory/state_elimination.hpp>

#include <algorithm>
#include <cstddef>

namespace monro {

/// The solution of the Poisson equation (Younes, section 5.3) for f with values in d dimensions.
/// The members are `static_matrix`es if P and f were, and else Eigen matrices.
template <std::ptrdiff_t States = detail::dynamic, std::ptrdiff_t D = detail::dynamic>
struct poisson_solution {
  detail::dense_column<States> law;  ///< π.
  detail::dense_column<D> mean;      ///< πf.
  detail::dense<States, D> rho;  ///< Row x is ρ(x), where ρ − Pρ = g = f − πf and πρ = 0.
  /// S = π(gρᵀ + ρgᵀ − ggᵀ), the limit of n Cov(average of f over n moves). It is the symmetric
  /// part of Younes's equation 48.
  detail::dense<D> covariance;
};

namespace detail {

/// Subtracts from each column its mean, and returns the means. Going by way of the likeliest state
/// keeps that state's entry accurate when it is nearly the mean.
template <index_t D, class Law, class Table>
constexpr dense_column<D> centre(const Law& law, Table& table) {
  const index_t likeliest = std::max_element(law.data(), law.data() + law.size()) - law.data();
  auto means = zeros<dense_column<D>>(table.cols());
  for (index_t c = 0; c < table.cols(); ++c) {
    const double origin = table(likeliest, c);
    double shift = 0;
    for (index_t x = 0; x < table.rows(); ++x) shift += law[x] * (table(x, c) -= origin);
    for (index_t x = 0; x < table.rows(); ++x) table(x, c) -= shift;
    means[c] = origin + shift;
  }
  return means;
}

/// Completes the solution from any `solver` with `law()` and `solve(table)`.
template <index_t States, index_t D, class Solver>
constexpr poisson_solution<States, D> poisson_from(Solver&& solver, dense<States, D> g) {
  poisson_solution<States, D> solution{stored_as<dense_column<States>>(solver.law()), {}, {}, {}};
  solution.mean = centre<D>(solution.law, g);
  solver.solve(solution.rho = g);
  centre<D>(solution.law, solution.rho);

  dense<States, D> weighted = g;
  for (index_t c = 0; c < g.cols(); ++c) {
    for (index_t x = 0; x < g.rows(); ++x) {
      weighted(x, c) = solution.law[x] * (2 * solution.rho(x, c) - g(x, c));
    }
  }
  auto& s = solution.covariance = symmetrised(product(g.transpose(), weighted));
  // A periodic chain can have variance 0, where rounding must not leave an impossible matrix.
  for (index_t i = 0; i < s.rows(); ++i) {
    s(i, i) = std::max(s(i, i), 0.0);
    for (index_t j = 0; j < i; ++j) {
      const double most = math::sqrt(s(i, i)) * math::sqrt(s(j, j));
      s(i, j) = s(j, i) = std::clamp(s(i, j), -most, most);
    }
  }
  return solution;
}

}  // namespace detail

/// The stationary law of a chain with one closed class, each entry to a small relative error. It
/// is exactly 0 on transient states. With several closed classes it throws, and lists them.
template <Matrix M>
constexpr auto stationary_law(const M& p) {
  return detail::state_elimination<detail::rows_of<M>>(p).law();
}

/// Solves the Poisson equation of a chain with one closed class, which may be periodic. Row x of
/// `f` is f(x).
template <Matrix M, Matrix F>
constexpr auto solve_poisson(const M& p, const F& f) {
  using namespace detail;
  constexpr bool fixed = rows_of<M> != dynamic && rows_of<F> != dynamic;
  constexpr index_t states = fixed ? rows_of<M> : dynamic;
  constexpr index_t d = fixed ? cols_of<F> : dynamic;
  static_assert(!fixed || rows_of<M> == rows_of<F>, "f needs one row for each state");
  return poisson_from<states, d>(
      state_elimination<rows_of<M>>(p),
      checked<dense<states, d>>("f, with a row for each state,", f, p.rows(), f.cols()));
}

}  // namespace monro
