#pragma once

#include <monro/hooks/dither.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/statistics/batch_series.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace monro::detail::root {

/// The dither of the pilots, which shows the directions in which θ is not pulled back.
class excitation {
 public:
  dither kicks;

  /// With no `regression` a slow mode can hide under the fast ones, and needs a trial of pushes.
  void restart(const array& step, bool regression) {
    sizes_ = share * step;
    trial_ = regression ? trial::passed : trial::not_yet;
  }
  void rescale(double factor) { sizes_ *= factor; }

  /// Only a pilot is dithered.
  void begin(bool pilot, double steps, double k) {
    // A random walk shows by its total variance, so in a long stage each kick can be smaller.
    kicks.sizes = sizes_ * std::sqrt(std::min(1.0, kicks_needed / steps) / k);
    if (!pilot) kicks.sizes = {};
    kicks.left = 0;
    kicks.hold = pushing() ? static_cast<std::uint64_t>(steps / pushes) : 0;
    kicks.push = kicks_in_a_push * pushes / std::sqrt(steps * std::min(steps, kicks_needed));
  }

  /// Whether a pilot that has `relaxed` is to be believed, or another must first do so under
  /// pushes. They begin once one has `nearly` relaxed.
  bool accepts(bool relaxed, bool nearly) {
    if (trial_ != trial::passed) {
      trial_ = relaxed && pushing() ? trial::passed : nearly ? trial::due : trial::not_yet;
    }
    return relaxed && trial_ == trial::passed;
  }
  [[nodiscard]] bool pushing() const { return trial_ == trial::due; }

  /// The least relaxations of a pilot's iterates along the shapes of its kicks.
  [[nodiscard]] double relaxations(const batch_series& iterates) const {
    double least = math::infinity;
    for (Index j = 0; j < kicks.shapes.cols(); ++j) {
      least = std::min(least, iterates.relaxations_along(kicks.shapes.col(j) / sizes_));
    }
    return least;
  }

  /// For steps of this size over k moves, after a pilot whose iterates had this `trend`. No kick is
  /// below `least`.
  void adapt(const array& step, double k, const array& trend, const array& least) {
    // All of θ at once is the commonest slow direction. The last trend finds any other, as a power
    // iteration would, since what the kicks along it leave behind is the next trend.
    if (step.size() > most_for_independent_kicks) {
      const array shape = trend / sizes_;
      const double size = std::sqrt(shape.square().mean());
      kicks.shapes = array(step.size(), 2, std::sqrt(0.5));
      if (size > 0 && std::isfinite(size)) {
        const array bounded = (shape / size).min(most_in_one_component).max(-most_in_one_component);
        kicks.shapes.set_block(0, 1, std::sqrt(0.5) * bounded);
      }
    }
    sizes_ = (share * step).max(least) * std::sqrt(k);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "kicks sizes trial", kicks, sizes_, trial_);
  }

 private:
  enum class trial : std::uint8_t { not_yet, due, passed };

  static constexpr double share = 0.5;         // of a step, so a quarter of its variance
  static constexpr double kicks_needed = 128;  // for a random walk of 5 steps' variance
  /// So many in a pilot that one is all but sure to part any two components, and each adds up to
  /// so many kicks.
  static constexpr double pushes = 16, kicks_in_a_push = 8;
  /// Independent kicks miss a direction only if it is spread over many components.
  static constexpr Index most_for_independent_kicks = 8;
  /// In kicks. A trend that is all in one component would otherwise throw it √d times as far.
  static constexpr double most_in_one_component = 8;

  array sizes_;  // at k = 1
  trial trial_ = trial::not_yet;
};

}  // namespace monro::detail::root
