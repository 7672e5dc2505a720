#pragma once

#include "tools.hpp"

namespace suite {
namespace tools {

/// The fields and couplings of 10 spins. The root is the model whose moments, by enumeration, are
/// the targets.
inline problem inverse_ising() {
  constexpr int n = 10, d = n + n * (n - 1) / 2;
  const auto at = [](int i, int j) { return n + i * (i - 1) / 2 + j; };  // For j < i.
  problem p = chained("inverse Ising", same(d), same(n, 1));
  MatrixXd statistics(d, 1 << n);
  for (int s = 0; s < 1 << n; ++s) {
    for (int i = 0; i < n; ++i) {
      statistics(i, s) = sign(s >> i & 1);
      for (int j = 0; j < i; ++j) statistics(at(i, j), s) = statistics(i, s) * statistics(j, s);
    }
  }
  p.root = wave(d, 0.3) + same(d, 0.04);
  const VectorXd target = gibbs_mean(statistics, p.root);
  p.kernel = [=](in theta, out x, generator& rng) {
    for (int i = 0; i < n; ++i) {
      double local = theta[i];
      for (int j = 0; j < i; ++j) local += theta[at(i, j)] * x[j];
      for (int j = i + 1; j < n; ++j) local += theta[at(j, i)] * x[j];
      x[i] = sign(sigmoid(2 * local) - rng.uniform());
    }
  };
  p.field = [=](in, in x, out sum) {
    for (int i = 0; i < n; ++i) {
      sum[i] += target[i] - x[i];
      for (int j = 0; j < i; ++j) sum[at(i, j)] += target[at(i, j)] - x[i] * x[j];
    }
  };
  p.jacobian = -differences([&](in theta) { return gibbs_mean(statistics, theta); }, p.root);
  return p;
}

/// A ring of spins in the mean field of its own magnetisation θ. The coupling is just below the
/// critical one, so the root, by enumeration, is unique.
inline problem self_consistent_ring() {
  constexpr int n = 12;
  constexpr double bond = 0.5, feedback = 0.33, applied = 0.02;
  problem p = chained("mean-field self-consistency", same(1, 1), same(n, 1));
  p.kernel = [](in theta, out x, generator& rng) {
    const int i = draw_index(n, rng);
    const double local =
        bond * (x[(i + 1) % n] + x[(i + n - 1) % n]) + feedback * theta[0] + applied;
    x[i] = sign(sigmoid(2 * local) - rng.uniform());
  };
  p.field = [](in theta, in x, out sum) { sum[0] += x.sum() / n - theta[0]; };
  const MatrixXd statistics = tabulate(2, 1 << n, [](int bonds, int s) {
    double total = 0;
    for (int i = 0; i < n; ++i)
      total += sign(s >> i & 1) * (bonds ? sign(s >> (i + 1) % n & 1) : 1);
    return total;
  });
  settle(p, [&](in theta) {
    return same(
        1, gibbs_mean(statistics, listed({feedback * theta[0] + applied, bond}))[0] / n - theta[0]);
  });
  return p;
}

/// Three species on a ring of sites, where like neighbours attract and 3 marks a vacancy. The root
/// gives the target coverages, by enumeration.
inline problem chemical_potentials() {
  constexpr int d = 3, n = 6;
  constexpr double bond = 1.5;
  problem p = chained("chemical potentials", same(d), same(n, d));
  const VectorXd target = listed({0.5, 0.25, 0.02});
  p.kernel = [](in theta, out x, generator& rng) {
    for (int i = 0; i < n; ++i) {
      const auto log_weight = [&](int k) {
        return k == d ? 0 : theta[k] + bond * ((x[(i + 1) % n] == k) + (x[(i + n - 1) % n] == k));
      };
      const int k = draw_index(d + 1, rng);
      if (rng.uniform() < std::exp(log_weight(k) - log_weight(static_cast<int>(x[i])))) x[i] = k;
    }
  };
  p.field = [=](in, in x, out sum) {
    add(1, target, sum);
    for (int i = 0; i < n; ++i) {
      if (x[i] < d) sum[static_cast<int>(x[i])] -= 1.0 / n;
    }
  };
  const MatrixXd statistics = tabulate(d + 1, 1 << 2 * n, [](int k, int s) {
    int count = 0;
    for (int i = 0; i < n; ++i) {
      const int here = s >> 2 * i & 3, next = s >> 2 * ((i + 1) % n) & 3;
      count += k < d ? here == k : here < d && here == next;
    }
    return count;
  });
  p.root = same(d, -1.5);
  settle(p, [&](in theta) {
    const VectorXd counts = gibbs_mean(statistics, listed({theta[0], theta[1], theta[2], bond}));
    return tabulate(d, [&](int k) { return target[k] - counts[k] / n; });
  });
  return p;
}

/// θ is the log temperature at which a tilted double well has mean energy 0.3. The root is by
/// quadrature.
inline problem double_well_temperature() {
  const auto energy = [](double y) { return (y * y - 1) * (y * y - 1) + 0.3 * y; };
  problem p = chained("double-well temperature", same(1, 2), same(1));
  p.kernel = [=](in theta, out x, generator& rng) {
    const double y = x[0] + 0.5 * standard_normal(rng);
    if (energy(y) - energy(x[0]) < std::exp(theta[0]) * draw_exponential(rng)) x[0] = y;
  };
  p.field = [=](in, in x, out sum) { sum[0] += 0.3 - energy(x[0]); };
  const MatrixXd energies = tabulate(1, 1001, [=](int, int i) { return energy(i / 100.0 - 5); });
  p.root = same(1);
  settle(p, [&](in theta) {
    return same(1, 0.3 - gibbs_mean(energies, same(1, -std::exp(-theta[0])))[0]);
  });
  return p;
}

}  // namespace tools

inline std::vector<problem> physics_problems() {
  using namespace tools;
  return {inverse_ising(), self_consistent_ring(), chemical_potentials(),
          double_well_temperature()};
}

}  // namespace suite
