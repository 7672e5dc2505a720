#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/scratch.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/random/generator.hpp>
#include <monro/random/ziggurat.hpp>

#include <concepts>
#include <cstdint>
#include <utility>

namespace monro {
namespace detail {

/// The accept-or-reject step of a Metropolis-Hastings kernel, and its running count.
class acceptance {
 public:
  /// A NaN ratio is accepted, so that the caller can spoil the state and the run ends `diverged`.
  MONRO_INLINE constexpr bool operator()(double log_ratio, generator& rng) {
    const bool accepted = !(log_ratio < 0) || rng.uniform() < math::exp(log_ratio);
    ++proposals_;
    accepted_ += accepted ? 1 : 0;
    return accepted;
  }

  [[nodiscard]] constexpr double rate() const {
    return proposals_ == 0 ? 0 : static_cast<double>(accepted_) / static_cast<double>(proposals_);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(proposals_, accepted_);
  }

 private:
  std::uint64_t proposals_ = 0;
  std::uint64_t accepted_ = 0;
};

/// A density that is NaN is a fault in the model, not a rejection: mark x so that it shows.
template <Coefficients State>
MONRO_INLINE constexpr void spoil_if_nan(double log_density, State& x) {
  if (log_density <= math::infinity) return;
  for (auto& value : coefficients(x)) value = static_cast<scalar_t<State>>(math::not_a_number);
}

}  // namespace detail

/// Random-walk Metropolis for the density exp(log_density(θ, x)), with normal proposals of the
/// given standard deviation. Return −∞ outside the support. The density of the current state is
/// remembered between moves, so call `prepare` after changing θ or x yourself.
template <std::move_constructible LogDensity>
class random_walk_metropolis {
 public:
  static constexpr bool nan_means_failure = true;

  constexpr random_walk_metropolis(LogDensity log_density, double scale)
      : log_density_(std::move(log_density)), scale_(scale) {
    detail::require_positive("the proposal's scale", scale);
  }

  template <Parameter Theta>
  constexpr void prepare(const Theta& /*theta*/) {
    known_ = false;
  }

  template <Parameter Theta, Coefficients State>
  MONRO_INLINE constexpr void operator()(const Theta& theta, State& x, generator& rng) {
    if (!std::exchange(known_, true)) current_ = log_density_(theta, std::as_const(x));
    detail::spoil_if_nan(current_, x);
    auto&& proposal = scratch_.like(x);
    for (auto& value : coefficients(proposal)) {
      value += static_cast<scalar_t<State>>(scale_ * standard_normal(rng));
    }
    const double proposed = log_density_(theta, std::as_const(proposal));
    // Outside the support both are −∞, and the walk goes on until it finds the support.
    if (!accept_(proposed == current_ ? 0 : proposed - current_, rng)) return;
    std::swap(x, proposal);
    current_ = proposed;
    detail::spoil_if_nan(current_, x);
  }

  /// The share of all proposals so far that were accepted.
  [[nodiscard]] constexpr double acceptance_rate() const { return accept_.rate(); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(accept_);
  }

 private:
  LogDensity log_density_;
  double scale_;
  double current_ = 0;
  bool known_ = false;
  detail::acceptance accept_;
  detail::scratch scratch_;
};

}  // namespace monro
