#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/elementary.hpp>
#include <monro/methods/likelihood/bridge.hpp>
#include <monro/solver/version_1.hpp>
#include <monro/statistics/batch_estimate.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

namespace monro::detail::likelihood {

/// Lays out a `bridge`, then makes round trips over it with ever more sweeps, a rung at a time. A
/// chain that lags behind θ biases the two directions of crossing opposite ways.
class partition_ratio {
 public:
  /// It is to reach this Monte Carlo error within so many sweeps.
  partition_ratio(bridge path, double tolerance, std::uint64_t budget)
      : path_(std::move(path)), tolerance_(tolerance), budget_(budget) {}

  [[nodiscard]] const bridge& path() const { return path_; }
  /// The sweeps of each replica in the next visit.
  [[nodiscard]] std::uint64_t length() const { return k_; }
  /// These three are of the last round trip.
  [[nodiscard]] double value() const { return value_; }
  [[nodiscard]] double error() const { return error_; }
  [[nodiscard]] status verdict() const {
    if (trip_ended() && !std::isfinite(value_)) return status::diverged;
    if (!directions_agree_) return status::not_mixing;
    return error_ <= tolerance_ ? status::converged : status::out_of_budget;
  }

  /// Whether there is a visit to make. If another round trip is needed and affordable, it begins.
  bool plan() {
    // The budget must pay for placing the rungs and for crossing them both ways.
    if (!path_.laid_out()) return path_.rungs() < budget_ / (3 * first_length * bridge::replicas);
    if (!trip_ended()) return true;
    if (verdict() == status::converged || verdict() == status::diverged) return false;
    const double needed = length_margin * std::pow(error_ / tolerance_, 2);
    const double wanted = static_cast<double>(k_) * std::min(most_growth, std::max(2.0, needed));
    const std::uint64_t affordable =
        (budget_ - std::min(budget_, sweeps_)) / (2 * path_.rungs() * bridge::replicas);
    const std::uint64_t next =
        wanted < static_cast<double>(affordable) ? static_cast<std::uint64_t>(wanted) : affordable;
    if (next <= k_) return false;
    k_ = next;
    visited_ = 0;
    back_ = forth_ = array(1, bridge::replicas);
    return true;
  }

  void visit() {
    const std::uint64_t rungs = path_.rungs();
    sweeps_ += k_ * bridge::replicas;
    if (!path_.laid_out()) return path_.add_rung(k_);
    require_sound(!trip_ended(), "the place on the bridge");
    if (++visited_ <= rungs) {
      back_ += path_.cross(static_cast<index>(rungs - visited_), k_);
    } else {
      forth_ += path_.cross(static_cast<index>(visited_ - rungs - 1), k_);
    }
    if (trip_ended()) measure();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "path k visited back forth value error directions_agree sweeps", path_,
                   k_, visited_, back_, forth_, value_, error_, directions_agree_, sweeps_);
    require_consistent();
  }

  template <class Archive, class Load>
  void read(version_1_reader<Archive>& in, Load load_chains) {
    path_.read(in, load_chains);
    k_ = in.template next<std::uint64_t>();
    visited_ = in.template next<std::uint64_t>();
    back_ = in.values(1, bridge::replicas);
    forth_ = in.values(1, bridge::replicas);
    const bool ended = in.template next<std::uint8_t>() != 0;
    if (ended && path_.laid_out()) visited_ = 2 * path_.rungs();
    directions_agree_ = status{in.template next<std::uint8_t>()} != status::not_mixing;
    value_ = in.template next<double>();
    error_ = in.template next<double>();
    sweeps_ = in.template next<std::uint64_t>();
    require_consistent();
  }

 private:
  /// A few autocorrelation times of a chain that mixes well.
  static constexpr std::uint64_t first_length = 20;
  /// Two deviations of a variance from 32 replicas, so that the next round trip is seldom short.
  static constexpr double length_margin = 1.5;
  /// The error of a short trip may be mostly lag, which falls faster than noise does.
  static constexpr double most_growth = 64;
  /// The two directions agree if their gap is within this many of its errors, a test at about
  /// 0.5%, or within this share of the tolerance, for chains whose only noise is rounding.
  static constexpr double errors_in_gap = 3;
  static constexpr double negligible_gap = 1e-3;

  [[nodiscard]] bool trip_ended() const {
    return path_.laid_out() && visited_ == 2 * path_.rungs();
  }

  void measure() {
    const batch_estimate both((back_ + forth_) / 2), difference(back_ - forth_);
    const double gap = std::abs(difference.mean[0]);
    directions_agree_ = gap <= errors_in_gap * difference.error[0] + negligible_gap * tolerance_;
    value_ = both.mean[0];
    error_ = directions_agree_ ? both.error[0] : std::max(both.error[0], gap / 2);
    if (!std::isfinite(value_)) value_ = error_ = math::not_a_number;
  }

  void require_consistent() const {
    require_sound(k_ >= first_length && visited_ <= 2 * path_.rungs(), "the place on the bridge");
  }

  bridge path_;
  double tolerance_;
  std::uint64_t budget_;
  std::uint64_t k_ = first_length;
  std::uint64_t visited_ = 0;  // in this round trip
  array back_ = array(1, bridge::replicas);
  array forth_ = back_;
  double value_ = math::not_a_number;
  double error_ = math::not_a_number;
  bool directions_agree_ = true;
  std::uint64_t sweeps_ = 0;
};

}  // namespace monro::detail::likelihood
