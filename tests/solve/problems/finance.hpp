#pragma once

#include "tools.hpp"

namespace suite {
namespace tools {

/// θ is log σ. The root is the σ at which Black and Scholes give the quoted price of a put.
inline problem implied_volatility() {
  constexpr double spot = 100, strike = 90, sigma = 0.45;
  problem p = independent("implied volatility", same(1, std::log(0.2)), 1);
  const double d1 = std::log(spot / strike) / sigma + sigma / 2;
  const double quote = strike * normal_cdf(sigma - d1) - spot * normal_cdf(-d1);
  p.kernel = [](in, out x, generator& rng) { x[0] = standard_normal(rng); };
  p.field = [=](in theta, in x, out sum) {
    const double s = std::exp(theta[0]);
    sum[0] += quote - std::max(0.0, strike - spot * std::exp(s * (x[0] - s / 2)));
  };
  p.root = same(1, std::log(sigma));
  p.jacobian = toeplitz(1, 0, -sigma * spot * normal_pdf(d1));
  return p;
}

/// The 97.5% VaR and CVaR of a Student loss in millions. The root is from its partial moments.
inline problem tail_risk() {
  constexpr double tail = 0.025, unit = 1e6;
  problem p = independent("VaR and CVaR", same(2), 1);
  p.scales = same(2, unit);
  p.kernel = [](in, out x, generator& rng) { x[0] = unit * draw_student5(rng); };
  p.field = [](in theta, in x, out sum) {
    sum[0] += (x[0] > theta[0]) / tail - 1;
    sum[1] += theta[0] + std::max(0.0, x[0] - theta[0]) / tail - theta[1];
  };
  double t = 0;
  for (int i = 0; i < 50; ++i) t -= (student5_cdf(t) - 1 + tail) / student5_pdf(t);
  p.root = listed({unit * t, unit * student5_pdf(t) * (5 + t * t) / (4 * tail)});
  p.jacobian = toeplitz(2, 0, -1);
  p.jacobian(0, 0) = -student5_pdf(t) / (tail * unit);
  return p;
}

/// θ is the log weights. The root solves wᵢ(Σw)ᵢ = 1/d, for the known Σ of the returns.
inline problem risk_parity() {
  constexpr int d = 10;
  problem p = independent("risk parity", same(d, -std::log(1.0 * d)), d);
  const VectorXd volatility = tabulate(d, [](int i) { return 0.05 * std::pow(1.3, i); });
  p.kernel = [=](in, out x, generator& rng) {
    draw_normals(x, 0, d, 0.6, rng);
    for (int i = 0; i < d; ++i) x[i] *= volatility[i];
  };
  p.field = [](in theta, in x, out sum) {
    std::array<double, d> gains{};
    double total = 0;
    for (int i = 0; i < d; ++i) total += gains[i] = std::exp(theta[i]) * x[i];
    for (int i = 0; i < d; ++i) sum[i] += 1.0 / d - gains[i] * total;
  };
  const MatrixXd correlation = toeplitz(d, 0.6);
  p.root = tabulate(d, [&](int i) { return std::log(0.2 / volatility[i]); });
  settle(p, [&](in theta) {
    const VectorXd risk = tabulate(d, [&](int i) { return std::exp(theta[i]) * volatility[i]; });
    return tabulate(d, [&](int i) { return 1.0 / d - risk[i] * dot(correlation, i, risk); });
  });
  return p;
}

/// Student returns, no short sales and at most 20% in an asset. The premia are set so that the
/// chosen root meets the Kuhn-Tucker conditions, with a multiplier of 0.01 at each active bound.
inline problem capped_portfolio() {
  constexpr int d = 15;
  problem p = independent("mean-variance portfolio with caps", same(d, 1.0 / d), d);
  p.root = tabulate(d, [](int i) { return std::array{0.2, 0.08, 0.0, 0.05, 0.0}[i % 5]; });
  p.jacobian = toeplitz(d, 0.5, -4 * 0.2 * 0.2);
  const VectorXd premium = tabulate(d, [&](int i) {
    return 0.01 * ((p.root[i] == 0.2) - (p.root[i] == 0)) - dot(p.jacobian, i, p.root);
  });
  p.low = same(d);
  p.high = same(d, 0.2);
  p.scales = same(d, 0.1);
  p.kernel = [](in, out x, generator& rng) {
    draw_normals(x, 0, d, 0.5, rng);
    x *= 0.2 * std::sqrt(0.6) * draw_student5_factor(rng);
  };
  p.field = [=](in theta, in x, out sum) {
    const double marginal = 1 - 4 * dot(theta, x);
    for (int i = 0; i < d; ++i) sum[i] += premium[i] + marginal * x[i];
  };
  return p;
}

/// Simulated moments for a short rate in percent. θ is its level, the log of its deviation and
/// the logit of its persistence. The root is the model whose moments are the targets.
inline problem vasicek_moments() {
  constexpr double level = 4, deviation = 1.5, phi = 0.95, variance = deviation * deviation;
  problem p = chained("Vasicek simulated moments", listed({3, 0, 1}), same(2, 3));
  p.kernel = [](in theta, out x, generator& rng) {
    const double s = std::exp(theta[1]);
    x[1] = x[0];
    x[0] = theta[0] + s * autoregress((x[0] - theta[0]) / s, sigmoid(theta[2]), rng);
  };
  p.field = [](in theta, in x, out sum) {
    const double gap = x[0] - theta[0], change = x[0] - x[1];
    sum[0] += level - x[0];
    sum[1] += variance - gap * gap;
    sum[2] += change * change - 2 * variance * (1 - phi);
  };
  p.root = listed({level, std::log(deviation), std::log(phi / (1 - phi))});
  p.jacobian = toeplitz(3, 0, -1);
  p.jacobian(1, 1) = -2 * variance;
  p.jacobian(2, 1) = 4 * variance * (1 - phi);
  p.jacobian(2, 2) = -2 * variance * phi * (1 - phi);
  return p;
}

}  // namespace tools

inline std::vector<problem> finance_problems() {
  using namespace tools;
  return {implied_volatility(), tail_risk(), risk_parity(), capped_portfolio(), vasicek_moments()};
}

}  // namespace suite
