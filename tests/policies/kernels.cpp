#include <monro/driver.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <Eigen/Core>

#include <cmath>

using namespace monro;

namespace {

// Block means of f at a fixed θ. Another θ goes first, to leave stale caches if it can.
template <class F, class K, class State>
test::sample block_means(F f, K kernel, State x0, double theta) {
  auto chain = markov_chain(f, kernel, x0, 11);
  test::sample means;
  double drift = 0;
  chain.average(-30 * theta, 50, drift);
  for (int block = -3; block < 100; ++block) {
    chain.average(theta, 2000, drift);
    if (block >= 0) means.add(drift);
  }
  return means;
}

}  // namespace

TEST_CASE("driven_by makes an autoregression, in either form", "[policies]") {
  const auto square = [](double, double x) { return x * x; };
  const driven_by returning(rademacher{}, [](double a, double x, double y) { return a * x + y; });
  const auto means = block_means(square, returning, 0.0, 0.03);
  CHECK_MEAN(means, 1 / (1 - 0.03 * 0.03));

  const driven_by in_place(
      normal{}, [](double, double& x, const Eigen::VectorXd& y) { x = 0.8 * x + y.sum(); },
      Eigen::VectorXd::Zero(3));
  const auto wider = block_means(square, in_place, 0.0, 0.0);
  CHECK_MEAN(wider, 3 / (1 - 0.64));
}

TEST_CASE("a finite kernel has its stationary law", "[policies]") {
  const auto in_state_1 = [](double, int x) { return x == 1 ? 1.0 : 0.0; };
  const auto fixed =
      block_means(in_state_1, finite_kernel(Eigen::Matrix2d{{0.9, 0.1}, {0.3, 0.7}}), 0, 0);
  CHECK_MEAN(fixed, 0.25);
  const finite_kernel cycle([](double theta) {
    const double leave = 1 / (1 + std::exp(theta));
    return Eigen::Matrix3d{{0, 1, 0}, {0, 1 - leave, leave}, {1, 0, 0}};
  });
  const auto varying = block_means(in_state_1, cycle, 0, std::log(2));
  CHECK_MEAN(varying, 0.6);
}

TEST_CASE("a finite kernel refuses what is not a transition matrix", "[policies]") {
  CHECK_NOTHROW(finite_kernel(Eigen::RowVector3d(0.7, 0.2, 0.1).replicate(3, 1).eval()));
  CHECK_REFUSED("sums to 0.999", finite_kernel(Eigen::Matrix3d::Constant(0.333)));
  CHECK_REFUSED("transpose", finite_kernel(Eigen::Matrix2d{{0.9, 0.3}, {0.1, 0.7}}));
  CHECK_REFUSED("is -0.1", finite_kernel(Eigen::Matrix2d{{1.1, -0.1}, {0, 1}}));
  int state = -1;
  generator rng;
  CHECK_REFUSED("state -1", finite_kernel(Eigen::Matrix2d::Identity())(0.0, state, rng));
}

TEST_CASE("Metropolis kernels sample their densities", "[policies]") {
  const auto exponential = [](double rate, double x) {
    return x < 0 ? -math::infinity : -std::abs(rate) * x;
  };
  const auto walk = block_means([](double, double x) { return x; },
                                random_walk_metropolis(exponential, 1.0), -0.5, 2.0);
  CHECK_MEAN(walk, 0.5);

  // The step is long enough that Langevin without its adjustment would be 80% out.
  const auto gaussian = [](double mean, const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
    gradient = mean - x.array();
    return -gradient.squaredNorm() / 2;
  };
  const auto langevin =
      block_means([](double, const Eigen::VectorXd& x) { return x.squaredNorm(); },
                  metropolis_langevin(gaussian, 1.35), Eigen::VectorXd::Zero(3), 0.5);
  CHECK_MEAN(langevin, 3 * 1.25);
}

TEST_CASE("a density that is NaN ends the run, and is not taken for a rejection", "[policies]") {
  const auto run_with = [](auto kernel) {
    return averaged_robbins_monro(
               0.0,
               markov_chain([](double theta, double x) { return 0.9 - (x <= theta); }, kernel, 1.0),
               harmonic_gain(1), fixed_length{5}, {.steps = 1000})
        .status;
  };
  CHECK(run_with(random_walk_metropolis([](double, double x) { return std::log(x) - x; }, 2)) ==
        status::diverged);
  const auto with_gradient = [](double, double x, double& gradient) {
    gradient = 1 / x - 1;
    return std::log(x) - x;
  };
  CHECK(run_with(metropolis_langevin(with_gradient, 2)) == status::diverged);
}
