#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstdint>
#include <utility>

namespace monro::detail::pairwise {

/// An observer with a running average of θ in which the m-th sweep weighs about m⁵. Unlike
/// `polyak_average` it stays in float, which is enough for the steps of such a fit and half the
/// size.
class recent_average {
 public:
  explicit recent_average(Eigen::VectorXf start) : value_(std::move(start)) {}

  void observe(const step<Eigen::VectorXf>& taken) {
    const double share = 6 / (static_cast<double>(taken.moves) / static_cast<double>(taken.k) + 5);
    value_ += static_cast<float>(share) * (taken.theta - value_);
    lag_ = (1 - share) * (lag_ + taken.gain);
  }

  void restart(const Eigen::VectorXf& theta) {
    value_ = theta;
    lag_ = 0;
  }

  [[nodiscard]] const Eigen::VectorXf& value() const { return value_; }

  /// The size of the recent mean drift of the last `count` components, as θ's lead shows it.
  [[nodiscard]] double recent_drift(const Eigen::VectorXf& theta, Eigen::Index count) const {
    return lag_ > 0 ? (theta - value_).tail(count).norm() / lag_ : 0;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_value(archive, value_, lag_);
  }

 private:
  Eigen::VectorXf value_;
  double lag_ = 0;  // the sum of gains by which the average trails θ
};

}  // namespace monro::detail::pairwise
