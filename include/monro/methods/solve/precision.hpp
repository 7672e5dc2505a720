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
                                                                 : ArrayXd::Ones(source.size()))),
        relative_(options.relative_tolerance),
        epsilon_(epsilon) {
    constexpr double most = 1e130;  // so that θ has a finite square in the widest truncation
    require((first_step() <= most).all(), "the tolerance is above ", most, ": rescale theta");
  }

  /// How far an interval about z may reach. What lies outside the box is clipped away.
  [[nodiscard]] ArrayXd tolerance(const ArrayXd& z) const {
    return absolute_.max(relative_ * source_.clipped(z).abs()) + source_.overshoot(z);
  }

  /// This many tolerances, for iterates with this mean and spread. A relative tolerance allows only
  /// part of θ, or iterates that wander off would allow themselves ever more.
  [[nodiscard]] ArrayXd times_tolerance(double count, const ArrayXd& mean,
                                        const ArrayXd& spread) const {
    constexpr double most_of_theta = 0.25, least_of_first_step = 1e-3;
    const ArrayXd size = source_.clipped(mean).abs().max(spread);
    const ArrayXd own = (count * absolute_).max(std::min(count * relative_, most_of_theta) * size);
    return (own + count * source_.overshoot(mean)).max(least_of_first_step * first_step());
  }

  /// The tolerance at the start, or a length to begin with where that is 0 or lost in rounding.
  [[nodiscard]] ArrayXd first_step() const {
    const ArrayXd start = source_.start();
    const ArrayXd size = tolerance(start).max(std::sqrt(epsilon_) * start.abs());
    constexpr double least = 1e-150;  // whose square is still a normal number
    return (absolute_ > 0 || size > least).select(size, relative_);
  }

  /// The first step where the start has no tolerance, and otherwise 0. A relative tolerance says
  /// little of how far θ may wander while it has yet to leave 0.
  [[nodiscard]] ArrayXd guessed_step() const {
    return (tolerance(source_.start()) > 0).select(0, first_step());
  }

  /// The least change of z that f can be trusted to see. It is never 0.
  [[nodiscard]] ArrayXd resolution(const ArrayXd& z) const {
    constexpr double roundings = 16;
    return roundings * epsilon_ * (z.abs() + epsilon_ * first_step());
  }

  [[nodiscard]] double epsilon() const { return epsilon_; }

 private:
  const field& source_;
  ArrayXd absolute_;
  double relative_;
  double epsilon_;
};

}  // namespace monro::detail::root
