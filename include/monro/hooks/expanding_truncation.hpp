#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>

#include <Eigen/Core>

#include <cstdint>
#include <utility>

namespace monro {

/// Chen's expanding truncations: a θ that leaves a box about the start goes back to the start, and
/// the box grows. The run then stays in a bounded set without a bound on the root being known.
class expanding_truncation {
 public:
  expanding_truncation(Eigen::VectorXd start, Eigen::ArrayXd half_widths, double growth)
      : start_(std::move(start)),
        half_widths_(std::move(half_widths)),
        growth_(growth),
        escape_(Eigen::VectorXd::Zero(start_.size())) {
    detail::require(half_widths_.size() == start_.size() && (half_widths_ > 0).all(),
                    "a truncation needs a positive half-width for each component");
    detail::require(growth > 1, "a truncation's growth must be above 1, not ", growth);
  }

  bool project(Eigen::VectorXd& theta) {
    if (((theta - start_).array().abs() <= half_widths_).all()) return false;
    escape_ = theta - start_;
    theta = start_;
    half_widths_ *= growth_;
    ++count_;
    return true;
  }

  /// The truncations so far.
  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// Where θ stood at the last of them, less the start.
  [[nodiscard]] const Eigen::VectorXd& escape() const { return escape_; }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_value(archive, half_widths_, escape_, count_);
  }

 private:
  Eigen::VectorXd start_;
  Eigen::ArrayXd half_widths_;
  double growth_;
  Eigen::VectorXd escape_;
  std::uint64_t count_ = 0;
};

}  // namespace monro
