// A binary restricted Boltzmann machine, by stochastic maximum likelihood.
#include <monro/models/rbm.hpp>
#include <support/binary_table.hpp>
#include <support/fit_program.hpp>
#include <support/summarised.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace {

using namespace monro;
using errors::message;
using support::rounded;

// Hidden units can swap places and states, so single parameters say little.
std::vector<double> sizes_of(const rbm& machine) {
  return support::values_of(support::sizes_of(machine.theta, machine.weights().size()));
}

std::string parameter_table(const rbm& machine, const std::vector<std::string>& names) {
  std::string text = "unit,bias";
  for (Eigen::Index j = 0; j < machine.hidden; ++j) text += message(",h", j + 1);
  text += "\nbias,0";
  for (const float c : machine.hidden_bias()) text += message(",", c);
  const auto weights = machine.weights();
  for (Eigen::Index i = 0; i < machine.visible; ++i) {
    text += message("\n", support::csv_cell(names[i]), ",", machine.visible_bias()[i]);
    for (const float w : weights.row(i)) text += message(",", w);
  }
  return text + '\n';
}

std::string advice_for(status outcome) {
  if (outcome == status::not_mixing) {
    return "Fresh chains do not agree with chains from the data, so Gibbs samples of this machine "
           "cannot be trusted. Try a larger budget, fewer hidden units or more rows.";
  }
  if (outcome != status::out_of_budget) return "";
  return "The log-likelihood had not levelled off. Try a larger --max-sweeps, --max-moves, "
         "--max-seconds or "
         "--tolerance.";
}

class rbm_job {
 public:
  support::fit_program program;
  rbm_options options;
  std::uint64_t hidden = 16;
  std::uint64_t train_rows = 0;
  std::vector<std::string> excluded;
  bool complete_cases = false;
  std::string output;

  support::fit_report fit() {
    options.seed = program.seed;
    options.tolerance = program.tolerance;
    threads_ = thread_executor(program.threads);
    program.file.empty() ? simulate() : read();
    const std::size_t columns = names_.size();
    const std::size_t rows = cells_.size() / columns;
    if (train_rows == 0) train_rows = rows;
    errors::require(train_rows <= rows, "--train-rows is ", train_rows, ", but the data has only ",
                    rows, " rows");
    const rbm_data training({cells_.data(), train_rows * columns}, columns);
    const rbm_fit found = program.timed([&] {
      return program.complete(support::summarised<rbm_solver>{
          {training, hidden, program.limited(options)}, Eigen::Index(columns * hidden)});
    });

    report_.set_outcome(found);
    report_.title = message("Restricted Boltzmann machine of ", columns, " visible and ", hidden,
                            " hidden units, on ", train_rows, " rows");
    report_.names = {"rms_weight", "largest_weight"};
    report_.theta = sizes_of(found.machine);
    report_.sweeps = found.sweeps;
    report_.advice = advice_for(found.status);
    add_likelihoods(found, training);
    add_checks(found);
    if (!output.empty()) {
      program.afterwards([this, machine = found.machine] {
        support::write_file(output, parameter_table(machine, names_));
      });
    }
    return report_;
  }

 private:
  // The biases centre both layers, so that no unit is nearly always on or off.
  void simulate() {
    truth_ = rbm::zero(64, 16);
    generator rng(program.seed, unlimited);
    for (float& w : truth_.theta.tail(truth_.weights().size())) {
      w = static_cast<float>(2 * rng.uniform() - 1);
    }
    truth_.visible_bias() = -truth_.weights().rowwise().sum() / 2;
    truth_.hidden_bias() = -truth_.weights().colwise().sum() / 2;
    cells_ = sample_rbm(truth_, 10'000, 200, rng(), threads_);
    for (Eigen::Index i = 0; i < truth_.visible; ++i) names_.push_back(message("x", i + 1));
    report_.truth = sizes_of(truth_);
  }

  void read() {
    support::binary_table table = support::read_binary_table(program.file, excluded);
    if (complete_cases) {
      const std::size_t dropped = support::drop_incomplete(table, program.file);
      add("dropped_rows", static_cast<double>(dropped));
      report_.notes.push_back(message("incomplete rows left out: ", dropped));
    }
    names_ = std::move(table.names);
    cells_ = std::move(table.cells);
    const std::size_t gap = std::ranges::find(cells_, table.missing) - cells_.begin();
    if (gap < cells_.size()) {
      throw support::bad_input(program.file, table.lines[gap / names_.size()],
                               message("column ", support::shown(names_[gap % names_.size()]),
                                       " has no value; --complete-cases leaves such rows out"));
    }
  }

  void add_likelihoods(const rbm_fit& found, const rbm_data& training) {
    const rbm_partition& log_z = found.log_partition;
    if (std::isnan(found.log_likelihood)) {
      report_.notes.emplace_back("The limits left too little to estimate the log-likelihood.");
      return;
    }
    const bool exact = log_z.temperatures == 0;
    add("log_likelihood", found.log_likelihood);
    add("log_likelihood_method", exact ? "exact" : "annealed_importance_sampling");
    add("log_likelihood_error", log_z.error);
    report_.notes.push_back(message(
        "log-likelihood ", rounded(found.log_likelihood), " a training row, ",
        exact ? "exact"
              : "estimated by annealed importance sampling with MC error " + rounded(log_z.error)));
    if (found.may_overstate_likelihood()) {
      const char* warning =
          "The annealing may have missed a mode, and then the estimate is too high.";
      add("log_likelihood_warning", warning);
      report_.notes.emplace_back(warning);
    }
    const auto add_other = [&](const char* key, double value, const char* whose) {
      add(key, value);
      report_.notes.push_back(message("log-likelihood ", rounded(value), whose));
    };
    if (const auto rest = std::span(cells_).subspan(train_rows * names_.size()); !rest.empty()) {
      add_other("test_log_likelihood",
                mean_log_likelihood(found.machine, {rest, names_.size()}, log_z.value, threads_),
                " a row held out");
    }
    if (program.file.empty()) {
      add_other("true_log_likelihood",
                mean_log_likelihood(truth_, training, exact_log_partition(truth_), threads_),
                " a training row, for the true machine");
    }
  }

  void add_checks(const rbm_fit& found) {
    const rbm_mixing& mixing = found.mixing;
    add("last_change", found.last_change);
    add("mixing_sweeps", static_cast<double>(mixing.sweeps));
    add("mixing_difference", mixing.difference);
    add("mixing_memory", mixing.memory);
    if (mixing.sweeps == 0) return;
    report_.notes.push_back(message(
        "fresh chains and chains from the data ", mixing.agrees() ? "agree" : "still disagree",
        " after ", mixing.sweeps, " sweeps: difference ", rounded(mixing.difference), ", memory ",
        rounded(mixing.memory), ", limit ", rbm_mixing::limit));
  }

  void add(const char* key, support::fit_report::value value) {
    report_.extra.emplace_back(key, std::move(value));
  }

  thread_executor threads_;
  std::vector<std::string> names_;
  std::vector<std::uint8_t> cells_;
  rbm truth_;
  support::fit_report report_;
};

}  // namespace

int main(int argc, char** argv) {
  rbm_job job;
  job.program.tolerance = job.options.tolerance;
  using support::incidental;
  job.program.tolerance_help = "The change in log-likelihood that counts as level, in nats a row";
  return job.program.run(
      argc, argv, "Fits a restricted Boltzmann machine to binary rows.",
      "A table of 0 and 1, or rows of packed digits",
      {{"--hidden", &job.hidden, "The hidden units"},
       {"--train-rows", &job.train_rows, "Train on this many first rows, and test on the rest"},
       {"--exclude", &job.excluded, "Columns to leave out"},
       {"--complete-cases", &job.complete_cases, "Leave out the rows with a missing cell"},
       {"--output", &job.output, "Write the biases and weights to this CSV file", true},
       incidental(
           {"--max-sweeps", &job.options.max_sweeps, "The most training sweeps of each chain"})},
      [&] { return job.fit(); });
}
