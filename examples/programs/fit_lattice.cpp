// Maximum likelihood for an Ising or Potts field on a grid, seen directly or through noise.
#include <monro/methods/log_likelihood.hpp>
#include <monro/methods/maximum_likelihood.hpp>
#include <monro/models/lattice_field.hpp>
#include <monro/models/noisy_lattice_fit.hpp>
#include <support/fit_program.hpp>
#include <support/grid_file.hpp>
#include <support/table.hpp>
#include <support/vector_of.hpp>

#include <cmath>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

namespace {

using namespace monro;
using support::vector_of;

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.precision(3);
  (stream << ... << parts);
  return stream.str();
}

std::vector<std::string> names_of(const std::vector<std::string>& labels, bool field) {
  std::vector<std::string> names;
  for (std::size_t c = 1; field && c < labels.size(); ++c) {
    names.push_back(labels.size() == 2 ? "alpha" : "field_" + labels[c]);
  }
  names.emplace_back(labels.size() == 2 ? "beta" : "coupling");
  return names;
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

class lattice_job {
 public:
  support::fit_program program;
  bool no_field = false;
  bool periodic = false;
  bool noisy = false;
  bool with_log_likelihood = false;
  double ridge = 0;
  std::vector<double> start;
  std::string output;

  support::fit_report fit() {
    if (!output.empty() && !noisy) throw support::bad_input("--output needs --noisy");
    const auto data = program.file.empty() ? simulate() : support::read_grid(program.file);
    const lattice_options options{static_cast<int>(data.labels.size()), !no_field, periodic};
    const thread_executor threads(program.threads);
    names_ = names_of(data.labels, !no_field);
    auto report = noisy ? fit_hidden(noisy_lattice(data.colours, options, threads), data.labels)
                        : fit_seen(lattice_field(data.colours, options, threads));
    report.title = title_of(data, sites_, periodic);
    report.names = names_;
    report.truth = truth_;
    report.extra.emplace_back("labels", data.labels);
    return report;
  }

 private:
  support::labelled_grid simulate() {
    constexpr std::size_t side = 64;
    constexpr int sweeps = 10'000;
    constexpr double noise_rate = 0.1;
    truth_ = {noisy ? 0 : -0.05, noisy ? 0.4 : 0.3};
    if (no_field) truth_.erase(truth_.begin());
    lattice_field model(grid(side, side), {.field = !no_field, .periodic = periodic});
    model.prepare(vector_of(truth_));
    generator rng(program.seed, unlimited);
    auto x = model.dispersed(0, rng);
    auto tally = model.empty_tally();
    for (int sweep = 0; sweep < sweeps; ++sweep) model.sweep(x, rng, tally);
    grid labels = model.to_grid(x);
    if (noisy) {
      truth_.push_back(std::log((1 - noise_rate) / noise_rate));
      for (std::size_t i = 0; i < labels.rows() * labels.columns(); ++i) {
        if (rng.uniform() < noise_rate) labels(i / labels.columns(), i % labels.columns()) ^= 1;
      }
    }
    return {labels, {"-1", "+1"}};
  }

  // A,B stands for the field A on every colour but the first, and the coupling B.
  [[nodiscard]] Eigen::VectorXd field_start() const {
    if (start.size() != 2) return vector_of(start);
    if (no_field && start[0] != 0) {
      throw support::bad_input("with --no-field, --start takes the coupling alone");
    }
    std::vector<double> values(names_.size(), start[0]);
    values.back() = start[1];
    return vector_of(values);
  }

  [[nodiscard]] likelihood_options fit_options() const {
    return {.tolerance = program.tolerance,
            .start = field_start(),
            .ridge = ridge,
            .seed = program.seed,
            .max_sweeps = affordable_sweeps(sites_)};
  }

  template <class Model>
  likelihood_fit maximise(const Model& model, const likelihood_options& options) {
    return program.timed(
        [&] { return program.complete(likelihood_solver(model, program.limited(options))); });
  }

  support::fit_report fit_seen(const lattice_field<>& model) {
    sites_ = model.sites();
    const likelihood_fit fit = maximise(model, fit_options());
    auto report = support::report_of(fit);
    add_log_likelihood(model, fit, report);
    return report;
  }

  support::fit_report fit_hidden(const noisy_lattice<>& model,
                                 const std::vector<std::string>& labels) {
    sites_ = model.field().sites();
    const noisy_lattice_fit fit = program.timed([&] {
      return fit_noisy_lattice(model, fit_options(), [&](const auto& family, const auto& options) {
        return maximise(family, options);
      });
    });
    auto report = support::report_of(fit.hidden);
    if (fit.noiseless) {
      add_log_likelihood(model.field(), fit.seen, report);
      report.extra.emplace_back("noise_rate", fit.noise_rate);
      report.advice =
          "The labels show no sign of noise: the likelihood is highest at a noise rate of "
          "0, where there is nothing to restore. Try without --noisy.";
    } else if (report.status == status::out_of_budget) {
      report.advice =
          "The labels say too little to tell the noise from the field, or the budget was "
          "too small. Try --ridge, --no-field, or a larger --max-sweeps or --tolerance.";
    } else if (report.status == status::converged) {
      add_log_likelihood(model, fit.hidden, report);
      report.extra.emplace_back("noise_rate", fit.noise_rate);
      report.notes.push_back(text("A label is wrong with probability ", fit.noise_rate,
                                  " (std. error ", fit.noise_rate_error, ")."));
      save({model.restore(fit.hidden.theta, noisy_lattice<>::restoration_sweeps, program.seed),
            labels},
           report);
    }
    names_.emplace_back("fidelity");
    return report;
  }

  // A file that the user did not name is never overwritten.
  void save(const support::labelled_grid& restored, support::fit_report& report) {
    const std::string stem =
        program.file.empty() ? "simulated" : std::filesystem::path(program.file).stem();
    std::string file = output.empty() ? stem + ".restored.csv" : output;
    for (int copy = 2; output.empty() && std::filesystem::exists(file); ++copy) {
      file = text(stem, ".restored.", copy, ".csv");
    }
    report.extra.emplace_back("restored", file);
    report.notes.push_back("The restored grid is in " + file + ".");
    program.afterwards([=] { support::write_grid(file, restored); });
  }

  template <class Model>
  void add_log_likelihood(const Model& model, const likelihood_fit& fit,
                          support::fit_report& report) {
    if (!with_log_likelihood || fit.status != status::converged) return;
    const auto found = program.complete_aside(
        log_likelihood_solver(model, fit.theta, model.reference(fit.theta),
                              program.limited(bridge_options{
                                  .seed = program.seed, .max_sweeps = affordable_sweeps(sites_)})));
    report.extra.emplace_back("log_likelihood", found.value);
    report.extra.emplace_back("log_likelihood_error", found.monte_carlo_error);
    report.extra.emplace_back("log_likelihood_status", std::string(to_string(found.status)));
    report.notes.push_back(text("log-likelihood ", std::fixed, found.value, " (MC error ",
                                found.monte_carlo_error, ", ", to_string(found.status), ")"));
  }

  std::vector<std::string> names_;
  std::vector<double> truth_;
  std::int64_t sites_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  lattice_job job;
  return job.program.run(
      argc, argv, "Fits an Ising or Potts model to a grid by maximum likelihood.",
      "A grid of 2 to 16 labels, a row to a line, with NA for a site outside the region",
      {{"--no-field", &job.no_field, "Fit the coupling alone"},
       {"--periodic", &job.periodic, "Join opposite edges"},
       {"--start", &job.start, "A,B: the field and coupling to start from, or one value for each"},
       {"--noisy", &job.noisy, "Fit a hidden field seen through label noise, and restore it"},
       {"--output", &job.output, "The restored grid; by default NAME.restored.csv here", true},
       {"--ridge", &job.ridge, "Subtract this times |theta|^2/2 from the log-likelihood"},
       {"--log-likelihood", &job.with_log_likelihood, "Also estimate the log-likelihood"}},
      [&] { return job.fit(); });
}
