// Maximum likelihood for an exponential random graph model of an undirected network.
#include <monro/models/network.hpp>
#include <network/network_file.hpp>
#include <support/fit_program.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace {

namespace network = monro::network;
using network::term;
using network_input::observed;

// 300 nodes, in six random groups for each nodematch and uniform on (−1, 1) for each nodecov.
observed simulate(std::vector<term>& terms, std::vector<double>& truth, std::uint64_t seed) {
  constexpr network::node nodes = 300;
  constexpr std::uint64_t groups = 6, sweeps = 200;
  // In the order of the kinds. Triangles are discouraged, or the model would be degenerate.
  constexpr double known[] = {-5.5, -0.2, -0.05, 1.5, 0.3, 0.8};
  for (term& each : terms) {
    const auto alike = std::ranges::count(terms, each.kind, &term::kind);
    truth.push_back(known[each.kind] / static_cast<double>(alike) / std::max(1.0, 4 * each.decay));
    monro::generator rng(seed, monro::unlimited - truth.size());
    for (network::node i = 0; i < nodes && !each.column.empty(); ++i) {
      each.values.push_back(each.kind == term::nodecov ? 2 * rng.uniform() - 1
                                                       : static_cast<double>(rng.below(groups)));
    }
  }
  monro::generator rng(seed, monro::unlimited);
  return {nodes, network::simulate(nodes, truth, sweeps, rng, terms)};
}

std::vector<term> terms_of(const std::vector<std::string>& names, bool simulated, bool has_nodes) {
  if (names.empty()) throw support::bad_input("give the model, as in --terms edges,gwesp:0.25");
  if (simulated && has_nodes) throw support::bad_input("--nodes needs a file of edges beside it");
  std::vector<term> terms;
  for (const auto& name : names) {
    terms.push_back(network_input::parse_term(name));
    if (!terms.back().column.empty() && !simulated && !has_nodes) {
      throw support::bad_input(support::shown(name) + " needs --nodes FILE with that column");
    }
  }
  if (simulated && std::ranges::count(terms, term::edges, &term::kind) == 0) {
    throw support::bad_input("a simulated network needs the term edges, to be sparse");
  }
  return terms;
}

// Counting shared partners takes a step for each path of two edges, in every sweep.
void refuse_too_many_paths(const observed& data, const std::vector<term>& terms) {
  constexpr std::uint64_t most_paths = 1'000'000'000;
  std::vector<std::uint64_t> degrees(data.nodes);
  std::uint64_t paths = 0;
  for (const auto& [i, j] : data.edges) paths += degrees[i]++ + degrees[j]++;
  if (paths > most_paths && std::ranges::any_of(terms, &term::counts_partners)) {
    throw support::bad_input("the network has " + std::to_string(paths) +
                             " paths of two edges; the limit for triangle and gwesp is 1e9");
  }
}

}  // namespace

int main(int argc, char** argv) {
  support::fit_program program;
  std::string node_file;
  std::vector<std::string> names;

  const auto fit = [&] {
    const bool simulated = program.file.empty();
    if (simulated && names.empty()) names = {"edges", "nodematch:group", "gwesp:0.25"};
    auto terms = terms_of(names, simulated, !node_file.empty());
    std::vector<double> truth;
    const auto data = simulated ? simulate(terms, truth, program.seed)
                                : network_input::reader()(program.file, node_file, terms);
    refuse_too_many_paths(data, terms);

    auto report = program.timed([&] {
      network::model model(data.nodes, data.edges, terms);
      const auto statistics = support::values_of(model.statistics(model.data()));
      const monro::likelihood_options options{.tolerance = program.tolerance,
                                              .seed = program.seed,
                                              .max_sweeps = model.affordable_sweeps()};
      network::solver solver(std::move(model), program.limited(options));
      auto outcome = support::report_of(program.complete(solver));
      outcome.notes = data.notes;
      outcome.extra.emplace_back("observed", statistics);
      if (const auto& evidence = solver.degeneracy()) {
        outcome.standard_error = outcome.monte_carlo_error = {};
        outcome.extra.emplace_back("degenerate", *evidence);
        outcome.notes.push_back("The model is degenerate: " + *evidence +
                                ". Try gwesp with a small decay in place of triangle and kstar2.");
      }
      return outcome;
    });
    report.title = "Random graph model p(x) ~ exp(sum theta_t term_t(x)) on " +
                   std::to_string(data.nodes) + " nodes and " + std::to_string(data.edges.size()) +
                   " edges";
    report.names = names;
    report.truth = truth;
    if (!data.notes.empty()) report.extra.emplace_back("notes", data.notes);
    return report;
  };

  return program.run(
      argc, argv,
      "Fits an exponential random graph model to an undirected network by maximum likelihood.",
      "A CSV of edges, with the columns from and to",
      {{.name = "--nodes",
        .variable = &node_file,
        .help = "A CSV of all nodes, with a column id and those that the terms name",
        .is_input = true},
       {"--terms", &names,
        "Any of edges,triangle,kstar2,nodematch:COLUMN,nodecov:COLUMN,gwesp:DECAY"}},
      fit);
}
