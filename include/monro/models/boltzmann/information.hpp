#pragma once

#include <monro/math/array.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/statistics/observed_information.hpp>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include <cmath>
#include <cstddef>
#include <optional>
#include <utility>

namespace monro::detail::boltzmann {

/// The information in one row, as L Lᵀ. Far from the maximum the observed information need not be
/// positive, and the complete one then stands in. As a template, it is compiled where it is used.
template <class Matrix = Eigen::MatrixXd>
class factored_information {
  using array = math::array;

 public:
  /// The covariance in `parts` comes from so many states.
  factored_information(louis_information parts, double ridge, std::size_t states)
      : states_(static_cast<double>(states)), has_missing_(!parts.missing.empty()) {
    for (array::index i = 0; i < parts.complete.rows(); ++i)
      parts.complete(i, i) += ridge + least_variance();
    const bool positive = has_missing_ && factorise(parts.observed());
    if (!positive) factorise(parts.complete);
    is_observed_ = positive || !has_missing_;
    if (has_missing_) complete_ = std::move(parts.complete);
  }

  /// L⁻¹ x, and L⁻ᵀ x: the two together turn gradients into Newton steps.
  [[nodiscard]] array whiten(array x) const {
    Eigen::Map<Matrix> view(x.data(), x.rows(), x.cols());
    factor_.matrixL().solveInPlace(view);
    return x;
  }
  [[nodiscard]] array unwhiten(array x) const {
    Eigen::Map<Matrix> view(x.data(), x.rows(), x.cols());
    factor_.matrixU().solveInPlace(view);
    return x;
  }

  [[nodiscard]] bool is_observed() const { return is_observed_; }

  /// The diagonal of the inverse, if there were enough states for its roots to be good to about 2%.
  [[nodiscard]] std::optional<array> variances() const {
    const array::index d = factor_.rows();
    if (states_ < states_a_parameter * static_cast<double>(d)) return std::nullopt;
    array inverse_root = whiten(array(d, 1, 1).as_diagonal()), found(d);
    for (array::index j = 0; j < d; ++j) found[j] = inverse_root.col(j).square().sum();
    if (found.largest() * least_variance() > share_of_floor) return std::nullopt;
    if (!has_missing_) return found;
    // The observed information is a difference, with the noise of the complete one.
    const array exposed = deviations(unwhiten(std::move(inverse_root)), complete_).square();
    const double noise = (exposed / found).largest() * std::sqrt(noise_variance / states_);
    return noise <= relative_noise ? std::optional(found) : std::nullopt;
  }

 private:
  /// The inverse of a sample covariance is then about 3% too large,
  static constexpr double states_a_parameter = 32;
  /// and the floor may take as much away.
  static constexpr double share_of_floor = 0.03;
  /// Relative, of a variance from one state: 2 for a normal law, times 4 for the autocorrelation of
  /// the states and the noise of the completions.
  static constexpr double noise_variance = 8;
  /// Of a variance, which is twice that of a standard error.
  static constexpr double relative_noise = 0.04;

  // As if one state differed in each statistic, so that a rare one is never taken for a constant.
  [[nodiscard]] double least_variance() const { return 4 / states_; }

  bool factorise(const array& matrix) {
    const Eigen::Map<const Matrix> view(matrix.data(), matrix.rows(), matrix.cols());
    return factor_.compute(view).info() == Eigen::Success;
  }

  double states_;
  bool has_missing_;
  bool is_observed_ = false;
  array complete_;
  Eigen::LLT<Matrix> factor_;
};

}  // namespace monro::detail::boltzmann
