#pragma once

#include <Eigen/Core>

#include <iterator>
#include <vector>

namespace support {

/// The inverse of `values_of`.
inline Eigen::VectorXd vector_of(const std::vector<double>& values) {
  return Eigen::Map<const Eigen::VectorXd>(values.data(), std::ssize(values));
}

}  // namespace support
