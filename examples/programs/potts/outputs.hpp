#pragma once

#include <monro/models/pairwise/gibbs.hpp>
#include <monro/models/pairwise/scores.hpp>
#include <support/alignment_file.hpp>
#include <support/parameter_file.hpp>
#include <support/plot.hpp>
#include <support/table.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

/// What fit_potts makes from a model.
namespace potts {

using monro::errors::message;
using support::potts_model;

struct contact {
  monro::pairwise_graph::edge at;
  double score;

  /// Closer sites touch in any fold.
  [[nodiscard]] bool is_distant() const { return at.j - at.i > 4; }
};

/// From the highest score down.
inline std::vector<contact> ranked_contacts(const potts_model& model) {
  const std::size_t gap = model.alphabet.find('-');
  const Eigen::VectorXd scores = monro::contact_scores(
      model.graph, model.theta,
      gap == std::string::npos ? std::nullopt : std::optional(static_cast<int>(gap)));
  std::vector<contact> ranked;
  for (const double score : scores) ranked.push_back({model.graph.edges()[ranked.size()], score});
  std::ranges::sort(ranked, {},
                    [](const contact& c) { return std::tuple(-c.score, c.at.i, c.at.j); });
  return ranked;
}

inline void write_contacts(const std::string& file, const std::vector<contact>& ranked) {
  std::string text = "i,j,score\n";
  for (const auto& [at, score] : ranked) text += message(at.i, ",", at.j, ",", float(score), "\n");
  support::write_file(file, text);
}

inline void plot_contacts(const std::string& file, const std::vector<contact>& ranked,
                          std::size_t sites) {
  using support::curve;
  const auto last = static_cast<double>(sites - 1);
  support::panel map{"Highest contact scores, sites more than 4 apart", "site", "site"};
  map.curves = {{message("top ", sites / 2), {}, curve::style::points},
                {message("next ", sites - sites / 2), {}, curve::style::points},
                {"", {{0, 0}, {last, last}}, curve::style::dashed}};
  for (std::size_t rank = 0; const contact& each : ranked) {
    if (!each.is_distant() || rank == sites) continue;
    auto& points = map.curves[rank++ < sites / 2 ? 0 : 1].points;
    points.push_back({double(each.at.i), double(each.at.j)});
    points.push_back({double(each.at.j), double(each.at.i)});
  }
  support::plot(file, {map});
}

/// Independent chains from uniform starts.
inline monro::state_table sample(const potts_model& model, std::size_t count, std::uint64_t sweeps,
                                 monro::generator rng, int threads) {
  monro::pairwise_gibbs gibbs(model.graph, monro::thread_executor(threads));
  gibbs.prepare(model.theta);
  monro::pairwise_chains chains(model.graph, count, rng);
  gibbs.sweep(chains, sweeps);
  return std::move(chains.x);
}

inline void write_sequences(const std::string& file, const potts_model& model,
                            const monro::state_table& x) {
  const Eigen::VectorXd weights = monro::log_weights(model.graph, model.theta, x);
  support::write_pieces(file, [&, n = std::size_t{0}](std::string& piece) mutable {
    if (n == x.rows()) return;
    piece = message(">sample_", n + 1, " log_weight=", float(weights.data()[n]), "\n");
    for (std::size_t i = 0; i < x.sites(); ++i) piece += model.alphabet[x(n, i)];
    piece += '\n';
    ++n;
  });
}

/// A row with a missing letter scores NA.
inline void write_scores(const std::string& file, const potts_model& model,
                         const support::alignment& rows) {
  const monro::state_table given(rows.cells, rows.columns);
  std::vector<std::uint8_t> cells = rows.cells;
  std::ranges::replace(cells, support::alignment::missing, 0);
  const Eigen::VectorXd weights =
      monro::log_weights(model.graph, model.theta, {cells, rows.columns});
  std::string text = "name,log_weight\n";
  for (std::size_t n = 0; n < given.rows(); ++n) {
    text += support::csv_cell(rows.names[n]) + ',' +
            (given.is_complete(n) ? message(float(weights.data()[n])) : "NA") + '\n';
  }
  support::write_file(file, text);
}

}  // namespace potts
