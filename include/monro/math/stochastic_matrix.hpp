#pragma once

#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>

#include <concepts>
#include <type_traits>

namespace monro {

/// Anything read as `m(i, j)`: an Eigen matrix, or one backed by `std::array`.
template <class M>
concept Matrix = requires(const M& m) {
  { m(m.rows(), m.cols()) } -> std::convertible_to<double>;
};

namespace detail {

/// Whether a sum of probabilities of type Real is 1 up to rounding.
template <std::floating_point Real>
constexpr bool sums_to_one(double sum) {
  return math::abs(sum - 1) <= (sizeof(Real) < sizeof(double) ? 1e-5 : 1e-9);
}

template <class Index>
[[noreturn]] void refuse_row(Index row, double sum, bool columns_sum_to_one) {
  misuse("row ", row, " of the transition matrix (counted from 0) sums to ", sum, ", not 1: ",
         columns_sum_to_one ? "its columns sum to 1, so transpose it"
                            : "divide each row by its sum to renormalise it");
}

template <class Index>
constexpr void require_probability(Index row, Index column, double p) {
  require(p >= 0 && math::is_finite(p), "entry (", row, ", ", column,
          ") of the transition matrix (counted from 0) is ", p, ", not a probability");
}

}  // namespace detail

/// Throws `std::invalid_argument` unless p is square and each row is a probability law.
template <Matrix M>
constexpr void require_stochastic(const M& p) {
  using index = decltype(p.rows());
  using real = std::common_type_t<std::remove_cvref_t<decltype(p(0, 0))>, float>;
  const index n = p.rows();
  detail::require(n > 0 && n == p.cols(), "a transition matrix must be square and not empty, not ",
                  n, " by ", p.cols());
  for (index i = 0; i < n; ++i) {
    double sum = 0;
    for (index j = 0; j < n; ++j) {
      detail::require_probability(i, j, p(i, j));
      sum += p(i, j);
    }
    if (detail::sums_to_one<real>(sum)) continue;
    bool transposed = true;
    for (index j = 0; j < n && transposed; ++j) {
      double column = 0;
      for (index row = 0; row < n; ++row) column += p(row, j);
      transposed = detail::sums_to_one<real>(column);
    }
    detail::refuse_row(i, sum, transposed);
  }
}

}  // namespace monro
