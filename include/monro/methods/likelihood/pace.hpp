#pragma once

#include <monro/length/exponential_kappa.hpp>
#include <monro/length/length_rule.hpp>
#include <monro/math/archive.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace monro::detail::likelihood {

/// The `AveragingLength` of a likelihood fit: a power of two, at least both κ(θ) and what the
/// measured mixing asks for, under the monotone rule. κ grows exponentially outside a ball, whose
/// size is that of its centre plus the Newton step from there, so that neither the units nor the
/// size of the data matter. The ball moves only when the chains respond to θ, as a trapped one
/// never does.
class pace {
 public:
  static constexpr std::uint64_t shortest = 32;

  std::uint64_t operator()(std::uint64_t n, const Eigen::VectorXd& theta) {
    double wanted = static_cast<double>(measured_);
    if (centre_.size() > 0) {
      const double size = norm(centre_) + norm(newton_step_) + 1;
      wanted = std::max(wanted, growth(norm(theta - centre_) / size));
    }
    return rule_(n, std::exp2(std::ceil(std::log2(wanted))));
  }

  void ask_for(std::uint64_t k) { measured_ = std::max(k, shortest); }

  void centre_on(const Eigen::VectorXd& theta, const Eigen::VectorXd& newton_step) {
    centre_ = theta;
    newton_step_ = newton_step;
  }

  /// Each component of θ is measured by the standard deviation of its statistic.
  void set_units(const Eigen::VectorXd& variances) { deviations_ = variances.cwiseSqrt(); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(rule_, measured_);
    archive_resized(archive, centre_, newton_step_, deviations_);
    require_sound(measured_ >= shortest && newton_step_.size() == centre_.size() &&
                      (centre_.size() == 0 || deviations_.size() == centre_.size()),
                  "the averaging length");
  }

 private:
  static constexpr exponential_growth growth{.k0 = shortest, .rate = 0.5, .radius = 8};

  [[nodiscard]] double norm(const Eigen::VectorXd& x) const {
    return x.cwiseProduct(deviations_).norm();
  }

  length_rule rule_;
  std::uint64_t measured_ = shortest;
  Eigen::VectorXd centre_;
  Eigen::VectorXd newton_step_;
  Eigen::VectorXd deviations_;
};

}  // namespace monro::detail::likelihood
