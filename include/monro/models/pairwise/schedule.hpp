#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/models/pairwise/check.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace monro::detail::pairwise {

/// When a fit is checked, and what it makes of the checks: the gain, k, and when to end.
class schedule {
 public:
  /// With this stride a trial has its full length, 1,024 sweeps.
  static constexpr std::uint64_t full_stride = 16;

  /// The model that was checked is the best so far, or the fit goes back to the best.
  enum class lesson { keep, go_back };

  schedule(double tolerance, double gain, std::size_t sites)
      : tolerance_(tolerance), gain_(gain), sites_(sites) {}

  [[nodiscard]] double gain() const { return gain_; }
  [[nodiscard]] std::uint64_t k() const { return k_; }
  [[nodiscard]] bool has_best() const { return best_.sweeps > 0; }
  [[nodiscard]] const pairwise_check& best() const { return best_; }

  /// The chains of a group in the next trial. Later checks tell finer differences.
  [[nodiscard]] std::size_t group_size() const { return group_size_; }

  /// Checks come each time the training has grown by half, since a model can lose its mixing as it
  /// learns. The first waits until it costs less than the training, unless the trained chains look
  /// well within the tolerance: `trained()` gives their error.
  template <class Error>
  [[nodiscard]] bool check_is_due(const step<Eigen::VectorXf>& taken, Error trained) const {
    if (taken.moves - checked_at_ < std::max<std::uint64_t>(128, checked_at_ / 2)) return false;
    return taken.moves >= 768 || (taken.n % 16 == 0 && trained() <= 0.85 * tolerance_);
  }

  /// Takes in a check that came after `moves`, when the trained chains had the error `trained`.
  lesson take(const pairwise_check& found, std::uint64_t moves, double trained) {
    const auto& [error, disagreement, pearson, sweeps] = found;
    const bool is_full = sweeps >= full_stride * trial::parts;
    passed_ = is_full && std::max(error.upper, disagreement.upper) <= tolerance_;
    checked_at_ = moves;

    // Trained chains that look better than new ones are pushed about by the steps faster than they
    // mix.
    const bool flattered = error.lower > std::max(1.2 * trained, tolerance_) && trained > 0;
    if (is_full && (flattered || disagreement.lower > tolerance_ / 2)) {
      mixes_ = false;
      k_ *= k_ == 1 ? 4 : 2;
    }
    const bool is_vague = error.upper - error.lower > tolerance_ / 4 ||
                          disagreement.upper - disagreement.lower > tolerance_;
    const bool grows = is_vague && can_grow(group_size_);
    if (grows) group_size_ *= 2;
    undecided_ = grows && is_full && std::max(error.lower, disagreement.lower) <= tolerance_;

    if (passed_ || undecided_ || sweeps > best_.sweeps || error.estimate < best_.error.estimate) {
      best_ = found;
      stalls_ = 0;
      return lesson::keep;
    }
    ++stalls_;
    gain_ /= 3;
    return lesson::go_back;
  }

  /// Whether the model after these moves has had no check, or one that a larger trial might pass.
  [[nodiscard]] bool is_undecided(std::uint64_t moves) const {
    return undecided_ || moves > checked_at_;
  }

  /// Whether more work is needless, or seems hopeless.
  [[nodiscard]] bool is_over() const { return passed_ || stalls_ >= 3; }

  /// The status of a fit that ends now.
  [[nodiscard]] status outcome() const {
    return passed_ ? status::converged : mixes_ ? status::out_of_budget : status::not_mixing;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(gain_, k_, group_size_, checked_at_, stalls_, passed_, undecided_, mixes_, best_);
    require_sound(group_size_ > 0 && can_grow(group_size_ / 2), "the size of a check");
  }

 private:
  [[nodiscard]] bool can_grow(std::uint64_t size) const {
    return size < 256 || size <= 8192 / sites_;
  }

  double tolerance_;
  double gain_;
  std::size_t sites_;
  std::uint64_t k_ = 1;
  std::uint64_t group_size_ = state_table::packet;
  std::uint64_t checked_at_ = 0;
  std::uint32_t stalls_ = 0;  // checks since the best
  bool passed_ = false;
  bool undecided_ = false;
  bool mixes_ = true;
  pairwise_check best_;
};

}  // namespace monro::detail::pairwise
