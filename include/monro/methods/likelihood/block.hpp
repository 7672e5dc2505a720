#pragma once

#include <monro/methods/likelihood/cloud.hpp>

#include <Eigen/Core>

#include <cstdint>

namespace monro::detail::likelihood {

/// What the replicas saw in one step, as z = T(x) − T(data). Replica 0 started at the data.
struct block {
  /// A column for each z kept, replica by replica. They are evenly spaced over its k sweeps, and
  /// their number stops growing with k.
  Eigen::MatrixXd samples;
  cloud free;              ///< The samples, spread over the model's symmetries.
  cloud clamped;           ///< Those of the clamped chains, if the model is partly observed.
  Eigen::MatrixXd scores;  ///< A column for each replica.
  std::uint64_t k = 0;
  double ridge = 0;

  [[nodiscard]] Eigen::Index replicas() const { return scores.cols(); }
  [[nodiscard]] Eigen::Index kept() const { return samples.cols() / replicas(); }
};

}  // namespace monro::detail::likelihood
