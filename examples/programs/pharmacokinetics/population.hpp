#pragma once

#include <support/dosing_file.hpp>
#include <support/table.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>

/// One compartment with first-order absorption. Subject i has its own φ_i = (log ka, log V, log
/// CL), three independent normals, and is measured with normal noise.
namespace pharmacokinetics {

using Eigen::Array3d, Eigen::Matrix3d, Eigen::Vector3d;
using support::subject;
using vector7 = Eigen::Matrix<double, 7, 1>;

/// Eigen's comma initialiser would draw a false warning about bounds from g++ 12.
inline vector7 stacked(const Array3d& first, const Array3d& second, double last) {
  return {first[0], first[1], first[2], second[0], second[1], second[2], last};
}

struct curve {
  double ka, volume, k;

  explicit curve(const Vector3d& phi)
      : ka(std::exp(phi[0])), volume(std::exp(phi[1])), k(std::exp(phi[2] - phi[1])) {}

  /// The concentration for a unit amount.
  double operator()(double t) const {
    if (std::abs(ka - k) < 1e-7 * k) return ka / volume * t * std::exp(-k * t);
    return ka / (volume * (ka - k)) * (std::exp(-k * t) - std::exp(-ka * t));
  }
};

inline double squared_residuals(const subject& s, const Vector3d& phi) {
  const curve shape(phi);
  double sum = 0;
  for (const auto [t, y] : s.samples) sum += std::pow(y - s.amount * shape(t), 2);
  return sum;
}

struct population {
  Array3d mean;
  Array3d variance;
  double noise;  // a²

  [[nodiscard]] vector7 reported() const { return stacked(mean.exp(), variance, std::sqrt(noise)); }
  /// −2 log of the joint density of a subject and its φ, less a constant.
  [[nodiscard]] double deviance(const Vector3d& phi, double residuals) const {
    return residuals / noise + ((phi.array() - mean).square() / variance).sum();
  }
};

/// The best common curve on a grid of rates with ka > k; swapping the two gives the same curve.
inline population first_guess(const std::string& file, std::span<const subject> subjects,
                              double samples) {
  double longest = 0;
  for (const subject& s : subjects) longest = std::max(longest, s.samples.back().time);
  population best{Array3d::Zero(), Array3d::Constant(0.3), INFINITY};
  for (int slow = -5; slow <= 8; ++slow) {
    for (int fast = slow + 1; fast <= 12; ++fast) {
      const Vector3d phi(fast / 2.0 - std::log(longest), 0, slow / 2.0 - std::log(longest));
      const curve shape(phi);
      double xx = 0, xy = 0, yy = 0;
      for (const subject& s : subjects) {
        for (const auto [t, y] : s.samples) {
          const double x = s.amount * shape(t);
          xx += x * x, xy += x * y, yy += y * y;
        }
      }
      const double noise = (yy - xy * xy / xx) / samples;
      if (!(xy > 0 && noise > 0 && noise < best.noise)) continue;
      best.mean = phi.array() + Array3d(0, 1, 1) * std::log(xx / xy);
      best.noise = noise;
    }
  }
  if (std::isinf(best.noise))
    throw support::bad_input(file, 0, "no concentration after the dose is positive");
  return best;
}

}  // namespace pharmacokinetics
