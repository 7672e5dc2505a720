#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/deferred.hpp>
#include <monro/models/pairwise/fresh_chains.hpp>
#include <monro/models/pairwise/schedule.hpp>
#include <monro/random/generator.hpp>

#include <cstdint>
#include <optional>

namespace monro::detail::pairwise {

/// The checks of a fit: what the past ones have decided, and the one in progress.
template <class Objective>
struct check_series {
  const Objective* objective;
  schedule plan;
  generator rng;
  std::optional<deferred_t<fresh_chains, Objective>> chains = std::nullopt;

  [[nodiscard]] std::uint64_t moves_a_stride() const {
    return fresh_chains::moves_a_stride(objective->data(), plan.group_size);
  }

  void begin(std::uint64_t stride) { chains.emplace(*objective, plan.group_size, stride, rng); }

  template <class Archive>
  void serialize(Archive& archive) {
    bool in_progress = chains.has_value();
    archive_fields(archive, "schedule in_progress", plan, in_progress);
    if (!in_progress) chains.reset();
    if (in_progress && (!chains || chains->group_size() != plan.group_size)) begin(1);
    if (in_progress) archive_fields(archive, "chains", *chains);
    archive_fields(archive, "rng", rng);  // after `begin`, which draws from it
  }
};

}  // namespace monro::detail::pairwise
