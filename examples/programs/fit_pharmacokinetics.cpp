// SAEM for a population model of drug concentrations.
#include <monro/chain/ensemble.hpp>
#include <monro/core/averaged_robbins_monro.hpp>
#include <monro/gain/staged_gain.hpp>
#include <monro/length/fixed_length.hpp>
#include <monro/methods/solve.hpp>
#include <monro/noise/normal.hpp>
#include <pharmacokinetics/population.hpp>
#include <pharmacokinetics/saem.hpp>
#include <support/dosing_file.hpp>
#include <support/fit_program.hpp>
#include <support/table.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

namespace {

using namespace monro;
using namespace pharmacokinetics;

// The default budget, in evaluations of the curve: some ten seconds.
constexpr std::uint64_t usual_evaluations = 200'000'000, least_sweeps = 200'000;

std::vector<subject> simulate(const population& truth, std::uint64_t seed) {
  generator rng(seed, unlimited);
  std::vector<subject> subjects(40, {.amount = 320, .samples = {}});
  for (subject& s : subjects) {
    Array3d z;
    normal{}(z, rng);
    const curve shape(truth.mean + truth.variance.sqrt() * z);
    for (const double t : {0.25, 0.5, 1.0, 2.0, 3.5, 5.0, 7.0, 9.0, 12.0, 24.0}) {
      s.samples.push_back({t, s.amount * shape(t) + std::sqrt(truth.noise) * standard_normal(rng)});
    }
  }
  return subjects;
}

// Shows each step in the parameters that are reported, in place of the sufficient statistics.
struct reported_fit {
  const saem& kernel;
  root_solver<vector7, ensemble<saem>&> solver;

  solution<vector7> run(support::fit_program& program) {
    return solver.run([&](const step<vector7>& taken) {
      program.observe(step<vector7>{taken.n, kernel.maximise(taken.theta).reported(), taken.drift,
                                    taken.gain, taken.k, taken.moves});
      return program.stop(taken);
    });
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(solver);
  }
};

support::fit_report fit(support::fit_program& program, std::span<const subject> subjects) {
  std::uint64_t samples = 0;
  for (const subject& s : subjects) samples += s.samples.size();
  if (subjects.size() < 3 || samples < subjects.size() + 7) {
    throw support::bad_input(program.file, 0,
                             "too little data: the model needs at least 3 subjects, and 7 more "
                             "concentrations than subjects");
  }
  const auto count = static_cast<double>(samples);
  saem model(subjects, count, first_guess(program.file, subjects, count));
  ensemble chain(model, {model.start(-2), model.start(2)}, program.seed,
                 thread_executor(samples < 1000 ? 1 : program.threads));
  saem& kernel = chain.kernel();

  // A short classical run places the proposals, and finds the units of the tolerance. A resumed
  // fit makes it again.
  staged_gain gain(1, {.window = 32});
  const auto adapt = [&](const step<vector7>& taken) {
    if (taken.n % 4 == 0) kernel.adapt();
  };
  const auto pilot = averaged_robbins_monro(kernel.recentre(), chain, gain, fixed_length{2},
                                            {.steps = 100}, gain, adapt);
  const vector7 start = kernel.recentre();
  kernel.prepare(start);
  const auto logarithm_units = [](const vector7& s) {
    return stacked(Array3d::Ones(), s.segment<3>(3).array(), 2 * s[6]);
  };
  const vector7 rough = kernel.standard_errors(chain.state(0), generator(program.seed, 2), 300);
  const vector7 scales =
      (rough.array() > 0).select(rough.cwiseMin(1), 1).cwiseProduct(logarithm_units(start));

  solve_options options = program.limited(
      solve_options{.tolerance = program.tolerance,
                    .scales = scales,
                    .max_moves = std::max(usual_evaluations / samples, least_sweeps)});
  // A move of `solve` sweeps both replicas, and the pilot has had its share.
  options.max_moves = std::max(options.max_moves / chain.size(), pilot.moves + 1) - pilot.moves;
  const auto root = program.complete(reported_fit{kernel, {start, chain, options}});

  const vector7 theta = kernel.maximise(root.theta).reported();
  support::fit_report report{.theta = support::values_of(theta),
                             .sweeps = 2 * (pilot.moves + root.moves)};
  report.set_outcome(root);
  report.moves = report.sweeps;
  if (root.status != status::converged) {
    report.notes = {
        "If a variance is near 0, the data do not show that this parameter differs "
        "between subjects."};
    return report;
  }
  kernel.prepare(root.theta);
  const vector7 errors = kernel.standard_errors(chain.state(0), generator(program.seed, 3), 2000);
  report.standard_error = support::values_of(vector7(errors.cwiseProduct(theta)));
  report.monte_carlo_error = support::values_of(vector7(
      root.monte_carlo_error.cwiseQuotient(logarithm_units(root.theta)).cwiseProduct(theta)));
  return report;
}

}  // namespace

int main(int argc, char** argv) {
  support::fit_program program;
  const auto run = [&] {
    const population truth{Array3d(1.5, 32, 2.8).log(), {0.4, 0.04, 0.09}, 0.5};
    const auto data = program.file.empty() ? support::study{simulate(truth, program.seed)}
                                           : support::read_study(program.file);
    auto report = program.timed([&] { return fit(program, data.subjects); });
    report.title = "One compartment with first-order absorption, in " +
                   std::to_string(data.subjects.size()) + " subjects";
    report.names = {"ka", "V", "CL", "var_log_ka", "var_log_V", "var_log_CL", "a"};
    report.extra = {{"rows_left_out", static_cast<double>(data.missing)}};
    if (data.missing > 0)
      report.notes.push_back("Rows left out for having no concentration: " +
                             std::to_string(data.missing));
    if (program.file.empty()) report.truth = support::values_of(truth.reported());
    return report;
  };
  return program.run(
      argc, argv, "Fits a population model of drug concentrations by SAEM.",
      "A table with the columns Subject, Wt, Dose (for each unit of Wt), Time and conc", {}, run);
}
