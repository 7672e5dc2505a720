#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/math/quantiles.hpp>
#include <monro/methods/likelihood/pooled_information.hpp>
#include <monro/statistics/batch_estimate.hpp>
#include <monro/statistics/batch_sums.hpp>
#include <monro/statistics/replica_agreement.hpp>

#include <cmath>
#include <cstddef>
#include <span>

namespace monro::detail::likelihood {

/// mean θ + information⁻¹ · mean score. Each batch of each replica gives such an estimate of its
/// own, and their scatter gives the error.
struct newton_estimate {
  array theta;  ///< Empty if there is none yet.
  array error;
  array covariance;           ///< The inverse of the information.
  double correction = 0;      ///< From the mean θ, in standard errors, as a root mean square.
  double batch_variance = 0;  ///< Of one batch's estimate, in squared standard errors, at most.

  newton_estimate() = default;

  /// A value of `scores` has those of all the replicas, one after another.
  [[gnu::noinline]] newton_estimate(const batch_sums& thetas, const batch_sums& scores,
                                    const pooled_information& information)
      : covariance(information.inverse()), replicas_(scores.sums().rows() / thetas.sums().rows()) {
    const index d = thetas.sums().rows();
    const auto width = static_cast<double>(scores.width());
    const array sums(scores.sums().data(), d, replicas_ * scores.batches());
    array roots = times(covariance, sums);
    for (index j = 0; j < roots.cols(); ++j) {
      const double* const at = thetas.sums().column(j / replicas_, d);
      double* const root = roots.column(j, d);
      for (index i = 0; i < d; ++i) root[i] = (root[i] + at[i]) / width;
    }
    const batch_estimate found(roots);
    theta = found.mean;
    error = found.error;
    deviations_ = found.deviations;
    correction = information.metric().norm(sums.row_means() / width) / std::sqrt(double(d));
    const array variances = covariance.diagonal();
    batch_variance = count() * (variances > 0).select(error.square() / variances, 0).largest();
  }

  /// The batches of all the replicas.
  [[nodiscard]] double count() const { return static_cast<double>(deviations_.cols()); }

  /// Whether the chances that each component misses the tolerance add up to at most `risk`.
  [[nodiscard]] bool within(double tolerance, double risk) const {
    double chance = 0;
    for (index j = 0; j < error.size() && chance <= risk; ++j) {
      if (covariance(j, j) == 0 || error[j] == 0) continue;
      const double margin = tolerance * std::sqrt(covariance(j, j)) / error[j];
      if (!(margin >= 0)) return false;
      chance += 2 * math::student_tail(margin, count() - 1);
    }
    return chance <= risk;
  }

  [[nodiscard]] bool replicas_agree(double level) const {
    // In standard errors. A symmetry can fix a component, and the replicas then differ by this.
    constexpr double rounding = 1e-9;
    const index d = theta.size();
    replica_agreement test;
    for (index j = 0; j < deviations_.cols(); j += replicas_)
      test.add(std::span(deviations_.column(j, d), static_cast<std::size_t>(d * replicas_)), d, 1);
    const array variances = covariance.diagonal();
    return test.holds_beyond(level,
                             (variances > 0).select(rounding * variances.sqrt(), math::infinity));
  }

  /// Only what a report needs.
  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "theta error covariance", theta, error, covariance);
  }

 private:
  index replicas_ = 1;
  array deviations_;
};

}  // namespace monro::detail::likelihood
