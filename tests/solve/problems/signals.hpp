#pragma once

#include "tools.hpp"

namespace suite {
namespace tools {

/// Shifts a normal autoregression into the delay line x[0], ..., x[taps − 1].
inline void shift_in(out x, int taps, double phi, generator& rng) {
  for (int i = taps - 1; i > 0; --i) x[i] = x[i - 1];
  x[0] = autoregress(x[0], phi, rng);
}

/// The root is the echo path.
inline problem lms_echo() {
  constexpr int d = 48;
  problem p = chained("LMS, coloured input", same(d), same(d + 1));
  const VectorXd path = p.root =
      tabulate(d, [](int i) { return std::pow(0.92, i) * std::cos(0.9 * i); });
  p.kernel = [=](in, out x, generator& rng) {
    shift_in(x, d, 0.9, rng);
    x[d] = dot(path, x) + 0.3 * standard_normal(rng);
  };
  p.field = [](in theta, in x, out sum) { add(x[d] - dot(theta, x), x, sum); };
  p.jacobian = toeplitz(d, 0.9, -1);
  return p;
}

/// The noise is Student's, and symmetric, so the root is the channel.
inline problem sign_lms() {
  constexpr int d = 8;
  problem p = chained("sign-error LMS", same(d), same(d + 1));
  const VectorXd channel = p.root = wave(d, 1);
  p.kernel = [=](in, out x, generator& rng) {
    shift_in(x, d, 0.6, rng);
    x[d] = dot(channel, x) + 0.2 * draw_student5(rng);
  };
  p.field = [](in theta, in x, out sum) { add(sign(x[d] - dot(theta, x)), x, sum); };
  p.jacobian = toeplitz(d, 0.6, -2 * student5_pdf(0) / 0.2);
  return p;
}

/// The covariance is I + 4uu′, so the root is u. The other attractor, −u, lies across the plane
/// u · θ = 0, which the mean flow never crosses.
inline problem oja_rule() {
  constexpr int d = 16;
  problem p = independent("Oja's rule", same(d, 0.25), d);
  const VectorXd direction = wave(d, 1) + same(d, 0.7);
  const VectorXd u = p.root = direction / direction.norm();
  p.kernel = [=](in, out x, generator& rng) {
    draw_normals(x, 0, d, 0, rng);
    add(2 * standard_normal(rng), u, x);
  };
  p.field = [](in theta, in x, out sum) {
    const double y = dot(theta, x);
    for (int i = 0; i < d; ++i) sum[i] += y * (x[i] - y * theta[i]);
  };
  p.jacobian = tabulate(d, d, [&](int i, int j) { return -4 * (i == j) - 6 * u[i] * u[j]; });
  return p;
}

/// x is the last output and residual, the present ones and the innovation. The root is the model
/// of the data, and the Jacobian is from impulse responses. The box keeps the filter stable.
inline problem arma_regression() {
  constexpr double a = 0.8, c = 0.5;
  problem p = chained("ARMA pseudo-linear regression", same(2), same(5));
  p.root = listed({a, c});
  p.low = same(2, -0.98);
  p.high = same(2, 0.98);
  p.kernel = [](in theta, out x, generator& rng) {
    const double innovation = standard_normal(rng);
    x[0] = x[2];
    x[1] = x[3];
    x[2] = a * x[0] + innovation + c * x[4];
    x[3] = x[2] - dot(theta, x);
    x[4] = innovation;
  };
  p.field = [](in theta, in x, out sum) { add(x[2] - dot(theta, x), x, sum); };
  p.jacobian = MatrixXd::Constant(2, 2, -1);
  p.jacobian(0, 0) -= a * (a + c) / (1 - a * a);
  p.jacobian(0, 1) += c * (a + c) / (1 + a * c);
  return p;
}

/// The root is Max's quantiser of the normal law, from its partial moments. A cell is numbered by
/// the thresholds below it, so no permutation of the levels is a root.
inline problem lloyd_quantiser() {
  constexpr int d = 8;
  problem p = independent("Lloyd quantiser", tabulate(d, [](int i) { return i - 3.5; }), 1);
  p.kernel = [](in, out x, generator& rng) { x[0] = standard_normal(rng); };
  p.field = [](in theta, in x, out sum) {
    int cell = 0;
    for (int i = 1; i < d; ++i) cell += theta[i - 1] + theta[i] < 2 * x[0];
    sum[cell] += x[0] - theta[cell];
  };
  p.root = p.start / 2;
  settle(p, [](in theta) {
    return tabulate(d, [&](int i) {
      const double a = i > 0 ? (theta[i - 1] + theta[i]) / 2 : -40;
      const double b = i + 1 < d ? (theta[i] + theta[i + 1]) / 2 : 40;
      return normal_pdf(a) - normal_pdf(b) - theta[i] * (normal_cdf(b) - normal_cdf(a));
    });
  });
  return p;
}

}  // namespace tools

inline std::vector<problem> signals_problems() {
  using namespace tools;
  return {lms_echo(), sign_lms(), oja_rule(), arma_regression(), lloyd_quantiser()};
}

}  // namespace suite
