#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/elementary.hpp>
#include <monro/models/rbm/assessment.hpp>
#include <monro/models/rbm/schedule.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>

namespace monro::detail::restricted {

/// Reads the start of a solver that was saved in version 1 of the format, from after its `first`
/// eight bytes. The chain, the run, the average and the start of the stage follow, as they are now.
template <class Archive>
void read_version_1(Archive& archive, std::uint64_t first, double tolerance, assessed_machine& best,
                    schedule& plan) {
  const std::span<float> theta = coefficients(best.machine.theta);
  std::memcpy(theta.data(), &first, sizeof first);
  archive_block(archive, theta.subspan(sizeof first / sizeof(float)));
  int level_stages = 0;
  archive(best.found, plan.gain, plan.k, plan.steps, plan.time, plan.last_change, level_stages);
  plan.validate();
  // It counted the stages that were level within its tolerance, which it did not save.
  if (!(std::abs(plan.last_change) < tolerance)) level_stages = 0;
  plan.level_changes.fill(math::infinity);
  std::fill_n(plan.level_changes.rbegin(), std::clamp(level_stages, 0, 2),
              std::nextafter(tolerance, 0));
  if (best.found.mixing.sweeps == 0) best.found.mixing = {};
}

}  // namespace monro::detail::restricted
