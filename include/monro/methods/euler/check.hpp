#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/math/lanes.hpp>
#include <monro/methods/euler/block.hpp>
#include <monro/methods/euler/path_set.hpp>
#include <monro/methods/euler/payoff.hpp>
#include <monro/methods/euler/sde.hpp>
#include <monro/methods/euler/step.hpp>
#include <monro/theory/bounds/audit.hpp>
#include <monro/theory/bounds/euler_bound.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <vector>

namespace monro {
namespace detail {

/// Calls a model's functions at single points, on the lane type that a run would use.
template <Sde Model>
class sde_probe {
 public:
  using real = typename Model::real;

  explicit sde_probe(const Model& model)
      : model_(model),
        d_(model.dimension()),
        q_(model.noise_dimension()),
        memory_(std::max(d_, q_)) {}

  /// b(t, x), and σ(t, x) column by column.
  void coefficients_at(double t, const point& x, point& drift, point& sigma) {
    using lanes = typename Model::lanes;
    std::vector<real> storage(d_ * column_unit);
    const lane_rows<real> at = place(x, {storage.data(), column_unit});
    const auto state = load_state<lanes, typename Model::state_type>(at, 0, d_, memory_);
    const auto append = [&](point& to) {
      return [&](auto component) {
        for (std::size_t i = 0; i < d_; ++i) {
          store_lanes<lanes>(component(i), storage.data());
          to.push_back(storage[0]);
        }
      };
    };
    drift.clear();
    sigma.clear();
    with_drift<lanes>(model_, static_cast<real>(t), state, memory_, append(drift));
    for (std::size_t column = 0; column < q_; ++column) {
      const auto unit = [=](std::size_t j) { return to_lanes<lanes>(j == column); };
      with_shock<lanes>(model_, static_cast<real>(t), state, unit, memory_, append(sigma));
    }
  }

  /// The payoff of the path through these points.
  template <class P>
  double payoff_of(const P& payoff, const std::vector<point>& path) {
    std::vector<real> storage((d_ + 1) * column_unit);
    path_set paths(model_, payoff, std::max<std::size_t>(path.size() - 1, 1),
                   lane_rows<real>{storage.data(), column_unit}, memory_);
    for (std::size_t n = 0; n < path.size(); ++n) {
      place(path[n], paths.state());
      n == 0 ? paths.start_payoffs() : paths.update_payoffs(n);
    }
    paths.finish();
    return *paths.values(0);
  }

  /// A lower bound on the operator norm, by power iteration.
  [[nodiscard]] double operator_norm(const point& sigma, generator& rng) const {
    point v = random_direction(q_, rng);
    double norm = 0;
    for (int round = 0; round < 8; ++round) {
      point image(d_);
      for (std::size_t i = 0; i < sigma.size(); ++i) image[i % d_] += sigma[i] * v[i / d_];
      norm = euclidean_norm{}(image) / euclidean_norm{}(v);
      if (!(norm > 0)) break;
      v.assign(q_, 0);
      for (std::size_t i = 0; i < sigma.size(); ++i) {
        v[i / d_] += sigma[i] / norm * (image[i % d_] / norm);
      }
    }
    if (!all_finite(sigma)) return math::infinity;
    return norm;
  }

 private:
  lane_rows<real> place(const point& x, lane_rows<real> to) const {
    for (std::size_t i = 0; i < d_; ++i) std::fill_n(to[i], to.width, static_cast<real>(x[i]));
    return to;
  }

  const Model& model_;
  std::size_t d_;
  std::size_t q_;
  lane_memory<real> memory_;
};

template <Sde Model>
void audit_coefficients(sde_probe<Model>& probe, const euler_constants& stated, double t,
                        const std::array<point, 2>& x, audit& found, generator& rng) {
  std::array<point, 2> drift;
  std::array<point, 2> sigma;
  for (std::size_t i = 0; i < 2; ++i) probe.coefficients_at(t, x[i], drift[i], sigma[i]);
  const point step = difference(x[0], x[1]);
  const double length = euclidean_norm{}(step);
  const point change = difference(drift[0], drift[1]);
  const double drift_slack = found.rounding(drift[0]) / length;
  found.at_most("drift_lipschitz", stated.drift_lipschitz, euclidean_norm{}(change) / length,
                drift_slack);
  found.at_most("drift_expansion", stated.drift_expansion, dot(change, step) / length / length,
                drift_slack);
  found.at_most("diffusion_lipschitz", stated.diffusion_lipschitz,
                distance(sigma[0], sigma[1]) / length, found.rounding(sigma[0]) / length);
  found.at_most("diffusion_bound", stated.diffusion_bound, probe.operator_norm(sigma[0], rng), 0);
}

}  // namespace detail

/// The stated constants that the model and the payoff are seen to violate, at random times and
/// points about the start; by default within 10 (1 + |start|) of it. Finding none proves nothing.
template <Sde Model, class P>
std::vector<violated_constant> check_constants(const Model& model, const with_constants<P>& payoff,
                                               const check_options& options = {}) {
  using namespace detail;
  using real = typename Model::real;
  const euler_constants& stated = payoff.constants;
  const point start = as_point(model.start());
  audit found(options, 10 * (1 + euclidean_norm{}(start)), std::numeric_limits<real>::epsilon());
  generator rng(options.seed);
  sde_probe probe(model);
  double lowest = math::infinity;
  double highest = -math::infinity;
  for (std::size_t sample = 0; sample < options.samples; ++sample) {
    std::array<std::vector<point>, 2> paths;
    double gap = 0;
    std::array<point, 2> x;
    for (int n = 0; n < (PathFunctional<P> ? 5 : 1); ++n) {
      // Every second pair of paths stands still, so that all of a path moves the payoff one way.
      if (n == 0 || sample % 2 == 0) x = found.pair_near<real>(start, rng);
      gap = std::max(gap, distance(x[0], x[1]));
      for (std::size_t i = 0; i < 2; ++i) paths[i].push_back(x[i]);
      if (n > 0 || gap == 0 || !stated.states_lipschitz()) continue;
      audit_coefficients(probe, stated, model.horizon() * rng.uniform(), x, found, rng);
    }
    const double a = probe.payoff_of(payoff.payoff, paths[0]);
    const double b = probe.payoff_of(payoff.payoff, paths[1]);
    if (gap > 0) {
      found.at_most("payoff_lipschitz", stated.payoff_lipschitz, std::abs(a - b) / gap,
                    (found.rounding({a}) +
                     found.rounding(paths[0].back()) * stated.payoff_lipschitz.value_or(0)) /
                        gap);
    }
    lowest = std::min(a, lowest);
    highest = std::max(a, highest);
    found.at_most("payoff_range", stated.payoff_range, highest - lowest, found.rounding({a}));
  }
  return found.violations();
}

}  // namespace monro
