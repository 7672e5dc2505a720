#pragma once

#include <compare>
#include <cstddef>
#include <string>
#include <vector>

namespace support {

/// The concentrations measured in one subject after a single dose at time 0.
struct subject {
  struct sample {
    double time;
    double concentration;

    // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 of the defaulted comparison
    auto operator<=>(const sample&) const = default;
  };

  double amount = 0;  ///< Dose × weight.
  std::vector<sample> samples;
};

struct study {
  std::vector<subject> subjects;
  std::size_t missing = 0;  ///< Rows left out for an empty or NA concentration, or an MDV of 1.
};

/// Reads a table with the columns Subject, Wt, Dose, Time and conc, in any order and letter case.
/// The result does not depend on the order of the rows. Throws `bad_input`.
study read_study(const std::string& file);

}  // namespace support
