#include <monro/driver.hpp>
#include <monro/theory/algorithm_time.hpp>
#include <monro/theory/gaussian_limit.hpp>
#include <monro/theory/tuning.hpp>
#include <support/catch.hpp>
#include <theory/chains.hpp>

#include <cmath>

using namespace monro;
using Eigen::MatrixXd;

TEST_CASE("random limits solve their equations, in any units", "[theory]") {
  generator rng(9);
  for (int d = 1; d <= 12; ++d) {
    const MatrixXd one = MatrixXd::Identity(d, d), root = test::random_matrix(d, d, rng);
    const MatrixXd turn = 5 * test::random_matrix(d, d, rng),
                   s = test::times(root, root.transpose());
    const MatrixXd j = turn - turn.transpose() - s - 0.3 * one;
    const gaussian_limit limit(j, s, harmonic_gain(2), 3);
    const MatrixXd sigma = limit.stationary_covariance(), half = test::times(j + one / 4, sigma);
    CHECK(test::matrix_error(-half - half.transpose(), s / 3) < 1e-12);
    CHECK(test::matrix_error(limit.covariance(0.7, sigma), sigma) < 1e-12);
    CHECK(test::matrix_error(limit.covariance(2, limit.covariance(1)), limit.covariance(3)) <
          1e-12);

    // With the optimal matrix gain, the last iterate is as good as the average.
    const MatrixXd best = optimal_matrix_gain(j);
    const gaussian_limit optimal(test::times(best, j),
                                 test::times(test::times(best, s), best.transpose()),
                                 harmonic_gain(1));
    CHECK(test::matrix_error(optimal.stationary_covariance(), averaged_covariance(j, s)) < 1e-11);

    const Eigen::VectorXd unit = (30 * test::random_matrix(d, 1, rng)).array().exp();
    const MatrixXd squared = test::times(unit, unit.transpose());
    const MatrixXd scaled_j = unit.asDiagonal() * j * unit.cwiseInverse().asDiagonal();
    const MatrixXd scaled_s = s.cwiseProduct(squared);
    const gaussian_limit scaled(scaled_j, scaled_s, harmonic_gain(2), 3);
    CHECK_THAT(scaled.critical_gain(), test::within_relative(limit.critical_gain(), 1e-9));
    CHECK(test::matrix_error(scaled.stationary_covariance().cwiseQuotient(squared), sigma) < 1e-10);
    CHECK(test::matrix_error(averaged_covariance(scaled_j, scaled_s).cwiseQuotient(squared),
                             averaged_covariance(j, s)) < 1e-9);
  }
}

TEST_CASE("a stiff limit keeps its slow mode and forgets its start", "[theory]") {
  const MatrixXd one = MatrixXd::Identity(2, 2), none = 0 * one;
  const gaussian_limit limit(MatrixXd{{-1e-6, 0}, {0, -1e6}}, one, power_gain(1, 0.7));
  CHECK(test::entry_error(limit.stationary_covariance().diagonal(), test::column(5e5, 5e-7)) <
        1e-12);
  CHECK_THAT(gaussian_limit(MatrixXd(-one), none, power_gain(1, 0.7)).covariance(100, one)(0, 0),
             test::within_relative(std::exp(-200), 1e-12));
}

TEST_CASE("a limit that does not exist says why", "[theory]") {
  const MatrixXd one = MatrixXd::Identity(2, 2), j{{-1, 3}, {0, -0.25}};
  CHECK(!gaussian_limit(j, one, harmonic_gain(2)).is_stable());
  CHECK(gaussian_limit(j, one, harmonic_gain(2.000001)).is_stable());
  CHECK(gaussian_limit(j, one, power_gain(0.01, 0.9)).is_stable());
  CHECK_REFUSED("the gain is too small for a Gaussian limit: a = 1 must exceed 2 ",
                gaussian_limit(j, one, harmonic_gain(1)).stationary_covariance());
  for (const MatrixXd& neutral :
       {MatrixXd{{0, 1}, {-3, 0}}, MatrixXd{{0, 1}, {0, 0}}, MatrixXd{{-1, 1}, {1, -1}}, one}) {
    CHECK_REFUSED("does not attract",
                  gaussian_limit(neutral, one, power_gain(1, 0.7)).stationary_covariance());
  }
  CHECK_REFUSED("overflows", gaussian_limit(one, one, harmonic_gain(1)).covariance(1e4));
  CHECK_REFUSED("above 1/2", gaussian_limit(j, one, power_gain(1, 0.5)));
  CHECK_REFUSED("k0", gaussian_limit(j, one, harmonic_gain(1), 0));
  CHECK_REFUSED("not symmetric", gaussian_limit(j, MatrixXd{{1, .5}, {0, 1}}, harmonic_gain(1)));
  CHECK_REFUSED("not positive", gaussian_limit(j, MatrixXd{{1, 2}, {2, 1}}, harmonic_gain(1)));
  CHECK_REFUSED("singular", optimal_matrix_gain(MatrixXd{{.1, .3}, {.3, .9}}));
}

TEST_CASE("the iterate's covariance is that of a sample mean", "[theory]") {
  const gaussian_limit limit(static_matrix{-1.0}, static_matrix{5.0}, harmonic_gain(1), 2);
  CHECK_THAT(limit.iterate_covariance(10'000)(0, 0), test::within_relative(5. / 20'000, 1e-4));
}

TEST_CASE("time in closed form equals the sum of the gains", "[theory]") {
  for (const double b : {0.0, 0.51, 0.7, 1 - 1e-12, 1.0}) {
    for (const double offset : {0.0, 3.5, 1e6}) {
      const power_gain gain(2, b, offset);
      long double sum = 0;
      for (std::uint64_t n = 1; n <= 5000; ++n) {
        sum += 2 / std::pow(static_cast<long double>(n) + offset, b);
        if (n % 999 == 130)
          CHECK_THAT(time_of_steps(gain, n),
                     test::within_relative(static_cast<double>(sum), 1e-14));
      }
      if (offset == 0 && b > 0.9) continue;
      CHECK_THAT(cost_of_time(gain, 4, time_of_cost(gain, 4, 1e4)),
                 test::within_relative(1e4, 1e-12));
    }
  }
  CHECK_THAT(time_of_steps(harmonic_gain(1), 1ULL << 60),
             test::within(60 * std::log(2) + 0.5772156649015329, 1e-13));
  CHECK(time_between(constant_gain(0.5), 3, 11) == 4);
  CHECK_REFUSED("offset", time_of_cost(harmonic_gain(1), 1, 10));
}

TEST_CASE("the a priori bounds are nearly attained by the fastest fields", "[theory]") {
  const power_gain gain(1, 1, 1000);
  for (const bool linear : {false, true}) {
    markov_chain chain([=](double theta, double) { return linear ? 2 * (1 + theta) : 2; },
                       iid(normal{}), 0.0);
    const double moved =
        averaged_robbins_monro(3.0, chain, gain, fixed_length{1}, {.steps = 500}).theta - 3;
    const double bound = a_priori_distance({2, linear}, time_of_steps(gain, 500), 3);
    CHECK(moved <= bound * (1 + 1e-12));
    CHECK(moved > 0.998 * bound);
  }
}

TEST_CASE("the best block length is that of an exhaustive search", "[theory]") {
  for (const double start : {0.0, 1.0, 1000.0}) {
    const power_gain gain(1, 0.7, 10);
    const int cost = 20'000;
    const auto best = best_block_length(static_matrix{-0.5}, static_matrix{2.0}, gain, cost,
                                        static_matrix{start});
    double least = math::infinity;
    for (int k = 1; k <= cost; ++k) {
      const double n = 1.0 * cost / k;
      const double time = time_of_steps(gain, cost / k) + (n - std::floor(n)) * gain(cost / k + 1);
      least = std::min(
          least, std::pow(n + 10, -0.7) * (start * std::exp(-time) - 2 * std::expm1(-time) / k));
    }
    CHECK_THAT(best.mean_squared_error, test::within_relative(least, 1e-9));
    CHECK((start == 0 ? best.k0 == cost : best.k0 > 10 && best.k0 < 1000));
  }
}
