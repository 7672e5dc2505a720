#pragma once

#include <monro/math/quantiles.hpp>
#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/any_chain.hpp>

#include <Eigen/Core>

#include <vector>

namespace monro::detail::solver {

/// Tests whether replicas have the same mean of f. They share θ, so its motion cancels.
class agreement {
 public:
  /// Takes the d components of each replica's mean over k moves.
  void add(const std::vector<double>& drifts, Index d, double k) {
    const Index replicas = std::ssize(drifts) / d;
    if (replicas < 2) return;
    if (steps_ == 0) {
      sums_.setZero(d, replicas);
      squares_ = sizes_ = ArrayXd::Zero(d);
    }
    const Eigen::Map<const Eigen::ArrayXXd> own(drifts.data(), d, replicas);
    const ArrayXd mean = own.rowwise().mean();
    sums_ += k * (own.colwise() - mean);
    squares_ += k * (own.colwise() - mean).square().rowwise().sum();
    sizes_ += k * mean.square();
    moves_ += k;
    ++steps_;
  }

  /// Replicas that mix fail about once in 10,000 tests.
  [[nodiscard]] bool holds(double epsilon) const {
    if (steps_ < 2) return true;
    const auto replicas = static_cast<double>(sums_.cols());
    const Eigen::ArrayXXd between = sums_.square() / moves_;
    const ArrayXd within = (squares_ - between.rowwise().sum()).max(0) / (replicas * (steps_ - 1));
    const double limit = math::student_quantile(0.00005 / static_cast<double>(sums_.size()),
                                                (replicas - 1) * (steps_ - 1));
    return (between.rowwise().maxCoeff() <= limit * limit * within + epsilon * sizes_).all();
  }

  void serialize(any_archive& archive) {
    archive_resized(archive, sums_, squares_, sizes_);
    archive(moves_, steps_);
  }

 private:
  Eigen::ArrayXXd sums_;
  ArrayXd squares_;
  ArrayXd sizes_;
  double moves_ = 0;
  double steps_ = 0;
};

}  // namespace monro::detail::solver
