#pragma once

#include "tools.hpp"

namespace suite {
namespace tools {

/// θ is log μ and x follows Lindley's recursion. The mean wait 1 / (μ(μ − 1)) is 2 at the root.
inline problem mm1_rate() {
  problem p = chained("M/M/1 rate for a target wait", same(1, std::log(3.0)), same(1));
  p.kernel = [](in theta, out x, generator& rng) {
    const double service = draw_exponential(rng) * std::exp(-theta[0]);
    x[0] = std::max(0.0, x[0] + service - draw_exponential(rng));
  };
  p.field = [](in, in x, out sum) { sum[0] += x[0] - 2; };
  const double mu = (1 + std::sqrt(3.0)) / 2;
  p.root = same(1, std::log(mu));
  p.jacobian = toeplitz(1, 0, -4 * mu * (2 * mu - 1));
  return p;
}

/// θ is the log of the load that 20 lines carry with 5% blocking. The root is from Erlang's B
/// formula.
inline problem erlang_load() {
  constexpr int lines = 20;
  problem p = chained("Erlang load for a target blocking", same(1, std::log(10.0)), same(1));
  p.kernel = [](in theta, out x, generator& rng) {
    const double u = rng.uniform() * (std::exp(theta[0]) + lines);
    x[0] += u >= lines ? (x[0] < lines) : -(u < x[0]);
  };
  p.field = [](in, in x, out sum) { sum[0] += 0.05 - (x[0] == lines); };
  settle(p, [](in theta) {
    double blocking = 1;
    for (int k = 1; k <= lines; ++k) blocking /= blocking + k * std::exp(-theta[0]);
    return same(1, 0.05 - blocking);
  });
  return p;
}

/// θ is the log attempt rates of links on a 3 × 4 grid, where neighbours conflict. The mean field
/// is a sum over the independent sets.
inline problem csma_rates() {
  constexpr int d = 12, width = 4;
  problem p = chained("CSMA rates", same(d), same(d));
  const VectorXd target = same(d, 0.33) + wave(d, 0.07);
  p.kernel = [](in theta, out x, generator& rng) {
    for (int update = 0; update < d; ++update) {
      const int i = draw_index(d, rng);
      const bool busy = (i % width > 0 && x[i - 1] > 0) ||
                        (i % width < width - 1 && x[i + 1] > 0) ||
                        (i >= width && x[i - width] > 0) || (i + width < d && x[i + width] > 0);
      x[i] = !busy && rng.uniform() < sigmoid(theta[i]);
    }
  };
  p.field = [=](in, in x, out sum) {
    for (int i = 0; i < d; ++i) sum[i] += target[i] - x[i];
  };
  std::vector<int> sets;
  for (int s = 0; s < 1 << d; ++s) {
    if (!(s & s >> width) && !(s & s >> 1 & 0x777)) sets.push_back(s);
  }
  const MatrixXd active =
      tabulate(d, static_cast<int>(sets.size()), [&](int i, int s) { return sets[s] >> i & 1; });
  settle(p, [&](in theta) -> VectorXd { return target - gibbs_mean(active, theta); });
  return p;
}

/// Products that sell from 3 to 30,000 a period, with serially correlated lognormal demand. The
/// root is the critical fractile of each.
inline problem base_stock() {
  constexpr int d = 5;
  const VectorXd median = tabulate(d, [](int i) { return 3 * std::pow(10, i); });
  const VectorXd service = listed({0.8, 0.9, 0.95, 0.98, 0.9});
  problem p = chained("base stock, mixed units", median, same(d));
  p.scales = median;
  p.kernel = [](in, out x, generator& rng) {
    for (int i = 0; i < d; ++i) x[i] = autoregress(x[i], 0.75 + 0.05 * i, rng);
  };
  p.field = [=](in theta, in x, out sum) {
    for (int i = 0; i < d; ++i) sum[i] += service[i] - (median[i] * std::exp(x[i] / 2) <= theta[i]);
  };
  p.root =
      tabulate(d, [&](int i) { return median[i] * std::exp(normal_quantile(service[i]) / 2); });
  p.jacobian = tabulate(d, d, [&](int i, int j) {
    return i == j ? -2 * normal_pdf(normal_quantile(service[i])) / p.root[i] : 0;
  });
  return p;
}

/// Prices on a ring of links, where route i uses links i to i + 2 and its demand falls with their
/// price. Spare links are free. The root is that of the exact mean field in the positive orthant.
inline problem link_prices() {
  constexpr int d = 10;
  problem p = independent("link prices", same(d, 0.1), d);
  const VectorXd capacity = same(d, 1.6) + wave(d, 0.5);
  p.low = same(d);
  p.high = same(d, HUGE_VAL);
  p.kernel = [](in, out x, generator& rng) {
    for (int i = 0; i < d; ++i) x[i] = draw_exponential(rng);
  };
  p.field = [=](in theta, in x, out sum) {
    for (int i = 0; i < d; ++i) {
      const double flow = x[i] * std::exp(-theta[i] - theta[(i + 1) % d] - theta[(i + 2) % d]);
      for (int k = 0; k < 3; ++k) sum[(i + k) % d] += flow;
      sum[i] -= capacity[i];
    }
  };
  settle(p, [&](in theta) {
    VectorXd h = same(d);
    p.field(theta, same(d, 1), h);
    return h;
  });
  return p;
}

}  // namespace tools

inline std::vector<problem> queues_problems() {
  using namespace tools;
  return {mm1_rate(), erlang_load(), csma_rates(), base_stock(), link_prices()};
}

}  // namespace suite
