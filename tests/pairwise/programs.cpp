#include <monro/models/pairwise/weights.hpp>
#include <support/alignment_file.hpp>
#include <support/catch.hpp>
#include <support/files.hpp>
#include <support/parameter_file.hpp>
#include <support/statistics.hpp>
#include <support/table.hpp>

#include <nlohmann/json.hpp>

#include <cmath>
#include <numeric>
#include <string>
#include <vector>

namespace {

using nlohmann::json;

support::alignment alignment_of(const std::string& text, const std::string& alphabet = "",
                                support::unknown_letter rule = {}) {
  const test::workspace folder;
  folder.write("a", text);
  return support::read_alignment(folder.path("a"), alphabet, rule);
}

std::string letters_of(const support::alignment& found) {
  std::string text;
  for (const auto cell : found.cells) text += cell == found.missing ? '?' : found.alphabet[cell];
  return text;
}

support::potts_model model_of(const std::string& text, const std::string& alphabet = "") {
  const test::workspace folder;
  folder.write("p", text);
  return support::read_parameters(folder.path("p"), alphabet, 1e9);
}

json json_of(const test::workspace& folder, const std::string& command) {
  const auto run = folder.run(command + " --json --threads 1");
  INFO(run.err);
  REQUIRE(run.code < 2);
  return json::parse(run.out);
}

TEST_CASE("A3M rows lose their insertions, however the file was saved", "[pairwise]") {
  for (const char* text : {">a\nAC-E\n>b\nACgg-E\n>c\nAC..DE\n",
                           "#53\t1\r\n>a > b\r\nAC\r\n-E\r\n\r\n>b\r\nACg\r\ng-E*\r\n>\r\nAC ..DE",
                           "My family\n>ss_conf\n9871\n>a\nAC-E\n>b\nACgg-E\n>c\nAC..DE\n"}) {
    const auto found = alignment_of(text);
    CHECK(found.columns == 4);
    CHECK(letters_of(found) == "AC-EAC-EACDE");
    CHECK(found.notes.back() == "lower case and dots were left out as insertions: 2 rows");
  }
}

TEST_CASE("An alignment's notes say which rule applied, and to how many rows", "[pairwise]") {
  using notes = std::vector<std::string>;
  const auto lower = alignment_of(">a\nac-e\n>b\nklmn\n");
  CHECK(letters_of(lower) == "AC-EKLMN");
  CHECK(lower.notes == notes{"lower case was read as upper case, and dots as gaps: 2 rows"});
  const auto rna = alignment_of(">a\nACGU\n>b\nUU-U\n>c\nACGT\n");
  CHECK(rna.alphabet + letters_of(rna) == "-ACGUACGUUU-UACGU");
  CHECK(rna.notes == notes{"T was read as U: 1 row"});
  const std::string odd = ">a\nEXKL\n>b\nEFKL\n>c\nBZKL\n";
  CHECK(alignment_of(odd).names == notes{"b"});
  CHECK(alignment_of(odd).notes ==
        notes{"letters outside the alphabet (BXZ) had their row dropped: 2 rows"});
  CHECK(letters_of(alignment_of(odd, "", support::unknown_letter::missing)) == "E?KLEFKL??KL");
  CHECK(letters_of(alignment_of(odd, "", support::unknown_letter::gap)) == "E-KLEFKL--KL");
  CHECK(letters_of(alignment_of(">a\n0110\n", "01")) == "0110");
  CHECK_THROWS_WITH(alignment_of(">a\nEFKL\n>b\nEFK\n"), test::contains(":3: 'b' has 3 columns"));
  CHECK_THROWS_WITH(alignment_of(">a\nEF1L\n"), test::contains(":2: "));
  CHECK_THROWS_WITH(alignment_of("# STOCKHOLM 1.0\na EFKL\n"), test::contains("not FASTA"));
  CHECK_THROWS_WITH(alignment_of(">a\nEXKL\n"), test::contains("--unknown"));
}

TEST_CASE("Parameters are read in any order, and written back exactly", "[pairwise]") {
  const std::string fields = "h 0 A 0.1\nh 0 C -2\nh 1 A 1e-7\nh 1 C 0\n";
  const auto model = model_of("My model\r\nJ\t1\t0\tc\tA\t0.25\r\n\r\n" + fields);
  CHECK(model.alphabet == "AC");
  CHECK(model.theta[model.graph.coupling(0, 0, 1)] == 0.25F);
  const test::workspace folder;
  support::write_parameters(folder.path("p"), model);
  CHECK(folder.read("p") ==
        "J 0 1 A A 0\nJ 0 1 A C 0.25\nJ 0 1 C A 0\nJ 0 1 C C 0\n"
        "h 0 A 0.1\nh 0 C -2\nh 1 A 1e-07\nh 1 C 0\n");
  CHECK(model_of("J 0 1 0 1 0.25\n" + fields, "AC").theta == model.theta);
  CHECK_THROWS_WITH(model_of("J 0 1 A A 1\n"), test::contains("cut short"));
  CHECK_THROWS_WITH(model_of("J 0 2 A A 1\n" + fields), test::contains(":1: '2' is not a site"));
  CHECK_THROWS_WITH(model_of("J 0 1 A A nan\n" + fields), test::contains(":1: 'nan'"));
  CHECK_THROWS_WITH(model_of("J 0 1 A A 1\nJ 1 0 A A 2\n" + fields), test::contains(":2: an earl"));
  CHECK_THROWS_WITH(model_of(fields + "h 5000 A 1\n"), test::contains("need 10002 h lines"));
}

TEST_CASE("fit_potts finds the pairs of a simulated hairpin", "[pairwise][long]") {
  const test::workspace folder;
  const json fit = json_of(folder, "fit_potts --contacts c.csv --contact-map c.svg --trace t.csv");
  CHECK(fit["status"] == "converged");
  std::size_t row = 0;
  support::read_table(folder.path("c.csv"), [&](const support::table_row& line) {
    if (++row >= 2 && row <= 9) CHECK(std::stoi(line.cells[0]) + std::stoi(line.cells[1]) == 23);
  });
  CHECK(row == 1 + 24 * 23 / 2);
  CHECK_THAT(folder.read("c.svg"), test::contains("top 12"));
}

TEST_CASE("fit_potts samples and scores with a given model", "[pairwise]") {
  const test::workspace folder;
  folder.write("p", "J 0 1 A C 1.5\nh 0 A 0.25\nh 0 C 0\nh 1 A 0\nh 1 C 0\n");
  folder.write("s.fa", ">=one\nAC\n>two\nCC\n>three\nXC\n");
  const auto run = folder.run(
      "fit_potts --parameters p --score s.fa --scores s.csv --sample d.fa --sample-sweeps 20");
  CHECK(run.code == 0);
  CHECK(folder.read("s.csv") == "name,log_weight\n\"'=one\",1.75\n\"two\",0\n\"three\",NA\n");
  const std::string drawn = letters_of(support::read_alignment(folder.path("d.fa"), "AC"));
  double share = 0;
  for (std::size_t n = 0; n < 10'000; ++n) share += drawn.substr(2 * n, 2) == "AC" ? 1e-4 : 0;
  CHECK_THAT(share,
             test::binomial_share(std::exp(1.75) / (std::exp(1.75) + std::exp(0.25) + 2), 10'000));
}

TEST_CASE("fit_potts keeps to --max-moves, and says so", "[pairwise]") {
  const test::workspace folder;
  folder.write("a.fa", ">a\nAC\n>b\nGU\n>c\nAU\n");
  const json fit = json_of(folder, "fit_potts a.fa --max-moves 300000");
  CHECK(fit["moves"] <= 300'000);
  CHECK(fit["steps"] == 200'000 / (2048 + 64));
  CHECK(fit["check_sweeps"] == 64);
  CHECK_THAT(fit["reason"].get<std::string>(), test::contains("the moves ran out"));
}

TEST_CASE("fit_potts states the memory of a model that is too large", "[pairwise]") {
  const test::workspace folder;
  folder.write("long.fa", ">a\n" + std::string(3200, 'W') + "\n");
  const auto run = folder.run("fit_potts long.fa --max-memory 16");
  CHECK(run.code == 2);
  CHECK_THAT(run.err, test::contains("2257214400 couplings needs"));
}

TEST_CASE("fit_boltzmann recovers simulated parameters", "[pairwise][long]") {
  const json fit = json_of(test::workspace(), "fit_boltzmann");
  REQUIRE(fit["status"] == "converged");
  CHECK(fit["names"][6] == "J[x1,x2]");
  for (std::size_t a = 0; a < 21; ++a) {
    CHECK_THAT(
        fit["theta"][a].get<double>(),
        test::within(fit["truth"][a], test::sigmas * fit["standard_error"][a].get<double>()));
  }
}

TEST_CASE("fit_boltzmann matches the exact fit of the Rehnquist court", "[data]") {
  const auto data = test::data_folder();
  if (!data) return;
  const json fit = json_of(test::workspace(), "fit_boltzmann --exclude term --complete-cases '" +
                                                  (*data / "rehnquist_votes.csv").string() + "'");
  REQUIRE(fit["status"] == "converged");
  CHECK(fit["dropped_rows"] == 21);
  double squares = 0;
  support::read_table(*data / "rehnquist_ising_mle.csv", [&](const support::table_row& row) {
    if (row.line == 1) return;
    const double error = std::stod(row.cells[4]);
    squares +=
        std::pow((fit["theta"][row.line - 2].get<double>() - std::stod(row.cells[3])) / error, 2);
    CHECK_THAT(fit["standard_error"][row.line - 2].get<double>(),
               test::within_relative(error, 0.05));
  });
  CHECK(std::sqrt(squares / 45) < 0.05);
}

// Connected pair frequencies by plain counting, with a pseudocount a.
std::vector<double> correlations(const support::alignment& found,
                                 const std::vector<double>& weights, double total, double a) {
  const std::size_t width = 21 * found.columns;
  std::vector<double> pairs(width * width);
  for (std::size_t n = 0; n < weights.size(); ++n) {
    const std::uint8_t* const x = &found.cells[n * found.columns];
    for (std::size_t i = 0; i < found.columns; ++i) {
      for (std::size_t j = i; j < found.columns; ++j) {
        pairs[(21 * i + x[i]) * width + 21 * j + x[j]] += (1 - a) * weights[n] / total;
      }
    }
  }
  const auto single = [&](std::size_t u) { return pairs[u * width + u] + a / 21; };
  std::vector<double> all;
  for (std::size_t u = 0; u < width; ++u) {
    for (std::size_t v = (u / 21 + 1) * 21; v < width; ++v) {
      all.push_back(pairs[u * width + v] + a / 441 - single(u) * single(v));
    }
  }
  return all;
}

// The full check, of 10,000 chains, is what `--sample` makes by default.
TEST_CASE("fit_potts converges on PF00014, and its r is that of a long check", "[data]") {
  const auto data = test::data_folder();
  if (!data) return;
  const auto mutases = support::read_alignment(*data / "CM_130530_MC.fasta");
  CHECK(mutases.dropped == 1);
  const auto alike = monro::similarity_weights({mutases.cells, mutases.columns});
  CHECK_THAT(std::accumulate(alike.begin(), alike.end(), 0.0), test::within(914.596, 1e-3));

  const test::workspace folder;
  const std::string file = *data / "PF00014.fasta";
  const json fit = json::parse(folder.run("fit_potts --json --sample s.fa '" + file + "'").out);
  CHECK(fit["status"] == "converged");
  const double count = fit["effective_count"];
  CHECK_THAT(count, test::within(4363.861, 1e-3));
  const auto family = support::read_alignment(file);
  const auto one = correlations(family, monro::similarity_weights({family.cells, family.columns}),
                                count, 1 / (1 + count));
  const auto other = correlations(support::read_alignment(folder.path("s.fa")),
                                  std::vector<double>(10'000, 1), 10'000, 0);
  const auto unit = [](const std::vector<double>& v) -> Eigen::VectorXd {
    return Eigen::VectorXd::Map(v.data(), std::ssize(v)).normalized();
  };
  CHECK(unit(one).dot(unit(other)) >= 0.95);
  CHECK_THAT(fit["pearson"].get<double>(), test::within(unit(one).dot(unit(other)), 0.02));
}

}  // namespace
