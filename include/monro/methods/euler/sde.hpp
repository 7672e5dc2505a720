#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/euler/coefficient.hpp>
#include <monro/methods/euler/state.hpp>
#include <monro/noise/normal.hpp>
#include <monro/noise/properties.hpp>

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace monro {

/// dX = b(t, X) dt + σ(t, X) dW on [0, horizon], with the law of the draws Y that stand for dW/√dt.
///
/// Each coefficient is a constant, `f(x)`, `f(t, x)`, or `f(t, x, out)`, which writes into a span
/// of zeros. The drift has one entry for each component. The diffusion has one entry (σ I), one
/// for each component (diagonal), a row for each component (full), or is an `applied_diffusion`.
/// Entries come in a `std::array`, or in a `std::tuple` if constants and lanes are mixed.
///
/// If both accept SIMD batches they run on batches, and otherwise on numbers. They are called
/// through const references, from several threads.
template <std::move_constructible Drift, std::move_constructible Diffusion, SdeState State,
          std::move_constructible N = normal>
class sde {
 public:
  using state_type = State;
  using real = scalar_t<State>;
  using noise_type = N;

  /// The type that holds one component in the calls of the coefficients.
  using lanes = detail::lanes_if<detail::Coefficient<Drift, simd::batch<real>, State> &&
                                     detail::Diffusion<Diffusion, simd::batch<real>, State>,
                                 real>;

  static_assert(detail::Coefficient<Drift, lanes, State>,
                "the drift must be a constant, or callable as const as f(x), f(t, x) or "
                "f(t, x, out), with x of the type of the start (a span for a std::vector)");
  static_assert(detail::Diffusion<Diffusion, lanes, State>,
                "the diffusion must be a constant, an applied_diffusion, or callable as const as "
                "f(x), f(t, x) or f(t, x, out), with x of the type of the start");
  static_assert(Noise<N, std::span<real>> || Noise<N, std::vector<real>> || Noise<N, real>,
                "a Noise must be callable, as const, as noise(y, rng), filling y");

  sde(Drift drift, Diffusion diffusion, State start, double horizon, N noise = {})
      : drift_(std::move(drift)),
        diffusion_(std::move(diffusion)),
        start_(std::move(start)),
        horizon_(horizon),
        noise_(std::move(noise)) {
    detail::require(dimension() > 0, "the start has no components");
    detail::require(all_finite(start_), "component ", first_non_finite(start_),
                    " of the start is not finite");
    detail::require_positive("the horizon", horizon);
    detail::require(noise_dimension() > 0, "the diffusion needs at least one source of noise");
    detail::require(!detail::is_off_centre(noise_), "the noise of a scheme must have mean 0");
    if constexpr (detail::CorrelatedNormal<N>) {
      detail::require(monro::dimension(noise_.mean()) == noise_dimension(), "the noise has ",
                      noise_.mean().size(), " components and the diffusion takes ",
                      noise_dimension());
    }
  }

  [[nodiscard]] const Drift& drift() const { return drift_; }
  [[nodiscard]] const Diffusion& diffusion() const { return diffusion_; }
  [[nodiscard]] const State& start() const { return start_; }
  [[nodiscard]] double horizon() const { return horizon_; }
  [[nodiscard]] const N& noise() const { return noise_; }

  [[nodiscard]] MONRO_INLINE std::size_t dimension() const { return monro::dimension(start_); }
  [[nodiscard]] MONRO_INLINE std::size_t noise_dimension() const {
    return detail::noise_dimension<lanes, State>(diffusion_, dimension());
  }

 private:
  Drift drift_;
  Diffusion diffusion_;
  State start_;
  double horizon_;
  N noise_;
};

namespace detail {

template <class T>
inline constexpr bool is_sde = false;

template <class Drift, class Diffusion, class State, class N>
inline constexpr bool is_sde<sde<Drift, Diffusion, State, N>> = true;

}  // namespace detail

template <class T>
concept Sde = detail::is_sde<T>;

}  // namespace monro
