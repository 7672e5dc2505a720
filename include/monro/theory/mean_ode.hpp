#pragma once

#include <monro/gain/power_gain.hpp>
#include <monro/math/dense.hpp>
#include <monro/math/ode.hpp>
#include <monro/theory/finite_family.hpp>
#include <monro/theory/gaussian_limit.hpp>

#include <iterator>

namespace monro {

/// θ̄(time) on the mean ODE θ̄′ = h(θ̄) (Younes, equation 41), to about 1e-8. For a whole path, go on
/// from each point to the next.
template <class T, class F, PointValue Start>
constexpr auto mean_path(const finite_family<T, F>& family, const Start& start, double time) {
  using namespace detail;
  const plain_t<Start>& theta = start;
  const auto slope = [&](const auto& x) { return family.mean_and_size(shaped_as(theta, x)).value; };
  return shaped_as(theta,
                   integrate(slope, as_column(theta), family.mean_and_size(theta).terms, time));
}

/// A point of the mean ODE, with the covariance of U = (θ_n − θ̄)/√γ_n there.
template <Point Theta>
struct path_point {
  Theta theta;
  detail::dense<detail::size_of<Theta>> covariance;
};

/// Theorem 3 away from the root: follows θ̄′ = h(θ̄) and Σ′ = AΣ + ΣAᵀ + S/k0 for a time, with A and
/// S taken at θ̄. It is asymptotic as the gain's offset grows.
template <class T, class F, Point Theta>
constexpr path_point<Theta> path_covariance(const finite_family<T, F>& family,
                                            const path_point<Theta>& from, double time,
                                            const power_gain& gain, double k0 = 1) {
  using namespace detail;
  using matrix = dense<size_of<Theta>>;
  using state = dense<size_of<Theta>, size_of<Theta> + 1>;  // Σ, with θ̄ as a last column
  const double shift = rescaling_rate(gain, k0);
  const index_t d = std::ssize(coefficients(from.theta));
  const auto pack = [d](const auto& column, const matrix& sigma) {
    auto y = zeros<state>(d, d + 1);
    for (index_t i = 0; i < d; ++i) {
      for (index_t j = 0; j <= d; ++j) y(i, j) = j < d ? sigma(i, j) : column[i];
    }
    return y;
  };
  const auto unpack = [&](const state& y) {
    path_point<Theta> point{from.theta, zeros<matrix>(d, d)};
    for (index_t i = 0; i < d; ++i) {
      coefficients(point.theta)[i] = y(i, d);
      for (index_t j = 0; j < d; ++j) point.covariance(i, j) = y(i, j);
    }
    return point;
  };
  const auto slope = [&](const state& y) {
    const auto [theta, sigma] = unpack(y);
    const auto solution = family.poisson(theta);
    return pack(solution.mean, 2.0 * symmetrised(product(family.jacobian(theta), sigma)) +
                                   (2 * shift) * sigma +
                                   (1 / k0) * stored_as<matrix>(solution.covariance));
  };

  const auto s = family.poisson(from.theta).covariance;
  auto speed = zeros<matrix>(d, d);
  for (index_t i = 0; i < d; ++i) {
    for (index_t j = 0; j < d; ++j) speed(i, j) = math::sqrt(s(i, i)) * math::sqrt(s(j, j)) / k0;
  }
  const auto sigma0 = checked_covariance<matrix>("Sigma_0", from.covariance, d);
  return unpack(integrate(slope, pack(as_column(from.theta), sigma0),
                          pack(family.mean_and_size(from.theta).terms, speed), time));
}

/// The same from a known θ_0, so that Σ_0 = 0.
template <class T, class F, PointValue Start>
constexpr auto path_covariance(const finite_family<T, F>& family, const Start& start, double time,
                               const power_gain& gain, double k0 = 1) {
  path_point<detail::plain_t<Start>> from{start, {}};
  const auto d = std::ssize(coefficients(from.theta));
  from.covariance = detail::zeros<decltype(from.covariance)>(d, d);
  return path_covariance(family, from, time, gain, k0);
}

}  // namespace monro
