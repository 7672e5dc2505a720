#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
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
      sums_ = math::array(d, replicas);
      squares_ = sizes_ = math::array(d);
      moves_ = steps_ = 0;
    }
    const math::array mean = math::array(drifts.data(), d, replicas).row_means();
    double* const squares = squares_.column(0, d);
    for (Eigen::Index r = 0; r < replicas; ++r) {
      double* const sums = sums_.column(r, d);
      for (Eigen::Index i = 0; i < d; ++i) {
        const double deviation = drifts[r * d + i] - mean.data()[i];
        sums[i] += k * deviation;
        squares[i] += k * deviation * deviation;
      }
    }
    for (Eigen::Index i = 0; i < d; ++i) sizes_[i] += k * mean[i] * mean[i];
    moves_ += k;
    ++steps_;
  }

  /// Replicas that mix fail with about this probability. Differences of f that are under √rounding
  /// of its size are not counted.
  [[nodiscard]] bool holds(double level, double rounding = 0) const {
    return passes(level, rounding * sizes_);
  }
  /// The same, if a replica's mean may be so far from that of all in each component.
  [[nodiscard]] bool holds_beyond(double level, const math::array& negligible) const {
    return passes(level, moves_ * negligible.square());
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "sums squares sizes moves steps", sums_, squares_, sizes_,
                           moves_, steps_);
  }

 private:
  [[nodiscard]] bool passes(double level, const math::array& slack) const {
    if (steps_ < 2) return true;
    const auto replicas = static_cast<double>(sums_.cols());
    const math::array between = sums_.square() / moves_;
    const math::array within = (squares_ - between.row_sums()).max(0) / (replicas * (steps_ - 1));
    const double limit = math::student_quantile(level / 2 / static_cast<double>(sums_.size()),
                                                (replicas - 1) * (steps_ - 1));
    return (between <= limit * limit * within + slack).all();
  }

  math::array sums_;
  math::array squares_;
  math::array sizes_;
  double moves_ = 0;
  double steps_ = 0;
};

}  // namespace monro
