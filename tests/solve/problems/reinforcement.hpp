#pragma once

#include "tools.hpp"

namespace suite {
namespace tools {

/// A lazy walk on a ring, in the form that `stationary_law` takes.
inline MatrixXd ring_walk(int n, double up, double down) {
  return tabulate(n, n, [=](int to, int from) {
    return up * (to == (from + 1) % n) + down * (from == (to + 1) % n) +
           (1 - up - down) * (to == from);
  });
}

/// Overlapping bumps on a ring, with a column for each state.
inline MatrixXd ring_features(int d, int n) {
  return tabulate(d, n, [=](int i, int s) {
    return std::exp(d * d / 12.0 * (std::cos(2 * pi * (1.0 * s / n - 1.0 * i / d)) - 1));
  });
}

/// The laws of the next state, in column s × actions + a. Each action drifts round a ring in its
/// own way.
inline MatrixXd ring_actions(int n, int actions) {
  return tabulate(n, n * actions, [=](int to, int pair) {
    const int from = pair / actions, step = std::array{1, n - 1, 3}[pair % actions];
    return 0.7 * (to == (from + step) % n) + 0.2 * (to == from) + 0.1 / n;
  });
}

/// Sutton's walk of 19 states, which restarts in the middle. The values are linear in the state.
inline problem td0_random_walk() {
  constexpr int n = 19, middle = n / 2;
  problem p = chained("TD(0), random walk", same(n), listed({middle, middle + 1}));
  p.kernel = [](in, out x, generator& rng) {
    x[0] = x[1] < 0 || x[1] >= n ? middle : x[1];
    x[1] = x[0] + sign(rng.uniform() - 0.5);
  };
  p.field = [](in theta, in x, out sum) {
    const int s = static_cast<int>(x[0]), next = static_cast<int>(x[1]);
    sum[s] += (next < 0 ? -1 : next == n ? 1 : theta[next]) - theta[s];
  };
  p.root = tabulate(n, [](int s) { return (s - middle) / 10.0; });
  p.jacobian = tabulate(n, n, [](int i, int j) {
    return (10 - std::abs(i - middle)) / 100.0 * (0.5 * (std::abs(i - j) == 1) - (i == j));
  });
  return p;
}

/// x is the trace and a transition. The root solves Φ D (I − γλP)⁻¹ (r + γPΦ′θ − Φ′θ) = 0.
inline problem td_lambda() {
  constexpr int d = 10, n = 30;
  constexpr double gamma = 0.95, lambda = 0.7;
  problem p = chained("TD(lambda), linear features", same(d), same(d + 2));
  const MatrixXd moves = ring_walk(n, 0.6, 0.2), phi = ring_features(d, n);
  const VectorXd reward = tabulate(n, [](int s) { return s < 8 ? 1 : -0.1; });
  p.kernel = [=](in, out x, generator& rng) {
    const int s = static_cast<int>(x[d] = x[d + 1]);
    for (int i = 0; i < d; ++i) x[i] = gamma * lambda * x[i] + phi(i, s);
    x[d + 1] = pick(moves, s, rng.uniform());
  };
  p.field = [=](in theta, in x, out sum) {
    const int s = static_cast<int>(x[d]), next = static_cast<int>(x[d + 1]);
    add(reward[s] + gamma * dot(phi, next, theta) - dot(phi, s, theta), x, sum);
  };
  const MatrixXd decay =
      tabulate(n, n, [&](int i, int j) { return (i == j) - gamma * lambda * moves(j, i); });
  settle(p, [&](in theta) -> VectorXd {
    const VectorXd v = tabulate(n, [&](int s) { return dot(phi, s, theta); });
    return phi * divide(decay, tabulate(n, [&](int s) {
                          return (reward[s] + gamma * dot(moves, s, v) - v[s]) / n;
                        }));
  });
  return p;
}

/// θ is the weights and the auxiliary weights. The mean field is a sum over all transitions.
inline problem gtd2() {
  constexpr int k = 5, n = 10;
  constexpr double gamma = 0.8;
  problem p = chained("GTD2, off policy", same(2 * k), same(2));
  const MatrixXd moves = ring_walk(n, 0.4, 0.4), target = ring_walk(n, 0.7, 0.1);
  const MatrixXd phi = ring_features(k, n);
  p.kernel = [=](in, out x, generator& rng) {
    x[0] = x[1];
    x[1] = pick(moves, static_cast<int>(x[0]), rng.uniform());
  };
  const auto f = [=](in theta, int s, int next, double weight, out sum) {
    const double ratio = target(next, s) / moves(next, s), guess = dot(phi, s, theta, k);
    const double error = (s < 3) + gamma * dot(phi, next, theta) - dot(phi, s, theta);
    for (int i = 0; i < k; ++i) {
      sum[i] += weight * ratio * (phi(i, s) - gamma * phi(i, next)) * guess;
      sum[k + i] += weight * (ratio * error - guess) * phi(i, s);
    }
  };
  p.field = [=](in theta, in x, out sum) {
    f(theta, static_cast<int>(x[0]), static_cast<int>(x[1]), 1, sum);
  };
  settle(p, [&](in theta) {
    VectorXd h = same(2 * k);
    for (int s = 0; s < n; ++s) {
      for (const int next : {s, (s + 1) % n, (s + n - 1) % n})
        f(theta, s, next, moves(next, s) / n, h);
    }
    return h;
  });
  return p;
}

/// x is a pair, the next state and the reward's noise. The root solves Bellman's equation. Actions
/// are uniform and so are the states.
inline problem q_learning() {
  constexpr int n = 10, actions = 3, d = n * actions;
  problem p = chained("Q-learning", same(d), same(3));
  const MatrixXd moves = ring_actions(n, actions);
  const VectorXd reward = wave(d, 1);
  const auto best = [](in q, int s) {
    return q.segment(Eigen::Index{actions} * s, actions).maxCoeff();
  };
  p.kernel = [=](in, out x, generator& rng) {
    x[0] = actions * x[1] + draw_index(actions, rng);
    x[1] = pick(moves, static_cast<int>(x[0]), rng.uniform());
    x[2] = standard_normal(rng);
  };
  p.field = [=](in q, in x, out sum) {
    const int pair = static_cast<int>(x[0]);
    sum[pair] += reward[pair] + x[2] + 0.9 * best(q, static_cast<int>(x[1])) - q[pair];
  };
  p.root = reward;
  settle(p, [&](in q) {
    const VectorXd v = tabulate(n, [&](int s) { return best(q, s); });
    return tabulate(d, [&](int i) { return (reward[i] + 0.9 * dot(moves, i, v) - q[i]) / d; });
  });
  return p;
}

/// The policy is a softmax of θ, with exploration. The mean field is from the stationary law of the
/// pairs.
inline problem sarsa() {
  constexpr int n = 7, d = 2 * n;
  problem p = chained("SARSA, softmax policy", same(d), same(2));
  const MatrixXd moves = ring_actions(n, 2);
  const VectorXd reward = wave(d, 1);
  const auto policy = [](in q, int pair) { return 0.1 + 0.8 * sigmoid(q[pair] - q[pair ^ 1]); };
  p.kernel = [=](in q, out x, generator& rng) {
    x[0] = x[1];
    const int s = pick(moves, static_cast<int>(x[0]), rng.uniform());
    x[1] = 2 * s + (rng.uniform() < policy(q, 2 * s + 1));
  };
  p.field = [=](in q, in x, out sum) {
    const int pair = static_cast<int>(x[0]);
    sum[pair] += reward[pair] + 0.8 * q[static_cast<int>(x[1])] - q[pair];
  };
  p.root = reward;
  settle(p, [&](in q) {
    const MatrixXd pairs =
        tabulate(d, d, [&](int to, int from) { return moves(to / 2, from) * policy(q, to); });
    const VectorXd law = stationary_law(pairs);
    return tabulate(d, [&](int i) { return law[i] * (reward[i] + 0.8 * dot(pairs, i, q) - q[i]); });
  });
  return p;
}

/// θ₀ is the mean length of a finite queue and the rest are values relative to the empty queue.
/// The root solves Poisson's equation.
inline problem average_reward_td() {
  constexpr int n = 8;
  problem p = chained("average-reward TD", same(n), same(2));
  const MatrixXd moves = tabulate(n, n, [](int to, int from) {
    return 0.45 * (to == std::min(from + 1, n - 1)) + 0.55 * (to == std::max(from - 1, 0));
  });
  p.scales = tabulate(n, [](int s) { return s ? 30 : 1; });
  p.kernel = [=](in, out x, generator& rng) {
    x[0] = x[1];
    x[1] = pick(moves, static_cast<int>(x[0]), rng.uniform());
  };
  p.field = [](in theta, in x, out sum) {
    const int s = static_cast<int>(x[0]), next = static_cast<int>(x[1]);
    sum[0] += s - theta[0];
    if (s) sum[s] += s - theta[0] + (next ? theta[next] : 0) - theta[s];
  };
  const VectorXd law = stationary_law(moves);
  const double mean = dot(law, tabulate(n, [](int s) { return s; }));
  settle(p, [&](in theta) {
    VectorXd v = theta;
    v[0] = 0;
    return tabulate(n, [&](int s) {
      return s ? law[s] * (s - theta[0] + dot(moves, s, v) - v[s]) : mean - theta[0];
    });
  });
  return p;
}

}  // namespace tools

inline std::vector<problem> reinforcement_problems() {
  using namespace tools;
  return {td0_random_walk(), td_lambda(), gtd2(), q_learning(), sarsa(), average_reward_td()};
}

}  // namespace suite
