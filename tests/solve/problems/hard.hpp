#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "problem.hpp"

/// Problems that defeat simple solvers, each for its own reason.
namespace suite {

/// The last entry of x is the response, and the others are a unit autoregression along their index.
/// The second has its own correlation with the first.
inline problem correlated_least_squares(Eigen::Index d, double first_correlation = 0.5) {
  VectorXd b(d);
  for (Eigen::Index i = 0; i < d; ++i) b[i] = std::sin(static_cast<double>(i + 1));
  if (first_correlation != 0.5) b.head(2) << 2, -1;
  return {
      .name = (first_correlation == 0.5 ? "least squares " : "collinear pair ") + std::to_string(d),
      .start = VectorXd::Zero(d),
      .root = b,
      .jacobian = {},
      .x0 = VectorXd::Zero(d + 1),
      .kernel =
          [=](const VectorXd&, VectorXd& x, generator& rng) {
            x[0] = standard_normal(rng);
            for (Eigen::Index i = 1; i < d; ++i) {
              const double r = i == 1 ? first_correlation : 0.5;
              x[i] = r * x[i - 1] + std::sqrt(1 - r * r) * standard_normal(rng);
            }
            x[d] = x.head(d).dot(b) + standard_normal(rng);
          },
      .field = [d](const VectorXd& theta, const VectorXd& x,
                   VectorXd& sum) { sum += (x[d] - x.head(d).dot(theta)) * x.head(d); }};
}

/// The 80% quantile of a law with these atoms, in order, and these cumulative probabilities.
inline problem discrete_quantile(const char* name, const std::vector<double>& atoms,
                                 const std::vector<double>& cumulative, double start) {
  const auto atom = [=](double p) {
    return atoms[std::lower_bound(cumulative.begin(), cumulative.end() - 1, p) -
                 cumulative.begin()];
  };
  return {
      .name = name,
      .start = VectorXd::Constant(1, start),
      .root = VectorXd::Constant(1, atom(0.8)),
      .jacobian = {},
      .x0 = VectorXd::Zero(1),
      .kernel = [=](const VectorXd&, VectorXd& x, generator& rng) { x[0] = atom(rng.uniform()); },
      .field = [](const VectorXd& theta, const VectorXd& x,
                  VectorXd& sum) { sum[0] += 0.8 - (x[0] <= theta[0]); },
      .smooth = false};
}

inline problem poisson_quantile(double mean = 100) {
  std::vector<double> atoms, cumulative;
  for (double n = 0, total = 0; n < 3 * mean + 20; ++n) {
    atoms.push_back(n);
    cumulative.push_back(total += std::exp(n * std::log(mean) - mean - std::lgamma(n + 1)));
  }
  return discrete_quantile("whole numbers", atoms, cumulative, mean);
}

/// Draws from a sample of N(100, 10²). Its size is no multiple of 5, so the quantile is one value.
inline problem resampled_quantile(std::uint64_t seed, int size = 251) {
  generator rng(seed, 1);
  std::vector<double> atoms, cumulative;
  for (int i = 1; i <= size; ++i) {
    atoms.push_back(100 + 10 * standard_normal(rng));
    cumulative.push_back(static_cast<double>(i) / size);
  }
  std::ranges::sort(atoms);
  return discrete_quantile("resampled quantile", atoms, cumulative, 100);
}

/// Actions are taken uniformly, the next state is uniform, and action a pays N(−0.02 a, 1). The
/// best is worth 0 for ever, so Q(s, a) = −0.02 a. x is (s, a, reward, next state).
inline problem near_tied_q_learning(Eigen::Index states = 2, Eigen::Index actions = 8) {
  VectorXd q(states * actions);
  for (Eigen::Index i = 0; i < q.size(); ++i) q[i] = -0.02 * static_cast<double>(i % actions);
  return {.name = "Q-learning, near ties",
          .start = VectorXd::Ones(q.size()),
          .root = q,
          .jacobian = {},
          .x0 = VectorXd::Zero(4),
          .kernel =
              [=](const VectorXd&, VectorXd& x, generator& rng) {
                x[0] = x[3];
                x[1] = static_cast<double>(rng.below(actions));
                x[2] = -0.02 * x[1] + standard_normal(rng);
                x[3] = static_cast<double>(rng.below(states));
              },
          .field =
              [=](const VectorXd& theta, const VectorXd& x, VectorXd& sum) {
                const auto first = [=](double s) { return static_cast<Eigen::Index>(s) * actions; };
                const Eigen::Index i = first(x[0]) + static_cast<Eigen::Index>(x[1]);
                sum[i] += x[2] + 0.9 * theta.segment(first(x[3]), actions).maxCoeff() - theta[i];
              },
          .markov = true,
          .smooth = false};
}

/// At 99% for L = exp Z: exp z, and √e Φ(1 − z)/0.01, with z the normal quantile.
inline problem lognormal_shortfall() {
  const double z = 2.3263478740408408;
  return {.name = "shortfall",
          .start = VectorXd::Zero(2),
          .root = Eigen::Vector2d(std::exp(z),
                                  std::exp(0.5) * 50 * std::erfc((z - 1) / std::sqrt(2.0))),
          .jacobian = {},
          .x0 = VectorXd::Zero(1),
          .kernel = [](const VectorXd&, VectorXd& x,
                       generator& rng) { x[0] = std::exp(standard_normal(rng)); },
          .field =
              [](const VectorXd& theta, const VectorXd& x, VectorXd& sum) {
                sum[0] += (x[0] > theta[0]) - 0.01;
                sum[1] += theta[0] + std::max(x[0] - theta[0], 0.0) / 0.01 - theta[1];
              }};
}

/// One of n coins is flipped, by Metropolis's rule with the weight exp(−θ_k) for k heads and
/// θ_0 = 0. The histogram of k is flat when θ_k = log C(n, k). Component i is θ_{i+1}.
inline problem flat_histogram(Eigen::Index n) {
  const auto coins = static_cast<double>(n);
  VectorXd root(n);
  for (Eigen::Index i = 0; i < n; ++i) {
    const auto k = static_cast<double>(i + 1);
    root[i] = std::lgamma(coins + 1) - std::lgamma(k + 1) - std::lgamma(coins - k + 1);
  }
  return {.name = "flat histogram " + std::to_string(n),
          .start = VectorXd::Zero(n),
          .root = root,
          .jacobian = {},
          .x0 = VectorXd::Zero(1),
          .kernel =
              [=](const VectorXd& theta, VectorXd& x, generator& rng) {
                const auto at = [&](double k) {
                  return k > 0 ? theta[static_cast<Eigen::Index>(k) - 1] : 0;
                };
                const double next = x[0] + (rng.uniform() * coins < x[0] ? -1 : 1);
                if (rng.uniform() < std::exp(at(x[0]) - at(next))) x[0] = next;
              },
          .field =
              [=](const VectorXd&, const VectorXd& x, VectorXd& sum) {
                sum.array() -= 1 / (coins + 1);
                if (x[0] > 0) sum[static_cast<Eigen::Index>(x[0]) - 1] += 1;
              },
          .markov = true};
}

/// An equation in normal draws, one for each component.
template <class Field>
problem with_normal_draws(const char* name, const VectorXd& start, const VectorXd& root, Field f) {
  return {.name = name,
          .start = start,
          .root = root,
          .jacobian = {},
          .x0 = VectorXd::Zero(start.size()),
          .kernel =
              [](const VectorXd&, VectorXd& x, generator& rng) {
                for (double& value : x) value = standard_normal(rng);
              },
          .field = f};
}

inline problem dear_simulator() {
  return with_normal_draws("dear simulator", VectorXd::Zero(3), Eigen::Vector3d(1, 2, 3),
                           [](const VectorXd& theta, const VectorXd& x, VectorXd& sum) {
                             const Eigen::Vector3d gap = Eigen::Vector3d(1, 2, 3) - theta;
                             for (int i = 0; i < 3; ++i) {
                               sum[i] += gap[i] + 0.2 * std::sin(gap[i]) + x[i];
                               if (i > 0) sum[i] += 0.2 * gap[i - 1];
                               if (i < 2) sum[i] += 0.3 * gap[i + 1];
                             }
                           });
}

inline problem exact_equation() {
  return with_normal_draws("exact equation", VectorXd::Zero(2), Eigen::Vector2d(1, 2),
                           [](const VectorXd& theta, const VectorXd& x, VectorXd& sum) {
                             sum[0] += 1 + x[0] - theta[0];
                             sum[1] += 2 - theta[1];
                           });
}

/// Each component is pulled toward the mean of all of them, and that mean toward 1 at this rate.
/// The noise along that direction is as weak as its variance in a likelihood would be.
inline problem slow_consensus(Eigen::Index d, double rate) {
  return with_normal_draws("slow consensus", VectorXd::Zero(d), VectorXd::Ones(d),
                           [rate](const VectorXd& theta, const VectorXd& x, VectorXd& sum) {
                             const double level = theta.mean(), common = x.mean();
                             sum.array() += level - theta.array() + x.array() - common +
                                            rate * (1 - level) + std::sqrt(rate) * common;
                           });
}

/// The free root is 100 + 20 · 0.8416, and f is NaN past the bound.
inline problem bounded_newsvendor(double bound = 110) {
  problem posed = with_normal_draws(
      "bound", VectorXd::Constant(1, 50), VectorXd::Constant(1, std::min(bound, 116.8324246714583)),
      [bound](const VectorXd& theta, const VectorXd& x, VectorXd& sum) {
        sum[0] +=
            theta[0] > bound ? monro::math::not_a_number : 4 - 5.0 * (100 + 20 * x[0] <= theta[0]);
      });
  posed.low = VectorXd::Constant(1, -HUGE_VAL);
  posed.high = VectorXd::Constant(1, bound);
  return posed;
}

}  // namespace suite
