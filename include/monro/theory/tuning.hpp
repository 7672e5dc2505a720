#pragma once

#include <monro/gain/power_gain.hpp>
#include <monro/math/dense.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/matrix_functions.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/algorithm_time.hpp>
#include <monro/theory/gaussian_limit.hpp>

#include <algorithm>
#include <cstdint>

namespace monro {

/// −J⁻¹. As a `matrix_preconditioner` with the gain 1/n, it gives the last iterate the least
/// asymptotic covariance, that of `averaged_covariance`.
template <Matrix J>
constexpr auto optimal_matrix_gain(const J& jacobian) {
  using namespace detail;
  using matrix = dense<rows_of<J>>;
  const auto given = checked<matrix>("the Jacobian", jacobian, jacobian.rows(), jacobian.rows());
  return inverse<matrix>("the Jacobian", -1.0 * given);
}

/// J⁻¹SJ⁻ᵀ / moves: the asymptotic covariance of the averaged iterate when ½ < b < 1 and the root
/// attracts, whatever a and k0 are.
template <Matrix J, Matrix S>
constexpr auto averaged_covariance(const J& jacobian, const S& noise, double moves = 1) {
  using namespace detail;
  using matrix = dense<rows_of<J>>;
  require_positive("the number of moves", moves);
  const matrix inverse = optimal_matrix_gain(jacobian);
  return congruent<matrix>(inverse,
                           (1 / moves) * checked_covariance<matrix>("S", noise, inverse.rows()));
}

struct block_choice {
  std::uint64_t k0;
  double mean_squared_error;  ///< γ_n tr Σ_t after n = cost/k0 steps; asymptotic.
};

/// The k0 for which `cost` moves leave the least mean squared error (Younes, section 7.3). Long
/// blocks average the noise away, but leave few steps to forget the start, whose rescaled error
/// U_0 has the covariance `start`.
template <Matrix J, Matrix S, Matrix M>
constexpr block_choice best_block_length(const J& jacobian, const S& noise, const power_gain& gain,
                                         std::uint64_t cost, const M& start) {
  using namespace detail;
  using matrix = dense<rows_of<J>>;
  require(cost >= 1 && cost <= 1ULL << 62, "the cost must be from 1 to 2^62 moves, not ", cost);
  const matrix drift = gaussian_limit(jacobian, noise, gain).drift();
  const auto s = checked_covariance<matrix>("S", noise, drift.rows());
  const auto sigma0 = checked_covariance<matrix>("Sigma_0", start, drift.rows());

  block_choice best{1, math::infinity};
  const auto consider = [&](std::uint64_t k0) {
    // A last, partial block counts in proportion, which keeps the error smooth in k0.
    const auto k = static_cast<double>(k0);
    const std::uint64_t whole = cost / k0;
    const double part = static_cast<double>(cost % k0) / k;
    const auto [map, spread] = flow(drift, s, time_of_steps(gain, whole) + part * gain(whole + 1));
    const matrix sigma = congruent(map, sigma0) + (1 / k) * spread;
    double error = 0;
    for (index_t i = 0; i < sigma.rows(); ++i) error += sigma(i, i);
    error *= gain_at_clock(gain, static_cast<double>(whole) + part + gain.offset());
    if (error < best.mean_squared_error) best = {k0, error};
  };
  for (std::uint64_t k0 = 1; k0 < cost; k0 += std::max<std::uint64_t>(1, k0 / 3)) consider(k0);
  consider(cost);
  for (std::uint64_t stride = best.k0 / 3; stride > 1;) {
    stride = (stride + 1) / 2;
    const std::uint64_t middle = best.k0;
    if (middle > stride) consider(middle - stride);
    if (middle + stride < cost) consider(middle + stride);
  }
  return best;
}

}  // namespace monro
