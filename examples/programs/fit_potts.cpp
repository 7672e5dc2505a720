// A Potts model of a family of aligned sequences, its contact scores, and samples from it.
#include <monro/models/pairwise.hpp>
#include <potts/outputs.hpp>
#include <support/alignment_file.hpp>
#include <support/fit_program.hpp>
#include <support/parameter_file.hpp>
#include <support/summarised.hpp>
#include <support/table.hpp>

#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace {

using namespace monro;
using errors::message, errors::require;
using support::potts_model, support::rounded;

std::vector<double> summary(const potts_model& model) {
  return support::values_of(support::sizes_of(model.theta, model.graph.couplings()));
}

// An RNA hairpin of 24 bases, whose outer 8 on each side prefer to be complements.
potts_model hairpin() {
  potts_model model{"ACGU", pairwise_graph(24, 4)};
  model.theta.setZero(model.graph.parameters());
  for (std::size_t i = 0; i < 8; ++i) {
    auto block = model.graph.couplings_of(model.theta, model.graph.edge_from(i, 23 - i));
    block = 2 * Eigen::Matrix4f::Identity().rowwise().reverse().array() - 0.5F;
  }
  return model;
}

class potts_job {
 public:
  support::fit_program program;
  pairwise_options options;
  std::string alphabet;
  std::string unknown = "drop";
  double identity = 0.8;
  double gigabytes = double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGE_SIZE)) / 1e9;
  std::uint64_t samples = 10'000;
  std::uint64_t sample_sweeps = 1000;
  std::string parameters, output, contacts, contact_map, sample, score, scores;

  support::fit_report run() {
    require(score.empty() == scores.empty(), "--score SEQUENCES and --scores FILE.csv go together");
    require(samples >= 1 && samples <= 10'000'000, "--samples must be from 1 to 10,000,000");
    require(identity >= 0 && identity <= 1, "--identity must be from 0 to 1, not ", identity);
    errors::require_positive("--max-memory", gigabytes);
    options.max_bytes = gigabytes * 1e9;
    if (!alphabet.empty()) alphabet = support::alphabet_named(alphabet);
    if (!parameters.empty()) {
      model_ = support::read_parameters(parameters, alphabet, options.max_bytes);
      alphabet = model_->alphabet;
    }
    state_table rows;
    if (!program.file.empty() || !model_) rows = program.file.empty() ? simulate() : read();
    if (!score.empty()) {
      to_score_ = read_like_model(score, support::unknown_letter::missing);
      for (const auto& note : to_score_.notes) report_.notes.push_back(score + ": " + note);
      report_.extra.emplace_back("score_notes", to_score_.notes);
    }

    report_.status = status::completed;
    if (rows.rows() > 0) fit(std::move(rows));
    report_.title = message("Potts model of ", model_->graph.sites(), " sites with the letters ",
                            model_->alphabet);
    report_.names = {"rms_coupling", "largest_coupling"};
    report_.theta = summary(*model_);
    report_.extra.emplace_back("alphabet", model_->alphabet);
    add("sites", model_->graph.sites());
    make_outputs();
    return report_;
  }

 private:
  state_table simulate() {
    model_ = hairpin();
    report_.truth = summary(*model_);
    report_.notes.emplace_back("simulated from a hairpin with the pairs 0-23, 1-22, ..., 7-16");
    return potts::sample(*model_, 20'000, 100, generator(program.seed, unlimited), program.threads);
  }

  support::alignment read_like_model(const std::string& file, support::unknown_letter rule) const {
    auto found = support::read_alignment(file, model_ ? model_->alphabet : alphabet, rule);
    require(!model_ || found.columns == model_->graph.sites(), file, " has ", found.columns,
            " columns and the model has ", model_ ? model_->graph.sites() : 0, " sites");
    return found;
  }

  state_table read() {
    using enum support::unknown_letter;
    require(unknown == "drop" || unknown == "missing" || unknown == "gap",
            "--unknown must be drop, missing or gap");
    const auto found = read_like_model(program.file, unknown == "drop"  ? drop_row
                                                     : unknown == "gap" ? gap
                                                                        : missing);
    const auto states = static_cast<int>(found.alphabet.size());
    const double bytes = require_pairwise_memory(
        found.columns, pairwise_graph::pairs(found.columns), states, options.max_bytes);
    if (bytes > 1e9) std::fprintf(stderr, "fit_potts: this needs %.1f GB\n", bytes / 1e9);
    if (!model_) model_ = {found.alphabet, pairwise_graph(found.columns, states)};
    add("dropped", found.dropped);
    report_.extra.emplace_back("notes", found.notes);
    report_.notes = found.notes;
    return {found.cells, found.columns};
  }

  void fit(state_table rows) {
    options.tolerance = program.tolerance;
    options.seed = program.seed;
    if (!parameters.empty()) {
      options.start = std::move(model_->theta);
      options.max_sweeps = 0;
    }
    const pairwise_graph& graph = model_->graph;
    pairwise_fit found = program.timed([&] {
      pairwise_data data = weighed(std::move(rows));
      return program.complete(support::summarised<pairwise_solver>{
          {graph, std::move(data), program.limited(std::move(options))}, graph.couplings()});
    });
    model_->theta = std::move(found.theta);
    report_.set_outcome(found);
    report_.sweeps = found.sweeps;
    describe(found.check);
  }

  pairwise_data weighed(state_table rows) {
    const std::size_t count = rows.rows();
    std::vector<double> weights;
    if (identity < 1) {
      require(std::pow(count, 2) * double(rows.sites()) <= 1e14, "reweighting ", count,
              " sequences would take hours; thin them first, or pass --identity 1 to skip it");
      weights = similarity_weights(rows, identity, thread_executor(program.threads));
    }
    pairwise_data data(std::move(rows), model_->graph.states(), std::move(weights));
    add("sequences", count);
    add("effective_count", data.weight());
    report_.notes.push_back(message(count, " sequences, effective count ", rounded(data.weight())));
    return data;
  }

  void describe(const pairwise_check& check) {
    add("pearson", check.pearson);
    add("relative_error", check.error.estimate);
    add("disagreement", check.disagreement.estimate);
    add("check_sweeps", check.sweeps);
    report_.notes.push_back(
        check.sweeps == 0
            ? "The limits left too little to check the model."
            : message("fresh chains after ", check.sweeps, " sweeps: Pearson r ",
                      rounded(check.pearson), " (estimate for 10,000), relative error ",
                      rounded(check.error.estimate), ", distance from chains started at the data ",
                      rounded(check.disagreement.estimate)));
    if (report_.status == status::not_mixing) {
      report_.advice =
          "A check found slow mixing before the tolerance was met, in this model or in one trained "
          "further. This is the best that was checked. Try larger limits, a --ridge, or more "
          "sequences.";
    } else if (report_.status == status::out_of_budget) {
      report_.advice =
          parameters.empty()
              ? "The tolerance was not met. Try a larger --max-seconds, --max-moves, --max-sweeps "
                "or --tolerance."
              : "The given model was not shown to match the data within the tolerance.";
    }
  }

  void make_outputs() {
    ranked_ = potts::ranked_contacts(*model_);
    std::string top;
    for (int shown = 0; const auto& each : ranked_) {
      if (each.is_distant() && shown++ < 8) top += message(" ", each.at.i, "-", each.at.j);
    }
    if (!top.empty()) report_.notes.push_back("highest contact scores, sites from 0:" + top);
    const auto write = [this](const std::string& file, auto writer) {
      if (!file.empty()) program.afterwards(writer);
    };
    write(output, [this] { support::write_parameters(output, *model_); });
    write(contacts, [this] { potts::write_contacts(contacts, ranked_); });
    write(scores, [this] { potts::write_scores(scores, *model_, to_score_); });
    write(sample, [this] {
      const generator rng(program.seed, unlimited - 1);
      potts::write_sequences(sample, *model_,
                             potts::sample(*model_, samples, sample_sweeps, rng, program.threads));
    });
    write(contact_map,
          [this] { potts::plot_contacts(contact_map, ranked_, model_->graph.sites()); });
  }

  template <class Number>
  void add(const char* key, Number value) {
    report_.extra.emplace_back(key, static_cast<double>(value));
  }

  std::optional<potts_model> model_;
  support::alignment to_score_;
  std::vector<potts::contact> ranked_;
  support::fit_report report_;
};

}  // namespace

int main(int argc, char** argv) {
  using support::incidental;
  potts_job job;
  job.program.tolerance = job.options.tolerance;
  job.program.tolerance_help = "The relative error to reach in the connected pair frequencies";
  return job.program.run(
      argc, argv, "Fits a Potts model to aligned sequences.", "An alignment in FASTA, A2M or A3M",
      {{"--output", &job.output, "Write the parameters to this file", true},
       {"--contacts", &job.contacts, "Write the contact scores to this CSV file", true},
       {"--contact-map", &job.contact_map, "Draw the top contacts into this SVG file", true},
       {"--alphabet", &job.alphabet, "protein, rna, dna or the letters; by default from the file"},
       {"--unknown", &job.unknown, "A letter outside the alphabet: drop (its row), missing or gap"},
       {"--identity", &job.identity, "Sequences more alike than this share a weight; 1 for none"},
       {"--pseudocount", &job.options.penalty.pseudocount, "The weight of an added uniform row"},
       {"--ridge", &job.options.penalty.ridge,
        "Subtract ridge |theta|^2/2 from the log-likelihood"},
       incidental(
           {"--max-sweeps", &job.options.max_sweeps, "The most training sweeps of each chain"}),
       incidental({"--max-memory", &job.gigabytes, "Refuse a model that needs more GB than this"}),
       {.name = "--parameters",
        .variable = &job.parameters,
        .help = "Use this model and fit none. With an alignment, check it against that",
        .is_input = true},
       {"--sample", &job.sample, "Write sequences drawn from the model to this FASTA file", true},
       incidental({"--samples", &job.samples, "How many"}),
       incidental(
           {"--sample-sweeps", &job.sample_sweeps, "The sweeps of each, from a uniform start"}),
       incidental({"--score", &job.score, "An alignment whose sequences are to be scored"}),
       {"--scores", &job.scores, "Write their log-weights to this CSV file", true}},
      [&] { return job.run(); });
}
