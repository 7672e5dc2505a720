#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/matrices.hpp>
#include <monro/methods/solve/slope.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace monro::detail::solver {

/// Independent measurements of one matrix.
struct repeated {
  std::vector<MatrixXd> values;

  [[nodiscard]] MatrixXd mean() const {
    MatrixXd sum = values[0];
    for (std::size_t i = 1; i < values.size(); ++i) sum += values[i];
    return sum / static_cast<double>(values.size());
  }

  /// The variance of each entry of the mean.
  [[nodiscard]] MatrixXd variance() const {
    const MatrixXd middle = mean();
    const auto count = static_cast<double>(values.size());
    return map([&](const MatrixXd& x) -> MatrixXd { return (x - middle).cwiseAbs2(); }).mean() /
           (count > 1 ? count - 1 : 1);
  }

  template <class F>
  [[nodiscard]] repeated map(F f) const {
    repeated image;
    for (const MatrixXd& value : values) image.values.push_back(f(value));
    return image;
  }

  [[nodiscard]] repeated after(const MatrixXd& left) const {
    return map([&left](const MatrixXd& x) { return times(left, x); });
  }
};

/// Central differences of h along each axis, at its full length and at half of it.
struct differences {
  repeated secant;       ///< J · axes, as the full length shows it.
  repeated bend;         ///< What half the length adds to that: 0 for a quadratic h.
  repeated bow;          ///< The quadratic term of h at the full length.
  bool clipped = false;  ///< Whether an axis was shortened to stay where f is finite.

  /// Free of the cubic term of h, by Richardson's rule, and noisier.
  [[nodiscard]] repeated extrapolated() const {
    repeated sum = secant;
    for (std::size_t i = 0; i < sum.values.size(); ++i) sum.values[i] += 4.0 / 3 * bend.values[i];
    return sum;
  }
};

inline differences probe_along(field& source, const probing& request, MatrixXd& axes, int repeats) {
  const std::vector<MatrixXd> zeros(repeats, MatrixXd::Zero(axes.rows(), axes.cols()));
  differences found{{zeros}, {zeros}, {zeros}};
  for (int r = 0; r < repeats; ++r) {
    for (Index j = 0; j < axes.cols(); ++j) {
      for (int attempt = 0; attempt < 16; ++attempt) {
        const parts full = probe_both(source, request, axes.col(j));
        const parts half = probe_both(source, request, axes.col(j) / 2);
        if (std::isfinite(full.odd.squaredNorm() + half.odd.squaredNorm())) {
          found.secant.values[r].col(j) = full.odd;
          found.bend.values[r].col(j) = 2 * half.odd - full.odd;
          found.bow.values[r].col(j) = 4.0 / 3 * (full.even - half.even);
          break;
        }
        found.clipped = true;
        axes.col(j) /= 4;
        for (repeated* part : {&found.secant, &found.bend, &found.bow}) {
          for (MatrixXd& earlier : part->values) earlier.col(j) /= 4;
        }
      }
    }
    move_on(source, request);
  }
  return found;
}

/// How far an error E in J · axes spoils the error bars, given −J⁻¹E: the largest relative change
/// in the width of a component, to first order and at worst.
struct distortion {
  double first_order;
  double worst;
};

/// Independent measurements of J, weighted by their precision.
class pooled_jacobian {
 public:
  void add(const MatrixXd& jacobian, distortion error) {
    const double weight = 1 / (error.worst * error.worst + 1e-12);
    if (weight_ == 0) sum_.setZero(jacobian.rows(), jacobian.cols());
    sum_ += weight * jacobian;
    weight_ += weight;
    squares_.first_order += std::pow(weight * error.first_order, 2);
    squares_.worst += std::pow(weight * error.worst, 2);
  }

  [[nodiscard]] MatrixXd mean() const { return sum_ / weight_; }
  [[nodiscard]] distortion error() const {
    return {std::sqrt(squares_.first_order) / weight_, std::sqrt(squares_.worst) / weight_};
  }

  void serialize(any_archive& archive) {
    archive_resized(archive, sum_);
    archive(weight_, squares_.first_order, squares_.worst);
  }

 private:
  MatrixXd sum_;
  double weight_ = 0;
  distortion squares_{};
};

/// The distortions by the mean of the errors, and by the noise of that mean.
inline std::pair<distortion, distortion> distortions(const repeated& errors, const MatrixXd& axes) {
  const ArrayXd squares = axes.rowwise().squaredNorm().array().max(1e-300);
  const repeated along = errors.map([&](const MatrixXd& e) -> MatrixXd {
    return e.cwiseProduct(axes).rowwise().sum().array() / squares;
  });
  const auto worst = [&squares](const MatrixXd& squared_entries) {
    return std::sqrt((squared_entries.rowwise().sum().array() / squares).maxCoeff());
  };
  return {{along.mean().cwiseAbs().maxCoeff(), worst(errors.mean().cwiseAbs2())},
          {std::sqrt(along.variance().maxCoeff()), worst(errors.variance())}};
}

}  // namespace monro::detail::solver
