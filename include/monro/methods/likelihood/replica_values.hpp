#pragma once

#include <Eigen/Core>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace monro::detail::likelihood {

/// A tally that keeps the numbers of each replica, in the order of the replicas. They then reach
/// every process of a `SpreadingExecutor`, while the states stay where they are.
struct replica_values {
  std::vector<double> values;

  /// Room for this many more, all 0.
  double* extend(std::size_t count) {
    values.resize(values.size() + count);
    return values.data() + values.size() - count;
  }
  void operator+=(const replica_values& later) {
    values.insert(values.end(), later.values.begin(), later.values.end());
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(values);
  }
};

/// The part of a `SweepKernel` that hands such a tally on, in place of a drift.
struct keeps_replica_values {
  using tally_type = replica_values;

  std::span<const double> kept = {};  ///< Those of the last step, until the next.

  static tally_type empty_tally() { return {}; }
  void finish(const tally_type& tally, std::uint64_t /*count*/, Eigen::VectorXd& /*drift*/) {
    kept = tally.values;
  }
};

}  // namespace monro::detail::likelihood
