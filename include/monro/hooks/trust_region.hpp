#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>

#include <Eigen/Core>

#include <cstdint>
#include <utility>

namespace monro {

/// Shortens a drift that exceeds a radius in any component. Put it after the preconditioner.
class trust_region {
 public:
  /// A matrix preconditioner has aimed the drift, so the `whole` of it must shrink alike. With a
  /// diagonal one, `each` component can be cut without slowing the others.
  enum class shorten : std::uint8_t { whole, each };

  explicit trust_region(Eigen::ArrayXd radii, shorten what = shorten::whole)
      : radii_(std::move(radii)), what_(what) {
    detail::require((radii_ > 0).all(), "each trust radius must be positive");
  }

  void precondition(const Eigen::VectorXd& /*theta*/, Eigen::VectorXd& drift) {
    if ((drift.array().abs() <= radii_).all()) return;
    if (what_ == shorten::each) {
      shortened_ += (drift.array().abs() > radii_).cast<double>().mean();
      drift = drift.array().min(radii_).max(-radii_);
    } else {
      ++shortened_;
      drift /= (drift.array().abs() / radii_).maxCoeff();
    }
  }

  [[nodiscard]] const Eigen::ArrayXd& radii() const { return radii_; }
  /// The steps that it has shortened. One cut in some components counts as their share of a step.
  [[nodiscard]] double shortened() const { return shortened_; }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_value(archive, radii_, what_, shortened_);
  }

 private:
  Eigen::ArrayXd radii_;
  shorten what_;
  double shortened_ = 0;
};

}  // namespace monro
