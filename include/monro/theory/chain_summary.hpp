#pragma once

#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/math/stochastic_matrix.hpp>
#include <monro/theory/dobrushin.hpp>
#include <monro/theory/mixing.hpp>
#include <monro/theory/poisson.hpp>

#include <cstddef>
#include <vector>

namespace monro {

/// Whether `require_stochastic` takes a row of doubles with this sum for a law.
constexpr bool is_total_probability(double sum) { return detail::sums_to_one<double>(sum); }

/// How a chain with one closed class mixes, and how well it averages a function f.
struct chain_summary {
  std::vector<double> stationary_law;
  double dobrushin_coefficient = 0;
  double dobrushin_time = 0;
  double spectral_gap = 0;
  double mixing_time = 0;

  std::vector<double> poisson_solution = {};  ///< ρ. With no f it is empty, and the rest are NaN.
  double mean = math::not_a_number;
  double variance = math::not_a_number;  ///< Of f under the stationary law.
  /// The limit of n Var(average of f over n moves).
  double asymptotic_variance = math::not_a_number;
  /// The ratio of those two: the moves that are worth one independent draw. NaN if f is constant on
  /// the closed class.
  double autocorrelation_time = math::not_a_number;
  double poisson_bound = math::not_a_number;  ///< On sup |ρ|, as `monro::poisson_bound` gives it.
};

/// With several closed classes it throws.
template <Matrix M>
chain_summary summarise_chain(const M& p) {
  const auto law = stationary_law(p);
  return {{law.data(), law.data() + law.size()},
          dobrushin(p).value,
          dobrushin_time(p),
          spectral_gap(p),
          mixing_time(p)};
}

/// The same with f, a column of a value for each state.
template <Matrix M, Matrix F>
chain_summary summarise_chain(const M& p, const F& f) {
  detail::require(f.cols() == 1, "f must have one column, not ", f.cols());
  const auto solution = solve_poisson(p, f);
  chain_summary found = summarise_chain(p);
  found.poisson_solution.assign(solution.rho.data(), solution.rho.data() + solution.rho.size());
  found.mean = solution.mean[0];
  found.variance = 0;
  for (std::ptrdiff_t x = 0; x < f.rows(); ++x) {
    const double deviation = f(x, 0) - found.mean;
    found.variance += solution.law[x] * (deviation * deviation);
  }
  found.asymptotic_variance = solution.covariance(0, 0);
  if (found.variance > 0) found.autocorrelation_time = found.asymptotic_variance / found.variance;
  // The time may be infinite.
  const double range = oscillation(f);
  found.poisson_bound = range > 0 ? found.dobrushin_time * range : 0;
  return found;
}

}  // namespace monro
