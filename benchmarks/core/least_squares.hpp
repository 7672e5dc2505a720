#pragma once

#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <cmath>
#include <concepts>
#include <cstdint>

/// Samples of y = Σ x + noise, for 40 passes of SGD with the step `step0` · n^−`power`.
struct least_squares {
  static constexpr int epochs = 40;
  static constexpr double power = 0.6;

  Eigen::MatrixXd x;
  Eigen::VectorXd y;
  double step0;
  std::uint64_t steps;

  explicit least_squares(Eigen::Index d)
      : x(d, 500'000 / d), step0(0.5 / static_cast<double>(d)), steps(epochs * x.cols()) {
    auto next = [state = std::uint64_t{0}]() mutable {
      state += monro::detail::golden_gamma;
      return static_cast<double>(monro::detail::mix(state) >> 11) * 0x1p-53 - 0.5;
    };
    for (double& value : x.reshaped()) value = next() * std::sqrt(12.0);
    y = x.colwise().sum();
    for (double& value : y) value += next();
  }

  template <class Theta>
  [[nodiscard]] auto sample(Eigen::Index i) const {
    if constexpr (std::same_as<Theta, double>) {
      return x.data()[i];
    } else if constexpr (Theta::SizeAtCompileTime > 0) {
      return Eigen::Map<const Theta>(x.data() + i * Theta::SizeAtCompileTime);
    } else {
      return x.col(i);
    }
  }
};
