// Reports on a transition matrix in a file: classes, law, mixing, and the error of an average.
#include <monro/theory/chain_classes.hpp>
#include <monro/theory/chain_summary.hpp>
#include <support/matrix_file.hpp>
#include <support/program.hpp>
#include <support/table.hpp>
#include <support/vector_of.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

namespace {

using namespace monro;
using json = nlohmann::ordered_json;

constexpr std::size_t most_states = 2000;

struct request {
  std::string file;
  std::vector<double> f;
  bool transpose = false, renormalise = false, as_json = false;
};

Eigen::MatrixXd transitions(const request& asked, const support::square_table& table) {
  const auto n = std::ssize(table.names);
  Eigen::MatrixXd p = Eigen::MatrixXd::Map(table.values.data(), n, n);
  if (!asked.transpose) p.transposeInPlace();
  for (Eigen::Index x = 0; x < n; ++x) {
    const double sum = p.row(x).sum();
    if (asked.renormalise && sum > 0 && std::isfinite(sum)) p.row(x) /= sum;
    if (is_total_probability(p.row(x).sum())) continue;
    const Eigen::RowVectorXd columns = p.colwise().sum();
    const bool transposed = std::all_of(columns.begin(), columns.end(), is_total_probability);
    const char* cure = sum == 0          ? "a state that is never left has 1 on the diagonal"
                       : !transposed     ? "pass --renormalise to divide each by its sum"
                       : asked.transpose ? "the rows sum to 1, so leave out --transpose"
                                         : "the columns sum to 1, so pass --transpose";
    std::array<char, 32> digits{};
    std::snprintf(digits.data(), digits.size(), "%.12g", sum);
    throw support::bad_input(asked.file, asked.transpose ? 0 : table.lines[x],
                             (asked.transpose ? "the column of state " : "the row of state ") +
                                 support::shown(table.names[x]) + " sums to " + digits.data() +
                                 ", not 1: " + cure);
  }
  return p;
}

json analyse(const Eigen::MatrixXd& p, const std::vector<std::string>& names,
             const std::vector<double>& values) {
  const auto classes = closed_classes(p);
  const auto members = [&](std::ptrdiff_t which) {
    json states = json::array();
    for (const auto x : classes.members(which)) states.push_back(names[x]);
    return states;
  };
  json report{{"names", names},
              {"closed_classes", json::array()},
              {"periods", classes.period},
              {"transient_states", members(chain_classes<>::transient)}};
  for (std::ptrdiff_t c = 0; c < classes.count; ++c) report["closed_classes"].push_back(members(c));
  if (classes.count > 1) return report;

  const chain_summary found =
      values.empty() ? summarise_chain(p) : summarise_chain(p, support::vector_of(values));
  report["stationary_law"] = found.stationary_law;
  report["dobrushin_coefficient"] = found.dobrushin_coefficient;
  report["dobrushin_time"] = found.dobrushin_time;
  report["spectral_gap"] = found.spectral_gap;
  report["mixing_time"] = found.mixing_time;
  if (values.empty()) return report;

  report["poisson_solution"] = found.poisson_solution;
  report["mean"] = found.mean;
  report["variance"] = found.variance;
  report["asymptotic_variance"] = found.asymptotic_variance;
  if (!std::isnan(found.autocorrelation_time)) {
    report["autocorrelation_time"] = found.autocorrelation_time;
  }
  report["poisson_bound"] = found.poisson_bound;
  return report;
}

void print(const json& report) {
  const auto print_names = [](const json& names) {
    for (const std::string name : names) std::printf(" %s", name.c_str());
    std::puts("");
  };
  for (std::size_t c = 0; c < report["periods"].size(); ++c) {
    std::printf("closed class of period %d:", report["periods"][c].get<int>());
    print_names(report["closed_classes"][c]);
  }
  if (!report["transient_states"].empty()) {
    std::printf("transient states:");
    print_names(report["transient_states"]);
  }
  if (!report.contains("stationary_law")) {
    std::puts("There is no single stationary law. Analyse each closed class by itself.");
    return;
  }
  for (const auto& item : report.items()) {
    if (!item.value().is_number()) continue;
    std::string label = item.key();
    std::ranges::replace(label, '_', ' ');
    std::printf("%-22s %.10g\n", label.c_str(), item.value().get<double>());
  }
  const bool solved = report.contains("poisson_solution");
  std::printf("\n%-22s %s\n", "state",
              solved ? "stationary law    Poisson solution" : "stationary law");
  for (std::size_t x = 0; x < report["names"].size(); ++x) {
    std::printf("%-22s %-*.10g", report["names"][x].get<std::string>().c_str(), solved ? 18 : 0,
                report["stationary_law"][x].get<double>());
    if (solved) std::printf("%.10g", report["poisson_solution"][x].get<double>());
    std::puts("");
  }
}

}  // namespace

int main(int argc, char** argv) {
  request asked;
  return support::run_program(
      argc, argv,
      "Reports on a Markov chain of up to 2000 states. Exits with 1 if it has no single law.",
      {{"file", &asked.file, "The transition matrix, a row to a line, with or without names"},
       {"--f", &asked.f, "A value for each state, as in 0,1,4: also solve its Poisson equation"},
       {"--transpose", &asked.transpose, "The columns, not the rows, are the laws of a move"},
       {"--renormalise", &asked.renormalise,
        "Divide each law by its sum: for counts or rounded numbers"},
       {"--json", &asked.as_json, "Print one JSON object, with null for an infinite time"}},
      [&] {
        if (asked.file.empty())
          throw support::bad_input("name the file of a transition matrix; see --help");
        const auto table = support::read_square_table(asked.file, most_states);
        const bool finite = std::ranges::all_of(asked.f, [](double x) { return std::isfinite(x); });
        if (!finite || (!asked.f.empty() && asked.f.size() != table.names.size())) {
          throw support::bad_input("--f needs a finite number for each of the " +
                                   std::to_string(table.names.size()) + " states");
        }
        const json report = analyse(transitions(asked, table), table.names, asked.f);
        if (asked.as_json) {
          std::puts(report.dump(-1, ' ', false, json::error_handler_t::replace).c_str());
        } else {
          print(report);
        }
        return report.contains("stationary_law") ? 0 : 1;
      });
}
