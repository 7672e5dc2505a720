#pragma once

#include "tools.hpp"

namespace suite {
namespace tools {

/// θ is the log step on a normal target of deviation s = 200. The root is where the acceptance
/// rate, (2/π) atan(2s / step), is 0.44.
inline problem metropolis_scale() {
  constexpr double s = 200, rate = 0.44;
  problem p = chained("Metropolis scale, far start", same(1), same(2));
  p.kernel = [](in theta, out x, generator& rng) {
    const double y = x[0] + std::exp(theta[0]) * standard_normal(rng);
    x[1] = 2 * s * s * std::log(rng.uniform()) < x[0] * x[0] - y * y;
    if (x[1] > 0) x[0] = y;
  };
  p.field = [](in, in x, out sum) { sum[0] += x[1] - rate; };
  p.root = same(1, std::log(2 * s / std::tan(rate * pi / 2)));
  p.jacobian = toeplitz(1, 0, -std::sin(rate * pi) / pi);
  return p;
}

/// Haario's method. θ is a mean and the lower triangle of a covariance, which shapes the proposal.
/// The root is the moments of the normal target.
inline problem adaptive_covariance() {
  constexpr int n = 4, d = n + n * (n + 1) / 2;
  constexpr double rho = 0.8;
  const auto at = [](int i, int j) { return n + i * (i + 1) / 2 + j; };
  const VectorXd mean = listed({1, -2, 3, 0}), deviation = listed({1, 2, 0.5, 3});
  problem p = chained("adaptive Metropolis covariance", same(d), same(n));
  p.root = p.scales = same(d);
  for (int i = 0; i < n; ++i) {
    p.start[at(i, i)] = 1;
    p.root[i] = mean[i];
    p.scales[i] = deviation[i];
    for (int j = 0; j <= i; ++j) {
      p.scales[at(i, j)] = deviation[i] * deviation[j];
      p.root[at(i, j)] = p.scales[at(i, j)] * std::pow(rho, i - j);
    }
  }
  const auto energy = [=](const double* y) {
    double last = (y[0] - mean[0]) / deviation[0], total = last * last;
    for (int i = 1; i < n; ++i) {
      const double z = (y[i] - mean[i]) / deviation[i], fresh = z - rho * last;
      total += fresh * fresh / (1 - rho * rho);
      last = z;
    }
    return total / 2;
  };
  p.kernel = [=](in theta, out x, generator& rng) {
    std::array<double, d> factor{};  // Cholesky's, with a floor under the pivots.
    std::array<double, n> z{}, y{};
    for (int i = 0; i < n; ++i) {
      z[i] = standard_normal(rng);
      y[i] = x[i];
      for (int j = 0; j <= i; ++j) {
        double rest = theta[at(i, j)];
        for (int k = 0; k < j; ++k) rest -= factor[at(i, k)] * factor[at(j, k)];
        factor[at(i, j)] = i == j ? std::sqrt(std::max(rest, 0.01)) : rest / factor[at(j, j)];
        y[i] += 1.19 * factor[at(i, j)] * z[j];
      }
    }
    if (std::log(rng.uniform()) < energy(x.data()) - energy(y.data()))
      std::copy(y.begin(), y.end(), x.data());
  };
  p.field = [=](in theta, in x, out sum) {
    for (int i = 0; i < n; ++i) {
      sum[i] += x[i] - theta[i];
      for (int j = 0; j <= i; ++j)
        sum[at(i, j)] += (x[i] - theta[i]) * (x[j] - theta[j]) - theta[at(i, j)];
    }
  };
  p.jacobian = toeplitz(d, 0, -1);
  return p;
}

/// The cross-entropy shift for the rare event u · Z > 2.5. The root is E(Z | the event).
inline problem importance_tilt() {
  constexpr int d = 5;
  constexpr double level = 2.5;
  problem p = independent("importance-sampling tilt", same(d), d);
  const VectorXd direction = listed({5, 4, 3, 2, 1}), u = direction / direction.norm();
  p.kernel = [](in, out x, generator& rng) { draw_normals(x, 0, d, 0, rng); };
  p.field = [=](in theta, in x, out sum) {
    if (dot(u, theta) + dot(u, x) > level)
      add(std::exp(-dot(theta, x) - dot(theta, theta) / 2), x, sum);
  };
  p.root = u * (normal_pdf(level) / normal_cdf(-level));
  p.jacobian = toeplitz(d, 0, -normal_cdf(-level));
  return p;
}

/// x is the number of n spins that are up, and θₖ₋₁ penalises k. The histogram is flat when θ is
/// the logs of the binomial coefficients.
inline problem wang_landau() {
  constexpr int n = 12;
  constexpr double share = 1.0 / (n + 1);
  problem p = chained("Wang-Landau", same(n), same(1));
  p.kernel = [](in theta, out x, generator& rng) {
    const int k = static_cast<int>(x[0]), next = draw_index(n, rng) < k ? k - 1 : k + 1;
    if (std::log(rng.uniform()) < (k ? theta[k - 1] : 0) - (next ? theta[next - 1] : 0))
      x[0] = next;
  };
  p.field = [](in, in x, out sum) {
    for (int k = 1; k <= n; ++k) sum[k - 1] += (x[0] == k) - share;
  };
  p.root = same(n);
  for (int i = 0; i < n; ++i) p.root[i] = (i ? p.root[i - 1] : 0) + std::log((n - i) / (i + 1.0));
  p.jacobian = tabulate(n, n, [](int i, int j) { return share * (share - (i == j)); });
  return p;
}

}  // namespace tools

inline std::vector<problem> monte_carlo_problems() {
  using namespace tools;
  return {metropolis_scale(), adaptive_covariance(), importance_tilt(), wang_landau()};
}

}  // namespace suite
