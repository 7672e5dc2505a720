#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro {

struct gain_stages {
  double first_power = 0;     ///< b until the run is first found stationary.
  double last_power = 0.75;   ///< Averaging is efficient for any value strictly between ½ and 1.
  int rises = 3;              ///< b goes from the first to the last in this many equal rises.
  std::uint64_t window = 16;  ///< The steps in the first test for stationarity.
};

/// A gain that falls like n^(−b), and raises b each time the run has become stationary (Younes,
/// end of section 7.3). Pass it to the driver twice: as the gain, and as a hook. Once it has seen
/// step n − 1, its values up to n never change.
///
/// The run counts as stationary when, over a window of steps, no component of θ has gone further
/// than a random walk with the same steps would: the mean field then does no more than the noise.
/// That depends on no unit. A window that fails is followed by one twice as long.
class staged_gain {
 public:
  explicit staged_gain(double first_gain, gain_stages stages = {})
      : stages_(stages), pieces_{{1, first_gain, stages.first_power}}, window_(stages.window) {
    detail::require_positive("the first gain", first_gain);
    detail::require(0 <= stages.first_power && stages.first_power <= stages.last_power &&
                        stages.last_power <= 1,
                    "the gain's powers must rise within [0, 1], not from ", stages.first_power,
                    " to ", stages.last_power);
    detail::require(stages.rises >= 1, "the gain needs at least 1 rise, not ", stages.rises);
    detail::require(stages.window >= 2, "the window needs at least 2 steps, not ", stages.window);
  }

  double operator()(std::uint64_t n) const {
    std::size_t i = pieces_.size() - 1;
    while (i > 0 && pieces_[i].from > n) --i;
    const piece& at = pieces_[i];
    return at.gain * math::pow(static_cast<double>(at.from) / static_cast<double>(n), at.power);
  }

  /// The present b.
  [[nodiscard]] double power() const { return pieces_.back().power; }
  /// The step at which the run was first found stationary, or 0.
  [[nodiscard]] std::uint64_t stationary_from() const {
    return pieces_.size() > 1 ? pieces_[1].from : 0;
  }
  /// Whether b has made its last rise.
  [[nodiscard]] bool settled() const {
    return pieces_.size() > static_cast<std::size_t>(stages_.rises);
  }

  template <Parameter Theta>
  void start(const Theta& /*theta*/) {
    *this = staged_gain(pieces_.front().gain, stages_);
  }

  template <Parameter Theta>
  void observe(const step<Theta>& taken) {
    if (settled()) return;
    const auto theta = coefficients(taken.theta);
    if (paths_.size() != theta.size()) {
      for (paths_.clear(); const double value : theta) paths_.push_back({value, value, 0});
      return;
    }
    for (std::size_t i = 0; i < theta.size(); ++i) paths_[i].move_to(theta[i]);
    if (++seen_ == window_) judge(taken.n);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(pieces_, paths_, window_, seen_);
    detail::require_sound(!pieces_.empty(), "the number of stages of the gain");
  }

 private:
  struct piece {
    std::uint64_t from;
    double gain;
    double power;

    template <class Archive>
    void serialize(Archive& archive) {
      archive(from, gain, power);
    }
  };

  struct path {
    double first;
    double last;
    double squared_steps;

    void move_to(double value) {
      squared_steps += (value - last) * (value - last);
      last = value;
    }

    template <class Archive>
    void serialize(Archive& archive) {
      archive(first, last, squared_steps);
    }
  };

  void judge(std::uint64_t n) {
    bool stationary = true;
    for (path& each : paths_) {
      stationary &= (each.last - each.first) * (each.last - each.first) <= each.squared_steps;
      each = {each.last, each.last, 0};
    }
    seen_ = 0;
    if (!stationary) {
      window_ *= 2;
      return;
    }
    const double share = static_cast<double>(pieces_.size()) / stages_.rises;
    pieces_.push_back(
        {n, (*this)(n), (1 - share) * stages_.first_power + share * stages_.last_power});
  }

  gain_stages stages_;
  std::vector<piece> pieces_;
  std::vector<path> paths_;
  std::uint64_t window_;
  std::uint64_t seen_ = 0;
};

}  // namespace monro
