#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/elementary.hpp>
#include <monro/models/rbm/assessment.hpp>

#include <cmath>
#include <cstdint>

namespace monro::detail::restricted {

/// The gain, k and length of the stages, which the assessment at the end of each one sets. Time is
/// the sum of the gains, in units of the inverse curvature. Each stage doubles it, so that a lower
/// gain cannot pass for a likelihood that has levelled off.
class pace {
 public:
  explicit pace(std::uint64_t first_steps) : steps_(first_steps) {}

  [[nodiscard]] double gain() const { return gain_; }
  [[nodiscard]] std::uint64_t k() const { return k_; }
  [[nodiscard]] std::uint64_t steps() const { return steps_; }
  [[nodiscard]] double last_change() const { return last_change_; }
  [[nodiscard]] bool levelled_off() const { return level_stages_ >= 2; }

  /// Plans the next stage from the average of the last one. Returns whether that was clearly worse
  /// than the best, in which case the stage is to be made again from there, with more care.
  bool review(const assessed& last, const assessed& best, double tolerance) {
    last_change_ = last.log_likelihood - best.log_likelihood;
    const double margin = last.margin(best);
    if (last_change_ < -tolerance - margin) {
      level_stages_ = 0;
      k_ *= 2;
      gain_ /= 2;
      steps_ *= 2;
      return true;
    }
    time_ += gain_ * static_cast<double>(steps_);
    level_stages_ = std::abs(last_change_) + margin < tolerance ? level_stages_ + 1 : 0;
    // The noise of too large a gain makes a plateau of its own.
    if (level_stages_ > 0) gain_ /= 2;
    if (gain_ * last.mixing.relaxation_time() > longest_lag * static_cast<double>(k_)) k_ *= 2;
    steps_ = static_cast<std::uint64_t>(time_ / gain_);
    return false;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(gain_, k_, steps_, time_, last_change_, level_stages_);
    require_sound(gain_ > 0 && k_ > 0 && steps_ > 0 && time_ >= 0, "the pace of the stages");
  }

 private:
  // The time by which the chains may trail θ.
  static constexpr double longest_lag = 64;

  double gain_ = 1;
  std::uint64_t k_ = 1;
  std::uint64_t steps_;
  double time_ = 0;
  double last_change_ = math::not_a_number;
  int level_stages_ = 0;
};

}  // namespace monro::detail::restricted
