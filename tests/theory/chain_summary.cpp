#include <monro/theory/chain_summary.hpp>
#include <support/catch.hpp>
#include <support/vector_of.hpp>

#include <Eigen/Core>

#include <cmath>

TEST_CASE("the summary of a chain on two states has the closed forms", "[theory]") {
  constexpr double a = 0.1, b = 0.3, eigenvalue = 1 - a - b;
  const Eigen::MatrixXd p{{1 - a, a}, {b, 1 - b}};
  const auto found = monro::summarise_chain(p, support::vector_of({1, 3}));
  const auto near = [](double value) { return test::within(value, 1e-12); };
  CHECK_THAT(found.stationary_law.at(0), near(b / (a + b)));
  CHECK_THAT(found.dobrushin_coefficient, near(eigenvalue));
  CHECK_THAT(found.spectral_gap, test::within(a + b, 1e-9));
  CHECK_THAT(found.mean, near(1.5));
  CHECK_THAT(found.variance, near(0.75));
  CHECK_THAT(found.autocorrelation_time, near((1 + eigenvalue) / (1 - eigenvalue)));
  CHECK_THAT(found.poisson_solution.at(1), near((3 - 1.5) / (a + b)));
  CHECK_THAT(found.poisson_bound, near(2 / (a + b)));
  CHECK(monro::summarise_chain(p).poisson_solution.empty());
}

TEST_CASE("a constant has no autocorrelation time, and a bound of 0 on any chain", "[theory]") {
  const auto found =
      monro::summarise_chain(Eigen::MatrixXd{{0, 1}, {1, 0}}, support::vector_of({2, 2}));
  CHECK(std::isinf(found.dobrushin_time));
  CHECK(std::isnan(found.autocorrelation_time));
  CHECK(found.poisson_bound == 0);
  CHECK(monro::is_total_probability(0.1 + 0.2 + 0.7));
  CHECK_FALSE(monro::is_total_probability(0.333333 * 3));
}
