#pragma once

#include <monro/core/result.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace support {

/// What a fit_* program found. Whatever is empty is left out of its output, and NaN is shown as not
/// available.
struct fit_report {
  using value = std::variant<double, std::string, std::vector<double>, std::vector<std::string>>;

  monro::status status = monro::status::out_of_budget;
  std::string title = {};  ///< The model and the data, above the table.
  std::vector<std::string> names = {};
  std::vector<double> theta = {};
  std::vector<double> standard_error = {};
  std::vector<double> monte_carlo_error = {};
  std::vector<double> truth = {};  ///< When the data was simulated.
  std::vector<double> escape_direction = {};
  std::vector<std::vector<double>> unidentified = {};
  std::optional<std::uint64_t> sweeps = {};
  std::vector<std::pair<std::string, value>> extra = {};  ///< Further keys of the JSON object.
  std::vector<std::string> notes = {};                    ///< Lines below the table.
  std::vector<std::string> traced = {};  ///< What the trace has, if not the parameters.
  std::string reason = {};
  std::optional<std::uint64_t> steps = {};
  std::optional<std::uint64_t> moves = {};
  std::string advice = {};  ///< What to try, in place of the usual advice for the status.

  /// Takes what every solver's result has.
  template <class Fit>
  void set_outcome(const Fit& fit) {
    status = fit.status;
    reason = fit.reason;
    steps = fit.steps;
    moves = fit.moves;
  }
};

/// A copy of an Eigen vector, or of any other range of doubles.
template <class Range>
std::vector<double> values_of(const Range& range) {
  return {range.begin(), range.end()};
}

/// The report of a `monro::likelihood_fit`.
template <class Fit>
fit_report report_of(const Fit& fit) {
  fit_report report{.theta = values_of(fit.theta),
                    .standard_error = values_of(fit.standard_error),
                    .monte_carlo_error = values_of(fit.monte_carlo_error),
                    .escape_direction = values_of(fit.escape_direction),
                    .sweeps = fit.sweeps};
  report.set_outcome(fit);
  for (const auto column : fit.unidentified.colwise()) {
    report.unidentified.push_back(values_of(column));
  }
  return report;
}

/// A number as a note shows it: with three decimals, or n/a.
std::string rounded(double value);

/// Prints the report as a table, with what to try if the fit did not converge.
void print_table(const fit_report& report, double seconds);

/// Prints the report as one JSON object.
void print_json(const fit_report& report, double seconds);

}  // namespace support
