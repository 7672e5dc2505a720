#pragma once

#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/field.hpp>
#include <monro/methods/solve/options.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>

namespace monro::detail::root {

/// The lengths in z that the user's tolerance and the type of θ define.
class precision {
 public:
  /// `epsilon` is that of the type in which the chain receives θ.
  precision(const field& source, const solve_options& options, double epsilon)
      : source_(source),
        absolute_(options.tolerance * (options.scales.size() > 0 ? source.of_free(options.scales)
                                                                 : array(source.size(), 1, 1))),
        relative_(options.relative_tolerance),
        epsilon_(epsilon) {
    constexpr double most = 1e130;  // so that θ has a finite square in the widest truncation
    require((first_step() <= most).all(), "the tolerance is above ", most, ": rescale theta");
  }

  /// How far an interval about z may reach. What lies outside the box is clipped away.
  [[nodiscard]] array tolerance(const array& z) const {
    return absolute_.max(relative_ * source_.clipped(z).abs()) + source_.overshoot(z);
  }

  /// This many tolerances, for iterates with this mean and spread. A relative tolerance allows only
  /// part of θ, or iterates that wander off would allow themselves ever more.
  [[nodiscard]] array times_tolerance(double count, const array& mean, const array& spread) const {
    constexpr double most_of_theta = 0.25, least_of_first_step = 1e-3;
    const array size = source_.clipped(mean).abs().max(spread);
    const array own = (count * absolute_).max(std::min(count * relative_, most_of_theta) * size);
    return (own + count * source_.overshoot(mean)).max(least_of_first_step * first_step());
  }

  /// The tolerance at the start, or a length to begin with where that is 0 or lost in rounding.
  [[nodiscard]] array first_step() const {
    const array& start = source_.start();
    const array size = tolerance(start).max(std::sqrt(epsilon_) * start.abs());
    constexpr double least = 1e-150;  // whose square is still a normal number
    return (absolute_ > 0 || size > least).select(size, relative_);
  }

  /// The first step where the start has no tolerance, and otherwise 0. A relative tolerance says
  /// little of how far θ may wander while it has yet to leave 0.
  [[nodiscard]] array guessed_step() const {
    return (tolerance(source_.start()) > 0).select(0, first_step());
  }

  /// The least change of z that f can be trusted to see. It is never 0.
  [[nodiscard]] array resolution(const array& z) const {
    constexpr double roundings = 16;
    return roundings * epsilon_ * (z.abs() + epsilon_ * first_step());
  }

  [[nodiscard]] double epsilon() const { return epsilon_; }

 private:
  const field& source_;
  array absolute_;
  double relative_;
  double epsilon_;
};

}  // namespace monro::detail::root
