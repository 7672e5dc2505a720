#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/elementary.hpp>
#include <monro/models/rbm/agreement.hpp>
#include <monro/models/rbm/annealing.hpp>
#include <monro/models/rbm/exact.hpp>
#include <monro/models/rbm/free_energy.hpp>
#include <monro/parallel/thread_executor.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <utility>

namespace monro::detail::restricted {

class deadline {
 public:
  explicit deadline(double seconds = math::infinity, double spent = 0)
      : seconds_(seconds), before_(spent) {}

  [[nodiscard]] double spent() const {
    return before_ + std::chrono::duration<double>(clock::now() - opened_).count();
  }

  /// Whether this share of the time has passed.
  [[nodiscard]] bool past(double share) const { return spent() > share * seconds_; }

 private:
  using clock = std::chrono::steady_clock;

  double seconds_;
  double before_;
  clock::time_point opened_ = clock::now();
};

/// A machine, and what is known of it.
struct assessed {
  rbm machine;
  double log_likelihood = math::not_a_number;
  rbm_partition log_partition = {};
  rbm_mixing mixing = {};

  /// Two standard errors of the difference between the log-likelihoods.
  [[nodiscard]] double margin(const assessed& other) const {
    return 2 * std::hypot(log_partition.error, other.log_partition.error);
  }

  [[nodiscard]] bool beats(const assessed& other) const {
    return log_likelihood > other.log_likelihood + margin(other);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_value(archive, machine.theta);
    archive(log_likelihood, log_partition, mixing);
  }
};

/// Measures machines, each measurement at no more than half of `work`.
struct assessor {
  /// The largest `exact_cost` at which log Z is summed: 22 hidden units for 64 visible ones.
  static constexpr double exact_limit = 0x1p28;

  const rbm_data& data;
  std::uint64_t work;  ///< In sweeps of one block of chains.
  double wanted_error;
  std::uint64_t seed;
  thread_executor executor;
  deadline time;

  [[nodiscard]] assessed operator()(rbm machine) const {
    const layers model(machine);
    const rbm_partition log_z = exact_cost(machine) <= exact_limit
                                    ? rbm_partition{exact_log_partition(machine, executor), 0}
                                    : annealed(model);
    return {std::move(machine), mean_log_weight(model, data, executor) - log_z.value, log_z,
            mixing(model)};
  }

  /// `last`, unless `best` clearly beats it. Chains that disagreed then get this longer check.
  [[nodiscard]] assessed better(const assessed& best, assessed last) const {
    if (!best.beats(last)) return last;
    last = best;
    if (last.mixing.agrees()) return last;
    const rbm_mixing again = mixing(layers(best.machine));
    if (again.agrees() || again.sweeps > best.mixing.sweeps) last.mixing = again;
    return last;
  }

 private:
  [[nodiscard]] rbm_mixing mixing(const layers& model) const {
    const std::uint64_t most = std::max<std::uint64_t>(work / (4 * mixing_check::group_blocks), 16);
    return mixing_check(model, data, seed).run(most, executor, [this] { return time.past(1); });
  }

  // Each round has four times the temperatures of the last, so that one is at hand when time is up.
  [[nodiscard]] rbm_partition annealed(const layers& model) const {
    const annealing path(model, data);
    const std::uint64_t most = std::max<std::uint64_t>(work / (3 * annealing::blocks), 64);
    int rounds = 0;
    while (most >> (2 * rounds + 2) >= 8) ++rounds;
    rbm_partition found;
    for (; rounds >= 0 && !(found.error <= wanted_error); --rounds) {
      const auto expired = [&] { return found.temperatures > 0 && time.past(0.92); };
      const auto next = path.run(most >> 2 * rounds, seed + 1 + rounds, executor, expired);
      if (!next) break;
      found = *next;
    }
    return found;
  }
};

}  // namespace monro::detail::restricted
