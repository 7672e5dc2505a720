#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/math/whitening.hpp>
#include <monro/methods/likelihood/block.hpp>
#include <monro/methods/likelihood/weighted_sample.hpp>

namespace monro::detail::likelihood {

/// The information averaged over steps, and how far it can be trusted. Its checks look along the
/// direction in which each component of θ is least certain, scaled to one standard error.
class pooled_information {
 public:
  explicit pooled_information(index d)
      : mean_(d, d), skews_(d), variance_squares_(d), skew_squares_(d) {}

  [[gnu::noinline]] void add(const block& last) {
    // Step n has weight n, since θ strays furthest from the root at first.
    const double share = 2 / (++steps_ + 1);
    const central_moments free(last.free), clamped(last.clamped);
    const array change =
        last.information(free.covariance(), clamped.covariance()).observed() - mean_;
    mean_ += share * change;
    metric_ = math::whitening(mean_);
    inverse_ = metric_.inverse();
    const array rows = inverse_ * inverse_deviations(inverse_.diagonal()), axes = rows.transpose();
    const array variance_change = (times(rows, change) * rows).row_sums();
    const array skew_change = free.third(axes) - clamped.third(axes) - skews_;
    skews_ += share * skew_change;
    variance_squares_ += steps_ * steps_ * (1 - share) * variance_change.square();
    skew_squares_ += steps_ * steps_ * (1 - share) * skew_change.square();
  }

  [[nodiscard]] const math::whitening& metric() const { return metric_; }
  [[nodiscard]] const array& inverse() const { return inverse_; }

  /// The relative Monte Carlo error of the least precise standard error. Rare, extreme samples make
  /// it large.
  [[nodiscard]] double relative_error() const { return errors(variance_squares_).largest() / 2; }

  /// The relative change of the information over one standard error, plus twice its own error.
  [[nodiscard]] double skewness() const {
    return (skews_.abs() + 2 * errors(skew_squares_)).largest();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "steps mean skews variance_squares skew_squares metric inverse", steps_,
                   mean_, skews_, variance_squares_, skew_squares_, metric_, inverse_);
  }

 private:
  [[nodiscard]] array errors(const array& squares) const {
    return squares.sqrt() * (2 / (steps_ * (steps_ + 1)));
  }

  double steps_ = 0;
  array mean_;
  array skews_;
  array variance_squares_;
  array skew_squares_;
  math::whitening metric_;
  array inverse_;
};

}  // namespace monro::detail::likelihood
