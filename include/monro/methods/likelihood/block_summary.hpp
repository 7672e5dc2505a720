#pragma once

#include <monro/math/array.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/math/whitening.hpp>
#include <monro/methods/likelihood/block.hpp>
#include <monro/methods/likelihood/weighted_sample.hpp>

#include <algorithm>
#include <cmath>

namespace monro::detail::likelihood {

/// What the second half of one block says about the likelihood and the mixing at θ.
struct block_summary {
  array score;
  array information;
  math::whitening fisher;
  /// With Levenberg and Marquardt's damping, which gives a direction even where chains are frozen.
  array damped;
  math::whitening damped_fisher;
  double decrement = 0;  ///< Newton's: the size of the score in standard errors.
  /// The k that the slowest direction needs. Replicas are pooled, so replicas that disagree count
  /// as slow mixing too.
  double mixing_length = math::infinity;
  /// The same, and more where hidden variables make the score noisy or the information unclear.
  double needed_length = math::infinity;
  /// The information is lost in its noise, and a longer k would add no samples.
  bool unresolvable = false;

  /// Reads the first `count` replicas. `rank` is how many directions are known to vary.
  [[gnu::noinline]] block_summary(const block& last, const array& theta, index count, index rank) {
    const weighted_sample free = last.free.second_halves(count, last.replicas());
    const weighted_sample clamped = last.clamped.second_halves(count, last.replicas());
    const array of_free = central_moments(free).covariance();
    const array of_clamped = central_moments(clamped).covariance();
    const bool hidden = !clamped.empty();
    weighted_sample batches(free.means(batches_a_replica * count));
    if (hidden) batches.points -= clamped.means(batches.size());
    score = -batches.points.row_means() - last.ridge * theta;

    const array noise = hidden ? of_free + of_clamped : of_free;
    const math::whitening noise_metric(noise);
    const auto k = static_cast<double>(last.k), batch_length = k / 2 / batches_a_replica;
    const double autocorrelation_time =
        largest_variance(central_moments(batches).covariance(), noise_metric) * batch_length;
    if (noise_metric.rank() >= std::max<index>(rank, 1)) {
      const auto directions = static_cast<double>(noise_metric.rank());
      mixing_length =
          autocorrelation_time * std::max(times_in_a_step, times_a_direction * directions);
    }

    const auto samples = static_cast<double>(count * last.kept()) / 2;
    const double effective_size =
        std::min(samples, static_cast<double>(count) * k / 2 / autocorrelation_time);
    const auto [floored, unclear] =
        last.information(of_free, of_clamped)
            .at_least(std::min(1.0, noise_margin / std::sqrt(effective_size)));
    information = floored;
    fisher = hidden || last.ridge > 0 ? math::whitening(information) : noise_metric;
    damped = information + (score.square() / samples).as_diagonal();
    damped_fisher = math::whitening(damped);
    decrement = std::max(fisher.norm(score), damped_fisher.norm(score));
    if (!unclear)
      needed_length = mixing_length * std::max(1.0, hidden ? largest_variance(noise, fisher) : 1);
    unresolvable = unclear && effective_size == samples && k > static_cast<double>(last.kept());
  }

 private:
  /// Few, so that each is longer than the autocorrelation time once k is long enough.
  static constexpr index batches_a_replica = 4;
  /// Autocorrelation times in a step: enough to forget the θ before, and to measure a covariance.
  static constexpr double times_in_a_step = 20;
  static constexpr double times_a_direction = 5;
  /// The observed share of the information counts once it is this many times its Monte Carlo error.
  static constexpr double noise_margin = 3;

  // Along the axes of a metric.
  static double largest_variance(const array& covariance, const math::whitening& metric) {
    if (metric.rank() == 0) return 0;
    const double deviation = deviations(metric.axes().transpose(), covariance).largest();
    return deviation * deviation;
  }
};

}  // namespace monro::detail::likelihood
