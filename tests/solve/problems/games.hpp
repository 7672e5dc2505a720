#pragma once

#include "tools.hpp"

namespace suite {
namespace tools {

/// Firms face one random linear demand. The root solves their linear first-order conditions.
inline problem cournot_market() {
  constexpr int d = 12;
  problem p = independent("Cournot market", same(d), d + 2);
  const VectorXd cost = same(d, 20) + wave(d, 4);
  p.kernel = [=](in, out x, generator& rng) {
    for (int i = 0; i < d; ++i) x[i] = cost[i] * (0.5 + rng.uniform());
    x[d] = 100 + 10 * standard_normal(rng);
    x[d + 1] = 0.5 + rng.uniform();
  };
  p.field = [](in theta, in x, out sum) {
    const double total = theta.sum();
    for (int i = 0; i < d; ++i) sum[i] += x[d] - x[d + 1] * (total + theta[i]) - x[i];
  };
  p.jacobian = tabulate(d, d, [](int i, int j) { return -1 - (i == j); });
  p.root = divide(p.jacobian, cost - same(d, 100));
  return p;
}

/// θ is each player's scores, and f has the payoffs against one sampled action. A zero-sum game
/// has one logit equilibrium, here the root of the exact mean field.
inline problem logit_equilibrium() {
  constexpr int n = 4;
  problem p = independent("logit equilibrium", same(2 * n), 2);
  const MatrixXd payoff =
      tabulate(n, n, [](int i, int j) { return 3 * std::sin(1 + i * (2 + j) + 1.7 * j * j); });
  const auto strategy = [](in theta, int player) {
    std::array<double, n> shares{};
    double top = -HUGE_VAL, total = 0;
    for (int i = 0; i < n; ++i) top = std::max(top, theta[n * player + i]);
    for (int i = 0; i < n; ++i) total += shares[i] = std::exp(theta[n * player + i] - top);
    for (double& share : shares) share /= total;
    return shares;
  };
  p.kernel = [](in, out x, generator& rng) {
    for (int player = 0; player < 2; ++player) x[player] = rng.uniform();
  };
  p.field = [=](in theta, in x, out sum) {
    for (int player = 0; player < 2; ++player) {
      const auto shares = strategy(theta, 1 - player);
      int j = 0;
      for (double u = x[player] - shares[0]; u > 0 && j + 1 < n;) u -= shares[++j];
      for (int i = 0; i < n; ++i) {
        sum[n * player + i] += (player ? -payoff(j, i) : payoff(i, j)) - theta[n * player + i];
      }
    }
  };
  settle(p, [&](in theta) {
    const auto row = strategy(theta, 0), column = strategy(theta, 1);
    VectorXd h = -theta;
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) {
        h[i] += payoff(i, j) * column[j];
        h[n + j] -= payoff(i, j) * row[i];
      }
    }
    return h;
  });
  return p;
}

/// A bilinear saddle that turns up to 15 times as fast as it contracts. The root is a linear solve.
inline problem damped_saddle() {
  constexpr int n = 10, d = 2 * n;
  problem p = chained("zero-sum game with damping", same(d), same(d));
  const VectorXd offset = wave(d, 2);
  const auto coupling = [](int i, int j) { return (i == j) + 0.5 * (i + 1 == j); };
  p.jacobian = tabulate(d, d, [&](int i, int j) {
    if ((i < n) == (j < n)) return -0.1 * (i == j);
    return i < n ? -coupling(i, j - n) : coupling(j, i - n);
  });
  p.kernel = [](in, out x, generator& rng) {
    for (int i = 0; i < d; ++i) x[i] = autoregress(x[i], 0.5, rng);
  };
  p.field = [=](in theta, in x, out sum) {
    for (int i = 0; i < n; ++i) {
      sum[i] -= theta[n + i] + (i + 1 < n ? 0.5 * theta[n + i + 1] : 0);
      sum[n + i] += theta[i] + (i > 0 ? 0.5 * theta[i - 1] : 0);
    }
    for (int i = 0; i < d; ++i) sum[i] += x[i] - offset[i] - 0.1 * theta[i];
  };
  p.root = divide(p.jacobian, offset);
  return p;
}

/// Arrow and Hurwicz's method for quadratic utilities and a budget. The last component, the
/// price, has no noise. The root is a linear solve.
inline problem budget_allocation() {
  constexpr int n = 5;
  constexpr double budget = 10;
  problem p = independent("primal-dual allocation", same(n + 1), n);
  const VectorXd value = listed({8, 10, 9, 14, 12}), curvature = listed({0.5, 1, 2, 4, 8});
  p.kernel = [=](in, out x, generator& rng) {
    for (int i = 0; i < n; ++i) x[i] = value[i] * draw_exponential(rng);
  };
  p.field = [=](in theta, in x, out sum) {
    double spent = 0;
    for (int i = 0; i < n; ++i) {
      sum[i] += x[i] - curvature[i] * theta[i] - theta[n];
      spent += theta[i];
    }
    sum[n] += spent - budget;
  };
  p.jacobian = tabulate(n + 1, n + 1, [&](int i, int j) {
    return i == j && i < n ? -curvature[i] : (i == n) - (j == n);
  });
  p.root = divide(p.jacobian, tabulate(n + 1, [&](int i) { return i < n ? -value[i] : budget; }));
  return p;
}

}  // namespace tools

inline std::vector<problem> games_problems() {
  using namespace tools;
  return {cournot_market(), logit_equilibrium(), damped_saddle(), budget_allocation()};
}

}  // namespace suite
