#pragma once

#include <monro/core/result.hpp>
#include <monro/hooks/newton_trust_region.hpp>
#include <monro/length/recentred_kappa.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/methods/likelihood/block.hpp>
#include <monro/methods/likelihood/block_summary.hpp>
#include <monro/methods/likelihood/hull.hpp>
#include <monro/methods/likelihood/search_length.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

namespace monro::detail::likelihood {

/// The first stage of a fit, for gain 1. It takes Newton steps within a trust region, and steps
/// back after an overshoot. Sizes are in standard errors.
class newton_search {
 public:
  explicit newton_search(bool dispersed_starts) : explored_(dispersed_starts) {}

  /// The step from θ, where the chains have seen `last`. It adds that to the hull, and sets κ.
  [[gnu::noinline]] array step(const array& theta, const block& last, hull& seen,
                               recentred_kappa& kappa) {
    seen.add(last.samples);
    // While the data may be extreme, its chain leads, and the others only look for better states.
    const block_summary now(last, theta, seen.surrounds() ? last.replicas() : 1, seen.rank());
    const bool on_face = seen.share_on_face(last.samples, last.kept()) >= face_share;
    const bool overshot = region_.overshot(now.score) && region_.slope() > least_judged_slope;
    if (!region_.fell_short(now.score)) kappa.centre_on(theta, now.fisher.solve(now.score));
    kappa.set_weights(now.damped.diagonal().sqrt());
    length_.update(now, last.k,
                   {.near_root = now.decrement < quadratic_range,
                    .overshot = overshot,
                    .on_face = on_face,
                    .surrounded = seen.surrounds()},
                   kappa);

    // Chains frozen at the data look like a redundant statistic, or like extreme data. Without
    // dispersed starts, it takes a visit to θ = 0 to tell.
    explored_ = explored_ || !theta.any();
    const bool may_be_frozen = !explored_ && (seen.rank() < theta.size() || on_face);
    const bool reliable =
        now.needed_length <= static_cast<double>(last.k) && seen.surrounds() && !may_be_frozen;
    arrived_ = reliable && approached_ && now.decrement < arrival_decrement;
    approached_ = reliable && now.decrement < approach_decrement;
    blocks_on_face_ = seen.surrounds() ? 0 : blocks_on_face_ + (on_face ? 1 : 0);

    if (may_be_frozen) {
      region_.forget_slope();
      return -theta;
    }
    if (!overshot) return step_forward(now);
    region_.shrink();
    return region_.step_back();
  }

  /// How the search ends after its last step, if k may be `longest` at most. It is `completed` once
  /// the chains mix, surround the data, and have twice in a row been close to it.
  [[nodiscard]] std::optional<status> verdict(std::uint64_t longest) const {
    if (blocks_on_face_ >= blocks_to_prove_face) return status::no_finite_estimate;
    if (arrived_) return status::completed;
    return length_.verdict(longest);
  }
  [[nodiscard]] const search_length& length() const { return length_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "region length explored approached arrived blocks_on_face", region_,
                   length_, explored_, approached_, arrived_, blocks_on_face_);
  }

 private:
  /// Within this Newton decrement the quadratic model needs no damping, and noise starts to matter.
  static constexpr double quadratic_range = 3;
  /// The last two decrements of a search. Both are well inside the refinement's range.
  static constexpr double approach_decrement = 1;
  static constexpr double arrival_decrement = 0.6;
  /// A step of under a standard error has less slope than this, and noise alone can reverse it.
  static constexpr double least_judged_slope = 1;
  /// The data's chain is on a face of the hull when this share of its states are.
  static constexpr double face_share = 0.95;
  /// Each doubles k, so the last looks 32 times as long as the first for a state beyond the face.
  static constexpr std::uint64_t blocks_to_prove_face = 6;

  array step_forward(const block_summary& now) {
    if (region_.shortened() && region_.fell_short(now.score)) region_.grow();
    const array direction =
        (now.decrement < quadratic_range ? now.fisher : now.damped_fisher).solve(now.score);
    const double slope = dot(now.score, direction);
    const double curvature = dot(direction, times(now.information, direction));
    const double length = std::sqrt(slope), best_multiple = slope / std::max(0.0, curvature);
    array taken = region_.step(now.score, direction, length, best_multiple);
    if (!region_.shortened()) region_.shrink_to(2 * best_multiple * length);
    return taken;
  }

  newton_trust_region region_{{.first = 2, .least = 1}};
  search_length length_;
  bool explored_;  // whether a chain has been far from the data
  bool approached_ = false;
  bool arrived_ = false;
  std::uint64_t blocks_on_face_ = 0;
};

}  // namespace monro::detail::likelihood
