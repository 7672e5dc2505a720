#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/elementary.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/bridge.hpp>
#include <monro/parallel/thread_executor.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace monro {

struct bridge_options {
  double error = 0.025;  ///< The Monte Carlo error to reach, in nats.
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 is all. The result is the same.
  std::uint64_t max_sweeps = 100'000'000;
};

struct likelihood_value {
  /// `converged` if the error was reached and the crossings in the two directions agree. Otherwise
  /// `out_of_budget`, `not_mixing` or `stopped` with the best estimate so far, or `diverged`.
  monro::status status = monro::status::out_of_budget;
  double value = math::not_a_number;
  double monte_carlo_error = math::not_a_number;  ///< The standard deviation of the value.
  std::uint64_t sweeps = 0;
};

namespace detail::likelihood {

/// Lays out a `bridge`, then crosses it back and forth with ever more sweeps, a rung at a time. A
/// chain that lags behind θ biases the two directions of crossing opposite ways.
template <ExponentialFamily M, bool clamped>
class partition_ratio {
 public:
  partition_ratio(M& model, const Eigen::VectorXd& from, const Eigen::VectorXd& to,
                  const bridge_options& options)
      : options_(options),
        path_(model, from, to, options.seed, thread_executor(options.threads)),
        ended_(most_rungs() == 0) {}

  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] const likelihood_value& found() const { return found_; }
  /// Where the chains were last.
  [[nodiscard]] const Eigen::VectorXd& theta() const { return path_.theta(); }

  /// Visits one rung, and returns the sweeps that each replica made there.
  std::uint64_t advance() {
    const std::uint64_t k = k_;
    const std::size_t rungs = path_.rungs();
    found_.sweeps += k * ladder::replicas;
    if (!path_.laid_out()) {
      path_.add_rung(k);
      ended_ = !path_.laid_out() && path_.rungs() >= most_rungs();
    } else if (++visited_ <= rungs) {
      back_ += path_.cross(rungs - visited_, k);
    } else {
      forth_ += path_.cross(visited_ - rungs - 1, k);
      if (visited_ == 2 * rungs) judge();
    }
    return k;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_value(archive, path_, k_, visited_, back_, forth_, ended_, found_.status, found_.value,
                  found_.monte_carlo_error, found_.sweeps);
    require_sound(k_ >= first_length && (visited_ == 0 || visited_ < 2 * path_.rungs()),
                  "the place on the bridge");
  }

 private:
  using ladder = bridge<M, clamped>;
  static constexpr std::uint64_t first_length = 20;

  // The budget must pay for placing the rungs and for crossing them both ways.
  [[nodiscard]] std::uint64_t most_rungs() const {
    return options_.max_sweeps / (3 * first_length * ladder::replicas);
  }

  static double error_of(const Eigen::ArrayXd& values) {
    constexpr double replicas = ladder::replicas;
    return std::sqrt((values - values.mean()).square().sum() / (replicas * (replicas - 1)));
  }

  void judge() {
    ended_ = true;
    visited_ = 0;
    found_.value = (back_ + forth_).mean() / 2;
    found_.monte_carlo_error = error_of((back_ + forth_) / 2);
    if (!std::isfinite(found_.value)) {
      found_ = {.status = status::diverged, .sweeps = found_.sweeps};
      return;
    }
    const double gap = std::abs((back_ - forth_).mean());
    const bool agree = gap <= 3 * error_of(back_ - forth_) + 1e-3 * options_.error;
    if (!agree) found_.monte_carlo_error = std::max(found_.monte_carlo_error, gap / 2);
    found_.status = agree ? status::out_of_budget : status::not_mixing;
    if (agree && found_.monte_carlo_error <= options_.error) {
      found_.status = status::converged;
    } else {
      lengthen();
    }
  }

  void lengthen() {
    const double wanted = 1.5 * std::pow(found_.monte_carlo_error / options_.error, 2);
    const std::uint64_t next = std::min(
        static_cast<std::uint64_t>(static_cast<double>(k_) * std::clamp(wanted, 2.0, 64.0)),
        (options_.max_sweeps - found_.sweeps) / (2 * path_.rungs() * ladder::replicas));
    ended_ = next <= k_;
    k_ = std::max(k_, next);
    back_.setZero();
    forth_.setZero();
  }

  bridge_options options_;
  ladder path_;
  bool ended_;
  std::uint64_t k_ = first_length;
  std::size_t visited_ = 0;  // in this crossing and return
  Eigen::ArrayXd back_ = Eigen::ArrayXd::Zero(ladder::replicas);
  Eigen::ArrayXd forth_ = back_;
  likelihood_value found_;
};

}  // namespace detail::likelihood
}  // namespace monro
