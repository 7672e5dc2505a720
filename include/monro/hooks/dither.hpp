#pragma once

#include <monro/math/archive.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <cstdint>
#include <limits>

namespace monro {

/// Adds ± `sizes` to the drift, with an independent sign for each component. Along a direction in
/// which the field does not pull θ back these add up to a random walk, which shows that direction
/// even if f has no noise along it.
struct dither {
  Eigen::ArrayXd sizes;  ///< Empty for none.
  /// Each column is added too, times `sizes`, under one sign. A direction that is spread over d
  /// components gets d times the variance from its own column as from the independent signs.
  Eigen::ArrayXXd shapes = {};
  /// A further kick of `push` times `sizes` is kept up for `hold` steps, and then drawn again. It
  /// adds up faster than a random walk, and only where θ is not pulled back within that time.
  double push = 0;
  std::uint64_t hold = 0;
  generator rng = generator();
  Eigen::VectorXd held = {};  ///< The present one,
  std::uint64_t left = 0;     ///< and the steps that it has left.

  void precondition(const Eigen::VectorXd& /*theta*/, Eigen::VectorXd& drift) {
    if (sizes.size() == 0) return;
    add_signs(sizes, drift);
    for (const auto& shape : shapes.colwise()) drift.array() += sign(rng()) * sizes * shape;
    if (hold == 0) return;
    if (left == 0) {
      held.setZero(sizes.size());
      add_signs(push * sizes, held);
      left = hold;
    }
    --left;
    drift += held;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_resized(archive, sizes, shapes, held);
    archive(push, hold, rng, left);
  }

 private:
  static double sign(std::uint64_t bits) { return static_cast<double>(bits & 1) * 2 - 1; }

  void add_signs(const Eigen::ArrayXd& values, Eigen::VectorXd& sum) {
    std::uint64_t bits = 0;
    for (Eigen::Index i = 0; i < values.size(); ++i, bits >>= 1) {
      if (i % std::numeric_limits<std::uint64_t>::digits == 0) bits = rng();
      sum[i] += values[i] * sign(bits);
    }
  }
};

}  // namespace monro
