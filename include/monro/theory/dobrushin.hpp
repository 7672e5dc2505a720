#pragma once

#include <monro/math/dense.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/norms.hpp>
#include <monro/math/require.hpp>
#include <monro/math/stochastic_matrix.hpp>
#include <monro/theory/chain_classes.hpp>

#include <algorithm>
#include <cstdint>

namespace monro {

/// Dobrushin's δ(P), the largest total variation between two rows, and 1 − δ(P), which keeps its
/// digits when δ rounds to 1.
struct dobrushin_coefficient {
  double value;
  double complement;
};

namespace detail {

/// 1 − δ(P) = min over x, y of Σ_z min(P_xz, P_yz).
template <class M>
constexpr double least_overlap(const M& p) {
  constexpr index_t tile = 32;  // rows that stay in the cache while all others pass
  const M laws = p.transpose();
  const index_t n = p.rows();
  double least = 1;
  for (index_t first = 0; first < n; first += tile) {
    for (index_t y = first + 1; y < n && least > 0; ++y) {
      for (index_t x = first; x < std::min(y, first + tile); ++x) {
        double overlap = 0;
        if constexpr (rows_of<M> == dynamic) {
          overlap = laws.col(x).cwiseMin(laws.col(y)).sum();
        } else {
          const double *u = p.data() + x * n, *v = p.data() + y * n;
          for (index_t z = 0; z < n; ++z) overlap += u[z] < v[z] ? u[z] : v[z];
        }
        least = std::min(least, overlap);
      }
    }
  }
  return least;
}

/// The product of two transition matrices. Renormalising keeps the error of a high power from
/// doubling with each squaring, and dropping subnormal entries keeps the next product fast.
template <class M>
constexpr M followed_by(const M& first, const M& second) {
  M p = product(first, second);
  const auto sums = row_sums(p);
  for (index_t y = 0; y < p.cols(); ++y) {
    for (index_t x = 0; x < p.rows(); ++x) p(x, y) = p(x, y) < 0x1p-1022 ? 0 : p(x, y) / sums[x];
  }
  return p;
}

/// More squarings than this would take a count of moves past the range of a double.
inline constexpr int most_squarings = 1023;

}  // namespace detail

template <Matrix M>
constexpr dobrushin_coefficient dobrushin(const M& p) {
  const double overlap = detail::least_overlap(detail::checked_transitions(p));
  return {1 - overlap, overlap};
}

/// τ_m = Σ_{j<m} δ(P^j) / (1 − δ(P^m)), which bounds Σ_j δ(P^j). It is infinite if δ(P^m) = 1, as
/// it is for small m in many good chains. It takes m matrix products.
template <Matrix M>
constexpr double dobrushin_time(const M& p, std::int64_t m) {
  detail::require(m >= 1, "the power of the transition matrix must be at least 1, not ", m);
  const auto step = detail::checked_transitions(p);
  auto power = step;
  double sum = 1;
  for (std::int64_t j = 1; j < m; ++j) {
    sum += 1 - detail::least_overlap(power);
    power = detail::followed_by(power, step);
  }
  const double overlap = detail::least_overlap(power);
  return overlap > 0 ? sum / overlap : math::infinity;
}

/// A bound on Σ_j δ(P^j) with m chosen by doubling, from δ(P^(m+j)) ≤ δ(P^m) δ(P^j). It is at most
/// τ_1, and finite if the chain is ergodic.
template <Matrix M>
constexpr double dobrushin_time(const M& p) {
  auto power = detail::checked_transitions(p);
  double overlap = detail::least_overlap(power);
  if (overlap == 0 && !detail::dense_classes(power).ergodic()) return math::infinity;
  double sum = 1;
  for (int j = 0; j < detail::most_squarings && overlap < 0.99; ++j) {
    sum *= 2 - overlap;
    power = detail::followed_by(power, power);
    overlap = detail::least_overlap(power);
  }
  return overlap > 0 ? sum / overlap : math::infinity;
}

/// osc f: the largest Euclidean distance between two rows.
template <Matrix F>
constexpr double oscillation(const F& f) {
  using namespace detail;
  const auto values = checked<dense_like<F>>("f", f, f.rows(), f.cols());
  if (values.cols() == 1) {
    const auto [low, high] = std::minmax_element(values.data(), values.data() + values.size());
    return *high - *low;
  }
  auto difference = zeros<dense_column<cols_of<F>>>(values.cols());
  double largest = 0;
  for (index_t x = 0; x < values.rows(); ++x) {
    for (index_t y = 0; y < x; ++y) {
      for (index_t c = 0; c < values.cols(); ++c) difference[c] = values(x, c) - values(y, c);
      largest = std::max(largest, euclidean_norm{}(difference));
    }
  }
  return largest;
}

/// The constants of δ(Pⁿ) ≤ ζλⁿ (Younes, equation 9).
struct geometric_ergodicity {
  double zeta = 1;
  double lambda = 0;
};

/// Younes's Lemma 3, a guarantee: sup |ρ| ≤ osc ρ ≤ ζ osc f / (1 − λ).
constexpr double poisson_bound(geometric_ergodicity chain, double oscillation_of_f) {
  detail::require(chain.zeta >= 1, "zeta must be at least 1, not ", chain.zeta);
  detail::require(chain.lambda >= 0 && chain.lambda < 1, "lambda must be in [0, 1), not ",
                  chain.lambda);
  detail::require_non_negative("the oscillation of f", oscillation_of_f);
  return chain.zeta * oscillation_of_f / (1 - chain.lambda);
}

/// The same guarantee from the matrix itself: `dobrushin_time(p)` times osc f.
template <Matrix M, Matrix F>
constexpr double poisson_bound(const M& p, const F& f) {
  detail::require(f.rows() == p.rows(), "f has ", f.rows(), " rows for ", p.rows(), " states");
  const double time = dobrushin_time(p);
  const double range = oscillation(f);
  return range == 0 ? 0 : time * range;
}

}  // namespace monro
