#pragma once

#include <monro/length/exponential_kappa.hpp>
#include <monro/length/length_rule.hpp>
#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/any_chain.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace monro::detail::solver {

/// The `AveragingLength` of the search: the measured mixing time, times the effort that the noise
/// calls for, times κ(θ), under the monotone rule. κ grows exponentially toward the edge of a box.
/// The box moves only when the chain responds to θ, as a trapped one never does.
class pace {
 public:
  /// A block is `span` windows long.
  explicit pace(double span) : span_(span) {}

  std::uint64_t operator()(std::uint64_t n, const VectorXd& theta) {
    const double kappa = centre_.size() > 0 ? growth(std::min(distance(theta), edge)) : 1;
    return rule_(n, span_ * std::round(std::max(mixing_time_ * effort_, floor_) * kappa));
  }

  [[nodiscard]] double mixing_time() const { return mixing_time_; }

  /// Takes the correlation of neighbouring windows of this length, and returns whether they were
  /// long enough. Only a chain that is on its way may be found faster than before.
  bool hear(double correlation, double window, bool travelling) {
    if (correlation > 0.3) {
      mixing_time_ = std::max(mixing_time_, window * (correlation > 0.7 ? 4 : 2));
      effort_ = 1;
      return false;
    }
    if (travelling && correlation < 0.1 && effort_ == 1) {
      mixing_time_ = std::max(mixing_time_ / 2, least_time_);
    }
    return true;
  }

  /// The chain is known to be at least this slow, whatever its windows show.
  void insist_on(double mixing_time) {
    mixing_time_ = least_time_ = std::max(mixing_time, mixing_time_);
    effort_ = 1;
  }

  void try_harder() { effort_ = 2 * std::max(effort_, floor_ / mixing_time_); }
  void ease_off() { effort_ = std::max(effort_ / 2, 1.0); }
  /// Lengthens the shortest window for good.
  void raise_floor(double factor) { floor_ *= factor; }
  void relax() { effort_ = 1; }

  void set_box(const VectorXd& centre, const ArrayXd& sizes) {
    centre_ = centre;
    sizes_ = sizes;
  }
  [[nodiscard]] const ArrayXd& sizes() const { return sizes_; }
  [[nodiscard]] bool outside(const VectorXd& theta) const {
    return centre_.size() > 0 && distance(theta) > edge;
  }

  void serialize(any_archive& archive) {
    archive(rule_, mixing_time_, least_time_, effort_, floor_);
    archive_resized(archive, centre_, sizes_);
  }

 private:
  static constexpr exponential_growth growth{.k0 = 1, .rate = 0.25, .radius = 8};
  static constexpr double edge = 16;

  [[nodiscard]] double distance(const VectorXd& theta) const {
    return ((theta - centre_).array().abs() / sizes_).maxCoeff();
  }

  double span_;
  length_rule rule_{monotone_rule{.reset_power = 1.2}};
  double mixing_time_ = 1;
  double least_time_ = 1;
  double effort_ = 1;
  double floor_ = 1;
  VectorXd centre_;
  ArrayXd sizes_;
};

}  // namespace monro::detail::solver
