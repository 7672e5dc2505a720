#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/models/pairwise/check.hpp>
#include <monro/models/pairwise/fresh_chains.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace monro::detail::pairwise {

/// When a fit is checked, and what follows from the checks: the gain, k, and when to end.
struct schedule {
  /// The least training between two checks, in sweeps.
  static constexpr std::uint64_t shortest_interval = 128;
  /// After this many checks in a row with no better model, the gain is too small to find one.
  static constexpr std::uint32_t most_setbacks = 3;

  double tolerance;
  std::size_t sites;
  double gain;
  std::uint64_t k = 1;
  std::uint64_t group_size = state_table::packet;  ///< Of the next check.
  std::uint64_t checked_at = 0;                    ///< The sweeps of training at the last.
  std::uint32_t setbacks = 0;                      ///< The checks since the best.
  bool inconclusive = false;  ///< Whether the last model might pass with larger groups.
  bool mixes = true;          ///< Whether no check has found slow mixing.
  pairwise_check best = {};

  [[nodiscard]] bool has_best() const { return best.sweeps > 0; }
  [[nodiscard]] bool is_over() const { return passes(best) || setbacks >= most_setbacks; }

  /// The status of a fit that ends now.
  [[nodiscard]] status outcome() const {
    return passes(best) ? status::converged : mixes ? status::out_of_budget : status::not_mixing;
  }

  /// Checks come each time the training has grown by half, since a model can lose its mixing as it
  /// learns. The first waits until it costs less than the training, unless the trained chains look
  /// well within the tolerance: `trained_error()` says how they look.
  template <class Error>
  [[nodiscard]] bool check_is_due(std::uint64_t steps, std::uint64_t sweeps,
                                  Error trained_error) const {
    constexpr std::uint64_t worth_a_check = 768;  // sweeps, at 1.5 times its cost
    constexpr std::uint64_t look_every = 16;      // steps, since a look reads all of θ
    constexpr double promising = 0.85;            // of the tolerance; the rest is for the margin
    if (sweeps - checked_at < std::max(shortest_interval, checked_at / 2)) return false;
    return sweeps >= worth_a_check ||
           (steps % look_every == 0 && trained_error() <= promising * tolerance);
  }

  /// Takes in a check after `sweeps` of training. Returns whether its model is the best so far. If
  /// not, the fit goes back to the best with a smaller gain.
  bool update(const pairwise_check& found, std::uint64_t sweeps, double trained_error) {
    constexpr double gain_cut = 3;
    checked_at = sweeps;
    if (is_full(found) && mixes_slowly(found, trained_error)) {
      mixes = false;
      // Counting costs half a sweep, so the first rise is cheaper than the later ones.
      k *= k == 1 ? 4 : 2;
    }
    const bool grows = is_imprecise(found) && can_grow(group_size);
    if (grows) group_size *= 2;
    inconclusive = grows && is_full(found) &&
                   std::max(found.error.lower, found.disagreement.lower) <= tolerance;

    if (passes(found) || inconclusive || found.sweeps > best.sweeps ||
        found.error.estimate < best.error.estimate) {
      best = found;
      setbacks = 0;
      return true;
    }
    ++setbacks;
    gain /= gain_cut;
    return false;
  }

  void validate() const {
    require_sound(group_size > 0 && can_grow(group_size / 2), "the size of a check");
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "gain k group_size checked_at setbacks inconclusive mixes best", gain,
                   k, group_size, checked_at, setbacks, inconclusive, mixes, best);
    validate();
  }

 private:
  static bool is_full(const pairwise_check& found) { return found.sweeps >= full_check_sweeps; }

  [[nodiscard]] bool passes(const pairwise_check& found) const {
    return is_full(found) && std::max(found.error.upper, found.disagreement.upper) <= tolerance;
  }

  // Either the two kinds of start are apart, or the trained chains look better than fresh ones,
  // which shows that the steps push them about faster than they mix.
  [[nodiscard]] bool mixes_slowly(const pairwise_check& found, double trained_error) const {
    constexpr double slack = 1.2;  // since the trained error is rough, and has no limits
    return found.disagreement.lower > tolerance / 2 ||
           (trained_error > 0 && found.error.lower > std::max(slack * trained_error, tolerance));
  }

  // The error ranks the models, so it needs narrower limits than the disagreement.
  [[nodiscard]] bool is_imprecise(const pairwise_check& found) const {
    constexpr double widest_error = 0.25;  // of the tolerance
    return found.error.upper - found.error.lower > widest_error * tolerance ||
           found.disagreement.upper - found.disagreement.lower > tolerance;
  }

  // `require_pairwise_memory` allows for groups of 256 chains. A small model may have larger ones.
  [[nodiscard]] bool can_grow(std::uint64_t size) const {
    constexpr std::uint64_t budgeted_size = 256, few_cells = 8192;
    return size < budgeted_size || size <= few_cells / sites;
  }
};

}  // namespace monro::detail::pairwise
