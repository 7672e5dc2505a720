#pragma once

#include <monro/core/result.hpp>
#include <monro/length/recentred_kappa.hpp>
#include <monro/math/archive.hpp>
#include <monro/methods/likelihood/block_summary.hpp>

#include <cstdint>
#include <optional>

namespace monro::detail::likelihood {

/// Doubles and halves the measured part of κ during a search, and tells when no k will do.
class search_length {
 public:
  /// Where a step began.
  struct position {
    bool near_root;
    bool overshot;
    bool on_face;
    bool surrounded;
  };

  /// Far from the root the direction is plain however badly the chains mix, so a k that is too
  /// short is doubled only near the root, or when it seems to mislead the search.
  void update(const block_summary& now, std::uint64_t k, position at, recentred_kappa& kappa) {
    const auto length = static_cast<double>(k);
    const bool too_short = !(now.needed_length <= length);
    doubled_ =
        at.on_face || ++steps_ % usual_steps == 0 ||
        (too_short && (at.near_root || (at.overshot && ++overshoots_ % usual_overshoots == 0)));
    if (doubled_) {
      kappa.set_measured(2 * length);
    } else if (excess_to_halve * now.needed_length < length && steps_ < usual_steps &&
               at.surrounded) {
      kappa.set_measured(length / 2);
    }
    k_ = k;
    mixed_ = !(now.mixing_length > length);
    unresolvable_ = now.unresolvable;
  }

  /// Whether the search must end for want of a k over `longest`, or of any k at all.
  [[nodiscard]] std::optional<status> verdict(std::uint64_t longest) const {
    if (k_ > longest) return status::not_mixing;
    if (!doubled_ || (k_ <= longest / 2 && !unresolvable_)) return std::nullopt;
    return mixed_ ? status::out_of_budget : status::not_mixing;
  }
  /// Whether a larger budget would not change that.
  [[nodiscard]] bool unresolvable() const { return doubled_ && unresolvable_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "k steps overshoots doubled mixed unresolvable", k_, steps_,
                   overshoots_, doubled_, mixed_, unresolvable_);
  }

 private:
  /// A search whose chains mix takes fewer, even from afar, as its trust radius doubles each step.
  static constexpr std::uint64_t usual_steps = 24;
  static constexpr std::uint64_t usual_overshoots = 4;
  /// Half of k is then still twice what was measured, so noise seldom doubles it again.
  static constexpr double excess_to_halve = 4;

  std::uint64_t k_ = 0;
  std::uint64_t steps_ = 0;
  std::uint64_t overshoots_ = 0;
  bool doubled_ = false;
  bool mixed_ = false;
  bool unresolvable_ = false;
};

}  // namespace monro::detail::likelihood
