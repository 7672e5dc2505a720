#pragma once

#include <monro/math/dense.hpp>
#include <monro/math/require.hpp>
#include <monro/math/sparse_solver.hpp>
#include <monro/math/stochastic_matrix.hpp>
#include <monro/theory/chain_classes.hpp>
#include <monro/theory/poisson.hpp>
#include <monro/theory/sparse_system.hpp>

#include <algorithm>
#include <concepts>
#include <type_traits>

namespace monro {

/// An Eigen sparse matrix or expression, in either storage order.
template <class M>
concept SparseMatrix = std::derived_from<M, Eigen::SparseMatrixBase<M>>;

struct sparse_law {
  Eigen::VectorXd law;
  double residual;  ///< Σ |πP − π|.
};

struct sparse_poisson_solution : poisson_solution<> {
  double law_residual;  ///< Σ |πP − π|.
  double residual;      ///< max |ρ − Pρ − g| / max |g|, for the worst component of f.
};

namespace detail {

template <SparseMatrix M>
auto checked_sparse_transitions(const M& given) {
  using real = std::common_type_t<typename M::Scalar, float>;
  require(given.rows() > 0 && given.rows() == given.cols(),
          "a sparse transition matrix must be square and not empty, not ", given.rows(), " by ",
          given.cols());
  sparse_rows p = given.template cast<double>();
  p.prune([](index_t, index_t, double value) { return value != 0; });
  Eigen::VectorXd rows = Eigen::VectorXd::Zero(p.rows()), columns = rows;
  for_each_entry(p, [&](index_t x, index_t y, double value) {
    require_probability(x, y, value);
    rows[x] += value;
    columns[y] += value;
  });
  for (index_t x = 0; x < p.rows(); ++x) {
    if (sums_to_one<real>(rows[x])) continue;
    refuse_row(x, rows[x], std::all_of(columns.begin(), columns.end(), sums_to_one<real>));
  }
  return p;
}

template <class Rows>
chain_classes<> sparse_classes(const Rows& p) {
  return find_classes<dynamic>(p.rows(), [&p](index_t x, index_t& cursor) -> index_t {
    const index_t at = p.outerIndexPtr()[x] + cursor++;
    return at < p.outerIndexPtr()[x + 1] ? p.innerIndexPtr()[at] : -1;
  });
}

template <class Rows, class Law>
double law_residual(const Rows& p, const Law& law) {
  Law net = Law::Zero(law.size());
  for_each_entry(p, [&](index_t x, index_t y, double value) {
    if (x == y) return;
    net[x] -= law[x] * value;
    net[y] += law[x] * value;
  });
  return net.template lpNorm<1>();
}

}  // namespace detail

/// `closed_classes` in time proportional to the number of entries.
template <SparseMatrix M>
chain_classes<> closed_classes(const M& p) {
  return detail::sparse_classes(detail::checked_sparse_transitions(p));
}

/// The stationary law of a sparse chain, in memory proportional to its entries. The error is small
/// in total variation, not entry by entry. It throws, rather than return a law that it cannot
/// vouch for, when some state is about 10¹⁴ jumps or more from the most visited one.
template <SparseMatrix M>
sparse_law stationary_law(const M& given) {
  const auto p = detail::checked_sparse_transitions(given);
  const detail::sparse_system system(p, detail::sparse_classes(p));
  return {system.law(), detail::law_residual(p, system.law())};
}

/// `solve_poisson` for a sparse chain, within the same limits as its `stationary_law`.
template <SparseMatrix M, Matrix F>
sparse_poisson_solution solve_poisson(const M& given, const F& f) {
  using namespace detail;
  const auto p = checked_sparse_transitions(given);
  auto g = checked<Eigen::MatrixXd>("f, with a row for each state,", f, p.rows(), f.cols());
  sparse_poisson_solution solution{
      poisson_from<dynamic, dynamic>(sparse_system(p, sparse_classes(p)), g), 0, 0};
  solution.law_residual = law_residual(p, solution.law);
  centre<dynamic>(solution.law, g);
  for (index_t c = 0; c < g.cols(); ++c) {
    const double size = g.col(c).cwiseAbs().maxCoeff();
    for_each_entry(p, [&](index_t x, index_t y, double value) {
      g(x, c) += value * (solution.rho(y, c) - solution.rho(x, c));
    });
    if (size == 0) continue;
    solution.residual = std::max(solution.residual, g.col(c).cwiseAbs().maxCoeff() / size);
  }
  return solution;
}

}  // namespace monro
