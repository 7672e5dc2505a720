#include <support/files.hpp>
#include <support/statistics.hpp>

#include <cmath>
#include <sstream>
#include <string>
#include <vector>

namespace {

// The numbers that follow a label, up to the end of its line.
std::vector<double> numbers_after(const std::string& text, const std::string& label) {
  const std::size_t at = text.find(label);
  REQUIRE(at != std::string::npos);
  const std::size_t from = at + label.size();
  std::istringstream line(text.substr(from, text.find('\n', from) - from));
  std::vector<double> numbers;
  for (double value = 0; line >> value;) numbers.push_back(value);
  return numbers;
}

test::workspace::outcome analysed(const std::string& text, const std::string& options = "") {
  const test::workspace folder;
  folder.write("p.csv", text);
  return folder.run("analyse_chain p.csv " + options);
}

}  // namespace

TEST_CASE("metastability prints each rule's trapped share and plots the paths", "[theory]") {
  const test::workspace folder;
  const auto [code, out, err] = folder.run("metastability --runs 300 --plot paths.svg");
  REQUIRE(code == 0);
  for (const char* rule : {"k = 1 ", "a' = 0.25", "a' = 0.5 "}) {
    const auto row = numbers_after(out, rule);
    CHECK_THAT(row.at(1), test::binomial_share(row.at(0), 300));
  }
  CHECK(numbers_after(out, "a' = 2").at(2) == 0);
  CHECK_THAT(folder.read("paths.svg"), test::contains("adaptive k"));
  CHECK(folder.run("metastability --runs 0").code == 2);
}

TEST_CASE("over 20,000 runs the covariance is within 5% of the Gaussian limit's",
          "[theory][long]") {
  const test::workspace folder;
  const auto [code, out, err] = folder.run("gaussian_limit --runs 20000 --plot limit.svg");
  REQUIRE(code == 0);
  for (const char* setting : {"\n1.0   1", "\n1.0   4", "\n0.7   1", "\n0.7   4"}) {
    const auto row = numbers_after(out, setting);
    const auto norm = [](double a, double b, double c) {
      return std::sqrt(a * a + 2 * b * b + c * c);
    };
    CHECK(norm(row.at(4) - row[1], row.at(5) - row[2], row.at(6) - row[3]) <
          0.05 * norm(row[1], row[2], row[3]));
  }
  CHECK_THAT(folder.read("limit.svg"), test::contains("b = 0.7, k0 = 4"));
}

TEST_CASE("the short theory examples reach their known answers", "[theory]") {
  const test::workspace folder;
  CHECK(folder.run("compile_time_theory").code == 0);
  const std::string out = folder.run("score_function").out;
  // The standard deviations were measured over 40 seeds.
  CHECK_THAT(numbers_after(out, "maximiser").at(0), test::within(1, test::sigmas * 0.0022));
  CHECK_THAT(numbers_after(out, "scale").at(0), test::within(8, test::sigmas * 0.017));
  CHECK_THAT(numbers_after(out, "shape").at(0), test::within(1.5, test::sigmas * 0.004));
}

TEST_CASE("analyse_chain reports the closed forms of a two-state chain", "[theory]") {
  const auto [code, out, err] = analysed(",dry,wet\ndry,0.9,0.1\nwet,0.3,0.7\n", "--f 0,1");
  CHECK(code == 0);
  CHECK(numbers_after(out, "\ndry") == std::vector{0.75, -0.625});
  CHECK(numbers_after(out, "spectral gap") == std::vector{0.4});
  CHECK(numbers_after(out, "asymptotic variance") == std::vector{0.75});
  CHECK(numbers_after(out, "autocorrelation time") == std::vector{4.0});

  const auto ruin = analysed("1 0 0\n.5 0 .5\n0 0 1\n", "--json");
  CHECK(ruin.code == 1);
  CHECK_THAT(ruin.out, test::contains(R"("closed_classes":[["0"],["2"]])"));
  CHECK_THAT(analysed("0,1\n1,0\n").out, test::contains("period 2"));
}

TEST_CASE("analyse_chain reads a matrix as people save it", "[theory]") {
  const std::string plain = analysed("0.9,0.1\n0.3,0.7\n").out;
  REQUIRE_THAT(plain, test::contains("0.75"));
  for (const char* text :
       {"0,9;0,1\r\n\r\n0,3;0,7\r\n", "Weather, 2020\n\n9/10\t1/10\n30%\t70 %\n",
        ",0,1\n0,0.9,0.1\n1,0.3,0.7\n", "0,1\n0.9,0.1\n0.3,0.7", "0 0.9 0.1\n1 0.3 0.7\n",
        "from,1,0\n0,0.1,0.9\n1,0.7,0.3\n", ",,\n,0.9,,0.1,\n,0.3,,0.7,\n"}) {
    INFO(text);
    CHECK(analysed(text).out == plain);
  }
  CHECK(analysed("b,a,from\n0.1,0.9,a\n0.7,0.3,b\n").out == analysed("a,0.9,0.1\nb,0.3,0.7\n").out);
  CHECK(analysed("90,10\n3,7\n", "--renormalise").out == plain);
  CHECK(analysed("0.9,0.3\n0.1,0.7\n", "--transpose").out == plain);
}

TEST_CASE("analyse_chain names the file, the line and the cause of a fault", "[theory]") {
  std::string wide = "1";
  for (int i = 0; i < 3000; ++i) wide += ",0";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {".7,.2,.1\n.333,.333,.333\n0,0,1\n",
            "p.csv:2: the row of state '1' sums to 0.999, not 1: pass --renormalise"},
           {"0.9,0.3\n0.1,0.7\n", "the columns sum to 1"},
           {"a,b\n0.9,0.1\nNA,0.7\n", "p.csv:3: cell 1 is 'NA'"},
           {"1.1,-0.1\n0.3,0.7\n", "p.csv:1: cell 2 is '-0.1'"},
           {"1,0,0\n0.5,0.5\n0,0,1\n", "p.csv:2: this row has 2 cells"},
           {"0.5,0.5\n0.9,0.1\n0.3,0.7\n", "p.csv:1: this row of numbers is one too many"},
           {"0.2,0.3,0.5\n0.2,0.3,0.5\n", "3 columns and 2 rows"},
           {"a,0.9,0.1\na,0.3,0.7\n", "p.csv:2: two states have the name 'a'"},
           {"\n", "holds no matrix"},
           {wide, "limit of 2000 states"}}) {
    const auto [code, out, err] = analysed(text);
    CHECK(code == 2);
    CHECK_THAT(err, test::contains(cause));
  }
  CHECK_THAT(analysed("1\n", "--f 1,2").err, test::contains("each of the 1 states"));
}
