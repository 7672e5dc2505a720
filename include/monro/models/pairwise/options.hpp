#pragma once

#include <monro/core/result.hpp>
#include <monro/math/elementary.hpp>
#include <monro/models/pairwise/check.hpp>
#include <monro/models/pairwise/objective.hpp>

#include <Eigen/Core>

#include <cstdint>
#include <string>

namespace monro {

struct pairwise_options {
  /// `converged` means that both distances of a full-length `pairwise_check` are below this at
  /// their upper limits. At 0.17, an unlimited sample from the model has Pearson's r of 0.985 or
  /// more, unless the correlations are too weak to show in 10,000 rows.
  double tolerance = 0.17;
  pairwise_penalty penalty = {};
  Eigen::VectorXf start = {};  ///< By default that of independent sites.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 is all. The result is the same.
  /// The length of the training, in sweeps of each chain. With 0, the start is only checked.
  std::uint64_t max_sweeps = 12'000;
  /// The `limits`, in which a move is a sweep of one chain. Training stops in time for a last
  /// check.
  std::uint64_t max_moves = unlimited;
  double max_seconds = math::infinity;
  double max_bytes = 16e9;  ///< A fit that needs more is refused before it allocates.
};

struct pairwise_fit {
  monro::status status = monro::status::out_of_budget;
  Eigen::VectorXf theta = {};  ///< The best model that was checked, or with no check, the last.
  pairwise_check check = {};   ///< Of that model.
  std::uint64_t sweeps = 0;    ///< Of each trained chain.
  std::string reason = {};
  std::uint64_t steps = 0;
  std::uint64_t moves = 0;  ///< The sweeps of all the chains together, with those of the checks.
};

}  // namespace monro
