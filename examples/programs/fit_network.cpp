// Maximum likelihood for an exponential random graph model of an undirected network.
#include <monro/methods/maximum_likelihood.hpp>
#include <network/degeneracy.hpp>
#include <network/model.hpp>
#include <network/network_file.hpp>
#include <support/fit_program.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace {

using network::term;

// 300 nodes, in six random groups for each nodematch and uniform on (−1, 1) for each nodecov.
network::observed simulate(std::vector<term>& terms, std::vector<double>& truth,
                           std::uint64_t seed) {
  constexpr network::node nodes = 300;
  // In the order of the kinds. Triangles are discouraged, or the model would be degenerate.
  constexpr double known[] = {-5.5, -0.2, -0.05, 1.5, 0.3, 0.8};
  for (term& each : terms) {
    const auto alike = std::ranges::count(terms, each.kind, &term::kind);
    truth.push_back(known[each.kind] / static_cast<double>(alike) / std::max(1.0, 4 * each.decay));
    monro::generator rng(seed, monro::unlimited - truth.size());
    for (network::node i = 0; i < nodes && !each.column.empty(); ++i) {
      each.values.push_back(each.kind == term::nodecov ? 2 * rng.uniform() - 1
                                                       : static_cast<double>(rng.below(6)));
    }
  }
  network::sweeper sweep(nodes, terms, 2, network::pairs_among(nodes));
  sweep.prepare(terms, truth);
  network::model::state_type state{network::graph(nodes, {}, true)};
  monro::generator rng(seed, monro::unlimited);
  for (int i = 0; i < 200; ++i) sweep(state.x, state.work, rng);
  network::observed data{nodes};
  state.x.for_each_edge([&](auto i, auto j) { data.edges.emplace_back(i, j); });
  return data;
}

std::vector<term> terms_of(const std::vector<std::string>& names, bool simulated, bool has_nodes) {
  if (names.empty()) throw support::bad_input("give the model, as in --terms edges,gwesp:0.25");
  if (names.size() > 64) throw support::bad_input("a model may have at most 64 terms");
  if (simulated && has_nodes) throw support::bad_input("--nodes needs a file of edges beside it");
  std::vector<term> terms;
  for (const auto& name : names) {
    terms.push_back(network::parse_term(name));
    if (!terms.back().column.empty() && !simulated && !has_nodes) {
      throw support::bad_input(support::shown(name) + " needs --nodes FILE with that column");
    }
  }
  if (simulated && std::ranges::count(terms, term::edges, &term::kind) == 0) {
    throw support::bad_input("a simulated network needs the term edges, to be sparse");
  }
  return terms;
}

// Nodes, edges and, if the terms look along them, paths of two edges.
std::uint64_t work_per_sweep(const network::observed& data, const std::vector<term>& terms) {
  std::vector<std::uint64_t> degrees(data.nodes);
  std::uint64_t paths = 0;
  for (const auto& [i, j] : data.edges) paths += degrees[i]++ + degrees[j]++;
  if (std::ranges::none_of(terms, &term::counts_partners)) paths = 0;
  if (paths > 1'000'000'000) {
    throw support::bad_input("the network has " + std::to_string(paths) +
                             " paths of two edges; the limit for triangle and gwesp is 1e9");
  }
  return data.nodes + data.edges.size() + paths;
}

// A fit and the watch over it, which are saved together.
struct watched_fit {
  network::degeneracy_watch watch;
  monro::likelihood_solver<network::model> solver;

  monro::likelihood_fit run(support::fit_program& program) { return solver.run(watch, program); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(watch, solver);
  }
};

}  // namespace

int main(int argc, char** argv) {
  support::fit_program program;
  std::string node_file;
  std::vector<std::string> names;
  std::uint64_t max_sweeps = 0;

  const auto fit = [&] {
    const bool simulated = program.file.empty();
    if (simulated && names.empty()) names = {"edges", "nodematch:group", "gwesp:0.25"};
    auto terms = terms_of(names, simulated, !node_file.empty());
    std::vector<double> truth;
    const auto data = simulated ? simulate(terms, truth, program.seed)
                                : network::reader()(program.file, node_file, terms);
    const auto affordable =
        std::clamp<std::uint64_t>(1'000'000'000 / work_per_sweep(data, terms), 100'000, 4'000'000);

    auto report = program.timed([&] {
      const network::model model(data.nodes, data.edges, terms);
      watched_fit job{network::degeneracy_watch(model),
                      monro::likelihood_solver(
                          model, {.tolerance = program.tolerance,
                                  .seed = program.seed,
                                  .threads = program.threads,
                                  .max_sweeps = max_sweeps > 0 ? max_sweeps : affordable})};
      const auto found = program.complete(job);
      auto outcome = support::report_of(found);
      outcome.notes = data.notes;
      outcome.extra = {{"observed", support::values_of(model.statistics(model.data()))}};
      if (const auto evidence = job.watch.verdict(found.status, found.theta)) {
        outcome.status = monro::status::not_mixing;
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
        "Any of edges,triangle,kstar2,nodematch:COLUMN,nodecov:COLUMN,gwesp:DECAY"},
       {"--max-sweeps", &max_sweeps,
        "The budget; by default from 100,000 for a large network to 4,000,000"}},
      fit);
}
