#pragma once

#include <monro/math/archive.hpp>
#include <monro/methods/euler/block.hpp>
#include <monro/methods/euler/moments.hpp>
#include <monro/methods/euler/result.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace monro::detail {

/// Paths, or pairs of paths, to simulate.
struct euler_job {
  std::uint64_t steps;
  std::uint64_t count;
  pairing pairs;

  friend bool operator==(const euler_job&, const euler_job&) = default;
};

struct payoff_tally {
  moments first;   ///< Of the paths themselves.
  moments second;  ///< Of their partners on the fine grid.
  moments
      combined;  ///< Of each antithetic pair's mean, each coupled pair's difference, or `first`.

  template <class Archive>
  void serialize(Archive& archive) {
    archive(first, second, combined);
  }
};

struct job_tally {
  std::vector<payoff_tally> payoffs;
  std::optional<euler_failure> failure = std::nullopt;
  /// In a coupled job: each component's mean of |X_0| + |X_N|, on the coarse and the fine grid.
  std::vector<std::array<double, 2>> sizes = {};
  /// Whether paths are still to be made: any, or after a failure any that come before it.
  bool stopped = false;

  /// The paths or pairs made.
  [[nodiscard]] std::uint64_t count() const {
    return static_cast<std::uint64_t>(payoffs[0].first.count);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(payoffs, sizes);
    archive_optional(archive, failure, [this] { failure.emplace(); });
  }
};

/// A job and how far it has got.
struct euler_pass {
  euler_job job{};
  /// One tally for each part of the job, or once it is finished their sum alone.
  std::vector<job_tally> parts;
  bool finished = false;

  [[nodiscard]] std::uint64_t count() const {
    std::uint64_t sum = 0;
    for (const job_tally& part : parts) sum += part.count();
    return sum;
  }

  /// Starts the job, or refuses a pass that was loaded from a run with other arguments.
  void open(const euler_job& wanted, std::size_t part_count, const job_tally& empty) {
    if (parts.empty()) *this = {wanted, std::vector(part_count, empty)};
    const auto fits = [&empty](const job_tally& part) {
      return part.payoffs.size() == empty.payoffs.size() && part.sizes.size() == empty.sizes.size();
    };
    require(job == wanted && parts.size() == (finished ? 1 : part_count) &&
                std::ranges::all_of(parts, fits) && count() <= job.count,
            "the saved paths belong to another run");
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_value(archive, job.steps, job.count, job.pairs, parts, finished);
  }
};

/// What a run has simulated. Its decisions depend on the tallies alone, so it goes on by starting
/// over and reading the finished passes back.
using euler_record = std::vector<euler_pass>;

}  // namespace monro::detail
