#pragma once

#include <monro/math/archive.hpp>
#include <monro/statistics/start_bias.hpp>

#include <algorithm>

namespace monro::detail::boltzmann {

/// How near the maximum a Newton step has led, and what k the next one needs. All are mean squares
/// in standard errors, as in `start_bias`, and `goal` is the square of the tolerance.
class step_errors {
 public:
  step_errors() = default;
  /// The sizes are `trusted` if the standard errors are known, and the step is short enough for
  /// the quadratic model.
  step_errors(const start_bias& sizes, bool trusted)
      : step_(sizes.signal),
        noise_(sizes.noise),
        noise_limit_(sizes.noise_limit),
        bias_(sizes.bias),
        trusted_(trusted) {}

  [[nodiscard]] bool trusted() const { return trusted_; }
  /// The step was not taken whole, so these do not describe where it ended.
  void cut() { trusted_ = false; }
  /// Whether the step is so short that it is worth measuring the standard errors.
  [[nodiscard]] bool may_meet(double goal) const { return step_ <= longest_last_step * goal; }
  [[nodiscard]] bool meet(double goal) const {
    return trusted_ && noise_limit_ + bias_ + newton_error * step_ <= goal;
  }
  [[nodiscard]] bool starts_disagree(double goal) const { return bias_ > std::max(goal, noise_); }

  /// The factor by which k must grow. The last two steps aim at an eighth of the k that the goal
  /// needs, and at all of it.
  [[nodiscard]] double lengthening(double goal) const {
    double factor = least_growth;
    if (step_ < clear_signal * noise_limit_) {
      const double needed = length_margin * noise_limit_ / goal;
      factor = needed < largest_last_growth ? needed
                                            : std::clamp(needed / last_growth, 2.0, last_growth);
      factor = std::max(factor, trusted_ ? least_growth : 2);
    }
    return clear_signal * bias_ > step_ ? std::max(factor, 2.0) : factor;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "step noise noise_limit bias trusted", step_, noise_, noise_limit_,
                   bias_, trusted_);
  }

 private:
  /// A Newton step errs by up to a fifth of itself, from the information's noise and its change.
  static constexpr double newton_error = 1.0 / 25;
  /// So the last is at most five tolerances long; six allow for the change of units.
  static constexpr double longest_last_step = 36;
  /// A step whose square is this many times that of its error needs no longer k.
  static constexpr double clear_signal = 8;
  /// So that a search which drags on gains precision in the end.
  static constexpr double least_growth = 1.1;
  /// Leaves room in the goal for the bias and for Newton's error.
  static constexpr double length_margin = 1.4;
  /// The step before the last then adds an eighth to the cost, and leaves a step of under three
  /// tolerances. A further step does not pay for less than half as much again.
  static constexpr double last_growth = 8;
  static constexpr double largest_last_growth = 1.5 * last_growth;

  double step_ = 0;
  double noise_ = 0;
  double noise_limit_ = 0;
  double bias_ = 0;
  bool trusted_ = false;
};

}  // namespace monro::detail::boltzmann
