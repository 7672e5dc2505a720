#include <monro/theory/dobrushin.hpp>
#include <monro/theory/mixing.hpp>
#include <monro/theory/poisson.hpp>
#include <support/catch.hpp>
#include <theory/chains.hpp>

#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

using namespace monro;
using Eigen::MatrixXd;
using Eigen::VectorXd;

TEST_CASE("a two-state chain has its closed-form error bar in every storage", "[theory]") {
  constexpr auto fixed = solve_poisson(static_matrix{{.9, .1}, {.3, .7}}, static_matrix{0.0, 1.0});
  const auto dynamic = solve_poisson(Eigen::Matrix2d{{.9, .1}, {.3, .7}}, Eigen::Vector2d(0, 1));
  const auto check = [](const auto& solution) {
    CHECK_THAT(solution.law[0], test::within(0.75, 1e-15));
    CHECK_THAT(solution.rho(0, 0), test::within(-5.0 / 8, 1e-15));
    CHECK_THAT(solution.rho(1, 0), test::within(15.0 / 8, 1e-15));
    CHECK_THAT(solution.covariance(0, 0), test::within(4 * 0.75 * 0.25, 1e-15));
  };
  check(fixed);
  check(dynamic);
  CHECK_THAT(stationary_law(Eigen::Matrix2f{{.9F, .1F}, {.3F, .7F}})[0], test::within(0.75, 1e-7));
}

TEST_CASE("a chain whose diagonal rounds to 1 keeps its law, gap and mixing time", "[theory]") {
  const MatrixXd p{{1, 1e-20}, {3e-20, 1}};
  CHECK(test::entry_error(stationary_law(p), test::column(0.75, 0.25)) < 1e-15);
  CHECK_THAT(dobrushin(p).complement, test::within_relative(4e-20, 1e-15));
  CHECK_THAT(dobrushin_time(p), test::within_relative(2.5e19, 1e-12));
  CHECK_THAT(spectral_gap(p), test::within_relative(4e-20, 1e-12));
  CHECK_THAT(mixing_time(p), test::within_relative(std::log(3) / 4e-20, 2e-6));

  const auto rare = solve_poisson(MatrixXd{{1, 1e-20}, {0.5, 0.5}}, test::column(1, 0));
  CHECK(test::entry_error(rare.rho, test::column(4e-20, -2)) < 1e-15);
  CHECK_THAT(rare.covariance(0, 0), test::within_relative(6e-20, 1e-15));
}

TEST_CASE("periodic and reducible chains are told apart", "[theory]") {
  const MatrixXd flip{{0, 1}, {1, 0}};
  CHECK(closed_classes(flip).period == std::vector<std::ptrdiff_t>{2});
  const auto solution = solve_poisson(flip, test::column(0, 1));
  CHECK(solution.rho == test::column(-0.25, 0.25));
  CHECK(solution.covariance(0, 0) == 0);
  CHECK(spectral_gap(flip) == 0);
  CHECK(mixing_time(flip) == math::infinity);
  CHECK(dobrushin_time(flip) == math::infinity);

  const MatrixXd ruin{{1, 0, 0}, {.5, 0, .5}, {0, 0, 1}};
  CHECK(closed_classes(ruin).class_of == std::vector<std::ptrdiff_t>{0, -1, 1});
  CHECK_REFUSED("2 closed classes (states counted from 0): {0} {2}", stationary_law(ruin));
  CHECK(stationary_law(MatrixXd{{1.0}})[0] == 1);
  CHECK(spectral_gap(MatrixXd{{1.0}}) == 1);
}

TEST_CASE("a matrix that is not stochastic is refused with the cause", "[theory]") {
  CHECK_THAT(stationary_law(MatrixXd{{.7, .2, .1}, {.7, .2, .1}, {.7, .2, .1}})[2],
             test::within(0.1, 1e-15));
  const MatrixXd rounded{{.7, .2, .1}, {.333, .333, .333}, {0, 0, 1}};
  CHECK_REFUSED("row 1 of the transition matrix (counted from 0) sums to 0.999",
                stationary_law(rounded));
  CHECK_REFUSED("renormalise", dobrushin(rounded));
  CHECK_REFUSED("columns sum to 1", spectral_gap(MatrixXd{{.9, .3}, {.1, .7}}));
  CHECK_REFUSED("not a probability", stationary_law(MatrixXd{{1.5, -.5}, {.5, .5}}));
  CHECK_REFUSED("not a probability", stationary_law(MatrixXd{{math::not_a_number, 1}, {.5, .5}}));
  CHECK_REFUSED("square", closed_classes(MatrixXd{{.5, .5}}));
  CHECK_REFUSED("not empty", closed_classes(MatrixXd()));
  const MatrixXd p{{.5, .5}, {.5, .5}};
  CHECK_REFUSED("must be 2 by 1, not 3 by 1", solve_poisson(p, VectorXd(VectorXd::Zero(3))));
  CHECK_REFUSED("not finite", solve_poisson(p, test::column(0, math::infinity)));
  CHECK_REFUSED("at least 1", dobrushin_time(p, 0));
  CHECK_REFUSED("distance", mixing_time(p, 0));
  CHECK_REFUSED("lambda", poisson_bound({.lambda = 1}, 1));
}

TEST_CASE("classes and periods agree with the powers of random graphs", "[theory]") {
  generator rng(1);
  for (int trial = 0; trial < 300; ++trial) {
    const auto n = static_cast<Eigen::Index>(1 + rng.below(9));
    MatrixXd edges = MatrixXd::Zero(n, n);
    for (Eigen::Index i = 0; i < n + n / 2; ++i) edges(i % n, static_cast<int>(rng.below(n))) = 1;
    MatrixXd power = edges, reach = edges;
    std::vector<int> returns(n);
    for (int length = 1; length <= 3 * n; ++length, reach += power = test::times(power, edges)) {
      for (int x = 0; x < n; ++x) returns[x] = std::gcd(returns[x], power(x, x) > 0 ? length : 0);
    }
    const auto classes = closed_classes(test::with_rows_summing_to_one(edges));
    for (int x = 0; x < n; ++x) {
      bool recurrent = true;
      for (int y = 0; y < n; ++y) recurrent &= reach(x, y) == 0 || reach(y, x) > 0;
      REQUIRE(recurrent == (classes.class_of[x] >= 0));
      if (!recurrent) continue;
      REQUIRE(classes.period[classes.class_of[x]] == returns[x]);
      for (int y = 0; y < n; ++y)
        REQUIRE((classes.class_of[y] == classes.class_of[x]) == (reach(x, y) > 0));
    }
  }
}

TEST_CASE("random chains agree with sums over their powers", "[theory]") {
  generator rng(2);
  for (const int n : {2, 3, 5, 8, 13, 65, 130}) {
    const MatrixXd p = test::with_rows_summing_to_one(
        test::random_matrix(n, n, rng).array().pow(6).matrix() + test::line_walk(n, 0.4, 0.1));
    const MatrixXd f = test::random_matrix(n, 3, rng);
    const auto solution = solve_poisson(p, f);
    CHECK(test::entry_error(test::times(p.transpose(), solution.law), solution.law) < 1e-14);

    const MatrixXd g = f.rowwise() - solution.mean.transpose();
    const MatrixXd weighted = g.transpose() * solution.law.asDiagonal();
    MatrixXd moved = g, rho = g, s = test::times(weighted, g);
    for (int lag = 1; lag < 300; ++lag) {
      rho += moved = test::times(p, moved);
      const MatrixXd lagged = test::times(weighted, moved);
      s += lagged + lagged.transpose();
    }
    CHECK(test::matrix_error(solution.rho, rho) < 1e-11);
    CHECK(test::matrix_error(solution.covariance, s) < 1e-11);
    CHECK(oscillation(rho) <= poisson_bound(p, f) * (1 + 1e-11));
    CHECK(oscillation(rho) <= dobrushin_time(p, 3) * oscillation(f) * (1 + 1e-11));
    CHECK(dobrushin_time(p) <= dobrushin_time(p, 1) * (1 + 1e-12));

    int moves = 1;
    for (MatrixXd power = p;
         (power.rowwise() - solution.law.transpose()).rowwise().lpNorm<1>().maxCoeff() > 2e-4;
         ++moves) {
      power = test::times(power, p);
    }
    CHECK(mixing_time(p, 1e-4) == moves);
  }
}

TEST_CASE("the law keeps every digit across weak couplings and huge ranges", "[theory]") {
  generator rng(3);
  for (const double coupling : {1e-12, 1e-100}) {
    for (const int blocks : {4, 100}) {
      MatrixXd weights = test::random_matrix(200, 200, rng);
      for (int x = 0; x < 200; ++x) {
        for (int y = 0; y <= x; ++y)
          weights(y, x) = weights(x, y) *= (x - y) % blocks == 0 ? 1 : coupling;
      }
      const VectorXd law = weights.rowwise().sum() / weights.sum();
      CHECK(test::entry_error(stationary_law(test::with_rows_summing_to_one(weights)), law) <
            1e-13);
    }
  }
  // The law falls by 64 at each state, and leaves the range of a double half way.
  for (const bool reversed : {false, true}) {
    MatrixXd p = test::line_walk(300, 0x1p-7, 0.5);
    if (reversed) p.reverseInPlace();
    VectorXd law = stationary_law(p);
    if (reversed) law.reverseInPlace();
    for (const int x : {0, 1, 150})
      CHECK_THAT(law[x], test::within_relative(std::ldexp(63.0 / 64, -6 * x), 1e-13));
    CHECK(law.minCoeff() == 0);
  }
}

TEST_CASE("the spectral gap has its closed form", "[theory]") {
  // With a drift, the walk's matrix is so far from normal that its eigenvalues are ill-conditioned.
  for (const double up : {0.25, 0.05}) {
    const double second = 0.75 - up + std::sqrt(up) * std::cos(std::numbers::pi / 100);
    CHECK_THAT(spectral_gap(test::line_walk(100, up, 0.25)),
               test::within_relative(1 - second, 1e-10));
  }
  CHECK_THAT(spectral_gap(test::line_walk(300, 1e-4, 0.25)),
             test::within(0.2501 - 0.01 * std::cos(std::numbers::pi / 300), 1e-10));
  const MatrixXd circling{{.1, .8, .1}, {.1, .1, .8}, {.8, .1, .1}};  // a complex pair
  CHECK_THAT(spectral_gap(circling), test::within(0.3, 1e-13));
  CHECK_THAT(spectral_gap(MatrixXd{{1e-15, 1}, {1, 0}}), test::within_relative(1e-15, 1e-10));
  CHECK_THAT(spectral_gap(test::line_walk(200, 0.3, 0)),
             test::within(0.3, 1e-12));  // one Jordan block
  CHECK(spectral_gap(test::line_walk(20, 1, 0)) == 1);
  CHECK(mixing_time(test::line_walk(20, 1, 0)) == 19);
  CHECK(poisson_bound({.zeta = 2, .lambda = 0.75}, 3) == 24);
}
