#include <network/exact_network.hpp>
#include <support/catch.hpp>
#include <support/files.hpp>
#include <support/statistics.hpp>

#include <sys/resource.h>
#include <Eigen/LU>
#include <nlohmann/json.hpp>

#include <cmath>
#include <string>
#include <vector>

namespace {

using nlohmann::json;

// The columns of test::exact_network, and age again in units a million times smaller.
const std::string six_node_table =
    "id,group,side,age,micro\n0,a,x,-1,-1e6\n1,a,y,0.5,5e5\n2,a,x,2,2e6\n3,b,x,0,0\n"
    "4,b,y,1.25,1.25e6\n5,b,x,-0.5,-5e5\n";
const test::exact_network::edge_list seven_edges{{0, 1}, {0, 2}, {1, 2}, {2, 3},
                                                 {3, 4}, {2, 4}, {4, 5}};

std::string edge_table(const test::exact_network::edge_list& edges) {
  std::string text = "from,to\n";
  for (const auto& [i, j] : edges) text += std::to_string(i) + "," + std::to_string(j) + "\n";
  return text;
}

json network_fit(const std::string& edges, const std::string& nodes, const std::string& terms) {
  const test::workspace folder;
  folder.write("e.csv", edges);
  folder.write("n.csv", nodes);
  const auto run =
      folder.run("fit_network e.csv --nodes n.csv --threads 1 --json --terms " + terms);
  INFO(run.err);
  REQUIRE(run.code < 2);
  json fit = json::parse(run.out);
  CHECK((run.code == 0) == (fit["status"] == "converged"));
  fit.erase("seconds");
  return fit;
}

std::string numbered_nodes(unsigned count) {
  std::string text = "id\n";
  for (unsigned i = 0; i < count; ++i) text += std::to_string(i) + "\n";
  return text;
}

// A standard error comes from at least 1,000 effective samples, so to a share of 1/√2000.
void check_estimate(const json& fit, int t, double theta, double error, double slack = 0) {
  REQUIRE(fit["status"] == "converged");
  CHECK_THAT(
      fit["theta"][t].get<double>(),
      test::within(theta, test::sigmas * std::hypot(fit["monte_carlo_error"][t].get<double>(),
                                                    slack * error)));
  CHECK(fit["monte_carlo_error"][t] < 0.025 * error);
  CHECK_THAT(fit["standard_error"][t].get<double>(),
             test::within_relative(error, test::sigmas / std::sqrt(2000)));
}

}  // namespace

TEST_CASE("fits on six nodes agree with enumeration, in any units", "[network]") {
  const auto [terms, chosen, unit] = GENERATE(table<std::string, std::vector<int>, double>(
      {{"edges,triangle", {0, 1}, 1},
       {"kstar2,edges", {2, 0}, 1},
       {"edges,nodematch:group,gwesp:0.5", {0, 3, 6}, 1},
       {"edges,nodematch:side,nodecov:age", {0, 4, 5}, 1},
       {"edges,nodematch:side,nodecov:micro", {0, 4, 5}, 1e6}}));
  CAPTURE(terms);
  const Eigen::VectorXd all = test::exact_network::statistics(seven_edges);
  Eigen::VectorXd theta = Eigen::VectorXd::Zero(std::ssize(chosen)), observed = theta;
  for (int t = 0; t < theta.size(); ++t) observed[t] = all[chosen[t]];
  Eigen::MatrixXd inverse;
  for (int newton = 0; newton < 10; ++newton) {
    const auto [mean, covariance] = test::six_nodes().moments(chosen, theta);
    inverse = covariance.inverse();
    theta += inverse.lazyProduct(observed - mean);
  }
  const json fit = network_fit(edge_table(seven_edges), six_node_table, terms);
  for (int t = 0; t < theta.size(); ++t) {
    const double scale = t == 2 ? unit : 1;
    check_estimate(fit, t, theta[t] / scale, std::sqrt(inverse(t, t)) / scale);
  }
  CHECK(fit["sweeps"] < 40'000);
}

TEST_CASE("extreme networks have no finite estimate", "[network]") {
  test::exact_network::edge_list matching;
  for (unsigned i = 0; i < 50; ++i) matching.emplace_back(2 * i, 2 * i + 1);
  const auto escape = [](const json& fit) {
    CHECK(fit["status"] == "no_finite_estimate");
    return fit["escape_direction"].get<std::vector<double>>();
  };
  const auto groups =
      escape(network_fit("from,to\n0,1\n1,2\n3,4\n", six_node_table, "edges,nodematch:group"));
  CHECK_THAT(groups.at(0), test::within(-1, 1e-6));
  CHECK_THAT(groups.at(1), test::within(1, 1e-6));
  CHECK(escape(network_fit("from,to\n", six_node_table, "edges")) == std::vector{-1.0});
  // So sparse that a chain seldom sees a triangle either.
  CHECK(escape(network_fit(edge_table(matching), numbered_nodes(600), "edges,triangle")) ==
        std::vector{0.0, -1.0});
}

TEST_CASE("a term given twice is fitted, and its direction named", "[network]") {
  const json fit =
      network_fit(edge_table(seven_edges), six_node_table, "edges,nodematch:group,edges");
  // Five of the six pairs within a group are tied, and two of the nine others.
  check_estimate(fit, 1, std::log(5 * 3.5), std::sqrt(1 / 5.0 + 1 + 1 / 2.0 + 1 / 7.0));
  CHECK_THAT(fit["theta"][0].get<double>() + fit["theta"][2].get<double>(),
             test::within(std::log(2 / 7.0), test::sigmas * 0.025 * std::sqrt(1 / 2.0 + 1 / 7.0)));
  CHECK(fit["standard_error"][0].is_null());
  const std::vector<double> flat = fit["unidentified"].at(0);
  CHECK_THAT(flat[0] * flat[2], test::within(-1, 1e-9));
  CHECK(flat[1] == 0);
}

TEST_CASE("a degenerate model is reported", "[network]") {
  // Small cliques make the chains run away. A few triangles in a long path leave them sparse, and
  // then only the weight of the complete graph shows the fault.
  const auto [clique, count, path] =
      GENERATE(table<unsigned, unsigned, unsigned>({{5, 12, 0}, {3, 2, 150}}));
  test::exact_network::edge_list edges;
  for (unsigned j = 0; j < clique * count; ++j) {
    for (unsigned i = j - j % clique; i < j; ++i) edges.emplace_back(i, j);
  }
  for (unsigned i = 0; i < path; ++i) edges.emplace_back(10 + i, 11 + i);
  const json fit =
      network_fit(edge_table(edges), numbered_nodes(200), "edges,triangle --tolerance 0.2");
  CHECK(fit["status"] == "not_mixing");
  CHECK_THAT(fit.value("degenerate", ""),
             test::contains(path == 0 ? "ran away" : "complete graph"));
  CHECK_FALSE(fit.contains("standard_error"));
  CHECK(fit["sweeps"] < 50'000);
}

TEST_CASE("100,000 nodes take little memory, and their pairs pass 2^32", "[network]") {
  test::exact_network::edge_list edges;
  for (unsigned i = 0; i < 1000; ++i) edges.emplace_back(100 * i, 100 * i + 99);
  const json fit =
      network_fit(edge_table(edges), numbered_nodes(100'000), "edges --max-sweeps 128");
  CHECK(fit["status"] == "out_of_budget");
  // One Newton step from 64 independent graphs. Pairs counted in 32 bits would be 60 errors away.
  CHECK_THAT(fit["theta"][0].get<double>(),
             test::within(std::log(1000 / 4'999'949'000.0), test::sigmas / std::sqrt(1000 * 64)));
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  // In kB. A bit for each pair would be 625 MB a chain.
  CHECK(used.ru_maxrss < 600'000);
}

TEST_CASE("with no file, fit_network recovers the parameters it simulated", "[network]") {
  const test::workspace folder;
  const auto run = folder.run(
      "fit_network --json --threads 1 --tolerance 0.2 --terms "
      "edges,kstar2,nodematch:a,nodecov:b,gwesp:0.25");
  CHECK(run.code == 0);
  const json fit = json::parse(run.out);
  for (int t = 0; t < 5; ++t) {
    CHECK_THAT(
        fit["theta"][t].get<double>(),
        test::within(fit["truth"][t], test::sigmas * fit["standard_error"][t].get<double>()));
  }
}

TEST_CASE("a network reads the same however it was saved", "[network]") {
  const auto [edges, nodes] = GENERATE(table<std::string, std::string>(
      {{"from,to\n1,2\n2,3\n1,3\n3,4\n", "id,g,x\n1,a,1.5\n2,a,2\n3,b,4\n4,b,8\n5,a,0\n"},
       {"\xEF\xBB\xBFTies;;\r\n\r\nNote;TO;From\r\nx;2;1\r\n;3;2\r\n;1;3\r\n;3;4\r\n;4;3",
        "People;;\r\nX;ID;G\r\n1,5;1;a\r\n2;2;A\r\n\r\n4;3;b\r\n8;4;b\r\n0;5;a\r\n"},
       {"1 2\n2 3\n1 3\n3.0 4e+00\n",
        "\"\",\"id\",\"g\",\"x\"\n9,1,a,1.5\n8,2,a,2\n7,3,b,4\n6,4,b,8\n5,5,a,0\n"},
       {"# A note\nwho\twhom\nAnn\t#Bo\n#Bo\tCy\nann\tCy\nCy\tDi\n",
        "person,g,x\nAnn,1,1.5\n#Bo,1,2\nCy,2,4\nDi,2,8\nEd,1,0\n"}}));
  CAPTURE(edges, nodes);
  const json fit =
      network_fit(edges, nodes, "edges,triangle,kstar2,nodematch:g,nodecov:x --max-sweeps 128");
  CHECK(fit["observed"] == json{4, 1, 5, 2, 27});
}

TEST_CASE("a bad network gives file, line and cause, and exit code 2", "[network]") {
  const std::string good = "from,to\n1,2\n", people = "id,x\n1,1\n2,2\n";
  const auto [edges, nodes, terms, expected] =
      GENERATE_COPY(table<std::string, std::string, std::string, std::string>(
          {{good + "2,2\n", "", "edges", "e.csv:3: node '2' is tied to itself"},
           {good + "2,NA\n", "", "edges", "e.csv:3: a value is missing in column 'to'"},
           {good + "#REF!,1\n", "", "edges", "e.csv:3: '#REF!' in column 'from' is a spreadsheet"},
           {good, people + "Total,3\n", "edges", "n.csv:4: this looks like a row of totals"},
           {good + "2,3,4\n", "", "edges", "e.csv:3: the row has 3 cells"},
           {good + "2,3\n", people, "edges", "e.csv:3: node '3' is not in the file of nodes"},
           {"a,b\nb,c\n", "", "edges", "e.csv:1: put a header from,to"},
           {"1,2,1\n2,3,0\n", "", "edges", "e.csv:1: put a header from,to"},
           {"1,2,unsure\n2,3\n3,4\n", "", "edges", "e.csv:1: put a header from,to"},
           {"from,to,weight\n1,2,0\n", "", "edges", "e.csv:2: the weight is not positive"},
           {"\n", "", "edges", "e.csv:1: the file is empty"},
           {"from,to\n", "", "edges", "e.csv:1: a network needs two nodes"},
           {good, people + "1,3\n", "edges", "n.csv:4: node '1' is listed twice"},
           {good, people + "3,NA\n", "nodematch:x", "n.csv:4: a value is missing in column 'x'"},
           {good, people + "3,<0.05\n", "nodecov:x",
            "n.csv:4: '<0.05' in column 'x' is not a plain"},
           {good, people + "3,\"1,234\"\n", "nodecov:x", "n.csv:4: '1,234' in column 'x'"},
           {good, people, "nodecov:y", "n.csv:1: the header has no column 'y'"},
           {good, "id,x,X\n1,1,1\n2,2,2\n", "nodecov:x", "n.csv:1: two columns are named 'x'"},
           {good, "", "nodecov:x", "needs --nodes"},
           {good, "", "edges,star", "'star' is not a term"},
           {good, "", "gwesp", "'gwesp' is not a term"},
           {good, "", "gwesp:-1", "must be from 0 to 100"}}));
  const test::workspace folder;
  folder.write("e.csv", edges);
  folder.write("n.csv", nodes);
  const auto run =
      folder.run("fit_network e.csv --terms " + terms + (nodes.empty() ? "" : " --nodes n.csv"));
  CHECK(run.code == 2);
  CHECK_THAT(run.err, test::contains(expected));
}

TEST_CASE("the Florentine marriages give the estimate of a long run", "[data]") {
  const auto folder = test::data_folder();
  if (!folder) return;
  const json fit = network_fit(test::contents(*folder / "flomarriage_edges.csv"),
                               test::contents(*folder / "flomarriage_nodes.csv"), "edges,triangle");
  CHECK(fit["observed"] == json{20, 3});
  check_estimate(fit, 0, -1.6738, 0.351, 0.007);
  check_estimate(fit, 1, 0.1536, 0.587, 0.007);
}
