#include <support/catch.hpp>
#include <support/files.hpp>
#include <support/statistics.hpp>

#include <cmath>
#include <sstream>
#include <string>

namespace {

// The number in this column of the line that starts with the label.
double printed(const std::string& out, const std::string& label, int column = 1) {
  const std::size_t at = ("\n" + out).find("\n" + label + " ");
  REQUIRE(at != std::string::npos);
  std::istringstream line(out.substr(at + label.size()));
  double value = 0;
  while (column-- > 0) REQUIRE(line >> value);
  return value;
}

std::string output_with_plot(const std::string& command) {
  const test::workspace folder;
  const auto outcome = folder.run(command + " --plot bound.svg");
  INFO(outcome.err);
  REQUIRE(outcome.code == 0);
  CHECK_THAT(folder.read("bound.svg"), test::contains("guaranteed radius"));
  return outcome.out;
}

}  // namespace

TEST_CASE("option_price finds the Black-Scholes price", "[euler]") {
  const std::string out = output_with_plot("option_price");
  CHECK_THAT(printed(out, "exact"), test::within(9.3542, 1e-4));
  CHECK_THAT(printed(out, "extrapolated"), test::within(9.3542, test::sigmas * 0.015));
  CHECK(printed(out, "guaranteed") > printed(out, "central_limit"));

  const test::workspace folder;
  const auto chosen = folder.run("option_price --tolerance 0.1 --antithetic");
  CHECK_THAT(chosen.out, test::contains("converged"));
  CHECK_THAT(printed(chosen.out, "estimate"), test::within(9.3542, 0.1));
  CHECK(folder.run("option_price --tolerance 1e-9").code == 1);
  CHECK(folder.run("option_price --steps 0").code == 2);
}

TEST_CASE("value_at_risk is within its radii", "[euler]") {
  const std::string out = output_with_plot("value_at_risk");
  CHECK_THAT(printed(out, "value_at_risk"),
             test::within(1.64485, printed(out, "value_at_risk", 2)));
  CHECK_THAT(printed(out, "shortfall"), test::within(2.06271, printed(out, "shortfall", 2)));
  CHECK(printed(out, "shortfall", 2) < 0.06);
}

TEST_CASE("planned_run meets its plan", "[euler]") {
  const std::string out = output_with_plot("planned_run");
  CHECK_THAT(printed(out, "radius"), test::within(0.0999, 0.0001));
  CHECK(printed(out, "error") <= 0.1);
}

TEST_CASE("calibration recovers the volatility", "[euler]") {
  const std::string out = output_with_plot("calibration --volatility 0.4");
  CHECK_THAT(printed(out, "volatility"), test::within(0.4, 0.005));
  CHECK(test::workspace().run("calibration --volatility 2").code == 2);
}
