// Maximum likelihood for an Ising or Potts field observed on a grid.
#include <monro/methods/maximum_likelihood.hpp>
#include <monro/models/lattice_field.hpp>
#include <support/fit_program.hpp>
#include <support/grid_file.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

namespace {

using namespace monro;

Eigen::VectorXd vector_of(const std::vector<double>& values) {
  return Eigen::Map<const Eigen::VectorXd>(values.data(), std::ssize(values));
}

support::labelled_grid simulate(const std::vector<double>& theta, lattice_options options,
                                std::uint64_t seed) {
  lattice_field model(grid(64, 64), options);
  model.prepare(vector_of(theta));
  generator rng(seed, unlimited);
  auto x = model.dispersed(0, rng);
  auto tally = model.empty_tally();
  for (int sweep = 0; sweep < 1000; ++sweep) model.sweep(x, rng, tally);
  return {model.to_grid(x), {"-1", "+1"}};
}

std::vector<std::string> names_of(const std::vector<std::string>& labels, bool field) {
  std::vector<std::string> names;
  for (std::size_t c = 1; field && c < labels.size(); ++c) {
    names.push_back(labels.size() == 2 ? "alpha" : "field_" + labels[c]);
  }
  names.emplace_back(labels.size() == 2 ? "beta" : "coupling");
  return names;
}

// A,B stands for the field A on every colour but the first, and the coupling B.
Eigen::VectorXd start_of(std::vector<double> start, std::size_t parameters) {
  if (start.size() == 2 && parameters == 1 && start[0] != 0) {
    throw support::bad_input("with --no-field, --start takes the coupling alone");
  }
  if (start.size() == 2) {
    const double coupling = start[1];
    start.resize(parameters, start[0]);
    start.back() = coupling;
  }
  return vector_of(start);
}

std::string title_of(const support::labelled_grid& data, std::int64_t sites, bool periodic) {
  std::ostringstream title;
  title << (data.labels.size() == 2 ? "Ising" : "Potts") << " model on " << sites << " sites of a "
        << data.colours.rows() << " x " << data.colours.columns() << " grid, "
        << (periodic ? "periodic" : "free") << " boundary\n";
  if (data.labels.size() == 2) {
    title << "p(s) ~ exp(alpha sum s_i + beta sum s_i s_j), with label " << data.labels[0]
          << " as s = -1 and label " << data.labels[1] << " as s = +1";
  } else {
    title << "p(x) ~ exp(sum field_c #{x = c} + coupling #{equal pairs}), with "
          << data.labels.size() << " labels and no field on label " << data.labels[0];
  }
  return title.str();
}

}  // namespace

int main(int argc, char** argv) {
  support::fit_program program;
  bool no_field = false;
  bool periodic = false;
  std::vector<double> start;
  std::uint64_t max_sweeps = 0;

  const auto fit = [&] {
    lattice_options options{.field = !no_field, .periodic = periodic};
    const bool simulated = program.file.empty();
    const auto truth = no_field ? std::vector{0.3} : std::vector{-0.05, 0.3};
    const auto data =
        simulated ? simulate(truth, options, program.seed) : support::read_grid(program.file);
    const auto names = names_of(data.labels, options.field);
    options.colours = static_cast<int>(data.labels.size());

    std::int64_t sites = 0;
    auto report = support::report_of(program.timed([&] {
      const lattice_field model(data.colours, options, thread_executor(program.threads));
      sites = model.sites();
      const auto affordable =
          std::clamp<std::int64_t>(400'000'000'000 / sites, 200'000, 100'000'000);
      return maximum_likelihood(model,
                                {.tolerance = program.tolerance,
                                 .start = start_of(start, names.size()),
                                 .seed = program.seed,
                                 .threads = program.threads,
                                 .max_sweeps = max_sweeps > 0 ? max_sweeps : affordable},
                                program);
    }));
    report.title = title_of(data, sites, periodic);
    report.names = names;
    report.extra = {{"labels", data.labels}};
    if (simulated) report.truth = truth;
    return report;
  };

  return program.run(
      argc, argv, "Fits an Ising or Potts model to a grid by maximum likelihood.",
      "A grid of 2 to 16 labels, a row to a line, with NA for a site outside the region",
      {{"--no-field", &no_field, "Fit the coupling alone"},
       {"--periodic", &periodic, "Join opposite edges"},
       {"--start", &start, "A,B: the field and coupling to start from, or one value a parameter"},
       {"--max-sweeps", &max_sweeps, "The budget; by default about 4e11 site updates"}},
      fit);
}
