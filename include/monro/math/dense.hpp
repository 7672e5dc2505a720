#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/math/static_matrix.hpp>
#include <monro/math/stochastic_matrix.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>
#include <vector>

/// Chooses the storage of a matrix algorithm: `static_matrix` if its arguments are that, and else
/// dynamic Eigen matrices of doubles, so that all other arguments share one instantiation.
namespace monro::detail {

using index_t = std::ptrdiff_t;
inline constexpr index_t dynamic = -1;

template <class M>
inline constexpr index_t rows_of = dynamic;
template <index_t Rows, index_t Cols>
inline constexpr index_t rows_of<static_matrix<Rows, Cols>> = Rows;

template <class M>
inline constexpr index_t cols_of = dynamic;
template <index_t Rows, index_t Cols>
inline constexpr index_t cols_of<static_matrix<Rows, Cols>> = Cols;

template <index_t Rows, index_t Cols>
struct storage {
  using matrix = Eigen::MatrixXd;
  using column = Eigen::VectorXd;
  using index_list = std::vector<index_t>;
};

template <index_t Rows, index_t Cols>
requires(Rows > 0 && Cols > 0) struct storage<Rows, Cols> {
  using matrix = static_matrix<Rows, Cols>;
  using column = static_matrix<Rows, 1>;
  using index_list = std::array<index_t, static_cast<std::size_t>(Rows)>;
};

template <index_t Rows, index_t Cols = Rows>
using dense = typename storage<Rows, Cols>::matrix;
template <index_t Size>
using dense_column = typename storage<Size, 1>::column;
template <index_t Size>
using index_list = typename storage<Size, 1>::index_list;

template <class M>
using dense_like = dense<rows_of<M>, cols_of<M>>;

template <class M>
constexpr M zeros(index_t rows, index_t cols = 1) {
  if constexpr (rows_of<M> == dynamic) {
    return M::Zero(rows, cols);
  } else {
    return {};
  }
}

template <class M>
constexpr M identity(index_t size) {
  M result = zeros<M>(size, size);
  for (index_t i = 0; i < size; ++i) result(i, i) = 1;
  return result;
}

template <index_t Size>
constexpr index_list<Size> filled(index_t size, index_t value) {
  index_list<Size> result{};
  if constexpr (Size == dynamic) result.resize(size);
  for (index_t& each : result) each = value;
  return result;
}

/// The value of an Eigen expression, since not all can be read entry by entry; else m itself.
template <Matrix M>
constexpr decltype(auto) evaluated(const M& m) {
  if constexpr (requires { m.eval(); }) {
    return m.eval();
  } else {
    return m;
  }
}

/// The same entries in another storage.
template <class To, Matrix From>
constexpr To stored_as(const From& m) {
  if constexpr (std::is_same_v<To, From>) {
    return m;
  } else if constexpr (!std::is_same_v<decltype(evaluated(m)), const From&>) {
    return stored_as<To>(evaluated(m));
  } else {
    To result{};
    if constexpr (rows_of<To> == dynamic) result.resize(m.rows(), m.cols());
    for (index_t j = 0; j < result.cols(); ++j) {
      for (index_t i = 0; i < result.rows(); ++i) result(i, j) = m(i, j);
    }
    return result;
  }
}

/// A copy of an argument that must have this shape and finite entries.
template <class To, Matrix From>
constexpr To checked(const char* name, const From& m, index_t rows, index_t cols) {
  require(m.rows() > 0 && m.cols() > 0, name, " is empty");
  require(m.rows() == rows && m.cols() == cols, name, " must be ", rows, " by ", cols, ", not ",
          m.rows(), " by ", m.cols());
  To result = stored_as<To>(m);
  require(all_finite(result), name, " has an entry that is not finite");
  return result;
}

template <class M>
constexpr dense_column<rows_of<M>> row_sums(const M& m) {
  auto sums = zeros<dense_column<rows_of<M>>>(m.rows());
  for (index_t j = 0; j < m.cols(); ++j) {
    for (index_t i = 0; i < m.rows(); ++i) sums[i] += m(i, j);
  }
  return sums;
}

/// A copy of an argument that must be a transition matrix.
template <Matrix M>
constexpr dense<rows_of<M>> checked_transitions(const M& p) {
  if constexpr (rows_of<M> != dynamic) {
    static_assert(rows_of<M> == cols_of<M>, "a transition matrix must be square");
    require_stochastic(p);
    return p;
  } else {
    // Reading a large Eigen matrix by rows is slow, so that is left for when there is a doubt.
    auto copy = stored_as<dense<rows_of<M>>>(p);
    const auto sums = row_sums(copy);
    const bool sound = copy.size() > 0 && copy.rows() == copy.cols() && copy.minCoeff() >= 0 &&
                       std::all_of(sums.begin(), sums.end(), sums_to_one<double>);
    if (!sound) require_stochastic(evaluated(p));
    return copy;
  }
}

/// a b. Eigen compiles its product anew for each type of expression, so all go through here.
template <class A, class B>
constexpr auto product(const A& a, const B& b) {
  if constexpr (rows_of<A> != dynamic) {
    return a * b;
  } else if constexpr (std::is_same_v<A, Eigen::MatrixXd> && std::is_same_v<A, B>) {
    A result(a.rows(), b.cols());
    result.noalias() = a * b;
    return result;
  } else {
    return product<Eigen::MatrixXd, Eigen::MatrixXd>(a, b);
  }
}

/// (m + mᵀ)/2.
template <class M>
constexpr M symmetrised(M m) {
  for (index_t i = 0; i < m.rows(); ++i) {
    for (index_t j = 0; j < i; ++j) m(i, j) = m(j, i) = m(i, j) / 2 + m(j, i) / 2;
  }
  return m;
}

/// a s aᵀ for a symmetric s.
template <class M>
constexpr M congruent(const M& a, const M& s) {
  return symmetrised(product(product(a, s), a.transpose()));
}

}  // namespace monro::detail
