#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/math/require.hpp>
#include <monro/statistics/batch_sums.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>

namespace monro {

/// What a stationary series says of its mean, component by component. All are estimates.
struct series_summary {
  math::array mean;
  math::array error;            ///< The standard deviation of the mean,
  math::array degrees;          ///< its degrees of freedom, for Student's law,
  math::array skewness;         ///< and its skewness.
  math::array spread;           ///< The standard deviation of one value.
  math::array autocorrelation;  ///< Of successive batches.
  /// The length in relaxation times, which is twice the effective number of batches. A random walk
  /// of any length has about 6.
  math::array relaxations;

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive,
                           "mean error degrees skewness spread autocorrelation relaxations", mean,
                           error, degrees, skewness, spread, autocorrelation, relaxations);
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
      : store_(dimension, capacity), origin_(dimension), squares_(origin_) {}

  void clear() {
    store_.clear();
    squares_ = math::array(store_.sums().rows());
  }

  void add(const Eigen::VectorXd& x) {
    const Eigen::Index d = x.size();
    detail::require(d == store_.sums().rows(), "the series has ", store_.sums().rows(),
                    " components and the value has ", d);
    if (store_.begun() == 0) origin_ = x;
    store_.make_room();
    double *const sums = store_.open(), *const squares = squares_.column(0, d);
    const double* const origin = origin_.column(0, d);
    for (Eigen::Index i = 0; i < d; ++i) {
      const double offset = x[i] - origin[i];
      sums[i] += offset;
      squares[i] += offset * offset;
    }
    store_.close();
  }

  [[nodiscard]] std::uint64_t count() const { return store_.count(); }
  [[nodiscard]] const math::array& first() const { return origin_; }
  [[nodiscard]] Eigen::Index batches() const { return store_.batches(); }

  [[nodiscard]] math::array mean() const { return origin_ + mean_from(0); }
  /// The mean of the later half of the batches, for a series that has yet to settle.
  [[nodiscard]] math::array late_mean() const { return origin_ + mean_from(batches() / 2); }

  /// Needs at least 2 values. Fewer degrees of freedom allow for a slow mode that the
  /// autoregression does not see under the fast ones.
  [[nodiscard]] series_summary summary(double most_degrees = math::infinity) const {
    detail::require(count() >= 2, "a summary needs at least 2 values, not ", count());
    const math::array x = deviations();
    series_summary found;
    const math::array offset = mean_from(0);
    found.mean = origin_ + offset;
    found.spread = (squares_ / static_cast<double>(count()) - offset.square()).max(0).sqrt();
    found.autocorrelation = autocorrelations(x);
    found.relaxations = relaxations(found.autocorrelation);
    const math::array rho = found.autocorrelation.max(0), squares = row_squares(x);
    found.degrees =
        (found.relaxations / relaxations_per_cosine).min(most_degrees).map([](double n) {
          return n > 1 ? std::floor(n) : 1;
        });
    found.error = row_squares(cosines(x, rho, found.degrees)).sqrt();

    math::array second(x.rows()), third = second;
    const math::array unit = (squares > 0).select(1 / squares.sqrt(), 0);  // or cubes overflow
    for (Eigen::Index b = 1; b < x.cols(); ++b) {
      for (Eigen::Index i = 0; i < x.rows(); ++i) {
        const double innovation = unit[i] * (x(i, b) - rho[i] * x(i, b - 1));
        second[i] += innovation * innovation;
        third[i] += innovation * innovation * innovation;
      }
    }
    found.skewness = (second * second.sqrt() > 0).select(third / (second * second.sqrt()), 0);
    return found;
  }

  /// The `relaxations` of a weighted sum of the components, in which a slow mode that is spread
  /// thinly over them can stand out.
  [[nodiscard]] double relaxations_along(const math::array& weights) const {
    return relaxations(autocorrelations(times(weights.transpose(), deviations())))[0];
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "batches origin squares", store_, origin_, squares_);
  }

 private:
  /// Up to this frequency the autoregression's spectrum falls by under 40%, so its errors matter
  /// little.
  static constexpr double relaxations_per_cosine = 4;

  [[nodiscard]] math::array mean_from(Eigen::Index batch) const {
    return store_.sums().col(batch, store_.begun() - batch).row_sums() /
           static_cast<double>(count() - batch * store_.width());
  }

  // The deviations of the batch means, one to a column.
  [[nodiscard]] math::array deviations() const {
    math::array means = store_.sums().col(0, batches());
    const math::array centre = means.row_means();
    for (Eigen::Index b = 0; b < means.cols(); ++b)
      means.set_block(0, b, (means.col(b) - centre) / static_cast<double>(store_.width()));
    return means;
  }

  // Of x, or of the jumps from each of its columns to the next.
  [[gnu::noinline]] static math::array row_squares(const math::array& x, bool of_jumps = false) {
    const Eigen::Index d = x.rows(), lag = of_jumps ? 1 : 0;
    math::array sums(d);
    for (Eigen::Index b = lag; b < x.cols(); ++b) {
      const double *const now = x.column(b, d), *const before = x.column(b - lag, d);
      for (Eigen::Index i = 0; i < d; ++i) {
        const double value = of_jumps ? now[i] - before[i] : now[i];
        sums.data()[i] += value * value;
      }
    }
    return sums;
  }

  // Of each row, by von Neumann's ratio, which stays below 1.
  static math::array autocorrelations(const math::array& x) {
    const math::array squares = row_squares(x);
    return (squares > 0).select(1 - row_squares(x, true) / (2 * squares), 0);
  }
  [[nodiscard]] math::array relaxations(const math::array& autocorrelation) const {
    const math::array rho = autocorrelation.max(0);
    return 2 * static_cast<double>(batches()) * (1 - rho) / (1 + rho);
  }

  // The first `degrees` cosine coefficients of each row, scaled so that their squares add up to the
  // variance of the mean.
  [[nodiscard]] math::array cosines(const math::array& x, const math::array& rho,
                                    const math::array& degrees) const {
    const auto n = static_cast<double>(x.cols());
    math::array basis(x.cols(), static_cast<Eigen::Index>(degrees.largest()));
    const auto frequency = [n](Eigen::Index j) {
      return std::numbers::pi * static_cast<double>(j + 1) / n;
    };
    for (Eigen::Index j = 0; j < basis.cols(); ++j) {
      const double twice = 2 * std::cos(frequency(j));
      double before = std::cos(frequency(j) / 2), now = before;
      for (double& value : std::span(basis.column(j, x.cols()), x.cols())) {
        value = now;
        now = twice * now - before;
        before = value;
      }
    }
    math::array found = times(x, basis);
    const double batches_in_mean =
        static_cast<double>(count()) / static_cast<double>(store_.width());
    const math::array unit = 2 / (n * batches_in_mean * degrees * (1 - rho).square());
    for (Eigen::Index j = 0; j < found.cols(); ++j) {
      const math::array square = unit * (1 + rho * (rho - 2 * std::cos(frequency(j))));
      found.set_block(0, j,
                      found.col(j) * (degrees > static_cast<double>(j)).select(square.sqrt(), 0));
    }
    return found;
  }

  batch_sums store_;  // of the values less the origin
  math::array origin_;
  math::array squares_;
};

}  // namespace monro
