#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/models/pairwise/schedule.hpp>

#include <bit>
#include <cstdint>

namespace monro::detail::pairwise {

/// Reads a solver that was saved in version 1 of the format into the parts of this one, from after
/// its `first` eight bytes to its end. A check in progress is left out, and soon falls due again.
template <class Archive, class Checks, class Chain, class Iterates, class Theta>
result<Theta> read_version_1(Archive& archive, std::uint64_t first, Checks& checks, Chain& chain,
                             Iterates& iterates, Theta& best) {
  const auto flag = [&archive] {
    std::uint8_t byte = 0;
    archive(byte);
    return byte != 0;
  };
  schedule& plan = checks.plan;
  plan.gain = std::bit_cast<double>(first);
  archive(plan.k, plan.group_size, plan.checked_at, plan.setbacks);
  plan.validate();
  flag();  // whether the best check passed, which it shows itself
  plan.inconclusive = flag();
  plan.mixes = flag();

  result<Theta> run{iterates.average()};
  Theta average = run.theta;
  double lag = 0, sweep_seconds = 0;
  archive_value(archive, plan.best, chain, run, average, lag, sweep_seconds);
  iterates.restart(average, lag);
  best.resize(plan.has_best() ? average.size() : 0);
  archive_value(archive, best);
  if (flag()) {
    checks.begin(1);
    archive(*checks.chains);
  }
  checks.chains.reset();
  archive(checks.rng);
  return run;
}

}  // namespace monro::detail::pairwise
