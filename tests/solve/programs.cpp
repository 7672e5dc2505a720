#include <monro/random/generator.hpp>
#include <monro/random/ziggurat.hpp>
#include <support/catch.hpp>
#include <support/files.hpp>
#include <support/statistics.hpp>

#include <nlohmann/json.hpp>

#include <array>
#include <cmath>
#include <sstream>
#include <string>
#include <utility>

namespace {

nlohmann::json fit_doses(const test::workspace& folder, const std::string& arguments,
                         int code = 0) {
  const auto run = folder.run("fit_pharmacokinetics --json " + arguments);
  CAPTURE(arguments, run.out, run.err);
  REQUIRE(run.code == code);
  return nlohmann::json::parse(run.out);
}

// Eight subjects, whose log ka, log V and log CL have this deviation.
std::string dose_rows(double deviation = 0.4) {
  monro::generator rng(6);
  const auto around = [&](double x) {
    return x * std::exp(deviation * monro::standard_normal(rng));
  };
  std::string rows;
  for (int subject = 1; subject <= 8; ++subject) {
    const double ka = around(1.5), volume = around(30), k = around(3) / volume;
    for (const double t : {0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 12.0, 24.0}) {
      const double mean = 315 * ka / (volume * (ka - k)) * (std::exp(-k * t) - std::exp(-ka * t));
      rows += std::to_string(subject) + ",70,4.5," + std::to_string(t) + "," +
              std::to_string(mean + 0.3 * monro::standard_normal(rng)) + "\n";
    }
  }
  return rows;
}

const char* const dose_header = "Subject,Wt,Dose,Time,conc\n";

}  // namespace

TEST_CASE("the example of solve finds the tilt that quadrature does", "[solve]") {
  const auto run = test::workspace().run("solve");
  REQUIRE(run.code == 0);
  const double theta = std::stod(run.out.substr(run.out.find('=') + 1));
  double mass = 0, first = 0, second = 0;
  for (int i = -600; i <= 600; ++i) {
    const double x = i / 100.0, density = std::exp(theta * x - std::pow(x, 4) / 4);
    mass += density;
    first += x * density;
    second += x * x * density;
  }
  const double distance = (first / mass - 1) / (second / mass - std::pow(first / mass, 2));
  CHECK_THAT(distance, test::within(0, test::sigmas * 0.01 / 1.96));
}

TEST_CASE("the solver made of public parts recovers a badly scaled regression", "[solve]") {
  const auto run = test::workspace().run("own_solver");
  REQUIRE(run.code == 0);
  std::istringstream lines(run.out);
  std::string line;
  std::getline(lines, line);
  // The truth, and the tolerance, which is at least two errors.
  for (const auto& [truth, tolerance] : {std::pair(0.01, 1e-4), {-50, 1}}) {
    std::getline(lines, line);
    CHECK_THAT(std::stod(line), test::within(truth, test::sigmas * tolerance / 2));
  }
}

TEST_CASE("fit_pharmacokinetics recovers what it simulates", "[solve]") {
  const test::workspace folder;
  const auto fit = fit_doses(folder, "--trace steps.csv");
  CHECK(fit["status"] == "converged");
  REQUIRE(fit["theta"].size() == 7);
  for (std::size_t i = 0; i < 7; ++i) {
    CAPTURE(i);
    const double error = fit["standard_error"][i];
    CHECK_THAT(fit["theta"][i].get<double>(), test::within(fit["truth"][i], test::sigmas * error));
    CHECK(fit["monte_carlo_error"][i] < 0.05 * error);
  }
  CHECK_THAT(folder.read("steps.csv"), test::contains("var_log_CL"));
  CHECK(fit_doses(folder, "--max-sweeps 500", 1)["status"] == "out_of_budget");
}

TEST_CASE("fit_pharmacokinetics reads a file as people save it", "[solve]") {
  const test::workspace folder;
  folder.write("clean.csv", dose_header + dose_rows());
  std::string saved = "Study 7\n\nID;WT (kg);DOSE (mg/kg);Time [h];DV\n";
  for (const char c : dose_rows())
    saved += c == ',' ? ";" : c == '.' ? "," : c == '\n' ? "\r\n" : std::string(1, c);
  folder.write("saved.csv", saved + "3;70;4,5;30;NA\r\n;;;;\r\n");
  const auto fit = fit_doses(folder, "saved.csv");
  CHECK(fit["theta"] == fit_doses(folder, "clean.csv")["theta"]);
  CHECK(fit["rows_left_out"] == 1);
}

TEST_CASE("a row whose MDV is 1 is no measurement", "[solve]") {
  const test::workspace folder;
  folder.write("clean.csv", dose_header + dose_rows());
  std::string flagged = "ID,WT,DOSE,TIME,DV,MDV\n3,70,4.5,3,0,1\n4,70,4.5,0,.,1\n";
  for (const char c : dose_rows()) flagged += c == '\n' ? ",0\n" : std::string(1, c);
  folder.write("flagged.csv", flagged);
  const auto fit = fit_doses(folder, "flagged.csv");
  CHECK(fit["theta"] == fit_doses(folder, "clean.csv")["theta"]);
  CHECK(fit["rows_left_out"] == 2);
  folder.write("flagged.csv", flagged + "3,70,4.5,5,0,yes\n");
  CHECK_THAT(folder.run("fit_pharmacokinetics flagged.csv").err,
             test::contains("flagged.csv:68: 'yes' in column 'MDV' must be 0 or 1"));
}

TEST_CASE("fit_pharmacokinetics names the line and cause of bad input", "[solve]") {
  const test::workspace folder;
  const std::string good = dose_header + dose_rows();
  const std::array<std::array<std::string, 2>, 11> cases{
      {{good + "1,70,4.5,30,<0.05\n", "in.csv:66: '<0.05' in column 'conc' is censored"},
       {good + "1,70,4.5,NA,1\n", "in.csv:66: 'NA' in column 'Time'"},
       {good + "1,70,4.5,-1,1\n", "before the dose"},
       {good + "9,0,4.5,1,1\n", "must be positive"},
       {good + "1,70,5,30,1\n", "another dose or weight"},
       {good + "1,70,4.5,30\n", "has 4 cells"},
       {good + "1,70,4.5,30,\"1,234\"\n", "not a plain number"},
       {"Subject,Dose,Time,conc\n1,4,1,1\n", "lacks 'wt'"},
       {std::string(dose_header) + "1,70,4.5,1,1\n", "too little data"},
       {"ID,Wt,Dose (mg),Time,DV\n" + dose_rows(), "in.csv:1: column 'Dose (mg)' is a whole dose"},
       {"", "no header"}}};
  for (const auto& [text, cause] : cases) {
    folder.write("in.csv", text);
    const auto run = folder.run("fit_pharmacokinetics in.csv");
    CHECK(run.code == 2);
    CHECK_THAT(run.err, test::contains(cause));
  }
}

TEST_CASE("subjects that do not differ give no variance with an error bar", "[solve]") {
  const test::workspace folder;
  const std::string rows = dose_rows();
  const std::string first = rows.substr(0, rows.find("\n2,") + 1);
  std::string same = dose_header;
  for (const char name : {'a', 'b', 'c', 'd'}) {
    for (std::size_t i = 0; i < first.size(); ++i)
      same += i == 0 || first[i - 1] == '\n' ? name : first[i];
  }
  folder.write("same.csv", same);
  const auto fit = fit_doses(folder, "same.csv --max-sweeps 200000", 1);
  CHECK(!fit.contains("standard_error"));
  CHECK(fit["theta"][4] < 1e-3);
}

TEST_CASE("theophylline agrees with the maximum found by quadrature", "[data]") {
  const auto data = test::data_folder();
  if (!data) return;
  const std::array exact{1.5830, 31.622, 2.7502, 0.4051, 0.01849, 0.07032, 0.69591};
  const std::array relative_errors{0.193, 0.0462, 0.0843, 0.474, 0.588, 0.501, 0.0715};
  const auto fit = fit_doses(test::workspace(), "'" + (*data / "theoph.csv").string() + "'");
  for (std::size_t i = 0; i < exact.size(); ++i) {
    CAPTURE(i);
    const double error = relative_errors[i] * exact[i];
    CHECK_THAT(fit["theta"][i].get<double>(), test::within(exact[i], 0.08 * error));
    CHECK_THAT(fit["standard_error"][i].get<double>(), test::within_relative(error, 0.1));
  }
}
