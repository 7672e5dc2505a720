#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/require.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstdint>
#include <utility>

namespace monro {

/// Shortens a drift that exceeds a radius in any component. Put it after the preconditioner.
class trust_region {
 public:
  /// A matrix preconditioner has aimed the drift, so the `whole` of it must shrink alike. With a
  /// diagonal one, `each` component can be cut without slowing the others.
  enum class shorten : std::uint8_t { whole, each };

  explicit trust_region(math::array radii, shorten what = shorten::whole)
      : radii_(std::move(radii)), what_(what) {
    detail::require((radii_ > 0).all(), "each trust radius must be positive");
  }

  void precondition(const Eigen::VectorXd& /*theta*/, Eigen::VectorXd& drift) {
    const double* const radius = radii_.column(0, drift.size());
    Eigen::Index outside = 0;
    for (Eigen::Index i = 0; i < drift.size(); ++i) outside += !(std::abs(drift[i]) <= radius[i]);
    if (outside == 0) return;
    const math::array full = drift;
    if (what_ == shorten::each) {
      shortened_ += static_cast<double>(outside) / static_cast<double>(drift.size());
      drift = full.min(radii_).max(-radii_).vector();
    } else {
      ++shortened_;
      drift = (full / (full.abs() / radii_).largest()).vector();
    }
  }

  [[nodiscard]] const math::array& radii() const { return radii_; }
  /// The steps that it has shortened. One cut in some components counts as their share of a step.
  [[nodiscard]] double shortened() const { return shortened_; }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "radii what shortened", radii_, what_, shortened_);
  }

 private:
  math::array radii_;
  shorten what_;
  double shortened_ = 0;
};

}  // namespace monro
