#pragma once

#include <monro/math/archive.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/finished_stage.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstdint>

namespace monro::detail::root {

/// Why a stage has brought the run no nearer to its end. The values weigh the evidence that θ is
/// lost in a region which the mean field would never have led it to.
enum class setback : std::uint8_t {
  drift = 1,        ///< θ is moving steadily, as it does along an exponential tail.
  delay = 4,        ///< The stage was too short for its gains, or its k for the chain.
  instability = 12  ///< The steps were out of control, f was not finite, or replicas disagreed.
};

/// Decides when to go back to the start. Each attempt follows the mean field more closely than the
/// last, with shorter first steps and a longer k, and is given more stages.
class restarts {
 public:
  explicit restarts(Eigen::Index d) : events_(d) {}

  /// Counts a setback, and says whether the attempt is over.
  bool after(setback cause) {
    // A drift that an attempt with shorter steps meets too is that of the mean field.
    if (cause == setback::drift && attempts_ > 0) return false;
    evidence_ += static_cast<int>(cause);
    return evidence_ >= first_patience * std::pow(more_patience, attempts_);
  }
  /// A pilot has relaxed, or k is known to be the cause.
  void clear() { evidence_ = 0; }

  /// Whether a pilot of so many moves that has not relaxed is the last of this attempt. It ended at
  /// this distance from the start, in first steps, and its replicas `agreed` or not.
  bool ends_attempt(const finished_stage& last, double moves, double distance, bool agreed) {
    if (falls_silent(last.seen.own.events, moves)) return true;
    if (advances_to(distance) && agreed) return false;
    if (last.saturated || !agreed) return after(setback::instability);
    return after(last.seen.own.drifting ? setback::drift : setback::delay);
  }

  /// θ is back at the start, after an attempt that was `lost` or for another reason.
  void begin(bool lost) {
    attempts_ += lost ? 1 : 0;
    evidence_ = 0;
    furthest_ = moves_ = 0;
    events_ = array(events_.size());
  }
  /// The k to start with, and one over the first steps in tolerances.
  [[nodiscard]] double step_divisor() const { return std::pow(divisor_growth, attempts_); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "attempts evidence furthest events moves", attempts_, evidence_,
                   furthest_, events_, moves_);
  }

 private:
  /// 18 delays, in which the moves of a stage grow several thousandfold.
  static constexpr double first_patience = 72, more_patience = 1.5;
  static constexpr double divisor_growth = 4;
  /// Steps may double from one stage to the next, and so may the distance.
  static constexpr double least_advance = 1.5;

  // Whether θ is much further from the start than ever before in this attempt. Travel at that
  // pace ends soon, at the root or at a truncation.
  bool advances_to(double distance) {
    if (!(distance > least_advance * furthest_)) return false;
    furthest_ = distance;
    return true;
  }

  // Counts the steps of a pilot in which each component of f was not 0. Returns whether one has
  // fallen silent while others go on, as the cell of a quantiser does once it is out of reach.
  bool falls_silent(const array& events, double moves) {
    constexpr double expected = 16;
    const bool silent = (events == 0 && events_ * moves > expected * moves_).any();
    events_ += events;
    moves_ += moves;
    return silent && (events > 0).any();
  }

  int attempts_ = 0;
  int evidence_ = 0;
  double furthest_ = 0;
  array events_;
  double moves_ = 0;
};

}  // namespace monro::detail::root
