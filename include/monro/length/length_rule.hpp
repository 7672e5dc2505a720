#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>

#include <cstdint>
#include <optional>

namespace monro {

/// Younes's (U3): between resets k never falls.
struct monotone_rule {
  double reset_power = 2;  ///< r > 1: k drops freely to κ when p + offset = ⌊m^r⌋ for an integer m.
  std::uint64_t offset = 0;  ///< The gain's offset N.
};

/// Younes's (L3)′: between resets k^(−1/2) rises by at most (p + offset)^(−decay) a step. The
/// defaults meet Theorems 2 and 3 for every gain power b in (½, 1].
struct relaxing_rule {
  double decay = 0.75;       ///< b₂ > 0.
  double reset_power = 4;    ///< r > 1, as in `monotone_rule`.
  std::uint64_t offset = 0;  ///< The gain's offset N.
};

/// Turns the lengths that κ asks for into lengths that vary slowly enough for the convergence
/// theorems. Block p = n − 1 is the one made in step n.
class length_rule {
 public:
  constexpr length_rule(monotone_rule rule = {})
      : reset_power_(rule.reset_power), offset_(rule.offset) {
    detail::require(reset_power_ > 1 && math::is_finite(reset_power_),
                    "reset_power must be finite and above 1, not ", reset_power_);
  }

  constexpr length_rule(relaxing_rule rule)
      : length_rule(monotone_rule{rule.reset_power, rule.offset}) {
    detail::require_positive("the relaxing rule's decay", rule.decay);
    decay_ = rule.decay;
  }

  [[nodiscard]] constexpr double reset_power() const { return reset_power_; }
  [[nodiscard]] constexpr std::uint64_t offset() const { return offset_; }
  /// b₂, or nothing under the monotone rule.
  [[nodiscard]] constexpr std::optional<double> decay() const {
    return decay_ > 0 ? std::optional(decay_) : std::nullopt;
  }

  /// k for step n, when κ(θ) is `wanted`.
  constexpr std::uint64_t operator()(std::uint64_t n, double wanted) {
    detail::require(wanted >= 0, "kappa must be at least 0, not ", wanted, " at step ", n);
    const std::uint64_t need = round_up(wanted);
    const double clock = static_cast<double>(n - 1) + static_cast<double>(offset_);
    if (n == 1) next_reset_ = 0;
    if (next_reset_ < clock) next_reset_ = first_reset_from(clock);
    if (n == 1 || clock == next_reset_ || need >= k_) return k_ = need;
    if (decay_ > 0) {
      const double root = 1 / math::sqrt(static_cast<double>(k_)) + math::pow(clock, -decay_);
      const std::uint64_t lowest = round_up(1 / (root * root));
      if (lowest < k_) k_ = lowest > need ? lowest : need;
    }
    return k_;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "k next_reset", k_, next_reset_);
  }

 private:
  static constexpr std::uint64_t round_up(double k) {
    if (k <= 1) return 1;
    return k < 0x1p63 ? static_cast<std::uint64_t>(math::ceil(k)) : unlimited;
  }

  [[nodiscard]] constexpr double first_reset_from(double clock) const {
    // The nudge keeps an exact power such as 4^1.5 from being rounded to just under 8.
    for (double m = math::floor(math::pow(clock, 1 / reset_power_));; ++m) {
      const double time = math::floor(math::pow(m, reset_power_) * (1 + 0x1p-46));
      if (time >= clock || m >= 0x1p52) return time;
    }
  }

  double reset_power_;
  std::uint64_t offset_;
  double decay_ = 0;
  std::uint64_t k_ = 1;
  double next_reset_ = 0;
};

}  // namespace monro
