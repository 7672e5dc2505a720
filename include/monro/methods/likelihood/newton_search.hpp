#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/methods/likelihood/block.hpp>
#include <monro/methods/likelihood/hull.hpp>
#include <monro/methods/likelihood/pace.hpp>
#include <monro/methods/likelihood/reading.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

namespace monro::detail::likelihood {

/// The first stage of a fit, a preconditioner and stopping rule for gain 1. It takes Newton steps
/// within a trust region and steps back after an overshoot. It ends `completed` when the chains
/// mix, surround the data, and are twice in a row within a standard error of it.
class newton_search {
 public:
  /// `longest` is the k past which the chains count as not mixing.
  template <class Sampler>
  newton_search(Sampler& chain, pace& length, std::uint64_t longest)
      : last_(chain.last()),
        seen_(chain.seen()),
        length_(length),
        longest_(longest),
        dispersed_(chain.has_dispersed_starts()) {}

  void precondition(const Eigen::VectorXd& theta, Eigen::VectorXd& drift) {
    seen_.add(last_.samples);
    // While the data may be extreme, its chain leads, and the others only look for better states.
    const reading now(last_, theta, seen_.surrounds() ? last_.replicas() : 1, seen_.rank());
    const auto k = static_cast<double>(last_.k);
    const bool long_enough = now.needed_length <= k;
    const bool on_face = seen_.share_on_face(last_.samples.leftCols(last_.kept())) >= 0.95;
    const bool responded = now.score.dot(step_) <= 0.5 * slope_;
    if (responded) length_.centre_on(theta, now.fisher.solve(now.score));
    length_.set_units(now.damped.diagonal());

    // Chains frozen at the data look like a redundant statistic, or like extreme data. Without
    // dispersed starts, it takes a visit to θ = 0 to tell.
    dispersed_ = dispersed_ || theta.isZero(0);
    const bool in_doubt = !dispersed_ && (seen_.rank() < theta.size() || on_face);
    const bool overshot = now.score.dot(step_) < -0.5 * slope_ && slope_ > 1;
    if (in_doubt) {
      drift = -theta;
      slope_ = 0;
    } else if (overshot) {
      drift = step_back();
    } else {
      if (clipped_ && !responded) radius_ *= 2;
      drift = step_forward(now);
    }

    // Far from the root the direction is plain, however badly the chains mix. But a search that
    // drags on is being misled by them.
    if (on_face || ++steps_ % 24 == 0 ||
        (!long_enough && (now.residual < 3 || (overshot && ++overshoots_ % 4 == 0)))) {
      length_.ask_for(2 * last_.k);
      if (2 * last_.k > longest_ || now.hopeless) {
        verdict_ = now.mixing_length > k ? status::not_mixing : status::out_of_budget;
      }
    } else if (4 * now.needed_length < k && steps_ < 24 && seen_.surrounds()) {
      length_.ask_for(last_.k / 2);
    }
    if (last_.k > longest_) verdict_ = status::not_mixing;

    const bool calm = long_enough && seen_.surrounds() && !in_doubt;
    if (calm && was_calm_ && now.residual < 0.6) verdict_ = status::completed;
    was_calm_ = calm && now.residual < 1;
    blocks_on_face_ = seen_.surrounds() ? 0 : blocks_on_face_ + (on_face ? 1 : 0);
    if (blocks_on_face_ >= 6) verdict_ = status::no_finite_estimate;
  }

  std::optional<status> stop(const step<Eigen::VectorXd>& /*taken*/) {
    return std::exchange(verdict_, std::nullopt);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_value(archive, dispersed_, step_, slope_, radius_, clipped_, was_calm_, steps_,
                  overshoots_, blocks_on_face_);
  }

 private:
  Eigen::VectorXd step_forward(const reading& now) {
    const Eigen::VectorXd direction =
        (now.residual < 3 ? now.fisher : now.damped_fisher).solve(now.score);
    const double rise = now.score.dot(direction);
    const double bend = direction.dot(now.information * direction);
    const double furthest = rise > 0 ? radius_ / std::sqrt(rise) : 0;
    clipped_ = rise >= furthest * bend;
    step_ = (clipped_ ? furthest : rise / bend) * direction;
    slope_ = now.score.dot(step_);
    if (!clipped_) radius_ = std::clamp(2 * slope_ / std::sqrt(rise), 1.0, radius_);
    return step_;
  }

  Eigen::VectorXd step_back() {
    radius_ = std::max(1.0, radius_ / 2);
    clipped_ = false;
    step_ /= 2;
    slope_ /= 2;
    return -step_;
  }

  const block& last_;
  hull& seen_;
  pace& length_;
  std::uint64_t longest_;
  bool dispersed_;
  Eigen::VectorXd step_ = Eigen::VectorXd::Zero(seen_.dimension());
  double slope_ = 0;   // of the log-likelihood along the last step, where it began
  double radius_ = 2;  // in standard errors
  bool clipped_ = false;
  bool was_calm_ = false;
  int steps_ = 0;
  int overshoots_ = 0;
  int blocks_on_face_ = 0;
  std::optional<status> verdict_;
};

}  // namespace monro::detail::likelihood
