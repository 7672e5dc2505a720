#pragma once

#include "tools.hpp"

namespace suite {
namespace tools {

/// The root is the β of the data. The Jacobian is by Stein's lemma and quadrature.
inline problem logistic_regression() {
  constexpr int d = 20;
  problem p = independent("logistic regression", same(d), d + 1);
  const VectorXd beta = p.root = wave(d, 0.8);
  p.kernel = [=](in, out x, generator& rng) {
    draw_normals(x, 0, d, 0.6, rng);
    x[d] = rng.uniform() < sigmoid(dot(beta, x));
  };
  p.field = [](in theta, in x, out sum) { add(x[d] - sigmoid(dot(theta, x)), x, sum); };
  const MatrixXd covariance = toeplitz(d, 0.6);
  const VectorXd c = covariance * beta;
  const double s = std::sqrt(dot(beta, c));
  const auto weight = [=](double z) { return sigmoid(s * z) * sigmoid(-s * z); };
  const double flat_part = normal_mean(weight);
  const double along = normal_mean([=](double z) { return weight(z) * (z * z - 1); }) / (s * s);
  p.jacobian = tabulate(
      d, d, [&](int i, int j) { return -flat_part * covariance(i, j) - along * c[i] * c[j]; });
  return p;
}

/// An intercept and normal covariates in units from 0.01 to 1000. The root is the β of the data.
inline problem poisson_regression() {
  constexpr int d = 6;
  problem p = independent("Poisson regression, mixed units", same(d), d + 1);
  const VectorXd unit = listed({1, 0.01, 0.3, 12, 100, 1000});
  const VectorXd b = listed({1, 0.3, -0.2, 0.25, 0.1, -0.3});
  const VectorXd beta = p.root = tabulate(d, [&](int i) { return b[i] / unit[i]; });
  p.scales = tabulate(d, [&](int i) { return 1 / unit[i]; });
  p.kernel = [=](in, out x, generator& rng) {
    x[0] = 1;
    for (int i = 1; i < d; ++i) x[i] = unit[i] * standard_normal(rng);
    const double floor = std::exp(-std::exp(dot(beta, x)));
    x[d] = 0;
    for (double u = rng.uniform(); u > floor; u *= rng.uniform()) ++x[d];
  };
  p.field = [](in theta, in x, out sum) { add(x[d] - std::exp(dot(theta, x)), x, sum); };
  const double rate = std::exp(b[0] + (dot(b, b) - b[0] * b[0]) / 2);
  p.jacobian = tabulate(d, d, [&](int i, int j) {
    return -rate * unit[i] * unit[j] * ((i ? b[i] : 1) * (j ? b[j] : 1) + (i == j && i > 0));
  });
  return p;
}

/// The errors are a normal autoregression, so the root is β with their quantile in the intercept.
inline problem quantile_regression() {
  constexpr int d = 10;
  problem p = chained("quantile regression, serial errors", same(d), same(d + 1));
  const VectorXd beta = p.root = wave(d, 3);
  p.kernel = [](in, out x, generator& rng) {
    x[0] = 1;
    for (int i = 1; i < d; ++i) x[i] = autoregress(x[i], 0.7, rng);
    x[d] = autoregress(x[d], 0.9, rng);
  };
  p.field = [=](in theta, in x, out sum) {
    add(0.9 - (dot(beta, x) + x[d] <= dot(theta, x)), x, sum);
  };
  p.root[0] += normal_quantile(0.9);
  p.jacobian = toeplitz(d, 0, -normal_pdf(normal_quantile(0.9)));
  return p;
}

/// The errors are Student's, and symmetric, so the root is the β of the data.
inline problem huber_regression() {
  constexpr int d = 12;
  problem p = independent("Huber regression, far start", same(d), d + 1);
  const VectorXd beta = p.root = wave(d, 60);
  p.kernel = [=](in, out x, generator& rng) {
    draw_normals(x, 0, d, 0.5, rng);
    x[d] = dot(beta, x) + draw_student5(rng);
  };
  p.field = [](in theta, in x, out sum) {
    add(std::clamp(x[d] - dot(theta, x), -1.345, 1.345), x, sum);
  };
  p.jacobian = toeplitz(d, 0.5, 1 - 2 * student5_cdf(1.345));
  return p;
}

/// The root is from the partial moments of the lognormal law.
inline problem lognormal_expectile() {
  problem p = independent("lognormal expectile", same(1, 1), 1);
  p.kernel = [](in, out x, generator& rng) { x[0] = std::exp(standard_normal(rng)); };
  p.field = [](in theta, in x, out sum) {
    sum[0] += (x[0] > theta[0] ? 0.95 : 0.05) * (x[0] - theta[0]);
  };
  settle(p, [](in theta) {
    const double t = theta[0], mean = std::exp(0.5);
    const double excess = mean * normal_cdf(1 - std::log(t)) - t * normal_cdf(-std::log(t));
    return same(1, 0.9 * excess + 0.05 * (mean - t));
  });
  return p;
}

/// The instruments are independent of the confounder, so the root is the β of the data.
inline problem instrumental_variables() {
  constexpr int d = 4;
  problem p = independent("instrumental variables", same(d), 2 * d + 1);
  const VectorXd beta = p.root = listed({1, -2, 0.5, 3});
  const MatrixXd stage = tabulate(d, d, [](int i, int j) {
    return i == j ? 1 - 0.25 * i : i < j ? 0.6 : -0.1;
  });
  p.kernel = [=](in, out x, generator& rng) {
    draw_normals(x, 0, d, 0, rng);
    const double confounder = standard_normal(rng);
    x[d + d] = 2 * confounder;
    for (int j = 0; j < d; ++j) {
      x[d + j] = dot(stage, j, x) + confounder + 0.5 * standard_normal(rng);
      x[d + d] += beta[j] * x[d + j];
    }
  };
  p.field = [](in theta, in x, out sum) {
    double error = x[d + d];
    for (int j = 0; j < d; ++j) error -= theta[j] * x[d + j];
    add(error, x, sum);
  };
  p.jacobian = -stage;
  return p;
}

/// θ is the logit of a weight and two means. The root is the mixture of the data, with the labels
/// in the order of the start. The Jacobian is by quadrature.
inline problem mixture_em() {
  problem p = independent("online EM, normal mixture", listed({0, -1, 1}), 1);
  p.root = listed({std::log(0.3 / 0.7), -1.5, 1.2});
  p.kernel = [](in, out x, generator& rng) {
    const double centre = rng.uniform() < 0.3 ? -1.5 : 1.2;
    x[0] = centre + standard_normal(rng);
  };
  const auto f = [](in theta, double y) {
    const double a = y - theta[1], b = y - theta[2], r = sigmoid(theta[0] + (b * b - a * a) / 2);
    return std::array{r - sigmoid(theta[0]), r * a, (1 - r) * b};
  };
  p.field = [=](in theta, in x, out sum) {
    const auto value = f(theta, x[0]);
    for (int i = 0; i < 3; ++i) sum[i] += value[i];
  };
  settle(p, [=](in theta) {
    return tabulate(3, [&](int i) {
      return normal_mean(
          [&](double z) { return 0.3 * f(theta, z - 1.5)[i] + 0.7 * f(theta, z + 1.2)[i]; });
    });
  });
  return p;
}

/// A quintic fitted to |t| + t on [−1, 1]. The root solves the normal equations, of condition 1900.
inline problem polynomial_fit() {
  constexpr int d = 6;
  problem p = independent("polynomial fit", same(d), d + 1);
  p.kernel = [](in, out x, generator& rng) {
    const double t = 2 * rng.uniform() - 1;
    x[0] = 1;
    for (int i = 1; i < d; ++i) x[i] = x[i - 1] * t;
    x[d] = std::abs(t) + t + 0.1 * standard_normal(rng);
  };
  p.field = [](in theta, in x, out sum) { add(x[d] - dot(theta, x), x, sum); };
  p.jacobian = tabulate(d, d, [](int i, int j) { return (i + j) % 2 ? 0 : -1.0 / (i + j + 1); });
  p.root = divide(p.jacobian, tabulate(d, [](int i) { return -1.0 / (i + 2); }));
  return p;
}

/// The root is that of the exact linear mean field in the positive orthant.
inline problem nonnegative_regression() {
  constexpr int d = 10;
  problem p = independent("non-negative least squares", same(d, 1), d + 1);
  const VectorXd beta = wave(d, 1.5) + same(d, 0.5);
  p.low = same(d);
  p.high = same(d, HUGE_VAL);
  p.kernel = [=](in, out x, generator& rng) {
    draw_normals(x, 0, d, 0.7, rng);
    x[d] = dot(beta, x) + standard_normal(rng);
  };
  p.field = [](in theta, in x, out sum) { add(x[d] - dot(theta, x), x, sum); };
  settle(p, [&](in theta) -> VectorXd { return toeplitz(d, 0.7) * VectorXd(beta - theta); });
  return p;
}

}  // namespace tools

inline std::vector<problem> statistics_problems() {
  using namespace tools;
  return {logistic_regression(), poisson_regression(),  quantile_regression(),
          huber_regression(),    lognormal_expectile(), instrumental_variables(),
          mixture_em(),          polynomial_fit(),      nonnegative_regression()};
}

}  // namespace suite
