#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/norms.hpp>
#include <monro/math/require.hpp>

#include <cstddef>
#include <utility>

namespace monro {
namespace detail {

/// Component i of a bound or centre, where a scalar stands for every component.
template <Parameter Bound>
MONRO_INLINE constexpr auto component(const Bound& bound, std::size_t i) {
  return coefficients(bound)[std::floating_point<Bound> ? 0 : i];
}

template <Parameter Bound, Parameter Theta>
MONRO_INLINE constexpr void require_fits(const char* name, const Bound& bound, const Theta& theta) {
  require(std::floating_point<Bound> || dimension(bound) == dimension(theta), name, " has ",
          dimension(bound), " components and theta has ", dimension(theta));
}

}  // namespace detail

/// Keeps each component of θ between two bounds, which may be infinite. Scalar bounds apply to
/// every component.
template <Parameter Bound>
class box_projection {
 public:
  constexpr box_projection(Bound low, Bound high) : low_(std::move(low)), high_(std::move(high)) {
    detail::require(dimension(low_) == dimension(high_), "the box has ", dimension(low_),
                    " lower bounds and ", dimension(high_), " upper ones");
    for (std::size_t i = 0; i < dimension(low_); ++i) {
      const auto lowest = detail::component(low_, i);
      const auto highest = detail::component(high_, i);
      detail::require(lowest <= highest && lowest < math::infinity && highest > -math::infinity,
                      "the box is empty in component ", i, ": from ", lowest, " to ", highest);
    }
  }

  template <Parameter Theta>
  MONRO_INLINE constexpr bool project(Theta& theta) const {
    detail::require_fits("the box", low_, theta);
    bool moved = false;
    for (std::size_t i = 0; auto& value : coefficients(theta)) {
      const auto low = static_cast<scalar_t<Theta>>(detail::component(low_, i));
      const auto high = static_cast<scalar_t<Theta>>(detail::component(high_, i++));
      const auto inside = value < low ? low : value > high ? high : value;
      moved |= inside != value;
      value = inside;
    }
    return moved;
  }

  [[nodiscard]] constexpr const Bound& low() const { return low_; }
  [[nodiscard]] constexpr const Bound& high() const { return high_; }

 private:
  Bound low_;
  Bound high_;
};

template <ParameterValue Low, ParameterValue High>
box_projection(Low, High) -> box_projection<detail::plain_t<Low>>;

template <class Low, class High>
requires(std::integral<Low> || std::integral<High>) box_projection(Low, High)
->box_projection<double>;

/// Keeps θ within a Euclidean ball, by default about the origin.
template <Parameter Centre = double>
class ball_projection {
 public:
  constexpr explicit ball_projection(double radius, Centre centre = {})
      : radius_(radius), centre_(std::move(centre)) {
    detail::require_positive("the ball's radius", radius);
    detail::require(all_finite(centre_), "the ball's centre must be finite");
  }

  template <Parameter Theta>
  constexpr bool project(Theta& theta) const {
    detail::require_fits("the ball's centre", centre_, theta);
    double squared = 0;
    for (std::size_t i = 0; const double value : coefficients(theta)) {
      const double offset = (value - detail::component(centre_, i++)) * (1 / radius_);
      squared += offset * offset;
    }
    if (squared <= 1) return false;
    // The norm is taken again, in a form that cannot overflow.
    add_centre(theta, -1, 1);
    add_centre(theta, 1, radius_ / euclidean_norm{}(theta));
    return true;
  }

 private:
  template <Parameter Theta>
  constexpr void add_centre(Theta& theta, double sign, double scale) const {
    for (std::size_t i = 0; auto& value : coefficients(theta)) {
      value = static_cast<scalar_t<Theta>>(scale * value + sign * detail::component(centre_, i++));
    }
  }

  double radius_;
  Centre centre_;
};

template <ParameterValue Centre>
ball_projection(double, Centre) -> ball_projection<detail::plain_t<Centre>>;

}  // namespace monro
