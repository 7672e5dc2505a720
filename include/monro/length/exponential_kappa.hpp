#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/norms.hpp>
#include <monro/math/require.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace monro {

/// The constants of κ(θ) = k0 exp(rate · max(0, ‖θ − centre‖ − radius)).
struct exponential_growth {
  double k0 = 1;      ///< κ inside the ball.
  double rate = 2;    ///< Younes's a′.
  double radius = 1;  ///< R₀. Make the ball large enough to hold the expected root.

  /// κ at a distance from the centre; infinite where it overflows.
  constexpr double operator()(double distance) const {
    return distance <= radius ? k0 : k0 * math::exp(rate * (distance - radius));
  }
};

/// The centre of a κ that was given none.
struct origin {};

/// A κ(θ) that grows exponentially outside a ball, for `adaptive_length`. Choose the norm that
/// governs mixing: in high dimension the Euclidean one makes κ needlessly huge.
template <class Norm = euclidean_norm, class Centre = origin>
requires std::same_as<Centre, origin> || Parameter<Centre>
class exponential_kappa {
 public:
  constexpr explicit exponential_kappa(exponential_growth growth, Norm norm = {},
                                       Centre centre = {})
      : growth_(growth), norm_(std::move(norm)), centre_(std::move(centre)), offset_(centre_) {
    detail::require_positive("kappa's k0", growth.k0);
    detail::require_non_negative("kappa's rate", growth.rate);
    detail::require_non_negative("kappa's radius", growth.radius);
    if constexpr (Parameter<Centre>) {
      detail::require(all_finite(centre_), "kappa's centre must be finite");
    }
  }

  [[nodiscard]] constexpr const exponential_growth& growth() const { return growth_; }

  template <Parameter Theta>
  constexpr double operator()(const Theta& theta) {
    if constexpr (Parameter<Centre>) {
      detail::require(dimension(theta) == dimension(centre_), "kappa's centre has ",
                      dimension(centre_), " components and theta has ", dimension(theta));
      offset_ = theta - centre_;
      return growth_(norm_(offset_));
    } else {
      return growth_(norm_(theta));
    }
  }

 private:
  exponential_growth growth_;
  Norm norm_;
  Centre centre_;
  Centre offset_;
};

template <class Norm, ParameterValue Centre>
exponential_kappa(exponential_growth, Norm, Centre)
    -> exponential_kappa<Norm, detail::plain_t<Centre>>;

}  // namespace monro
