#pragma once

#include <monro/models/boltzmann/options.hpp>
#include <monro/models/pairwise.hpp>

namespace monro {

/// The options under which a `pairwise_solver` stands in for the fit of a Boltzmann machine that is
/// too large for standard errors. Its tolerance changes from its own default in the same ratio, and
/// it keeps its pseudocount, without which a pair of values that never occurs would have no finite
/// coupling. `max_sweeps` bounds its training alone, and `max_moves` its checks too.
inline pairwise_options pairwise_options_for(const boltzmann_options& given) {
  constexpr double cells_of_a_coupling = 4;
  pairwise_options options;
  options.tolerance *= given.tolerance / boltzmann_options::usual_tolerance;
  options.penalty.ridge = given.ridge / cells_of_a_coupling;
  options.seed = given.seed;
  options.threads = given.threads;
  if (const auto budget = given.max_moves ? given.max_moves : given.max_sweeps) {
    options.max_sweeps = *budget / pairwise_solver::chains;  // so that training may use all of it
  }
  if (given.max_moves) options.max_moves = *given.max_moves;
  options.max_seconds = given.max_seconds;
  return options;
}

}  // namespace monro
