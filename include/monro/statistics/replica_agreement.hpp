#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/quantiles.hpp>

#include <Eigen/Core>

#include <span>

namespace monro {

/// Tests whether replicas have the same mean of f, by an analysis of variance over the steps. They
/// share θ, so its motion cancels. Replicas that are correlated from step to step fail too.
class replica_agreement {
 public:
  /// Takes the d components of each replica's mean over k moves, one replica after another.
  void add(std::span<const double> drifts, Eigen::Index d, double k) {
    const Eigen::Index replicas = std::ssize(drifts) / d;
    if (replicas < 2) return;
    if (sums_.cols() != replicas) {
      sums_.setZero(d, replicas);
      squares_ = sizes_ = Eigen::ArrayXd::Zero(d);
      moves_ = steps_ = 0;
    }
    const Eigen::Map<const Eigen::ArrayXXd> own(drifts.data(), d, replicas);
    const Eigen::ArrayXd mean = own.rowwise().mean();
    for (Eigen::Index r = 0; r < replicas; ++r) {
      sums_.col(r) += k * (own.col(r) - mean);
      squares_ += k * (own.col(r) - mean).square();
    }
    sizes_ += k * mean.square();
    moves_ += k;
    ++steps_;
  }

  /// Replicas that mix fail with about this probability. Differences of f that are under √rounding
  /// of its size are not counted.
  [[nodiscard]] bool holds(double level, double rounding = 0) const {
    if (steps_ < 2) return true;
    const auto replicas = static_cast<double>(sums_.cols());
    const Eigen::ArrayXXd between = sums_.square() / moves_;
    const Eigen::ArrayXd within =
        (squares_ - between.rowwise().sum()).max(0) / (replicas * (steps_ - 1));
    const double limit = math::student_quantile(level / 2 / static_cast<double>(sums_.size()),
                                                (replicas - 1) * (steps_ - 1));
    return (between.rowwise().maxCoeff() <= limit * limit * within + rounding * sizes_).all();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_resized(archive, sums_, squares_, sizes_);
    archive(moves_, steps_);
  }

 private:
  Eigen::ArrayXXd sums_;
  Eigen::ArrayXd squares_;
  Eigen::ArrayXd sizes_;
  double moves_ = 0;
  double steps_ = 0;
};

}  // namespace monro
