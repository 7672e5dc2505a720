#include <monro/theory/dobrushin.hpp>
#include <monro/theory/poisson.hpp>
#include <reference/harness.hpp>

REFERENCE_KIND(chain) {
  const Eigen::MatrixXd p = given.matrix("P");
  const auto solution = monro::solve_poisson(p, given.matrix("f"));
  given.check("pi", monro::stationary_law(p));
  given.check("pi", solution.law);
  given.check("mean", solution.mean);
  given.check("poisson", solution.rho);
  given.check("S", solution.covariance);
  given.check("dobrushin", monro::dobrushin(p).value);
  given.check("one_minus_dobrushin", monro::dobrushin(p).complement);
  given.check("tau", monro::dobrushin_time(p, given.inputs.at("power")));
}
