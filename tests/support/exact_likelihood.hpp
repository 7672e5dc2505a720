#pragma once

#include <monro/math/whitening.hpp>
#include <monro/methods/maximum_likelihood.hpp>
#include <support/catch.hpp>
#include <support/exact_lattice.hpp>
#include <support/statistics.hpp>

#include <cmath>
#include <functional>
#include <vector>

/// Models whose maximum likelihood is known, and the check of a fit against it.
namespace test {

using namespace monro;
using Eigen::VectorXd;

struct exact_fit {
  VectorXd theta;
  VectorXd error;
};

// Newton's method on the enumerated likelihood.
inline exact_fit enumerated_fit(const grid& data, lattice_options options) {
  const VectorXd observed = test::lattice_statistics(data, options);
  std::vector<VectorXd> all;
  test::for_each_colouring(data, options.colours, [&](const grid& x) {
    all.emplace_back(test::lattice_statistics(x, options) - observed);
  });
  exact_fit fit{0 * observed, {}};
  for (int iteration = 0; iteration < 25; ++iteration) {
    double total = 0;
    VectorXd mean = 0 * observed;
    Eigen::MatrixXd squares = mean * mean.transpose();
    for (const VectorXd& z : all) {
      const double weight = std::exp(fit.theta.dot(z));
      total += weight;
      mean += weight * z;
      squares += weight * z.lazyProduct(z.transpose());
    }
    mean /= total;
    const math::whitening information(squares / total - mean * mean.transpose());
    fit.theta -= information.solve(mean).vector() / (1 + information.norm(mean));
    fit.error = information.inverse().diagonal().sqrt().vector();
  }
  return fit;
}

template <class Function>
VectorXd slope_of(Function function, const VectorXd& theta) {
  VectorXd slope = theta;
  for (Eigen::Index j = 0; j < theta.size(); ++j) {
    const VectorXd nudge = 1e-4 * VectorXd::Unit(theta.size(), j);
    slope[j] = (function(theta + nudge) - function(theta - nudge)) / 2e-4;
  }
  return slope;
}

// Newton's method with numerical derivatives, from a start near the maximum.
template <class Function>
exact_fit maximum_of(const Function& function, VectorXd theta) {
  Eigen::MatrixXd information(theta.size(), theta.size());
  for (int iteration = 0; iteration < 60; ++iteration) {
    for (Eigen::Index j = 0; j < theta.size(); ++j) {
      information.col(j) =
          -slope_of([&](const VectorXd& at) { return slope_of(function, at)[j]; }, theta);
    }
    theta += 0.3 * math::whitening(information).solve(slope_of(function, theta)).vector();
  }
  REQUIRE(slope_of(function, theta).norm() < 1e-5);
  return {theta, math::whitening(information).inverse().diagonal().sqrt().vector()};
}

// The promise itself: every fit converges, and at least 95% are within 0.05 standard errors, with
// standard errors within 5% of the exact ones.
template <class Model>
void check_promise(const Model& model, const exact_fit& exact, int seeds,
                   const VectorXd& start = {}, double ridge = 0) {
  int converged = 0;
  int good = 0;
  test::sample squared_scores;
  for (int seed = 0; seed < seeds; ++seed) {
    const auto fit = maximum_likelihood(
        model,
        {.start = start, .ridge = ridge, .seed = static_cast<std::uint64_t>(seed), .threads = 1});
    const Eigen::ArrayXd miss = (fit.theta - exact.theta).cwiseAbs();
    converged += fit.status == status::converged;
    good += (miss <= 0.05 * exact.error.array()).all() &&
            ((fit.standard_error - exact.error).array().abs() <= 0.05 * exact.error.array()).all();
    squared_scores.add((miss / fit.monte_carlo_error.array()).square().mean());
  }
  CHECK(converged == seeds);
  // Under 200 seeds, sampling error alone could take a right method below 95%.
  const double slack = seeds >= 200 ? 0 : 2 * std::sqrt(0.05 * 0.95 * seeds);
  CHECK(good >= 0.95 * seeds - slack);
  if (seeds >= 200)
    CHECK_THAT(squared_scores.mean(), test::within(1, test::sigmas * std::sqrt(2.0 / seeds)));
}

// One type for every family made of lambdas, so that the solver is compiled once.
using statistics_function = std::function<VectorXd(const VectorXd&)>;
using kernel_function = std::function<void(const VectorXd&, VectorXd&, generator&)>;

inline auto family(const statistics_function& statistics, const kernel_function& kernel,
                   const VectorXd& data) {
  return exponential_family(statistics, kernel, data);
}

// 100 coins, `heads` of them heads, whose statistics are the number of heads times each unit.
inline auto coins(int heads, const VectorXd& units) {
  return family([=](const VectorXd& x) -> VectorXd { return x[0] * units; },
                [=](const VectorXd& theta, VectorXd& x, generator& rng) {
                  const double p = 1 / (1 + std::exp(-theta.dot(units)));
                  x[0] = 0;
                  for (int i = 0; i < 100; ++i) x[0] += rng.uniform() < p;
                },
                vector_of({1.0 * heads}));
}

}  // namespace test
