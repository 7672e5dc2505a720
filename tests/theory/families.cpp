#include <monro/driver.hpp>
#include <monro/theory/find_root.hpp>
#include <monro/theory/linear_moments.hpp>
#include <monro/theory/mean_ode.hpp>
#include <monro/theory/mixing_kappa.hpp>
#include <support/statistics.hpp>
#include <theory/chains.hpp>
#include <theory/models.hpp>

#include <cmath>
#include <functional>

using namespace monro;
using Eigen::MatrixXd;
using Eigen::VectorXd;

namespace {

// Metropolis on three states for π ∝ (1, e^θ₀, e^θ₁), with f = observed − indicators, so that the
// Jacobian is minus the indicators' covariance.
const finite_family gibbs_family{[](const VectorXd& theta) {
                                   const Eigen::Vector3d weight(1, std::exp(theta[0]),
                                                                std::exp(theta[1]));
                                   MatrixXd p = MatrixXd::Identity(3, 3);
                                   for (int x = 0; x < 3; ++x) {
                                     for (const int y : {(x + 1) % 3, (x + 2) % 3}) {
                                       p(x, x) -= p(x, y) = weight[y] / (weight[x] + weight[y]) / 2;
                                     }
                                   }
                                   return p;
                                 },
                                 [](const VectorXd&, int x, VectorXd& sum) {
                                   sum += test::column(0.5 - (x == 1), 0.3 - (x == 2));
                                 }};

}  // namespace

TEST_CASE("the mean field, its Jacobian and its root have their closed forms", "[theory]") {
  const auto family = test::metastable_family(0.2);
  for (const double theta : {-10.0, -3.0, 0.0, 1.5, 30.0}) {
    const double s = 1 / (1 + std::exp(theta));
    CHECK_THAT(family.mean_field(theta), test::within(s - 0.2, 1e-15));
    CHECK_THAT(family.jacobian(theta)(0, 0), test::within_relative(-s * (1 - s), 1e-10));
    const auto root = find_root(family, theta);
    CHECK(root.status == status::converged);
    CHECK_THAT(root.theta, test::within(std::log(4), 1e-12));
  }
  CHECK(find_root(test::metastable_family(0), 0.0).status == status::out_of_budget);
  CHECK(find_root(test::metastable_family(-1), 0.0).status == status::out_of_budget);

  const auto root = find_root(gibbs_family, test::column(4, -4));
  CHECK(root.status == status::converged);
  CHECK(test::entry_error(root.theta, test::column(std::log(2.5), std::log(1.5))) < 1e-12);
  CHECK(test::entry_error(gibbs_family.jacobian(root.theta), MatrixXd{{-.25, .15}, {.15, -.21}}) <
        1e-10);
}

TEST_CASE("the Jacobian and the root do not depend on the units of theta", "[theory]") {
  const auto plain = test::metastable_family(0.2);
  for (const double unit : {1e-9, 1e-3, 1e6, 1e12}) {
    const finite_family family{[&](double theta) { return plain.transitions(theta / unit); },
                               plain.field};
    CHECK_THAT(family.jacobian(0.0)(0, 0) * unit, test::within_relative(-0.25, 1e-9));
    const auto root = find_root(family, 0.0);
    CHECK(root.status == status::converged);
    CHECK_THAT(root.theta / unit, test::within_relative(std::log(4), 1e-11));
  }
}

TEST_CASE("a field with no noise, or a narrow bump, has its root and its slope", "[theory]") {
  const auto alone = [](auto h) {
    return finite_family{[](double) { return static_matrix{1.0}; },
                         [h](double theta, int) { return h(theta); }};
  };
  const auto root = find_root(alone([](double theta) { return 2 - theta * theta; }), 10.0);
  CHECK(root.status == status::converged);
  CHECK_THAT(root.theta, test::within_relative(std::sqrt(2), 1e-13));
  CHECK(find_root(alone([](double theta) { return 1 + theta * theta; }), 3.0).status ==
        status::out_of_budget);
  const auto bump = alone([](double theta) { return std::exp(-1e12 * theta * theta); });
  CHECK_THAT(bump.jacobian(1e-6)(0, 0), test::within_relative(-2e6 / std::exp(1), 1e-10));
  CHECK_THAT(alone([](double theta) { return std::log(theta); }).jacobian(1e-5)(0, 0),
             test::within_relative(1e5, 1e-10));
}

TEST_CASE("the mean ODE's path keeps its first integral", "[theory]") {
  // θ′ = −tanh(θ/2)/2, so sinh(θ/2) falls like e^(−t/4).
  for (const double time : {0.0, 0.5, 8.0, 300.0}) {
    CHECK_THAT(mean_path(test::metastable_family(0.5), 6.0, time),
               test::within(2 * std::asinh(std::sinh(3) * std::exp(-time / 4)), 1e-8));
  }
  const finite_family exploding{[](double) { return static_matrix{1.0}; },
                                [](double theta, int) { return theta * theta; }};
  CHECK_THAT(mean_path(exploding, 1.0, 0.5), test::within(2, 1e-8));
  CHECK_REFUSED("blows up", mean_path(exploding, 1.0, 2));
}

TEST_CASE("the covariance along a path that rests at the root is the root's", "[theory]") {
  const VectorXd root = test::column(std::log(2.5), std::log(1.5));
  const MatrixXd start{{1, .5}, {.5, 2}};
  for (const power_gain& gain : {power_gain(8, 1), power_gain(1, 0.7)}) {
    const gaussian_limit limit(gibbs_family.jacobian(root), gibbs_family.poisson(root).covariance,
                               gain, 3);
    const auto end = path_covariance(gibbs_family, path_point<VectorXd>{root, start}, 5, gain, 3);
    CHECK(test::matrix_error(end.covariance, limit.covariance(5, start)) < 1e-8);
  }
}

TEST_CASE("runs spread about the mean path as predicted", "[theory]") {
  const auto family = test::metastable_family(0.5);
  const power_gain gain(2, 1, 500);
  const double time = time_of_steps(gain, 1000);
  const auto predicted = path_covariance(family, 1.5, time, gain, 2);
  test::sample ends;
  for (std::uint64_t run = 0; run < 4000; ++run) {
    markov_chain chain(family.field, finite_kernel(family.transitions), 0, 6, run);
    ends.add(averaged_robbins_monro(1.5, chain, gain, fixed_length{2}, {.steps = 1000}).theta);
  }
  // The limit itself is off by about γ τ, where τ is the chain's relaxation time of 5 moves.
  const double slack = 5 * gain(1) / 2;
  CHECK_THAT(ends.mean(), test::within(predicted.theta, test::sigmas * ends.error() + slack / 2));
  CHECK_THAT(ends.variance() / gain(1000),
             test::within_relative(predicted.covariance(0, 0),
                                   test::sigmas * std::sqrt(2. / 4000) + slack));
}

TEST_CASE("linear moments equal a sum over every path", "[theory]") {
  generator rng(7);
  const MatrixXd p = test::with_rows_summing_to_one(test::random_matrix(3, 3, rng));
  const MatrixXd slopes = -test::random_matrix(2, 6, rng),
                 intercepts = test::random_matrix(2, 3, rng);
  const auto slope = [&](Eigen::Index x) { return MatrixXd(slopes.middleCols(2 * x, 2)); };
  const auto intercept = [&](Eigen::Index x) { return MatrixXd(intercepts.col(x)); };
  const power_gain gain(1, 0.6, 1);
  MatrixXd mean = MatrixXd::Zero(2, 1), square = MatrixXd::Zero(2, 2);
  const std::function<void(int, int, double, const MatrixXd&)> branch =
      [&](int n, int x, double chance, const MatrixXd& theta) {
        if (n == 6) {
          mean += chance * theta;
          square += chance * test::times(theta, theta.transpose());
        }
        for (int y = 0; y < 3 && n < 6; ++y) {
          branch(n + 1, y, chance * p(x, y),
                 theta + gain(n + 1) * (test::times(slope(y), theta) + intercept(y)));
        }
      };
  const MatrixXd start = test::column(1, -2);
  branch(0, 2, 1, start);
  const auto moments = linear_moments(p, slope, intercept, start, 2, gain, 6);
  CHECK(test::matrix_error(moments.mean, mean) < 1e-13);
  CHECK(test::matrix_error(moments.covariance(), square - test::times(mean, mean.transpose())) <
        1e-11);
  CHECK_REFUSED("state 3", linear_moments(p, slope, intercept, start, 3, gain, 6));
  CHECK_REFUSED("the slope must be 2 by 2",
                linear_moments(p, intercept, intercept, start, 0, gain, 6));
}

TEST_CASE("a kappa from the family's mixing frees every run from the trap", "[theory]") {
  const auto family = test::metastable_family(0.5);
  const mixing_kappa kappa(family.transitions, 0.0, 3);
  CHECK(kappa(-5.0) == 3);
  CHECK_THAT(kappa(40.0), test::within_relative(3 * std::exp(80) / 16, 1e-10));
  test::sample moves;
  for (std::uint64_t run = 0; run < 200; ++run) {
    markov_chain chain(family.field, finite_kernel(family.transitions), 1, 8, run);
    const auto fit = averaged_robbins_monro(0.0, chain, harmonic_gain(4),
                                            adaptive_length(mixing_kappa(family.transitions, 0.0)),
                                            {.steps = 2000});
    CHECK(std::abs(fit.theta) < test::sigmas * std::sqrt(12. / 2000));
    moves.add(static_cast<double>(fit.moves) / 2000);
  }
  CHECK(moves.mean() < 1.1);
  CHECK_REFUSED("ergodic", mixing_kappa(
                               [](double) {
                                 return static_matrix{{0., 1.}, {1., 0.}};
                               },
                               0.0));
}
