#include <support/catch.hpp>
#include <support/files.hpp>
#include <support/grid_file.hpp>
#include <support/statistics.hpp>
#include <support/table.hpp>

#include <nlohmann/json.hpp>

#include <cmath>
#include <string>

namespace {

using nlohmann::json;

const std::string small_grid = "0 0 1 1 0\n0 1 1 NA 0\n1 1 0 0 0\n1 0 0 1 1\n";

}  // namespace

TEST_CASE("a grid reads the same however it was saved", "[examples]") {
  const test::workspace folder;
  const std::string saved = GENERATE(
      as<std::string>{}, small_grid, "0,0,1,1,0\r\n0,1,1,na,0\r\n\r\n1,1,0,0,0\r\n1,0,0,1,1",
      "\xEF\xBB\xBFPlot 3;;;;\n;;;;\n0;0;1;1;0;\n0;1;1;#N/A;0;\n1;1;0;0;0;\n1;0;0;1;1;\n",
      "# note\n -1  -1  +1  1.0 -1\r-1 1 1 NaN -1\r1 1 -1 -1 -1\r1 -1 -1 1 1\r",
      "a\tA\tb\tB\ta\na\tb\tb\tNA\ta\nb\tb\ta\ta\ta\nb\ta\ta\tb\tb\n",
      "\"\",\"V1\",\"V2\",\"V3\",\"V4\",\"V5\"\n\"1\",0,0,1,1,0\n\"2\",0,1,1,NA,0\n\"3\",1,1,0,0,"
      "0\n\"4\",1,0,0,1,1\n",
      "V1 V2 V3 V4 V5\n1 0 0 1 1 0\n2 0 1 1 NA 0\n3 1 1 0 0 0\n4 1 0 0 1 1\n",
      ",0,1,2,3,4\n0,0,0,1,1,0\n1,0,1,1,NA,0\n2,1,1,0,0,0\n3,1,0,0,1,1\n",
      ",a,b,c,d,e\n5,0,0,1,1,0\n6,0,1,1,NA,0\n9,1,1,0,0,0\n8,1,0,0,1,1\n",
      "# # . . #\n# . . NA #\n. . # # #\n. # # . .\n",
      "ncols 5\nNODATA_value -9\n0 0 1 1 0\n0 1 1 -9 0\n1 1 0 0 0\n1 0 0 1 1\n",
      "row,a,b,c,d,e\nr1,0,0,1,1,0\nr2,0,1,1,NA,0\nr3,1,1,0,0,0\nr4,1,0,0,1,1\n");
  CAPTURE(saved);
  folder.write("grid", saved);
  const monro::grid expected(4, 5, {0, 0, 1, 1, 0, 0, 1, 1, 255, 0, 1, 1, 0, 0, 0, 1, 0, 0, 1, 1});
  CHECK(support::read_grid(folder.path("grid")).colours == expected);
}

TEST_CASE("a cell is a number only if all of it is one that a double holds", "[examples]") {
  CHECK(support::to_number("+1.5e3") == 1500);
  CHECK(support::to_number("-.1") == -0.1);
  CHECK(support::to_number("0.0e5") == 0);
  CHECK(support::to_number("5e-324") == std::nextafter(0.0, 1.0));
  for (const char* cell : {"", " 1", "1 ", "1e", "0x10", "+-1", "inf", "nan", "1e400", "1e-400"}) {
    CAPTURE(cell);
    CHECK_FALSE(support::to_number(cell));
  }
}

TEST_CASE("a bad grid gives file, line and cause, and exit code 2", "[examples]") {
  const test::workspace folder;
  const auto [text, expected] = GENERATE(table<std::string, std::string>(
      {{"0 1 0\n\n1 0\n", "g.txt:3: this row has 2 sites, but line 1 has 3"},
       {" \n\n", "g.txt:1: the file is empty"},
       {"0,1,0\n1,,0\n", "g.txt:2: a cell is empty"},
       {"0 1 1\n1 <0.05 0\n0 0 1\n", "g.txt:2: the labels must be all numbers or all words"},
       {"0 1 1\n0 0 1\n1 O 0\n", "g.txt:3: the labels must be all numbers or all words"},
       {"0,1\n#DIV/0!,1\n1,1\n", "g.txt:2: the labels must be all numbers or all words"},
       {"0,1\n1,1\n0,0\nend\n", "g.txt:4: this row has 1 sites"},
       {"O 1 1 0 1\n0 0 1 1\n1 0 0 1\n", "g.txt:1: the labels must be all numbers or all words"},
       {". . .\n0 0 1\n1 0 0\n", "g.txt:2: the labels must be all numbers or all words"},
       {"row,a,b\n1,1,3\n2,0,2\n3,1,0\n", "g.txt:2: the first column looks like row names"},
       {"NA NA\nNA NA\n", "g.txt:1: every site is NA"},
       {"0,\"1\n1,0\n", "g.txt:1: a quotation mark"},
       {"0110\n1001\n", "g.txt:1: '0110' is one cell"},
       {"0,1,2,3\n0,1,1,0\n1,0,0,1\n", "g.txt:1: this row looks like column names"},
       {"1,0,1\n2,1,1\n3,0,0\n", "g.txt:1: the first column looks like row names"},
       {"1 1 2 3 4 5 6 7 8\n9 10 11 12 13 14 15 16 17\n", "g.txt:2: '17' is the 17th label"},
       {std::string("0\0 \0001\0", 6), "g.txt:1: this is binary or UTF-16"}}));
  folder.write("g.txt", text);
  const auto run = folder.run("fit_lattice g.txt");
  CHECK(run.code == 2);
  CHECK_THAT(run.err, test::contains(expected));
}

TEST_CASE("bad options are refused, and the input is kept", "[examples]") {
  const test::workspace folder;
  folder.write("g.txt", small_grid);
  const auto [arguments, expected] = GENERATE(
      table<std::string, std::string>({{"absent.txt", "absent.txt: cannot be read"},
                                       {".", "cannot be read"},
                                       {"g.txt --trace ./g.txt", "would overwrite"},
                                       {"g.txt --plot nowhere/p.svg", "a folder that exists"},
                                       {"g.txt --start 1,2,3", "the start has 3 values"},
                                       {"g.txt --no-field --start 1,2", "the coupling alone"},
                                       {"g.txt --tolerance -1", "not -1"},
                                       {"g.txt --seed -1", "negative"},
                                       {"g.txt --nonsense", "--nonsense"}}));
  const auto run = folder.run("fit_lattice " + arguments);
  CHECK(run.code == 2);
  CHECK_THAT(run.err, test::contains(expected));
  CHECK(folder.read("g.txt") == small_grid);
}

TEST_CASE("with no file, fit_lattice recovers the parameters it simulated", "[examples]") {
  const test::workspace folder;
  const auto run = folder.run("fit_lattice --json --periodic --threads 1 --start -2,1");
  CHECK(run.code == 0);
  const json fit = json::parse(run.out);
  CHECK(fit["status"] == "converged");
  CHECK(fit["names"] == json{"alpha", "beta"});
  CHECK(fit["sweeps"] > 0);
  CHECK(fit["seconds"] > 0);
  for (int i = 0; i < 2; ++i) {
    const double error = fit["standard_error"][i];
    CHECK_THAT(fit["theta"][i].get<double>(), test::within(fit["truth"][i], test::sigmas * error));
    CHECK(fit["monte_carlo_error"][i] < 0.025 * error);
  }
}

TEST_CASE("a fit that fails still prints, with advice and exit code 1", "[examples]") {
  const test::workspace folder;
  folder.write("g.txt", "1 1 1 1\n1 1 1 1\n1 1 1 1\n1 1 1 1\n");
  const auto table = folder.run("fit_lattice g.txt --no-field --periodic");
  CHECK(table.code == 1);
  CHECK_THAT(table.out, test::contains("no_finite_estimate") && test::contains("Try fewer"));
  const json fit = json::parse(folder.run("fit_lattice g.txt --no-field --periodic --json").out);
  CHECK(fit["escape_direction"] == json{1.0});
  CHECK(fit["standard_error"][0].is_null());
}

TEST_CASE("labels stay text in the trace and the plot", "[examples]") {
  const test::workspace folder;
  folder.write("g.txt", "a,a,b'`x`,b'`x`\na,\"c,=1\",\"c,=1\",b'`x`\nb'`x`,a,\"c,=1\",a\n");
  const auto run = folder.run("fit_lattice g.txt --tolerance 0.3 --trace t.csv --plot p.svg");
  CHECK(run.code == 0);
  CHECK_THAT(
      folder.read("t.csv"),
      test::contains("step,k,moves,gain,\"field_b'`x`\",\"field_c,=1\",\"coupling\"\n1,32,32,1,"));
  CHECK_THAT(folder.read("p.svg"), test::contains("field_b'`x`") && test::contains("</svg>"));
  CHECK(support::csv_cell("=1+\"2\"") == "\"'=1+\"\"2\"\"\"");
}

TEST_CASE("the short examples print their known answers", "[examples]") {
  const test::workspace folder;
  // The iterate's variance is γ S/(2 |J| k), with S = 0.975 · 0.025 and J the density 0.05845.
  const double error = std::sqrt(2 * std::pow(1e5, -0.7) * 0.975 * 0.025 / (2 * 0.05845 * 10));
  CHECK_THAT(std::stod(folder.run("quantile").out), test::within(1.95996, test::sigmas * error));
  CHECK_THAT(folder.run("own_policies").out, test::contains("service probability 0.37"));
}

TEST_CASE("--noisy recovers a hidden field and writes a restored grid", "[examples]") {
  const test::workspace folder;
  folder.write("simulated.restored.csv", "kept");
  const auto run = folder.run("fit_lattice --noisy --no-field --json --threads 1 --tolerance 0.3");
  CHECK(run.code == 0);
  const json fit = json::parse(run.out);
  CHECK(fit["names"] == json{"beta", "fidelity"});
  for (int i = 0; i < 2; ++i) {
    CHECK_THAT(
        fit["theta"][i].get<double>(),
        test::within(fit["truth"][i], test::sigmas * fit["standard_error"][i].get<double>()));
  }
  CHECK(folder.read("simulated.restored.csv") == "kept");
  const auto restored = support::read_grid(folder.path(fit["restored"]));
  CHECK(restored.labels == std::vector<std::string>{"-1", "+1"});
  CHECK(restored.colours.rows() == 64);
}

TEST_CASE("--noisy says so when the labels show no noise", "[examples]") {
  const test::workspace folder;
  folder.write("g.txt", "0 0 1 1\n0 0 1 1\n0 0 0 1\n");
  const auto run = folder.run("fit_lattice g.txt --noisy --no-field --json --threads 1");
  CHECK(run.code == 1);
  CHECK(json::parse(run.out)["escape_direction"] == json{0.0, 1.0});
}

TEST_CASE("fit_lattice gives endive's estimate and log-likelihood", "[data]") {
  const auto data = test::data_folder();
  if (!data) return;
  const test::workspace folder;
  const json fit =
      json::parse(folder
                      .run("fit_lattice '" + (absolute(*data) / "endive.txt").string() +
                           "' --json --log-likelihood --threads 1")
                      .out);
  CHECK_THAT(fit["theta"][0].get<double>(), test::within(-0.375459419, 0.05 * 0.0491591));
  CHECK_THAT(fit["theta"][1].get<double>(), test::within(0.201112210, 0.05 * 0.0218270));
  CHECK_THAT(
      fit["log_likelihood"].get<double>(),
      test::within(-1041.5669455, std::min(0.1, 3 * fit["log_likelihood_error"].get<double>())));
}
