#include <support/binary_table.hpp>
#include <support/catch.hpp>
#include <support/files.hpp>
#include <support/table.hpp>

#include "enumeration.hpp"

#include <nlohmann/json.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace {

const std::string three_columns = "a,b,c\n0,1,1\n1,0,1\n1,1,0\n0,0,1\n1,1,1\n";

nlohmann::json fit_rbm_json(const test::workspace& folder, const std::string& arguments) {
  return nlohmann::json::parse(folder.run("fit_rbm --json " + arguments).out);
}

monro::rbm read_parameters(const std::string& file, int visible, int hidden) {
  monro::rbm machine = monro::rbm::zero(visible, hidden);
  support::read_table(file, [&](const support::table_row& row) {
    REQUIRE(std::ssize(row.cells) == hidden + 2);
    if (row.line == 1) return;
    const int i = static_cast<int>(row.line) - 3;
    if (i >= 0) machine.visible_bias()[i] = std::stof(row.cells[1]);
    for (int j = 0; j < hidden; ++j) {
      (i < 0 ? machine.hidden_bias()[j] : machine.weights()(i, j)) = std::stof(row.cells[j + 2]);
    }
  });
  return machine;
}

}  // namespace

TEST_CASE("a binary table reads the same however it was saved", "[rbm]") {
  const test::workspace folder;
  const std::string saved = GENERATE(
      as<std::string>{}, "011\n101\n110\n001\n", "0 1 1\r\n1 0 1\r\n\r\n1 1 0\r\n0 0 1",
      "a,b,c\n-1,+1,1\n1,-1,1\n1.0,1,-1\n-1,-1,1\n",
      "a\tb\tc\nFALSE\tTRUE\tTrue\ntrue\tfalse\tTRUE\nTRUE\tTRUE\tFALSE\nFALSE\tFALSE\tTRUE\n",
      "\xEF\xBB\xBFVotes;;;\n;;;\na;b;c;\n0;1;1;\n1;0,0;1;\n1;1;0;\n0;0;1,0;\n",
      "\"\",\"a\",\"b\",\"c\"\n\"1\",0,1,1\n\"2\",1,0,1\n\"3\",1,1,0\n\"4\",0,0,1\n",
      "a b c\n1 0 1 1\n2 1 0 1\n3 1 1 0\n4 0 0 1\n", ",0,1,2\n0,0,1,1\n1,1,0,1\n2,1,1,0\n3,0,0,1\n",
      "0,1,2\n0,1,1\n1,0,1\n1,1,0\n0,0,1\n", "# note\nImages\n011\n101\n110\n001\n");
  CAPTURE(saved);
  folder.write("t", saved);
  const auto table = support::read_binary_table(folder.path("t"));
  CHECK(table.names.size() == 3);
  CHECK(table.cells == std::vector<std::uint8_t>{0, 1, 1, 1, 0, 1, 1, 1, 0, 0, 0, 1});
}

TEST_CASE("a binary table keeps its names, gaps and lines, less the excluded columns", "[rbm]") {
  const test::workspace folder;
  folder.write("t", "Term,a,b\n1994,NA,1\n\n1995,0,\n");
  const auto table = support::read_binary_table(folder.path("t"), {"term"});
  constexpr std::uint8_t gap = support::binary_table::missing;
  CHECK(table.names == std::vector<std::string>{"a", "b"});
  CHECK(table.cells == std::vector<std::uint8_t>{gap, 1, 0, gap});
  CHECK(table.lines == std::vector<std::size_t>{2, 4});
}

TEST_CASE("bad input to fit_rbm gives the place, the cause and exit code 2", "[rbm]") {
  const test::workspace folder;
  const auto [text, options, expected] = GENERATE(table<std::string, std::string, std::string>(
      {{"\n \n", "", "t:1: the file is empty"},
       {"a,b\n", "", "t:1: there is no row below the header"},
       {"a,b\n0,1\n<0.05,1\n", "", "t:3: column 1 (a) has '<0.05'"},
       {"year,b\n1994,1\n1994,0\n", "", "pass --exclude year"},
       {"0,1\n1,0\n-1,1\n", "", "t:3: column 1 (x1) has '-1', but line 1 has 0"},
       {"0,1,1\n1,0\n1,1,0\n", "", "t:2: this row has 2 cells"},
       {"0110\n101\n1100\n", "", "t:2: this row has 3 cells"},
       {"0110\n1O10\n1100\n", "", "t:2: column 2 (x2) has 'O'"},
       {"a,b\n0,1\n1,NA\n", "", "t:3: column 'b' has no value; --complete-cases"},
       {"a,b\nNA,1\n1,NA\n", "--complete-cases", "no row is complete"},
       {three_columns, "--exclude d", "no column 'd'"},
       {three_columns, "--exclude a,b,c", "no column is left"},
       {three_columns, "--train-rows 6", "only 5 rows"},
       {three_columns, "--hidden 10000000000", "GB of memory"},
       {three_columns, "--output t", "would overwrite"}}));
  folder.write("t", text);
  const auto outcome = folder.run("fit_rbm t " + options);
  CHECK(outcome.code == 2);
  CHECK_THAT(outcome.err, test::contains(expected));
}

TEST_CASE("the parameters that fit_rbm writes have the likelihoods that it reports", "[rbm]") {
  const test::workspace folder;
  folder.write("t", three_columns + "1,NA,0\n");
  const auto fit = fit_rbm_json(folder, "t --hidden 2 --train-rows 4 --complete-cases --output p");
  const monro::rbm machine = read_parameters(folder.path("p"), 3, 2);
  const std::vector<std::uint8_t> train{0, 1, 1, 1, 0, 1, 1, 1, 0, 0, 0, 1};
  const std::vector<std::uint8_t> rest{1, 1, 1};
  CHECK(fit["dropped_rows"] == 1);
  CHECK(fit["log_likelihood_method"] == "exact");
  CHECK_THAT(fit["log_likelihood"].get<double>(),
             test::within(test::plain_log_likelihood(machine, {train, 3}), 1e-4));
  CHECK_THAT(fit["test_log_likelihood"].get<double>(),
             test::within(test::plain_log_likelihood(machine, {rest, 3}), 1e-4));
}

TEST_CASE("fit_rbm resumes from a checkpoint with the same bits", "[rbm]") {
  const test::workspace folder;
  folder.write("t", three_columns);
  CHECK(folder.run("fit_rbm t --max-sweeps 9 --checkpoint c --checkpoint-every 0").code == 1);
  CHECK(fit_rbm_json(folder, "t --max-sweeps 1 --checkpoint c")["sweeps"] == 9);
  CHECK(fit_rbm_json(folder, "t --max-sweeps 700 --checkpoint c --output resumed")["sweeps"] ==
        fit_rbm_json(folder, "t --max-sweeps 700 --output unbroken")["sweeps"]);
  CHECK_THAT(folder.read("resumed"), test::contains("unit,bias,h1"));
  CHECK(folder.read("resumed") == folder.read("unbroken"));
}

TEST_CASE("fit_rbm keeps to --max-moves, and says so", "[rbm]") {
  const test::workspace folder;
  folder.write("t", three_columns);
  const auto fit = fit_rbm_json(folder, "t --max-moves 64000");
  CHECK(fit["moves"] <= 64'000);
  CHECK(fit["steps"] == 400);
  CHECK_THAT(fit["reason"].get<std::string>(), test::contains("the moves ran out"));
}

TEST_CASE("fit_rbm calls the likelihood of a large machine an estimate, and traces it", "[rbm]") {
  const test::workspace folder;
  folder.write("t", std::string(40, '0') + "1\n1" + std::string(40, '0') + '\n');
  const auto fit = fit_rbm_json(folder, "t --hidden 40 --max-sweeps 50 --trace path.csv");
  CHECK(fit["log_likelihood_method"] == "annealed_importance_sampling");
  CHECK(fit["log_likelihood_error"] > 0);
  CHECK_THAT(folder.read("path.csv"), test::contains("\"largest_weight\"\n1,1,1,"));
}

TEST_CASE("fit_rbm fits the data that it simulates", "[rbm][long]") {
  const auto fit = fit_rbm_json({}, "");
  CHECK(fit["status"] == "converged");
  CHECK(fit["log_likelihood"] > fit["true_log_likelihood"]);
}

TEST_CASE("16 hidden units fit the digits", "[data]") {
  const auto data = test::data_folder();
  if (!data) return;
  const std::string digits =
      "'" + (*data / "digits_binary.txt").string() + "' --hidden 16 --train-rows 1500";
  CHECK(fit_rbm_json({}, digits + " --max-sweeps 1000")["log_likelihood"] > -18.0);
  const auto fit = fit_rbm_json({}, digits);
  CHECK(fit["status"] == "converged");
  CHECK(fit["log_likelihood"] > -17.5);
}
