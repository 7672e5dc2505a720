#pragma once

#include <monro/length/exponential_kappa.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/require.hpp>

#include <algorithm>
#include <utility>

namespace monro {

/// A κ for `adaptive_length`: the larger of a measured length and of one that grows exponentially
/// outside a ball. Distances are in units of ‖centre‖ + ‖step‖ + 1, so the scale of the problem
/// does not matter. Move the centre only when the chains have responded to θ: a trapped chain never
/// does, and its k then grows as the convergence theorems need, though it shows no mixing time.
class recentred_kappa {
 public:
  explicit recentred_kappa(exponential_growth growth)
      : growth_(exponential_kappa(growth).growth()) {}
  /// A ball so wide, and a growth so slow, that a search whose chains respond never meets them.
  explicit recentred_kappa(double k0 = 1) : recentred_kappa({.k0 = k0, .rate = 0.5, .radius = 8}) {}

  /// Before it has a centre, this does not depend on θ.
  double operator()(const math::array& theta) const {
    if (centre_.empty()) return std::max(measured_, growth_.k0);
    const double unit = norm(centre_) + norm(step_) + 1;
    return std::max(measured_, growth_(norm(theta - centre_) / unit));
  }

  /// The moves that the mixing or the precision has been found to need.
  void set_measured(double moves) { measured_ = moves; }
  [[nodiscard]] double measured() const { return measured_; }

  /// `step` leads from θ to where the root is thought to be.
  void centre_on(math::array theta, math::array step) {
    centre_ = std::move(theta);
    step_ = std::move(step);
  }

  /// The norm multiplies each component by its weight, which is 1 at first. In an exponential
  /// family, take the standard deviation of its statistic.
  void set_weights(math::array weights) { weights_ = std::move(weights); }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "measured centre step weights", measured_, centre_, step_,
                           weights_);
  }

 private:
  [[nodiscard]] double norm(const math::array& x) const { return (x * weights_).norm(); }

  exponential_growth growth_;
  double measured_ = 1;
  math::array centre_;
  math::array step_;
  math::array weights_ = math::array(1, 1, 1);
};

}  // namespace monro
