// Maximum likelihood for a Boltzmann machine: an Ising model with a coupling for every pair.
#include <monro/models/boltzmann.hpp>
#include <monro/models/boltzmann/without_errors.hpp>
#include <monro/models/pairwise.hpp>
#include <support/binary_table.hpp>
#include <support/fit_program.hpp>
#include <support/summarised.hpp>
#include <support/table.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace {

using namespace monro;
using errors::message;
using support::values_of;

state_table simulate(support::fit_report& report, std::uint64_t seed) {
  const pairwise_graph graph(6, 2);
  generator rng(seed, unlimited);
  Eigen::VectorXd truth(spin_parameters(graph));
  for (double& value : truth) value = 0.1 * (static_cast<double>(rng.below(9)) - 4);
  report.truth = values_of(truth);
  pairwise_gibbs gibbs(graph, thread_executor(1));
  gibbs.prepare(from_spin_form(graph, truth));
  pairwise_chains chains(graph, 2000, rng);
  gibbs.sweep(chains, 200);
  return chains.x;
}

void fit_with_errors(support::fit_program& program, const pairwise_graph& graph, state_table rows,
                     const boltzmann_options& options, support::fit_report& report) {
  const boltzmann_fit found = program.timed(
      [&] { return program.complete(boltzmann_solver(graph, std::move(rows), options)); });
  report.set_outcome(found);
  report.theta = values_of(found.theta);
  report.standard_error = values_of(found.standard_error);
  report.monte_carlo_error = values_of(found.monte_carlo_error);
  report.escape_direction = values_of(found.escape_direction);
  report.sweeps = found.sweeps;
  if (found.status == status::no_finite_estimate) {
    report.advice =
        "Some pattern of values never occurs, so the likelihood rises for ever along the escape "
        "direction. Try --ridge 1, or --exclude a variable that the direction names.";
  }
}

void fit_frequencies(support::fit_program& program, const pairwise_graph& graph, state_table rows,
                     const boltzmann_options& given, support::fit_report& report) {
  const pairwise_options options = pairwise_options_for(given);
  const pairwise_fit found = program.timed([&] {
    return program.complete(support::summarised<pairwise_solver>{
        {graph, {std::move(rows), 2}, options}, graph.couplings()});
  });
  report.set_outcome(found);
  report.theta = values_of(to_spin_form(graph, found.theta));
  report.sweeps = found.sweeps * pairwise_solver::chains;
  report.traced = {"rms_coupling", "largest_coupling"};
  report.extra.emplace_back("relative_error", found.check.error.estimate);
  report.notes.push_back(message(
      "Past 100 variables there are no standard errors. The fit has a pseudocount of 1, and aims "
      "at a relative error of ",
      float(options.tolerance), " in the correlations; it has ", float(found.check.error.estimate),
      "."));
}

}  // namespace

int main(int argc, char** argv) {
  support::fit_program program;
  std::vector<std::string> excluded;
  bool complete_cases = false;
  double ridge = 0;
  std::uint64_t max_sweeps = 0;

  const auto fit = [&] {
    support::fit_report report;
    std::vector<std::string> names{"x1", "x2", "x3", "x4", "x5", "x6"};
    state_table rows;
    if (program.file.empty()) {
      rows = simulate(report, program.seed);
    } else {
      support::binary_table table = support::read_binary_table(program.file, excluded);
      if (complete_cases) {
        const std::size_t dropped = support::drop_incomplete(table, program.file);
        report.extra.emplace_back("dropped_rows", static_cast<double>(dropped));
        report.notes.push_back(message("incomplete rows left out: ", dropped));
      }
      names = table.names;
      rows = state_table(table.cells, names.size());
    }
    report.title =
        message("Boltzmann machine p(s) ~ exp(sum h_i s_i + sum J_ij s_i s_j), s = -1 or",
                " +1, on ", rows.rows(), " rows of ", names.size(), " variables");
    const pairwise_graph graph(names.size(), 2);
    auto options = program.limited(
        boltzmann_options{.tolerance = program.tolerance, .ridge = ridge, .seed = program.seed});
    if (max_sweeps > 0) options.max_sweeps = max_sweeps;
    (boltzmann_solver::takes(graph) ? fit_with_errors : fit_frequencies)(program, graph, rows,
                                                                         options, report);
    const auto unseen = edge_never_seen(graph, rows);
    if (unseen && report.status != status::converged && report.advice.empty()) {
      report.advice =
          message("No row has both ", support::shown(names[unseen->i]), " and ",
                  support::shown(names[unseen->j]),
                  ", so the data may not decide their coupling. Try --ridge 1, or --exclude one.");
    }
    for (const auto& name : names) report.names.push_back("h[" + name + "]");
    for (const auto [i, j] : graph.edges()) {
      report.names.push_back("J[" + names[i] + "," + names[j] + "]");
    }
    return report;
  };

  program.tolerance_help += ", as a root mean square";
  return program.run(
      argc, argv, "Fits a Boltzmann machine to binary variables by maximum likelihood.",
      "A table of 0 and 1, or of -1 and +1, with NA for a missing value",
      {{"--exclude", &excluded, "Columns to leave out"},
       {"--complete-cases", &complete_cases, "Leave out the rows with a missing value"},
       {"--ridge", &ridge, "Subtract ridge |theta|^2/2 from the log-likelihood"},
       support::incidental({"--max-sweeps", &max_sweeps,
                            "As --max-moves, but past 100 variables the checks are free"})},
      fit);
}
