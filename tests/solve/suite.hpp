#pragma once

#include <monro/chain/replicate.hpp>
#include <monro/methods/solve.hpp>

#include <Eigen/Core>
#include <Eigen/LU>

#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include "chains.hpp"

/// Problems whose root and best possible covariance are known in closed form, each with its own
/// types of θ and of chain.
namespace suite {

struct outcome {
  monro::status status;
  VectorXd theta, lower, upper;
  double moves;
};

struct typed_problem {
  std::string name;
  VectorXd root;
  VectorXd optimal;  ///< The diagonal of J⁻¹SJ⁻ᵀ.
  double moves;      ///< What the tight tolerance would take at that covariance.
  std::function<outcome(std::uint64_t seed, double tolerance)> run;

  [[nodiscard]] double tolerance() const { return 1.96 * std::sqrt(optimal.maxCoeff() / moves); }
};

template <class Theta>
VectorXd flat(const Theta& x) {
  const auto values = monro::coefficients(x);
  return Eigen::Map<const VectorXd>(values.data(), std::ssize(values));
}

template <class Theta, class Make>
typed_problem pose(const char* name, const Theta& start, const Theta& root, const Theta& optimal,
                   double moves, Make make_chain) {
  return {name, flat(root), flat(optimal), moves, [=](std::uint64_t seed, double tolerance) {
            const auto fit = monro::solve(start, make_chain(seed), {.tolerance = tolerance});
            return outcome{fit.status, flat(fit.theta), flat(fit.lower), flat(fit.upper),
                           static_cast<double>(fit.moves)};
          }};
}

inline VectorXd sandwich(const MatrixXd& jacobian, const MatrixXd& s) {
  const MatrixXd inverse = jacobian.inverse();
  return MatrixXd(inverse * s * inverse.transpose()).diagonal();
}

inline std::vector<typed_problem> independent_scalars() {
  using namespace monro;
  const auto of_normal = [](auto f) { return [f](auto seed) { return normal_chain(f, seed); }; };
  const auto cauchy = [](double& y, generator& rng) {
    y = standard_normal(rng);
    y /= standard_normal(rng);
  };
  const auto student3 = [](double& y, generator& rng) {
    Eigen::Vector4d z;
    normal{}(z, rng);
    y = z[0] / std::sqrt(z.tail<3>().squaredNorm() / 3);
  };
  const auto mean = [](double theta, double y) { return y - theta; };
  const auto median = [](double theta, double y) { return y <= theta ? -0.5 : 0.5; };
  const double z = 1.959963984540054;
  const double pi = std::numbers::pi;
  return {pose("mean", 1.0, 0.0, 1.0, 1e5, of_normal(mean)),
          pose("tail_quantile", 0.0, z, 0.975 * 0.025 * 2 * pi * std::exp(z * z), 1e6,
               of_normal([](double theta, double y) { return 0.975 - (y <= theta); })),
          pose("far_cauchy_median", 1e4, 0.0, pi * pi / 4, 3e5,
               [=](auto seed) { return markov_chain(median, iid(cauchy), 0.0, seed); }),
          pose("student_3_mean", 5.0, 0.0, 3.0, 1e5,
               [=](auto seed) { return markov_chain(mean, iid(student3), 0.0, seed); }),
          pose("far_exponential", 30.0, std::log(3.0), 1.0 / 9, 1e5,
               of_normal([](double theta, double y) { return 3 + y - std::exp(theta); })),
          pose("double_well", 0.4, 1.0, 0.25, 1e5, of_normal([](double theta, double y) {
                 return theta - theta * theta * theta + y;
               }))};
}

inline typed_problem least_squares() {
  using vector = Eigen::Vector4d;
  const vector units(1e-2, 1, 1, 10);
  const vector root(300, -2, 0, 0.1);
  const auto f = [=](const vector& theta, const Eigen::Matrix<double, 5, 1>& y) -> vector {
    const vector x = units.cwiseProduct(y.head<4>());
    return x * (x.dot(root - theta) + y[4]);
  };
  return pose<vector>("least_squares", vector::Zero(), root, units.cwiseAbs2().cwiseInverse(), 3e5,
                      [=](auto seed) {
                        return monro::markov_chain(f, monro::iid(monro::normal{}),
                                                   Eigen::Matrix<double, 5, 1>::Zero(), seed);
                      });
}

// An intercept and two covariates of ±1, from a start where the likelihood is nearly flat.
inline typed_problem far_logistic() {
  using vector = Eigen::Vector3d;
  const vector root(-1, 0.5, 1);
  Eigen::Matrix<double, 3, 4> design;
  design << 1, 1, 1, 1, 1, 1, -1, -1, 1, -1, 1, -1;
  const Eigen::Array4d p = (design.transpose() * root).unaryExpr(&logistic);
  const MatrixXd fisher = design * (p * (1 - p) / 4).matrix().asDiagonal() * design.transpose();
  const auto draw = [p](int& y, monro::generator& rng) {
    y = static_cast<int>(rng.below(4));
    y += rng.uniform() < p[y] ? 4 : 0;
  };
  const auto f = [design](const vector& theta, int y) -> vector {
    return design.col(y % 4) * ((y >= 4) - logistic(design.col(y % 4).dot(theta)));
  };
  return pose<vector>("far_logistic", {10, -20, 5}, root, sandwich(fisher, fisher), 3e5,
                      [=](auto seed) { return monro::markov_chain(f, monro::iid(draw), 0, seed); });
}

inline std::vector<typed_problem> gaussian_vectors() {
  const auto linear = [](const MatrixXd& a) {
    return [a](const VectorXd& theta) -> VectorXd { return a * (1 - theta.array()).matrix(); };
  };
  MatrixXd turn(2, 2);
  turn << 1, -10, 10, 1;
  const MatrixXd stiff = rotated_spectrum(10, 1e6);
  const MatrixXd wide = rotated_spectrum(50, 1e3);
  const MatrixXd wide_root = rotated_spectrum(50, std::sqrt(1e3));
  const auto bent = [wide](const VectorXd& theta) -> VectorXd {
    const Eigen::ArrayXd z = 1 - theta.array();
    return wide * (z / 2 + z / (2 * (1 + z.square()).sqrt())).matrix();
  };
  const auto from = [](const char* name, double start, const MatrixXd& a, const MatrixXd& s,
                       double moves, auto make) {
    return pose<VectorXd>(name, VectorXd::Constant(a.rows(), start), VectorXd::Ones(a.rows()),
                          sandwich(a, s), moves, make);
  };
  return {from("rotation", 100, turn, MatrixXd::Identity(2, 2), 2e5,
               [=](auto seed) {
                 return gaussian_chain{linear(turn), {}, monro::generator(seed)};
               }),
          from("condition_1e6", -10, stiff, MatrixXd::Identity(10, 10), 2e6,
               [=](auto seed) {
                 return uncopyable(gaussian_chain{linear(stiff), {}, monro::generator(seed)});
               }),
          from("dimension_50", 0, wide, wide, 5e6, [=](auto seed) {
            return gaussian_chain{bent, wide_root, monro::generator(seed)};
          })};
}

// The law is proportional to the holding times (1 + exp(−θ₀), 1 + exp(−θ₁), 2). Each lap is a
// renewal, so S is the variance of a lap's sum over its mean length.
inline typed_problem cycle() {
  using vector = Eigen::Vector2d;
  const Eigen::ArrayXd holding = (Eigen::ArrayXd(3) << 5, 3, 2).finished();
  const vector share(holding[0] / holding.sum(), holding[1] / holding.sum());
  MatrixXd values = MatrixXd::Identity(2, 3);
  for (int i = 0; i < 2; ++i) values.row(i).array() -= share[i];
  const VectorXd variances = holding * (holding - 1) / holding.sum();
  const MatrixXd s = values * variances.asDiagonal() * values.transpose();
  const vector slopes((1 - holding[0]) / holding.sum(), (1 - holding[1]) / holding.sum());
  const auto f = [share](const vector&, int x) -> vector { return vector(x == 0, x == 1) - share; };
  return pose<vector>("non_reversible_cycle", {2, 2},
                      {-std::log(holding[0] - 1), -std::log(holding[1] - 1)},
                      sandwich(values.leftCols(2) * slopes.asDiagonal(), s), 1e6,
                      [=](auto seed) { return monro::markov_chain(f, cycle_kernel{}, 0, seed); });
}

inline std::vector<typed_problem> markov_scalars() {
  using namespace monro;
  const auto trap = [](auto seed) {
    return markov_chain([](double, int x) { return x - 0.5; }, trap_kernel{}, 1, seed);
  };
  const auto two_states = [](auto seed) {
    const auto f = [](double theta, int x) { return x - theta; };
    return replicate(markov_chain(f, switch_kernel{0.1, 0.3}, 0), 0.0, 4, seed, thread_executor(1));
  };
  return {pose("autocorrelation_1000", -20.0, 1.0, 1000.0, 2e8,
               [](auto seed) {
                 return autoregression{999.0 / 1001, 0, generator(seed)};
               }),
          pose("metastable", 0.0, 0.0, 12.0, 1e6, trap),
          pose("metastable_trapped", 8.0, 0.0, 12.0, 1e6, trap),
          pose("two_state_ensemble", 0.0, 0.25, 0.75 / 4, 2e5, two_states)};
}

inline std::vector<typed_problem> typed_problems() {
  std::vector<typed_problem> all{least_squares(), far_logistic(), cycle()};
  for (const auto& part : {independent_scalars(), gaussian_vectors(), markov_scalars()}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

/// Means over seeds and components. A run that does not converge covers nothing.
struct score {
  double converged = 0;
  double coverage = 0;
  double cost = 0;  ///< Moves × squared error, over the optimum.
  double moves = 0;
};

inline score measure(const typed_problem& posed, std::uint64_t seeds, double looseness = 1) {
  score total;
  const double weight = 1 / static_cast<double>(seeds);
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const outcome run = posed.run(seed, looseness * posed.tolerance());
    total.moves += weight * run.moves;
    if (run.status != monro::status::converged) continue;
    const auto root = posed.root.array();
    total.converged += weight;
    total.coverage +=
        weight * (run.lower.array() <= root && root <= run.upper.array()).cast<double>().mean();
    total.cost +=
        weight * run.moves * ((run.theta.array() - root).square() / posed.optimal.array()).mean();
  }
  return total;
}

}  // namespace suite
