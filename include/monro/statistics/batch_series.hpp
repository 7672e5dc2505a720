#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>

namespace monro {

/// What a stationary series says of its mean, component by component. All are estimates.
struct series_summary {
  Eigen::ArrayXd mean;
  Eigen::ArrayXd error;            ///< The standard deviation of the mean,
  Eigen::ArrayXd degrees;          ///< its degrees of freedom, for Student's law,
  Eigen::ArrayXd skewness;         ///< and its skewness.
  Eigen::ArrayXd spread;           ///< The standard deviation of one value.
  Eigen::ArrayXd autocorrelation;  ///< Of successive batches.
  /// The length in relaxation times, which is twice the effective number of batches. A random walk
  /// of any length has about 6.
  Eigen::ArrayXd relaxations;

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_resized(archive, mean, error, degrees, skewness, spread, autocorrelation,
                            relaxations);
  }
};

/// A series of vectors in bounded memory, as the means of equal batches that merge in pairs.
///
/// The variance of the mean is the spectrum at 0. It is taken from the lowest cosines of the
/// batches after dividing out a first-order autoregression (Andrews and Monahan's prewhitening), so
/// it is right for batches of any length once the series is some tens of relaxation times long.
class batch_series {
 public:
  /// It holds from half of `capacity` batches to all of it.
  explicit batch_series(Eigen::Index dimension, Eigen::Index capacity = 128)
      : sums_(dimension, capacity), origin_(Eigen::ArrayXd::Zero(dimension)), squares_(origin_) {
    detail::require(capacity >= 4 && capacity % 2 == 0,
                    "a series needs an even capacity of at least 4, not ", capacity);
  }

  void clear() {
    count_ = 0;
    width_ = 1;
    squares_.setZero();
  }

  void add(const Eigen::VectorXd& x) {
    if (count_ == 0) origin_ = x;
    if (batches() == sums_.cols()) {
      for (Eigen::Index b = 0; b < sums_.cols() / 2; ++b) {
        sums_.col(b) = sums_.col(2 * b) + sums_.col(2 * b + 1);
      }
      width_ *= 2;
    }
    if (count_ % width_ == 0) sums_.col(batches()).setZero();
    sums_.col(batches()).array() += x.array() - origin_;
    squares_ += (x.array() - origin_).square();
    ++count_;
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] const Eigen::ArrayXd& first() const { return origin_; }
  [[nodiscard]] Eigen::Index batches() const { return static_cast<Eigen::Index>(count_ / width_); }

  [[nodiscard]] Eigen::ArrayXd mean() const { return origin_ + mean_from(0); }
  /// The mean of the later half of the batches, for a series that has yet to settle.
  [[nodiscard]] Eigen::ArrayXd late_mean() const { return origin_ + mean_from(batches() / 2); }

  /// Needs at least 2 values. Fewer degrees of freedom allow for a slow mode that the
  /// autoregression does not see under the fast ones.
  [[nodiscard]] series_summary summary(double most_degrees = math::infinity) const {
    detail::require(count_ >= 2, "a summary needs at least 2 values, not ", count_);
    const Eigen::MatrixXd x = deviations();
    series_summary found;
    const Eigen::ArrayXd offset = mean_from(0);
    found.mean = origin_ + offset;
    found.spread = (squares_ / static_cast<double>(count_) - offset.square()).max(0).sqrt();
    found.autocorrelation = autocorrelations(x);
    found.relaxations = relaxations(found.autocorrelation);
    const Eigen::ArrayXd rho = found.autocorrelation.max(0), squares = x.rowwise().squaredNorm();
    found.degrees = (found.relaxations / relaxations_per_cosine).min(most_degrees).floor().max(1);
    found.error = cosines(x, rho, found.degrees).rowwise().norm();

    Eigen::ArrayXd second = Eigen::ArrayXd::Zero(x.rows()), third = second;
    const Eigen::ArrayXd unit = (squares > 0).select(squares.rsqrt(), 0);  // or cubes overflow
    for (Eigen::Index b = 1; b < x.cols(); ++b) {
      const Eigen::ArrayXd innovation = unit * (x.col(b).array() - rho * x.col(b - 1).array());
      second += innovation.square();
      third += innovation.cube();
    }
    found.skewness = (second * second.sqrt() > 0).select(third / (second * second.sqrt()), 0);
    return found;
  }

  /// The `relaxations` of a weighted sum of the components, in which a slow mode that is spread
  /// thinly over them can stand out.
  [[nodiscard]] double relaxations_along(const Eigen::VectorXd& weights) const {
    return relaxations(autocorrelations(weights.transpose() * deviations()))[0];
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_value(archive, count_, width_, origin_, squares_);
    detail::require_sound(width_ > 0 && begun() <= static_cast<std::uint64_t>(sums_.cols()),
                          "the number of batches");
    detail::archive_block(archive, std::span(sums_.data(), begun() * sums_.rows()));
  }

 private:
  /// Up to this frequency the autoregression's spectrum falls by under 40%, so its errors matter
  /// little.
  static constexpr double relaxations_per_cosine = 4;

  [[nodiscard]] std::uint64_t begun() const { return count_ / width_ + (count_ % width_ > 0); }

  [[nodiscard]] Eigen::ArrayXd mean_from(Eigen::Index batch) const {
    const auto columns = static_cast<Eigen::Index>(begun()) - batch;
    return sums_.middleCols(batch, columns).rowwise().sum() /
           static_cast<double>(count_ - batch * width_);
  }

  // The deviations of the batch means, one to a column.
  [[nodiscard]] Eigen::MatrixXd deviations() const {
    Eigen::MatrixXd means = sums_.leftCols(batches()) / static_cast<double>(width_);
    const Eigen::VectorXd centre = means.rowwise().mean();
    means.colwise() -= centre;
    return means;
  }

  // Of each row, by von Neumann's ratio, which stays below 1.
  static Eigen::ArrayXd autocorrelations(const Eigen::MatrixXd& x) {
    Eigen::ArrayXd squares = x.col(0).array().square(), jumps = Eigen::ArrayXd::Zero(x.rows());
    for (Eigen::Index b = 1; b < x.cols(); ++b) {
      squares += x.col(b).array().square();
      jumps += (x.col(b) - x.col(b - 1)).array().square();
    }
    return (squares > 0).select(1 - jumps / (2 * squares), 0);
  }
  [[nodiscard]] Eigen::ArrayXd relaxations(const Eigen::ArrayXd& autocorrelation) const {
    const Eigen::ArrayXd rho = autocorrelation.max(0);
    return 2 * static_cast<double>(batches()) * (1 - rho) / (1 + rho);
  }

  // The first `degrees` cosine coefficients of each row, scaled so that their squares add up to the
  // variance of the mean.
  [[nodiscard]] Eigen::MatrixXd cosines(const Eigen::MatrixXd& x, const Eigen::ArrayXd& rho,
                                        const Eigen::ArrayXd& degrees) const {
    const auto n = static_cast<double>(x.cols());
    Eigen::MatrixXd basis(x.cols(), static_cast<Eigen::Index>(degrees.maxCoeff()));
    const auto frequency = [n](Eigen::Index j) {
      return std::numbers::pi * static_cast<double>(j + 1) / n;
    };
    for (Eigen::Index j = 0; j < basis.cols(); ++j) {
      const double twice = 2 * std::cos(frequency(j));
      double before = std::cos(frequency(j) / 2), now = before;
      for (double& value : basis.col(j)) {
        value = now;
        now = twice * now - before;
        before = value;
      }
    }
    Eigen::MatrixXd found = x * basis;
    const double batches_in_mean = static_cast<double>(count_) / static_cast<double>(width_);
    const Eigen::ArrayXd unit = 2 / (n * batches_in_mean * degrees * (1 - rho).square());
    for (Eigen::Index j = 0; j < found.cols(); ++j) {
      const Eigen::ArrayXd square = unit * (1 + rho * (rho - 2 * std::cos(frequency(j))));
      found.col(j).array() *= (degrees > static_cast<double>(j)).select(square.sqrt(), 0);
    }
    return found;
  }

  Eigen::MatrixXd sums_;  // of each batch, less the origin
  Eigen::ArrayXd origin_;
  Eigen::ArrayXd squares_;
  std::uint64_t count_ = 0;
  std::uint64_t width_ = 1;
};

}  // namespace monro
