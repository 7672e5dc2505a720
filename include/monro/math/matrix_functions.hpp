#pragma once

#include <monro/math/dense.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/norms.hpp>
#include <monro/math/require.hpp>

#include <algorithm>
#include <utility>

/// Functions of a square matrix that also work in constant expressions, where Eigen's cannot.
namespace monro::detail {

/// m⁻¹ by Gauss-Jordan elimination. A pivot counts as 0 when it is the rounding error of the terms
/// that formed it, which does not depend on the units of the rows or the columns.
template <class M>
constexpr M inverse(const char* name, M m) {
  const index_t n = m.rows();
  M result = identity<M>(n);
  M terms = m;
  for (double& value : coefficients(terms)) value = math::abs(value);
  const auto size = [&](index_t i, index_t k) {
    return math::abs(m(i, k)) > 1e-14 * terms(i, k) ? math::abs(m(i, k)) : 0;
  };
  for (index_t k = 0; k < n; ++k) {
    index_t best = k;
    for (index_t i = k + 1; i < n; ++i) best = size(i, k) > size(best, k) ? i : best;
    require(size(best, k) > 0, name, " is singular");
    const double pivot = m(best, k);
    for (index_t j = 0; j < n; ++j) {
      for (M* each : {&m, &result, &terms}) std::swap((*each)(k, j), (*each)(best, j));
      m(k, j) /= pivot;
      result(k, j) /= pivot;
    }
    for (index_t j = 0; j < n; ++j) {
      for (index_t i = 0; i < n; ++i) {
        const double factor = i == k ? 0 : m(i, k);
        result(i, j) -= factor * result(k, j);
        if (j <= k) continue;
        m(i, j) -= factor * m(k, j);
        terms(i, j) += math::abs(factor * m(k, j));
      }
    }
  }
  return result;
}

/// Moves m by a diagonal similarity towards equal sums in each row and its column. The powers of a
/// matrix far from normal would otherwise outgrow the range of a double. Returns whether it was far
/// off.
template <class M>
constexpr bool balance(M& m) {
  auto rows = zeros<dense_column<rows_of<M>>>(m.rows()), factor = rows;
  for (index_t j = 0; j < m.cols(); ++j) {
    double column = 0;
    for (index_t i = 0; i < m.rows(); ++i) {
      rows[i] += math::abs(m(i, j));
      column += math::abs(m(i, j));
    }
    factor[j] = column;
  }
  for (index_t i = 0; i < m.rows(); ++i) {
    const double excess =
        rows[i] > 0 && factor[i] > 0 ? math::log(rows[i]) - math::log(factor[i]) : 0;
    factor[i] = math::exp(0.4 * excess);  // a full step, of ½, can swing to and fro
    rows[i] = 1 / factor[i];
  }
  for (index_t j = 0; j < m.cols(); ++j) {
    for (index_t i = 0; i < m.rows(); ++i) m(i, j) *= rows[i] * factor[j];
  }
  return std::max(max_norm{}(factor), max_norm{}(rows)) > 1.1;
}

/// The logarithm of the spectral radius, as the limit of ln ‖mᵗ‖ / t over t = 1, 2, 4, ...
template <class M>
constexpr double log_spectral_radius(M m) {
  double log_norm = 0;  // ln ‖mᵗ‖ / t
  double rate = 0;      // ln (‖mᵗ‖ / ‖m^(t/2)‖) / (t/2), in which constant factors cancel
  double t = 1;
  for (int j = 0; j < 60; ++j, t *= 2) {
    for (index_t sweep = 0; balance(m) && sweep < 2 + m.rows() / 8;) ++sweep;
    const double norm = max_norm{}(m);
    if (norm < 0x1p-1000) return j == 0 ? math::log(norm) : -math::infinity;
    const double gain = math::log(norm) / t;
    const double before = std::exchange(rate, log_norm + 2 * gain);
    log_norm += gain;
    // Up to a power of about its size, a nilpotent part can pass for a steady rate.
    const bool long_enough = t > 8.0 * static_cast<double>(m.rows());
    if (long_enough && math::abs(rate - before) < 1e-14 * math::abs(rate)) break;
    for (double& value : coefficients(m)) {
      value = math::abs(value) < 0x1p-500 * norm ? 0 : value / norm;  // subnormals are slow
    }
    m = product(m, m);
  }
  return rate;
}

/// What dU = AU dt + S^½ dW does in a time t.
template <class M>
struct linear_flow {
  M map;     ///< e^{tA}
  M spread;  ///< ∫₀ᵗ e^{sA} S e^{sAᵀ} ds
};

/// Sums the series over a short time and then doubles it, which covers singular and stiff A.
template <class M>
constexpr linear_flow<M> flow(const M& a, const M& s, double t) {
  const double norm = sum_norm{}(a);
  int doublings = 0;
  for (; t * norm > 0.25; t /= 2) ++doublings;

  const M one = identity<M>(a.rows());
  const M step = t * a;
  M change = step, power = step, spread = t * s, term = spread;  // change is e^{tA} − I
  for (int k = 2; k <= 15; ++k) {
    change += power = (1.0 / k) * product(step, power);
    spread += term = (2.0 / k) * symmetrised(product(step, term));
  }

  M map = one + change;
  for (; doublings > 0 && all_finite(map) && max_norm{}(map) > 0; --doublings) {
    spread += congruent(map, spread);
    if (max_norm{}(map) < 0.5) {
      map = product(map, map);
      change = map - one;
    } else {  // a slow mode would be lost in rounding against the identity
      change = 2.0 * change + product(change, change);
      map = one + change;
    }
  }
  return {map, spread};
}

/// Minus the largest real part of an eigenvalue, and the margin below which that is only rounding.
struct mode_decay {
  double rate;
  double margin;
};

template <class M>
constexpr mode_decay slowest_decay(const M& a) {
  const double radius = math::exp(log_spectral_radius(a));
  if (radius == 0) return {0, 0};
  const M map = flow(a, zeros<M>(a.rows(), a.rows()), 1 / radius).map;
  return {-radius * log_spectral_radius(map), 1e-14 * radius};
}

}  // namespace monro::detail
