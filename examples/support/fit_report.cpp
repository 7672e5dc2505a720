#include <support/fit_report.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

namespace support {
namespace {

std::string advice(const fit_report& report) {
  if (!report.advice.empty()) return report.advice;
  switch (report.status) {
    case monro::status::no_finite_estimate:
      return "The data is as extreme as the model allows, so the likelihood rises for ever along "
             "the escape direction. Try fewer parameters or more data.";
    case monro::status::not_mixing:
      return "The chains mix too slowly here to be trusted, and these values are not estimates. "
             "Try a larger budget, another start or a simpler model.";
    case monro::status::out_of_budget:
      return "The budget ended before the tolerance was met. Try a larger budget or --tolerance.";
    case monro::status::diverged:
      return "The simulation gave a value that is not finite. Try another start.";
    default: return "";
  }
}

}  // namespace

std::string rounded(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.3f", value);
  return std::isnan(value) ? "n/a" : text.data();
}

void print_table(const fit_report& report, double seconds) {
  using column = std::pair<const char*, const std::vector<double>*>;
  std::vector<column> columns{{"estimate", &report.theta},
                              {"std. error", &report.standard_error},
                              {"MC error", &report.monte_carlo_error},
                              {"truth", &report.truth},
                              {"escape", &report.escape_direction}};
  for (const auto& direction : report.unidentified)
    columns.emplace_back("unidentified", &direction);
  std::erase_if(columns, [](const column& each) { return each.second->empty(); });
  int width = 0;
  for (const auto& name : report.names) width = std::max(width, static_cast<int>(name.size()));

  std::printf("%s\n\n%*s", report.title.c_str(), width, "");
  for (const auto& [heading, values] : columns) std::printf("%14s", heading);
  for (std::size_t i = 0; i < report.names.size(); ++i) {
    std::printf("\n%-*s", width, report.names[i].c_str());
    for (const auto& [heading, values] : columns) {
      const int digits = values == &report.monte_carlo_error ? 2
                         : values == &report.standard_error  ? 3
                                                             : 5;
      if (std::isnan((*values)[i])) {
        std::printf("%14s", "n/a");
      } else {
        std::printf("%14.*g", digits, (*values)[i]);
      }
    }
  }
  std::printf("\n\n%s", to_string(report.status).data());
  if (report.sweeps) std::printf(" after %s sweeps", std::to_string(*report.sweeps).c_str());
  std::printf(" in %.3g %s\n", seconds < 1 ? 1000 * seconds : seconds, seconds < 1 ? "ms" : "s");
  if (!report.reason.empty() && report.status != monro::status::converged)
    std::printf("Cause: %s.\n", report.reason.c_str());
  for (const auto& note : report.notes) std::puts(note.c_str());
  if (!report.unidentified.empty()) {
    std::puts("The model is the same all along an unidentified direction. Drop one of its terms.");
  }
  if (const auto text = advice(report); !text.empty()) std::puts(text.c_str());
}

void print_json(const fit_report& report, double seconds) {
  nlohmann::ordered_json object{{"status", to_string(report.status)}};
  const auto add = [&](const char* key, const auto& values) {
    if (!values.empty()) object[key] = values;
  };
  add("reason", report.reason);
  add("names", report.names);
  add("theta", report.theta);
  add("standard_error", report.standard_error);
  add("monte_carlo_error", report.monte_carlo_error);
  add("truth", report.truth);
  add("escape_direction", report.escape_direction);
  add("unidentified", report.unidentified);
  for (const auto& entry : report.extra) {
    std::visit([&](const auto& value) { object[entry.first] = value; }, entry.second);
  }
  if (report.steps) object["steps"] = *report.steps;
  if (report.moves) object["moves"] = *report.moves;
  if (report.sweeps) object["sweeps"] = *report.sweeps;
  object["seconds"] = seconds;
  add("advice", advice(report));
  std::puts(object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace).c_str());
}

}  // namespace support
