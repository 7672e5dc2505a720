#pragma once

#include <monro/chain/markov_chain.hpp>
#include <monro/kernel/iid.hpp>
#include <monro/noise/normal.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>

/// Chains written as a user would write them, whose laws are known in closed form.
namespace suite {

using Eigen::MatrixXd;
using Eigen::VectorXd;

inline double exponential(double x) { return std::exp(x); }
inline double logistic(double x) { return 1 / (1 + std::exp(-x)); }

/// f = h(θ) + L y with independent normal y. The mean of a block is drawn at once from its exact
/// law, so long runs are cheap. An empty L stands for the identity.
struct gaussian_chain {
  std::function<VectorXd(const VectorXd&)> h;
  MatrixXd factor;
  monro::generator rng;

  void average(const VectorXd& theta, std::uint64_t k, VectorXd& drift) {
    monro::normal(0, 1 / std::sqrt(static_cast<double>(k)))(drift, rng);
    if (factor.size() > 0) drift = factor * drift;
    drift += h(theta);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(rng);
  }
};

/// The same chain with no copies, and so with no common random numbers.
template <class C>
class uncopyable {
 public:
  explicit uncopyable(C chain) : chain_(std::move(chain)) {}
  uncopyable(const uncopyable&) = delete;
  uncopyable(uncopyable&&) noexcept = default;

  template <class Theta>
  void average(const Theta& theta, std::uint64_t k, Theta& drift) {
    chain_.average(theta, k, drift);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(chain_);
  }

 private:
  C chain_;
};

/// x ← θ + ρ(x − θ) + √(1 − ρ²) y and f = 1 − x, so S = (1 + ρ)/(1 − ρ). The last state and the sum
/// over a block are drawn from their exact joint law.
struct autoregression {
  double rho;
  double x;
  monro::generator rng;

  void average(double theta, std::uint64_t k, double& drift) {
    const auto n = static_cast<double>(k);
    const double kept = std::pow(rho, n);
    const double time = (1 + rho) / (1 - rho);
    const double decay = rho * (1 - kept) / (1 - rho);
    const double end_deviation = std::sqrt(1 - kept * kept);
    const double shared = (time * (1 - kept) - rho * (1 - kept * kept) / (1 - rho)) / end_deviation;
    const double variance =
        time * (n - 2 * decay + rho * rho * (1 - kept * kept) / (1 - rho * rho));
    const double y = monro::standard_normal(rng);
    const double rest = std::sqrt(std::fmax(variance - shared * shared, 0));
    drift = 1 - theta - (decay * (x - theta) + shared * y + rest * monro::standard_normal(rng)) / n;
    x = theta + kept * (x - theta) + end_deviation * y;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(x, rng);
  }
};

/// Younes's section 6.3: state 1 pushes θ up, and is left at a rate of about exp(−θ).
struct trap_kernel {
  double s = 0;

  void prepare(double theta) { s = logistic(-theta); }
  void operator()(double /*theta*/, int& x, monro::generator& rng) const {
    x ^= static_cast<int>(rng.uniform() < s * (x == 1 ? 1 - s : s));
  }
};

/// 0 → 1 → 2 → 0, leaving the states with probabilities logistic(θ₀), logistic(θ₁) and ½.
struct cycle_kernel {
  Eigen::Vector3d leave = Eigen::Vector3d::Zero();

  void prepare(const Eigen::Vector2d& theta) { leave << theta.unaryExpr(&logistic), 0.5; }
  void operator()(const Eigen::Vector2d& /*theta*/, int& x, monro::generator& rng) const {
    x += static_cast<int>(rng.uniform() < leave[x]);
    x = x == 3 ? 0 : x;
  }
};

/// Two states, left with these probabilities.
struct switch_kernel {
  double up;
  double down;

  void operator()(double /*theta*/, int& x, monro::generator& rng) const {
    x ^= static_cast<int>(rng.uniform() < (x == 1 ? down : up));
  }
};

/// A scalar field of one standard normal draw.
template <class F>
auto normal_chain(F field, std::uint64_t seed) {
  return monro::markov_chain(field, monro::iid(monro::normal{}), 0.0, seed);
}

/// Q diag(λ) Qᵀ with eigenvalues spaced evenly in logarithm from 1 to `largest`, and Q the
/// orthogonal sine transform, so that no scaling of the coordinates improves its condition.
inline MatrixXd rotated_spectrum(int d, double largest) {
  const MatrixXd q = MatrixXd::NullaryExpr(d, d, [d](Eigen::Index i, Eigen::Index j) {
    return std::sqrt(2.0 / (d + 1)) *
           std::sin(std::acos(-1.0) * static_cast<double>((i + 1) * (j + 1)) / (d + 1));
  });
  const VectorXd spectrum = VectorXd::LinSpaced(d, 0, std::log(largest)).unaryExpr(&exponential);
  return q * spectrum.asDiagonal() * q;
}

}  // namespace suite
