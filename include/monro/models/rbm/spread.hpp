#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/dense.hpp>
#include <monro/models/rbm/data.hpp>
#include <monro/models/rbm/layers.hpp>
#include <monro/random/generator.hpp>

#include <array>
#include <cstddef>

/// The largest variance of each layer in any direction, whose product limits the gain.
namespace monro::detail::restricted {

/// The largest eigenvalue of a covariance, by the power method on a stream of centred batches.
class top_variance {
 public:
  top_variance(std::size_t units, generator& rng)
      : direction_(Eigen::VectorXf::Zero(static_cast<Eigen::Index>(padded(units)))) {
    for (std::size_t i = 0; i < units; ++i) {
      direction_.data()[i] = static_cast<float>(rng.uniform() - 0.5);
    }
    direction_.normalize();
  }

  void update(const panel_matrix& batch) {
    const std::size_t panels = strips_for(direction_.size());
    const auto at = [&](std::size_t p) { return direction_.data() + p * strip::units; };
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
    // The old direction keeps some weight, or the noise of one batch would turn it away.
    const auto inertia = static_cast<float>(value_ + 1e-6) * block_rows;
    for (std::size_t p = 0; p < panels; ++p) {
      strip image = inertia * strip::load(at(p), strip::units);
      for (std::size_t r = 0; r < block_rows; ++r) image += scores[r] * batch.panel(p)[r];
      image.store(at(p), strip::units);
    }
    direction_.normalize();
    value_ += (variance - value_) / 4;
  }

  [[nodiscard]] double value() const { return value_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_value(archive, direction_);
    archive(value_);
  }

 private:
  Eigen::VectorXf direction_;
  double value_ = 0;
};

/// The factor on each visible unit's steps. It is 1 for a balanced unit, and larger for one that
/// is seldom on or seldom off, along whose parameters the likelihood is flatter.
inline Eigen::VectorXf visible_scale(const rbm_data& data) {
  constexpr double floor = 0.1;
  const Eigen::ArrayXd means = data.means();
  return ((1 + floor) / (4 * means * (1 - means) + floor)).cast<float>();
}

/// The largest variance of the scaled visible units.
inline double visible_spread(const rbm_data& data, const Eigen::VectorXf& scale, generator& rng) {
  const Eigen::ArrayXf means = data.means().cast<float>();
  const Eigen::ArrayXf factor = scale.array().sqrt();
  top_variance top(data.columns(), rng);
  panel_matrix batch(block_rows, data.columns());
  Eigen::ArrayXf cells(means.size());
  for (int round = 0; round < 48; ++round) {
    for (std::size_t r = 0; r < block_rows; ++r) {
      const std::size_t row = rng.below(data.rows());
      for (Eigen::Index i = 0; i < cells.size(); ++i) cells[i] = data(row, i) ? 1 : 0;
      cells = factor * (cells - means);
      for (std::size_t i = 0; i < data.columns(); i += strip::units) {
        batch.panel(i / strip::units)[r] = strip::load(cells.data() + i, data.columns() - i);
      }
    }
    top.update(batch);
  }
  return top.value();
}

}  // namespace monro::detail::restricted
