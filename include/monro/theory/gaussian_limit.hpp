#pragma once

#include <monro/gain/power_gain.hpp>
#include <monro/math/dense.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/matrix_functions.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/algorithm_time.hpp>

#include <cstddef>
#include <cstdint>

namespace monro {
namespace detail {

/// A copy of an argument that must be a covariance matrix.
template <class To, Matrix From>
constexpr To checked_covariance(const char* name, const From& given, index_t size) {
  const To m = checked<To>(name, given, size, size);
  for (index_t i = 0; i < size; ++i) {
    require(m(i, i) >= 0, name, " has the negative variance ", m(i, i), " in row ", i);
    for (index_t j = 0; j < i; ++j) {
      const double most = math::sqrt(m(i, i)) * math::sqrt(m(j, j));
      require(math::abs(m(i, j) - m(j, i)) <= 1e-6 * most, name, " is not symmetric at (", i, ", ",
              j, ")");
      require(math::abs(m(i, j)) <= 1.001 * most, name, " is not positive semi-definite at (", i,
              ", ", j, ")");
    }
  }
  return symmetrised(m);
}

/// What Theorem 3 adds to the Jacobian's diagonal: 1/(2a) if b = 1, and else 0.
constexpr double rescaling_rate(const power_gain& gain, double k0) {
  require(gain.b() > 0.5, "the Gaussian limit needs a gain power b above 1/2, not ", gain.b());
  require(k0 >= 1 && math::is_finite(k0), "k0 must be finite and at least 1, not ", k0);
  return gain.b() == 1 ? 1 / (2 * gain.a()) : 0;
}

}  // namespace detail

/// Younes's Theorem 3 at the root θ̂: U = (θ_n − θ̂)/√γ_n tends to the diffusion
/// dU = AU dt + (S/k0)^½ dW. Everything here is asymptotic, and nothing is a guarantee.
template <std::ptrdiff_t D = detail::dynamic>
class gaussian_limit {
 public:
  using matrix = detail::dense<D>;

  /// From J = h′(θ̂), the asymptotic covariance S of f there, the gain and the moves in a block.
  template <Matrix J, Matrix S>
  constexpr gaussian_limit(const J& jacobian, const S& noise, const power_gain& gain, double k0 = 1)
      : gain_(gain),
        shift_(detail::rescaling_rate(gain, k0)),
        drift_(detail::checked<matrix>("the Jacobian", jacobian, jacobian.rows(), jacobian.rows())),
        noise_((1 / k0) * detail::checked_covariance<matrix>("S", noise, jacobian.rows())),
        decay_(detail::slowest_decay(drift_)) {
    for (detail::index_t i = 0; i < drift_.rows(); ++i) drift_(i, i) += shift_;
  }

  /// A = J + I/(2a) if b = 1, and else J.
  [[nodiscard]] constexpr const matrix& drift() const { return drift_; }

  /// Whether every eigenvalue of A has a negative real part. If not, the error is not of order
  /// √γ_n, and only the covariances at finite times exist.
  [[nodiscard]] constexpr bool is_stable() const { return decay_.rate - shift_ > decay_.margin; }

  /// The a that a gain a/n must exceed; infinite if the root does not attract.
  [[nodiscard]] constexpr double critical_gain() const {
    return attracts() ? 1 / (2 * decay_.rate) : math::infinity;
  }

  /// Σ, which solves AΣ + ΣAᵀ + S/k0 = 0. It throws unless `is_stable()`, and says why.
  [[nodiscard]] constexpr matrix stationary_covariance() const {
    detail::require(attracts(), "there is no Gaussian limit, since the root does not attract: an ",
                    "eigenvalue of the Jacobian has the real part ", 0 - decay_.rate);
    detail::require(is_stable(), "the gain is too small for a Gaussian limit: a = ", gain_.a(),
                    " must exceed ", static_cast<float>(critical_gain()),
                    " when b = 1; raise a, or take b < 1");
    // What is left at this time is e^−2000 times a power of the time.
    return detail::flow(drift_, noise_, 1000 / (decay_.rate - shift_)).spread;
  }

  /// Σ_t, the covariance of U at time t, from Σ_0 = 0.
  [[nodiscard]] constexpr matrix covariance(double time) const { return flow(time).spread; }

  /// Σ_t = e^{tA} Σ_0 e^{tAᵀ} + (1/k0) ∫₀ᵗ e^{sA} S e^{sAᵀ} ds.
  template <Matrix M>
  [[nodiscard]] constexpr matrix covariance(double time, const M& start) const {
    const auto [map, spread] = flow(time);
    return spread +
           detail::congruent(map, detail::checked_covariance<matrix>("Sigma_0", start, map.rows()));
  }

  /// Cov θ_n ≈ γ_n Σ_t at t = γ_1 + ... + γ_n, with Σ_0 if given. Its trace is the mean squared
  /// error.
  template <Matrix... M>
  requires(sizeof...(M) <= 1) [[nodiscard]] constexpr matrix
      iterate_covariance(std::uint64_t n, const M&... start) const {
    detail::require(n >= 1, "steps are counted from 1, not 0");
    return gain_(n) * covariance(time_of_steps(gain_, n), start...);
  }

 private:
  [[nodiscard]] constexpr bool attracts() const { return decay_.rate > decay_.margin; }

  [[nodiscard]] constexpr detail::linear_flow<matrix> flow(double time) const {
    detail::require_non_negative("the time", time);
    auto result = detail::flow(drift_, noise_, time);
    detail::require(all_finite(result.map) && all_finite(result.spread),
                    "the covariance overflows before time ", time, ", since the limit is unstable");
    return result;
  }

  power_gain gain_;
  double shift_;
  matrix drift_;
  matrix noise_;
  detail::mode_decay decay_;
};

template <Matrix J, Matrix S>
gaussian_limit(const J&, const S&, const power_gain&, double = 1)
    -> gaussian_limit<detail::rows_of<J>>;

}  // namespace monro
