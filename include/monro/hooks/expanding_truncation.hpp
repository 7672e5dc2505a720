#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/require.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstdint>
#include <utility>

namespace monro {

/// Chen's expanding truncations: a θ that leaves a box about the start goes back to the start, and
/// the box grows. The run then stays in a bounded set without a bound on the root being known.
class expanding_truncation {
 public:
  expanding_truncation(math::array start, math::array half_widths, double growth)
      : start_(std::move(start)),
        half_widths_(std::move(half_widths)),
        growth_(growth),
        escape_(start_.size()) {
    detail::require(half_widths_.size() == start_.size() && (half_widths_ > 0).all(),
                    "a truncation needs a positive half-width for each component");
    detail::require(growth > 1, "a truncation's growth must be above 1, not ", growth);
  }

  bool project(Eigen::VectorXd& theta) {
    const Eigen::Index d = theta.size();
    const double *const centre = start_.column(0, d), *const width = half_widths_.column(0, d);
    Eigen::Index inside = 0;
    for (Eigen::Index i = 0; i < d; ++i) inside += std::abs(theta[i] - centre[i]) <= width[i];
    if (inside == d) return false;
    escape_ = math::array(theta) - start_;
    theta = start_.vector();
    half_widths_ *= growth_;
    ++count_;
    return true;
  }

  /// The truncations so far.
  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// Where θ stood at the last of them, less the start.
  [[nodiscard]] const math::array& escape() const { return escape_; }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "half_widths escape count", half_widths_, escape_, count_);
  }

 private:
  math::array start_;
  math::array half_widths_;
  double growth_;
  math::array escape_;
  std::uint64_t count_ = 0;
};

}  // namespace monro
