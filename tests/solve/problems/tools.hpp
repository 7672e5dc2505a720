#pragma once

#include <monro/math/config.hpp>  // before Eigen, for its guard round the intrinsics

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <utility>
#include <vector>

#include <Eigen/LU>

#include "problem.hpp"

namespace suite::tools {

using in = const VectorXd&;
using out = VectorXd&;
using mean_field = std::function<VectorXd(in)>;
using std::numbers::pi;

inline int length(in v) { return static_cast<int>(v.size()); }
inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
inline double sign(double x) { return x > 0 ? 1 : -1; }
inline double normal_pdf(double x) { return std::exp(-x * x / 2) / std::sqrt(2 * pi); }
inline double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

inline VectorXd tabulate(int n, const std::function<double(int)>& entry) {
  VectorXd v(n);
  for (int i = 0; i < n; ++i) v[i] = entry(i);
  return v;
}

inline MatrixXd tabulate(int rows, int columns, const std::function<double(int, int)>& entry) {
  MatrixXd m(rows, columns);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) m(i, j) = entry(i, j);
  }
  return m;
}

inline VectorXd listed(const std::vector<double>& entries) {
  return tabulate(static_cast<int>(entries.size()), [&](int i) { return entries[i]; });
}

inline VectorXd same(int n, double value = 0) { return VectorXd::Constant(n, value); }

/// Irregular values in [−size, size].
inline VectorXd wave(int n, double size) {
  return tabulate(n, [=](int i) { return size * std::sin(1 + 2.3 * i); });
}

inline MatrixXd toeplitz(int n, double rho, double factor = 1) {
  return tabulate(n, n, [=](int i, int j) { return factor * std::pow(rho, std::abs(i - j)); });
}

/// The inner product of `a` with the head of `b`.
inline double dot(in a, in b) {
  double total = 0;
  for (int i = 0; i < length(a); ++i) total += a[i] * b[i];
  return total;
}

/// The inner product of a column of `m` with the entries of `v` from `first` on.
inline double dot(const MatrixXd& m, int column, in v, int first = 0) {
  double total = 0;
  for (int i = 0; i < m.rows(); ++i) total += m(i, column) * v[first + i];
  return total;
}

/// Adds `factor` times the head of `x` to `sum`.
inline void add(double factor, in x, out sum) {
  for (int i = 0; i < length(sum); ++i) sum[i] += factor * x[i];
}

inline VectorXd divide(const MatrixXd& a, in b) { return a.partialPivLu().solve(b); }

/// E g(Z) for a standard normal Z and a smooth g, by the trapezoidal rule.
inline double normal_mean(const std::function<double(double)>& g) {
  double total = 0;
  for (int i = -500; i <= 500; ++i) total += g(i / 50.0) * normal_pdf(i / 50.0) / 50;
  return total;
}

inline double normal_quantile(double level) {
  double z = 0;
  for (int i = 0; i < 50; ++i) z -= (normal_cdf(z) - level) / normal_pdf(z);
  return z;
}

inline double student5_pdf(double t) {
  return 8 / (3 * pi * std::sqrt(5.0) * std::pow(1 + t * t / 5, 3));
}

inline double student5_cdf(double t) {
  const double u = t / std::sqrt(5.0), w = 1 / (1 + u * u);
  return 0.5 + (std::atan(u) + u * w * (1 + 2 * w / 3)) / pi;
}

inline double draw_exponential(generator& rng) { return -std::log(rng.uniform()); }
inline int draw_index(int n, generator& rng) { return static_cast<int>(rng.below(n)); }

/// The factor √(5 / χ²₅) that turns a normal into Student's t with 5 degrees, of variance 5/3.
inline double draw_student5_factor(generator& rng) {
  const double z = standard_normal(rng), u = rng.uniform();
  return std::sqrt(5 / (z * z - 2 * std::log(u * rng.uniform())));
}

inline double draw_student5(generator& rng) {
  const double z = standard_normal(rng);
  return z * draw_student5_factor(rng);
}

/// Fills x[first], ..., x[last − 1] with normals of covariance `toeplitz(last − first, rho)`.
inline void draw_normals(out x, int first, int last, double rho, generator& rng) {
  const double fresh = std::sqrt(1 - rho * rho);
  x[first] = standard_normal(rng);
  for (int i = first + 1; i < last; ++i) x[i] = rho * x[i - 1] + fresh * standard_normal(rng);
}

/// One step of the autoregression whose stationary law is standard normal.
inline double autoregress(double x, double phi, generator& rng) {
  return phi * x + std::sqrt(1 - phi * phi) * standard_normal(rng);
}

/// A draw from the law in a column of `laws`, given a uniform u.
inline int pick(const MatrixXd& laws, int column, double u) {
  int i = 0;
  while (i + 1 < laws.rows() && (u -= laws(i, column)) > 0) ++i;
  return i;
}

/// The stationary law of the chain that goes from j to i with probability moves(i, j).
inline VectorXd stationary_law(const MatrixXd& moves) {
  const int n = static_cast<int>(moves.rows());
  return divide(tabulate(n, n, [&](int i, int j) { return (i == j) - moves(i, j) + 1; }),
                same(n, 1));
}

/// The law ∝ exp(θ · t) over the columns t of `statistics`.
inline VectorXd gibbs_law(const MatrixXd& statistics, in theta) {
  const VectorXd weights = tabulate(static_cast<int>(statistics.cols()),
                                    [&](int s) { return std::exp(dot(statistics, s, theta)); });
  return weights / weights.sum();
}

/// The mean of the columns of `statistics` under `gibbs_law`.
inline VectorXd gibbs_mean(const MatrixXd& statistics, in theta) {
  return statistics * gibbs_law(statistics, theta);
}

/// h′ by central differences, good to about eight digits.
inline MatrixXd differences(const mean_field& h, in theta) {
  MatrixXd slopes(theta.size(), theta.size());
  for (int j = 0; j < length(theta); ++j) {
    const double step = 1e-5 * (0.1 + std::abs(theta[j]));
    VectorXd above = theta, below = theta;
    above[j] += step;
    below[j] -= step;
    slopes.col(j) = (h(above) - h(below)) / (2 * step);
  }
  return slopes;
}

/// Sets `root` and `jacobian` from the exact mean field, by damped Newton steps from `root`, if it
/// holds a guess, or from `start`. In a box the equation is clamp(θ + h(θ)) = θ.
inline void settle(problem& p, const mean_field& h) {
  const mean_field residual = [&](in theta) {
    VectorXd r = h(theta);
    for (int i = 0; i < length(p.low); ++i) {
      r[i] = std::clamp(r[i], p.low[i] - theta[i], p.high[i] - theta[i]);
    }
    return r;
  };
  if (p.root.size() == 0) p.root = p.start;
  for (int round = 0; round < 200; ++round) {
    const VectorXd r = residual(p.root);
    VectorXd step = divide(differences(residual, p.root), r);
    if (step.norm() <= 1e-11 * (1 + p.root.norm())) {
      p.root -= step;
      for (int i = 0; i < length(p.low); ++i) {
        if (p.root[i] < p.low[i] + 1e-12) p.root[i] = p.low[i];
        if (p.root[i] > p.high[i] - 1e-12) p.root[i] = p.high[i];
      }
      p.jacobian = differences(h, p.root);
      return;
    }
    for (int i = 0; i < 20 && !(residual(p.root - step).norm() < r.norm()); ++i) step /= 2;
    p.root -= step;
  }
  throw std::logic_error("no root found for " + p.name);
}

/// The beginning of a problem with independent draws of `size` numbers.
inline problem independent(std::string name, in start, int size) {
  problem p;
  p.name = std::move(name);
  p.start = start;
  p.x0 = same(size);
  return p;
}

/// The beginning of a problem with Markov noise.
inline problem chained(std::string name, in start, in x0) {
  problem p = independent(std::move(name), start, 0);
  p.x0 = x0;
  p.markov = true;
  return p;
}

}  // namespace suite::tools
