#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/scratch.hpp>
#include <monro/kernel/metropolis.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/random/generator.hpp>
#include <monro/random/ziggurat.hpp>

#include <concepts>
#include <cstddef>
#include <utility>

namespace monro {

/// Metropolis-adjusted Langevin: it proposes x + (scale²/2) ∇log p + scale · N(0, I).
/// `log_density(theta, x, gradient)` returns log p, up to a constant, and writes its gradient in x.
/// Both are remembered between moves, so call `prepare` after changing θ or x yourself.
template <std::move_constructible LogDensity>
class metropolis_langevin {
 public:
  static constexpr bool nan_means_failure = true;

  metropolis_langevin(LogDensity log_density, double scale)
      : log_density_(std::move(log_density)), scale_(scale) {
    detail::require_positive("the proposal's scale", scale);
  }

  template <Parameter Theta>
  void prepare(const Theta& /*theta*/) {
    known_ = false;
  }

  template <Parameter Theta, Coefficients State>
  void operator()(const Theta& theta, State& x, generator& rng) {
    static_assert(std::invocable<LogDensity&, const Theta&, const State&, State&> &&
                      !std::invocable<LogDensity&, const Theta&, const State&, State>,
                  "metropolis_langevin needs log_density(theta, x, gradient), which takes the "
                  "gradient by non-const reference");
    auto& work = scratch_.kept<workspace<State>>();
    if (!std::exchange(known_, true) || !work.filled) {
      work.proposal = work.gradient = work.proposal_gradient = x;
      work.log_density = log_density_(theta, std::as_const(x), work.gradient);
      work.filled = true;
      detail::require(work.log_density != -math::infinity,
                      "metropolis_langevin is at a state of density 0, where it has no gradient");
      detail::spoil_if_nan(work.log_density, x);
    }

    const auto from = coefficients(x);
    const auto to = coefficients(work.proposal);
    for (std::size_t i = 0; i < from.size(); ++i) {
      to[i] =
          static_cast<scalar_t<State>>(mean(x, work.gradient, i) + scale_ * standard_normal(rng));
    }
    const double proposed =
        log_density_(theta, std::as_const(work.proposal), work.proposal_gradient);
    double log_ratio = proposed - work.log_density;
    for (std::size_t i = 0; i < from.size() && proposed != -math::infinity; ++i) {
      const double there = to[i] - mean(x, work.gradient, i);
      const double back = from[i] - mean(work.proposal, work.proposal_gradient, i);
      log_ratio += (there * there - back * back) * (0.5 / (scale_ * scale_));
    }
    if (!accept_(log_ratio, rng)) return;
    std::swap(x, work.proposal);
    std::swap(work.gradient, work.proposal_gradient);
    work.log_density = proposed;
    detail::spoil_if_nan(log_ratio, x);
  }

  /// The share of all proposals so far that were accepted.
  [[nodiscard]] double acceptance_rate() const { return accept_.rate(); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(accept_);
  }

 private:
  template <class State>
  struct workspace {
    State gradient, proposal, proposal_gradient;
    double log_density = 0;
    bool filled = false;
  };

  template <class State>
  [[nodiscard]] double mean(const State& x, const State& gradient, std::size_t i) const {
    return coefficients(x)[i] + scale_ * scale_ / 2 * coefficients(gradient)[i];
  }

  LogDensity log_density_;
  double scale_;
  bool known_ = false;
  detail::acceptance accept_;
  detail::scratch scratch_;
};

}  // namespace monro
