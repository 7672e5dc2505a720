#pragma once

#include <monro/chain/markov_chain.hpp>
#include <monro/core/concepts.hpp>
#include <monro/core/hook.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/norms.hpp>
#include <monro/theory/bounds/audit.hpp>
#include <monro/theory/bounds/robbins_monro_constants.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

namespace monro {

/// A field and its draws, as a check sees them.
template <class F, class N, Parameter Theta, Coefficients Y>
struct sampled_field {
  F field;
  N noise;
  Theta start;                               ///< θ_0.
  Y draw;                                    ///< Any value of the type and shape of y.
  std::optional<Theta> root = std::nullopt;  ///< θ*, if known, to check `root_deviation`.
};

template <class F, class N, class Theta, class Y, class... Root>
sampled_field(F, N, Theta, Y, Root...)
    -> sampled_field<F, N, detail::plain_t<Theta>, detail::plain_t<Y>>;

namespace detail {

/// The mean of random vectors, and how far from the expectation it may be.
class vector_mean {
 public:
  void add(const point& value) {
    mean_.resize(value.size());
    const point before = difference(value, mean_);
    mean_ = displaced(mean_, 1 / ++count_, before);
    squares_ += dot(before, difference(value, mean_));
  }

  [[nodiscard]] const point& mean() const { return mean_; }
  [[nodiscard]] double norm() const { return distance(mean_, point(mean_.size())); }
  /// Seven standard errors: a check makes thousands of comparisons, of skewed values.
  [[nodiscard]] double slack() const { return 7 * std::sqrt(squares_ / count_ / (count_ - 1)); }

 private:
  double count_ = 0;
  point mean_;
  double squares_ = 0;
};

inline void audit_root_mean_square(audit& found, const char* name, std::optional<double> stated,
                                   const vector_mean& squares, double rounding) {
  const double value = std::sqrt(squares.norm());
  const double at_least = std::sqrt(std::max(squares.norm() - squares.slack(), 0.0));
  found.at_most(name, stated, value, value - at_least + rounding);
}

/// Checks the constants between two values of θ. `f(theta, y)` and `draw()` work on points.
template <class Evaluate, class Draw>
void audit_pair(const robbins_monro_constants& stated, const std::array<point, 2>& theta,
                const Evaluate& f, const Draw& draw, audit& found) {
  const point step = difference(theta[0], theta[1]);
  const double length = euclidean_norm{}(step);
  if (length == 0) return;
  const point unit = displaced(point(step.size()), 1 / length, step);
  const point middle = displaced(theta[1], 0.5, step);
  const double mean_lipschitz = stated.mean_lipschitz.value_or(stated.lipschitz);
  vector_mean slope, pull, slope_squared, off_centre, bend, variance;
  double rounding = 0;
  for (int i = 0; i < 200; ++i) {
    const point y = draw();
    const point other_y = draw();
    const point first = f(theta[0], y);
    const point second = f(theta[1], y);
    rounding =
        std::max(rounding, found.rounding(first) + found.rounding(theta[0]) * stated.lipschitz);
    const point change = displaced(point(step.size()), 1 / length, difference(first, second));
    slope.add(change);
    pull.add({-dot(change, unit)});
    slope_squared.add({dot(change, change)});
    off_centre.add(displaced(change, (stated.attraction + mean_lipschitz) / 2, unit));
    bend.add(displaced(displaced(first, 1, second), -2, f(middle, y)));
    const double moved = distance(first, f(theta[0], other_y));
    variance.add({moved * moved / 2});
    if (const double gap = distance(y, other_y); gap > 0) {
      found.at_most("noise_lipschitz", stated.noise_lipschitz, moved / gap, rounding / gap);
    }
  }
  const double blur = rounding / length;
  found.at_least("attraction", stated.attraction, pull.mean()[0], pull.slack() + blur);
  audit_root_mean_square(found, "lipschitz", stated.lipschitz, slope_squared, blur);
  found.at_most("mean_lipschitz", stated.mean_lipschitz, slope.norm(), slope.slack() + blur);
  audit_root_mean_square(found, "noise_deviation", stated.noise_deviation, variance, rounding);
  const double per_area = 4 / length / length;
  found.at_most("jacobian_lipschitz", stated.jacobian_lipschitz, bend.norm() * per_area,
                (bend.slack() + 4 * rounding) * per_area);
  // A symmetric Jacobian is within half the spread of its eigenvalues of their middle times I.
  if (stated.gradient) {
    found.at_most("gradient", (mean_lipschitz - stated.attraction) / 2, off_centre.norm(),
                  off_centre.slack() + blur);
  }
}

}  // namespace detail

/// The stated constants that the field is seen to violate, beyond sampling error, at random θ
/// about the start; by default within four times `start_distance`, or 1. Give the run's projection
/// to keep θ in its set. Finding none proves nothing.
template <class F, class N, class Theta, class Y, Projection<Theta>... Projections>
requires Noise<N, Y> && Field<F, Theta, Y> std::vector<violated_constant> check_constants(
    const robbins_monro_constants& stated, const sampled_field<F, N, Theta, Y>& problem,
    const check_options& options = {}, const Projections&... projections) {
  using namespace detail;
  stated.validate();
  audit found(options, std::max(4 * stated.start_distance, 1.0),
              std::max<double>(std::numeric_limits<scalar_t<Theta>>::epsilon(),
                               std::numeric_limits<scalar_t<Y>>::epsilon()));
  generator rng(options.seed);
  markov_chain still(
      problem.field, [](const Theta&, Y&, generator&) {}, problem.draw);
  Theta theta = problem.start;
  Theta value = theta;
  const auto assign = []<class T>(T& to, const point& from) {
    std::ranges::transform(from, coefficients(to).begin(),
                           [](double x) { return static_cast<scalar_t<T>>(x); });
  };
  const auto f = [&](const point& at, const point& y) {
    assign(theta, at);
    assign(still.state(), y);
    still.average(theta, 1, value);
    return as_point(value);
  };
  const auto draw = [&] {
    problem.noise(still.state(), rng);
    return as_point(still.state());
  };
  const auto inside = [&](const point& at) {
    assign(theta, at);
    (projections.project(theta), ...);
    return as_point(theta);
  };

  const point start = inside(as_point(problem.start));
  for (std::size_t sample = 0; sample < options.samples; ++sample) {
    const auto pair = found.pair_near<scalar_t<Theta>>(start, rng);
    audit_pair(stated, {inside(pair[0]), inside(pair[1])}, f, draw, found);
  }
  vector_mean at_start, at_root;
  for (int i = 0; i < 10'000; ++i) {
    at_start.add(f(start, draw()));
    if (problem.root) at_root.add({square(euclidean_norm{}(f(as_point(*problem.root), draw())))});
  }
  // Without the root, |h(θ_0)|/L_h is a distance that it cannot be nearer than.
  const double slope = stated.mean_lipschitz.value_or(stated.lipschitz);
  if (problem.root) {
    found.at_most("start_distance", stated.start_distance, distance(start, as_point(*problem.root)),
                  0);
    audit_root_mean_square(found, "root_deviation", stated.root_deviation, at_root, 0);
  } else {
    found.at_most("start_distance", stated.start_distance, at_start.norm() / slope,
                  at_start.slack() / slope);
  }
  if (stated.noise_dimension > 0) {
    found.at_most("noise_dimension", static_cast<double>(stated.noise_dimension),
                  static_cast<double>(dimension(problem.draw)), 0);
  }
  return found.violations();
}

}  // namespace monro
