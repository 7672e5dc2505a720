#pragma once

#include <monro/math/archive.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/estimate.hpp>
#include <monro/statistics/batch_series.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <utility>

namespace monro::detail::root {

/// What the stages that have ended say of the root, for a run that may be cut short at any time.
/// An estimate with errors stands until a main run replaces it.
class best_estimate {
 public:
  [[nodiscard]] const estimate& found() const { return found_; }
  [[nodiscard]] bool measured() const { return !found_.error.empty(); }
  /// Those that it rests on, or 0 if θ was drifting.
  [[nodiscard]] double moves() const { return moves_; }

  void replace(estimate found, double moves = 0) {
    found_ = std::move(found);
    moves_ = moves;
  }

  /// The mean over a stage of so many moves and over those since θ last drifted, which it may still
  /// have done early in the first of them.
  [[nodiscard]] array pooled_with(const batch_series& iterates, double moves) const {
    if (moves_ == 0) return iterates.late_mean();
    return found_.centre + moves / (moves + moves_) * (iterates.mean() - found_.centre);
  }

  /// A pilot has ended at z.
  void add(const batch_series& iterates, double moves, const array& z, bool drifting) {
    if (measured()) return;
    drifting ? replace({z}) : replace({pooled_with(iterates, moves)}, moves_ + moves);
  }

  /// θ goes back to the start from z, which is worth keeping unless it has `escaped`.
  void restart(const array& z, bool escaped) {
    if (escaped) {
      earlier_ = {};
    } else if (!measured() && !earlier_is_better()) {
      earlier_ = {moves_ > 0 ? found_.centre : z};
      earlier_moves_ = moves_;
    }
    if (escaped || !measured()) moves_ = 0;
  }

  /// A new attempt takes a while to get as far as the last, and its first steps are too short to
  /// show that it drifts.
  [[nodiscard]] bool earlier_is_better() const {
    constexpr double least_moves = 32;
    return !earlier_.centre.empty() && !measured() &&
           moves_ <= std::max(earlier_moves_ / 4, least_moves);
  }
  [[nodiscard]] const estimate& earlier() const { return earlier_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "found earlier moves earlier_moves", found_, earlier_, moves_,
                   earlier_moves_);
  }

 private:
  estimate found_;
  estimate earlier_;
  double moves_ = 0;
  double earlier_moves_ = 0;
};

}  // namespace monro::detail::root
