#pragma once

#include <cstdint>
#include <sstream>

#include "tools.hpp"

namespace suite {
namespace tools {

enum class response { linear, saturating, kinked, sign_like };
enum class tails { normal, student, skewed };

inline double draw_log_uniform(double low, double high, generator& rng) {
  return low * std::pow(high / low, rng.uniform());
}

/// Noise of mean 0 and variance 1.
inline double draw_noise(tails law, generator& rng) {
  if (law == tails::normal) return standard_normal(rng);
  return law == tails::student ? std::sqrt(0.6) * draw_student5(rng) : draw_exponential(rng) - 1;
}

/// Q Λ^½ (I + K) Λ^½ Q′, for a rotation Q and an antisymmetric K of about the size `twist`. Its
/// symmetric part has the eigenvalues Λ, which are spread evenly in log about 1.
inline MatrixXd draw_matrix(int d, double condition, double twist, generator& rng) {
  const VectorXd half = tabulate(
      d, [=](int i) { return d > 1 ? std::pow(condition, i / (2.0 * (d - 1)) - 0.25) : 1; });
  MatrixXd a(d, d);
  for (int i = 0; i < d; ++i) {
    a(i, i) = half[i] * half[i];
    for (int j = 0; j < i; ++j) {
      a(i, j) = half[i] * half[j] * twist * standard_normal(rng) / std::sqrt(d);
      a(j, i) = -a(i, j);
    }
  }
  for (int i = 0; i < d; ++i) {
    for (int j = 0; j < i; ++j) {
      const double angle = 2 * pi * rng.uniform(), c = std::cos(angle), s = std::sin(angle);
      const auto turn = [=](double& u, double& v) {
        v = s * std::exchange(u, c * u - s * v) + c * v;
      };
      for (int k = 0; k < d; ++k) turn(a(i, k), a(j, k));
      for (int k = 0; k < d; ++k) turn(a(k, i), a(k, j));
    }
  }
  return a;
}

}  // namespace tools

/// A problem whose hᵢ is an increasing function of vᵢ that vanishes at 0, where v = A(root − θ)
/// in the units of `scales`. A + A′ is positive definite, so the root attracts from everywhere,
/// whatever the units of θ and f. The name states the draw.
inline problem random_problem(std::uint64_t seed) {
  using namespace tools;
  generator dice(seed, 0x70726F62);
  const int d = static_cast<int>(draw_log_uniform(1, 41, dice));
  const double condition = d > 1 ? draw_log_uniform(1, 1e4, dice) : 1;
  const double twist = d > 1 ? std::array{0.0, 0.5, 2.0}[dice.below(3)] : 0;
  const double units = std::array{1.0, 1e2, 1e4}[dice.below(3)];
  const auto shape = static_cast<response>(dice.below(4));
  const auto law = static_cast<tails>(dice.below(3));
  const double mixing = dice.below(2) ? draw_log_uniform(2, 50, dice) : 1;
  const double distance = draw_log_uniform(0.3, 100, dice);
  const double outer_slope = dice.below(2) ? 4 : 0.25;
  const auto spread = [&](double ratio) {
    return tabulate(d, [&](int) { return draw_log_uniform(1 / ratio, ratio, dice); });
  };
  const VectorXd scales = spread(units), f_units = spread(units), noise = spread(3);
  const MatrixXd a = draw_matrix(d, condition, twist, dice);
  const VectorXd root = tabulate(d, [&](int i) { return 3 * scales[i] * standard_normal(dice); });
  const VectorXd away = tabulate(d, [&](int) { return standard_normal(dice); });

  std::ostringstream name;
  name.precision(3);
  name << "random " << seed << ": d " << d << ", condition " << std::lround(condition) << ", twist "
       << twist << ", units " << std::lround(units) << ", "
       << std::array{"linear", "saturating", "kinked", "sign-like"}[static_cast<int>(shape)] << ", "
       << std::array{"normal", "Student", "skewed"}[static_cast<int>(law)] << ", mixing " << mixing
       << ", distance " << distance;
  problem p = independent(name.str(), root, d);
  for (int i = 0; i < d; ++i) p.start[i] += scales[i] * distance * away[i] / away.norm();
  p.root = root;
  p.scales = scales;
  p.markov = mixing > 1;

  // Normal noise is an autoregression and the others are held for geometric times. Either way the
  // law is kept, and `mixing` is the integrated autocorrelation time.
  const double phi = (mixing - 1) / (mixing + 1);
  p.kernel = [=](in, out x, generator& rng) {
    for (int i = 0; i < d; ++i) {
      if (phi > 0 && law == tails::normal) {
        x[i] = autoregress(x[i], phi, rng);
      } else if (phi == 0 || rng.uniform() > phi) {
        x[i] = draw_noise(law, rng);
      }
    }
  };

  const double median = law == tails::skewed ? std::numbers::ln2 - 1 : 0;
  const MatrixXd rows = tabulate(d, d, [&](int j, int i) { return a(i, j) / scales[j]; });
  p.field = [=](in theta, in x, out sum) {
    for (int i = 0; i < d; ++i) {
      double v = 0;
      for (int j = 0; j < d; ++j) v += rows(j, i) * (root[j] - theta[j]);
      if (shape == response::saturating) v /= std::sqrt(1 + v * v / 4);
      if (shape == response::kinked) v += (outer_slope - 1) * (v - std::clamp(v, -1.0, 2.0));
      sum[i] += f_units[i] * (shape == response::sign_like ? sign(v + noise[i] * (x[i] - median))
                                                           : v + noise[i] * x[i]);
    }
  };
  const double density =
      std::array{normal_pdf(0), student5_pdf(0) / std::sqrt(0.6), 0.5}[static_cast<int>(law)];
  p.jacobian = tabulate(d, d, [&](int i, int j) {
    return -f_units[i] * rows(j, i) * (shape == response::sign_like ? 2 * density / noise[i] : 1);
  });
  return p;
}

}  // namespace suite
