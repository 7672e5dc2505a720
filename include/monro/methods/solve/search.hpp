#pragma once

#include <monro/core/result.hpp>
#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/field.hpp>
#include <monro/methods/solve/pace.hpp>
#include <monro/methods/solve/slope.hpp>
#include <monro/methods/solve/survey.hpp>
#include <monro/methods/solve/trust_region.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

namespace monro::detail::solver {

/// What stands between a run and `converged`.
enum class obstacle : std::uint8_t {
  distance,   ///< No root has been located.
  flat,       ///< h is within its noise of 0, and its slope cannot be resolved.
  slow,       ///< The chain stays correlated over its windows.
  constant,   ///< A component of θ receives no noise.
  replicas,   ///< The replicas disagree.
  history,    ///< A fresh chain disagrees with the persistent one.
  precision,  ///< The intervals are still too wide, or not yet sound.
  no_root,    ///< θ left every box.
  repelled,   ///< So it did, along a direction in which J is unstable.
};

/// What the stages share.
struct context {
  field& source;
  slope& model;
  survey& block;
  pace& length;
  bool dense;
  obstacle held_by = obstacle::distance;

  /// The noise of the last block, for a window of one mixing time.
  [[nodiscard]] MatrixXd noise() const {
    return block.noise() * std::sqrt(static_cast<double>(block.window()) / length.mixing_time());
  }

  /// The shortest probe that is worth making.
  [[nodiscard]] double probe_length() const {
    const auto d = static_cast<double>(block.mean().size());
    return static_cast<double>(block.window()) * (dense ? std::max(4.0, d / 4) : 64);
  }
};

/// The first stage, for the gain 1: damped Newton steps within a trust region, under expanding
/// truncations. A θ that leaves the box goes back to the start, with a larger box and longer
/// blocks: that frees a trapped chain and still reaches a distant root. It ends `completed` at an
/// attracting root of the noisy field.
class search {
 public:
  /// A chain whose mixing time exceeds `slowest` moves cannot finish within the budget.
  search(context& shared, VectorXd start, double slowest)
      : shared_(shared), start_(std::move(start)), slowest_(slowest) {}

  void precondition(const VectorXd& theta, VectorXd& drift) {
    const survey& block = shared_.block;
    const ArrayXd error = row_norms(block.noise()) * block.error_share();
    const bool quiet = (drift.array().abs() <= (3 + largest_of(theta.size())) * error).all();
    const bool mixed =
        shared_.length.hear(block.correlation(), static_cast<double>(block.window()), !quiet);
    const grade earned = calibrated_ ? measure(theta, 4, quiet, quiet ? ArrayXd() : region_.radii())
                                     : calibrate(theta, quiet);
    drift = region_.step(shared_.model, block.mean(), error, earned.usable);

    if (shared_.held_by <= obstacle::constant) {
      shared_.held_by = !mixed ? obstacle::slow : quiet ? obstacle::flat : obstacle::distance;
    }
    if (earned.usable && !shared_.model.attracts()) repelled_ = true;
    if (earned.usable && shared_.model.attracts()) {
      approach(theta, drift, mixed && earned.sized, quiet);
    } else if (mixed && !earned.usable && (quiet || earned.sized)) {
      shared_.length.try_harder();
    }
    for (int i = 0; i < 40 && !defined_at(theta + drift); ++i) {
      drift = region_.back_off();
      arrived_ = false;
    }
  }

  bool project(VectorXd& theta) {
    if (!shared_.length.outside(theta)) return false;
    escape_ = theta - start_;
    escape_ /= escape_.cwiseAbs().maxCoeff();
    if (++truncations_ > most_truncations) return false;
    shared_.length.raise_floor(3);
    shared_.length.relax();
    calibrated_ = false;
    theta = start_;
    return true;
  }

  std::optional<status> stop(const step<VectorXd>& /*taken*/) {
    if (std::exchange(arrived_, false)) return status::completed;
    // A search that wanders pays more for each step, so that the budget of moves ends it soon.
    if (++steps_ % 64 == 0) shared_.length.raise_floor(2);
    if (truncations_ > most_truncations) {
      shared_.held_by = repelled_ ? obstacle::repelled : obstacle::no_root;
      return repelled_ ? status::diverged : status::no_finite_estimate;
    }
    if (shared_.length.mixing_time() > slowest_) return status::not_mixing;
    return std::nullopt;
  }

  [[nodiscard]] const VectorXd& escape() const { return escape_; }
  /// Whether the last Jacobian that could be trusted was unstable.
  [[nodiscard]] bool repelled() const { return repelled_; }

  void serialize(any_archive& archive) {
    archive(region_, steps_, truncations_, calibrated_, arrived_, repelled_);
    archive_resized(archive, escape_);
  }

 private:
  static constexpr int most_truncations = 6;

  grade measure(const VectorXd& theta, double growth, bool quiet, const ArrayXd& reach = {}) {
    return shared_.model.measure({theta, shared_.block.mean(), shared_.noise(),
                                  shared_.length.mixing_time(), moves_of(shared_.probe_length()),
                                  growth, false, !quiet, reach});
  }

  // Finds the units of θ before the first step, which could otherwise be far too long.
  grade calibrate(const VectorXd& theta, bool quiet) {
    calibrated_ = true;
    steps_ = 0;
    const ArrayXd guess = (theta.array() != 0).select(theta.array().abs(), 1);
    shared_.model.reset(guess / 128);
    grade earned;
    for (int round = 0; round < 12 && !earned.sized; ++round) earned = measure(theta, 16, quiet);
    const ArrayXd widths =
        earned.sized ? shared_.model.widths() : shared_.model.widths().min(guess / 8);
    if (!earned.sized) {
      shared_.model.reset(widths);
      earned = measure(theta, 4, quiet);
    }
    region_ = trust_region(4 * (earned.usable ? widths : widths.min(guess / 8)));
    shared_.length.set_box(theta,
                           theta.array().abs().max(8 * widths) * std::pow(256, truncations_));
    return earned;
  }

  // The model can be trusted, and has an attracting root.
  void approach(const VectorXd& theta, VectorXd& drift, bool sound, bool quiet) {
    const survey& block = shared_.block;
    const VectorXd newton = shared_.model.newton(block.mean());
    const ArrayXd error = row_norms(shared_.model.newton(block.noise())) * block.error_share();
    const ArrayXd widths = shared_.model.widths();
    const ArrayXd rounding = 16 * shared_.source.epsilon() * theta.array().abs() + 1e-7 * widths;
    const ArrayXd reach = newton.array().abs();
    repelled_ = false;
    if (!(reach <= (3 + largest_of(theta.size())) * error + rounding).all()) {
      if (region_.steady()) shared_.length.set_box(theta, shared_.length.sizes().max(reach));
      if (!quiet && (reach > 2 * widths).any()) shared_.length.ease_off();
    } else if ((error <= rounding).any()) {
      shared_.held_by = obstacle::constant;
      shared_.length.insist_on(4 * static_cast<double>(block.window()));
    } else if ((error > widths / 2).any() || (sound && (reach > widths).any())) {
      shared_.length.try_harder();
    } else if (sound) {
      arrived_ = true;
      drift = newton;
      shared_.length.set_box(theta, shared_.length.sizes().max(widths));
    }
  }

  bool defined_at(const VectorXd& theta) {
    return all_finite(theta) && all_finite(shared_.source.probe(theta, 0, shared_.block.window()));
  }

  context& shared_;
  VectorXd start_;
  double slowest_;
  trust_region region_;
  VectorXd escape_;
  std::uint64_t steps_ = 0;
  int truncations_ = 0;
  bool calibrated_ = false;
  bool arrived_ = false;
  bool repelled_ = false;
};

}  // namespace monro::detail::solver
