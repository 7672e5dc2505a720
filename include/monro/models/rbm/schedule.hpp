#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/elementary.hpp>
#include <monro/models/rbm/assessment.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace monro::detail::restricted {

/// The gain, k and length of the stages, which the assessment at the end of each one sets. Time is
/// the sum of the gains, in units of the inverse curvature. Each stage doubles it, so that a lower
/// gain cannot pass for a likelihood that has levelled off.
struct schedule {
  std::uint64_t steps;  ///< Of the present stage.
  double gain = 1;
  std::uint64_t k = 1;
  double time = 0;
  double last_change = math::not_a_number;
  /// Bounds on the change in each of the last two stages; infinite for one that was not level.
  std::array<double, 2> level_changes = {math::infinity, math::infinity};

  [[nodiscard]] bool levelled_off(double tolerance) const {
    return level_changes[0] < tolerance && level_changes[1] < tolerance;
  }

  /// Plans the next stage from the average of the last one. Returns whether that was clearly worse
  /// than the best, in which case the stage is to be made again from there, with more care.
  bool update(const assessment& last, const assessment& best, double tolerance) {
    // The time by which the chains may trail θ.
    constexpr double longest_lag = 64;
    last_change = last.log_likelihood - best.log_likelihood;
    const double bound = std::abs(last_change) + last.margin(best);
    const bool is_level = bound < tolerance;
    level_changes = {level_changes[1], math::infinity};
    if (is_level) level_changes[1] = bound;
    if (last_change < -tolerance - last.margin(best)) {
      k *= 2;
      gain /= 2;
      steps *= 2;
      return true;
    }
    time += gain * static_cast<double>(steps);
    // The noise of too large a gain makes a plateau of its own.
    if (is_level) gain /= 2;
    if (gain * last.mixing.relaxation_time() > longest_lag * static_cast<double>(k)) k *= 2;
    steps = static_cast<std::uint64_t>(std::min(0x1p62, time / gain));
    return false;
  }

  void validate() const {
    require_sound(gain > 0 && k > 0 && steps > 0 && time >= 0, "the schedule of the stages");
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "steps gain k time last_change level_changes", steps, gain, k, time,
                   last_change, level_changes);
    validate();
  }
};

}  // namespace monro::detail::restricted
