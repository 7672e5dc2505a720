#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <cstdint>
#include <limits>

namespace monro {

/// Adds ± `sizes` to the drift, with an independent sign for each component. Along a direction in
/// which the field does not pull θ back these add up to a random walk, which shows that direction
/// even if f has no noise along it.
struct dither {
  math::array sizes;  ///< Empty for none.
  /// Each column is added too, times `sizes`, under one sign. A direction that is spread over d
  /// components gets d times the variance from its own column as from the independent signs.
  math::array shapes = {};
  /// A further kick of `push` times `sizes` is kept up for `hold` steps, and then drawn again. It
  /// adds up faster than a random walk, and only where θ is not pulled back within that time.
  double push = 0;
  std::uint64_t hold = 0;
  generator rng = generator();
  math::array held = {};   ///< The present one,
  std::uint64_t left = 0;  ///< and the steps that it has left.

  void precondition(const Eigen::VectorXd& /*theta*/, Eigen::VectorXd& drift) {
    if (sizes.empty()) return;
    const Eigen::Index d = drift.size();
    const double* const size = sizes.column(0, d);
    add_signs(1, drift.data(), d);
    for (Eigen::Index j = 0; j < shapes.cols(); ++j) {
      const double *const shape = shapes.column(j, d), way = sign(rng());
      for (Eigen::Index i = 0; i < d; ++i) drift[i] += way * size[i] * shape[i];
    }
    if (hold == 0) return;
    if (left == 0) {
      held = math::array(d);
      add_signs(push, held.data(), d);
      left = hold;
    }
    --left;
    const double* const kick = held.column(0, d);
    for (Eigen::Index i = 0; i < d; ++i) drift[i] += kick[i];
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "sizes shapes push hold rng held left", sizes, shapes, push,
                           hold, rng, held, left);
  }

 private:
  static double sign(std::uint64_t bits) { return static_cast<double>(bits & 1) * 2 - 1; }

  void add_signs(double factor, double* sum, Eigen::Index d) {
    std::uint64_t bits = 0;
    for (Eigen::Index i = 0; i < d; ++i, bits >>= 1) {
      if (i % std::numeric_limits<std::uint64_t>::digits == 0) bits = rng();
      sum[i] += factor * sizes.data()[i] * sign(bits);
    }
  }
};

}  // namespace monro
