#pragma once

#include <monro/core/result.hpp>
#include <monro/hooks/polyak_average.hpp>
#include <monro/math/archive.hpp>

#include <cstddef>

namespace monro::detail::pairwise {

/// The average of θ that a fit checks, and the drift that θ's lead over it shows.
template <class Theta>
class recent_iterates {
 public:
  explicit recent_iterates(const Theta& start) : average_(start) { restart(start, 0); }

  /// `lag` is the sum of the gains by which this average trails θ.
  void restart(const Theta& average, double lag) {
    average_.start(average);
    average_.add(average, 1);
    lag_ = lag;
  }

  /// Shamir and Zhang's polynomial decay, in sweeps: the m-th weighs about m^power.
  void observe(const step<Theta>& taken) {
    constexpr double power = 5;  // which leaves half the weight on the last ninth
    const double age = static_cast<double>(taken.moves) / static_cast<double>(taken.k);
    const double share = (power + 1) / (age + power);
    if (share >= 1) return restart(taken.theta, 0);
    average_.add(taken.theta, average_.weight() * share / (1 - share));
    lag_ = (1 - share) * (lag_ + taken.gain);
  }

  [[nodiscard]] const Theta& average() const { return average_.value(); }

  /// The size of the recent mean drift of the last `count` components.
  [[nodiscard]] double drift(const Theta& theta, std::ptrdiff_t count) const {
    return lag_ > 0 ? (theta - average()).tail(count).norm() / lag_ : 0;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "average lag", average_, lag_);
  }

 private:
  polyak_average<Theta, float> average_;
  double lag_ = 0;
};

}  // namespace monro::detail::pairwise
