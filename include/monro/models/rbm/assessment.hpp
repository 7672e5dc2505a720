#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/deferred.hpp>
#include <monro/math/elementary.hpp>
#include <monro/models/rbm/agreement.hpp>
#include <monro/models/rbm/annealing.hpp>
#include <monro/models/rbm/check_budget.hpp>
#include <monro/models/rbm/exact.hpp>
#include <monro/models/rbm/free_energy.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

namespace monro::detail::restricted {

/// Training stops at this share of either limit. The rest is for assessing the last average: up to
/// the second share for its log Z, and then for its mixing.
inline constexpr double training_share = 0.8;
inline constexpr double annealing_share = 0.92;

/// What is known of a machine.
struct assessment {
  double log_likelihood = math::not_a_number;
  rbm_partition log_partition = {};
  rbm_mixing mixing = {};

  [[nodiscard]] bool is_made() const { return !std::isnan(log_likelihood); }

  /// Two standard errors of the difference between the log-likelihoods.
  [[nodiscard]] double margin(const assessment& other) const {
    return 2 * std::hypot(log_partition.error, other.log_partition.error);
  }

  [[nodiscard]] bool beats(const assessment& other) const {
    return other.is_made() ? log_likelihood > other.log_likelihood + margin(other) : is_made();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "log_likelihood log_partition mixing", log_likelihood, log_partition,
                   mixing);
  }
};

struct assessed_machine {
  rbm machine;
  assessment found = {};

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "theta assessment", machine.theta, found);
  }
};

/// Measures machines, each measurement at no more than half of `work`.
template <Executor E>
struct assessor {
  /// The largest `exact_cost` at which log Z is summed: 22 hidden units for 64 visible ones.
  static constexpr double exact_limit = 0x1p28;

  const rbm_data& data;
  std::uint64_t work;  ///< In sweeps of one block of chains.
  double wanted_error;
  std::uint64_t seed;
  const E& executor;
  check_budget budget;

  [[nodiscard]] assessment operator()(const rbm& machine) {
    const layers model(machine);
    const rbm_partition log_z = exact_cost(machine) <= exact_limit
                                    ? rbm_partition{exact_log_partition(machine, executor), 0}
                                    : annealed(model);
    return {mean_log_weight(model, data, executor) - log_z.value, log_z, mixing(model)};
  }

  /// `last`, unless `best` clearly beats it. Chains that disagreed then get this longer check.
  [[nodiscard]] assessed_machine better(const assessed_machine& best, assessed_machine last) {
    if (!best.found.beats(last.found)) return last;
    last = best;
    if (best.found.mixing.agrees()) return last;
    const rbm_mixing again = mixing(layers(best.machine));
    if (again.agrees() || again.sweeps > best.found.mixing.sweeps) last.found.mixing = again;
    return last;
  }

 private:
  [[nodiscard]] rbm_mixing mixing(const layers& model) {
    using check = mixing_check<deferred_t<Eigen::ArrayXXf, E>>;
    constexpr std::uint64_t least_sweeps = 16;  // in which a barely trained machine mixes
    const std::uint64_t most = std::max(work / 2 / check::blocks, least_sweeps);
    return check(model, data, seed).run(most, executor, budget);
  }

  // Each round has four times the temperatures of the last, so that one is at hand at a limit. All
  // together cost 4/3 of the longest.
  [[nodiscard]] rbm_partition annealed(const layers& model) {
    using path = annealing<deferred_t<Eigen::ArrayXd, E>>;
    constexpr std::uint64_t shortest_round = 8, least_longest_round = 64;  // in temperatures
    const std::uint64_t most = std::max(work / (3 * path::blocks), least_longest_round);
    int rounds = 0;
    while (most >> (2 * rounds + 2) >= shortest_round) ++rounds;
    const path runs(model, data);
    rbm_partition found;
    for (; rounds >= 0 && !(found.error <= wanted_error); --rounds) {
      const double share = found.temperatures > 0 ? annealing_share : check_budget::essential;
      const auto next = runs.run(most >> 2 * rounds, seed + 1 + rounds, executor, budget, share);
      if (!next) break;
      found = *next;
    }
    return found;
  }
};

}  // namespace monro::detail::restricted
