#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/power_iteration.hpp>
#include <monro/models/rbm/data.hpp>
#include <monro/models/rbm/layers.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cstddef>

/// The largest variance of each layer in any direction, whose product limits the gain.
namespace monro::detail::restricted {

/// The largest eigenvalue of a covariance, by the power method on a stream of centred batches.
template <class Vector>
class top_variance {
 public:
  top_variance(std::size_t units, generator& rng) : leading_(random_direction(units, rng)) {}

  void update(const panel_matrix& batch) {
    constexpr double memory = 4;  // in batches, since the hidden units change as they learn
    leading_.step([&](Vector& direction) {
      const double variance = multiply(batch, direction.data(), strips_for(direction.size()));
      value_ += (variance - value_) / memory;
    });
  }

  [[nodiscard]] double value() const { return value_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "leading value", leading_, value_);
  }

 private:
  static Vector random_direction(std::size_t units, generator& rng) {
    Vector direction = Vector::Zero(static_cast<Eigen::Index>(padded(units)));
    std::generate_n(direction.data(), units,
                    [&] { return static_cast<float>(rng.uniform() - 0.5); });
    return direction;
  }

  // Applies the batch's covariance in place, and returns the variance along the direction. The old
  // direction keeps some weight, or the noise of one batch would turn it away.
  double multiply(const panel_matrix& batch, float* direction, std::size_t panels) const {
    constexpr double least_inertia =
        1e-6;  // so that a constant batch leaves the direction as it is
    const auto at = [&](std::size_t p) { return direction + p * strip::units; };
    block_panel terms;
    terms.fill(strip::all(0));
    for (std::size_t p = 0; p < panels; ++p) {
      const strip along = strip::load(at(p), strip::units);
      for (std::size_t r = 0; r < block_rows; ++r) terms[r] += along * batch.panel(p)[r];
    }
    std::array<float, block_rows> scores{};
    double variance = 0;
    for (std::size_t r = 0; r < block_rows; ++r) {
      scores[r] = terms[r].sum();
      variance += scores[r] * scores[r] / block_rows;
    }
    const auto inertia = static_cast<float>(value_ + least_inertia) * block_rows;
    for (std::size_t p = 0; p < panels; ++p) {
      strip image = inertia * strip::load(at(p), strip::units);
      for (std::size_t r = 0; r < block_rows; ++r) image += scores[r] * batch.panel(p)[r];
      image.store(at(p), strip::units);
    }
    return variance;
  }

  math::power_iteration<Vector> leading_;
  double value_ = 0;
};

/// The factor on each visible unit's steps. It is 1 for a balanced unit, and larger
/// for one that is seldom on or seldom off, along whose parameters the likelihood is flatter.
template <class Array = Eigen::ArrayXd>
auto visible_scale(const rbm_data& data) {
  const Array means = data.means<Array>();
  constexpr double floor = 0.1;  // which keeps the factor of a constant unit to 11
  return ((1 + floor) / (4 * means * (1 - means) + floor)).template cast<float>().matrix().eval();
}

/// The largest variance of the scaled visible units.
template <class Vector>
double visible_spread(const rbm_data& data, const Vector& means, const Vector& scale,
                      generator& rng) {
  constexpr int batches = 48;  // A gain needs only the first digit.
  const Vector factor = scale.cwiseSqrt();
  top_variance<Vector> top(data.columns(), rng);
  panel_matrix batch(block_rows, data.columns());
  Vector cells(means.size());
  for (int round = 0; round < batches; ++round) {
    for (std::size_t r = 0; r < block_rows; ++r) {
      const std::size_t row = rng.below(data.rows());
      for (Eigen::Index i = 0; i < cells.size(); ++i) {
        cells[i] = factor[i] * ((data(row, i) ? 1.F : 0.F) - means[i]);
      }
      for (std::size_t i = 0; i < data.columns(); i += strip::units) {
        batch.panel(i / strip::units)[r] = strip::load(cells.data() + i, data.columns() - i);
      }
    }
    top.update(batch);
  }
  return top.value();
}

}  // namespace monro::detail::restricted
