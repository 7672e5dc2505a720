#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <stdexcept>

namespace monro::detail {

/// Stores `function(argument)`, unless the function refuses it: a trial point of a solver may lie
/// outside the domain.
template <class Function, class Argument, class Value>
constexpr bool try_evaluate(Function& function, const Argument& argument, Value& value) {
  if (!all_finite(argument)) return false;
  try {
    value = function(argument);
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

/// y(time) where y′ = slope(y), by the Runge-Kutta pair of Dormand and Prince. The error allowed in
/// a step of length dt is 1e-9 (|y| + dt · `speed`) for each entry, where `speed` is the size of
/// the terms in its slope, so that the units do not matter.
template <class State, class Slope>
constexpr State integrate(Slope slope, State y, const State& speed, double time) {
  constexpr std::array<std::array<double, 6>, 6> stages{
      {{1. / 5},
       {3. / 40, 9. / 40},
       {44. / 45, -56. / 15, 32. / 9},
       {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
       {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
       {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84}}};
  constexpr std::array<double, 7> defect{71. / 57600,       0,         -71. / 16695, 71. / 1920,
                                         -17253. / 339200., 22. / 525, -1. / 40};
  constexpr int most_steps = 100'000;
  require_non_negative("the time", time);

  std::array<State, 7> k{slope(y)};
  double now = 0, dt = time / 16;
  for (int attempt = 0; now < time; ++attempt) {
    require(attempt < most_steps && now + dt > now, "the mean ODE cannot be followed past time ",
            now, ": it is too stiff, blows up or leaves the family's domain");
    const bool last = dt >= time - now;
    if (last) dt = time - now;
    State next = y;
    bool defined = true;
    for (std::size_t s = 0; s < stages.size() && defined; ++s) {
      next = y;
      for (std::size_t j = 0; j <= s; ++j) next += (dt * stages[s][j]) * k[j];
      defined = try_evaluate(slope, next, k[s + 1]) && all_finite(k[s + 1]);
    }
    double excess = defined ? 1e-9 : math::infinity;  // the error over what is allowed
    for (std::size_t i = 0; defined && i < dimension(y); ++i) {
      double error = 0;
      for (std::size_t j = 0; j < k.size(); ++j) error += dt * defect[j] * k[j].data()[i];
      const double size = std::max(math::abs(y.data()[i]), math::abs(next.data()[i]));
      excess = std::max(excess, math::abs(error) / (1e-9 * (size + dt * speed.data()[i]) + 1e-300));
    }
    if (excess <= 1) {
      now = last ? time : now + dt;
      y = next;
      k[0] = k[6];
    }
    dt *= std::clamp(0.9 * math::pow(excess, -0.2), 0.1, 5.0);
  }
  return y;
}

}  // namespace monro::detail
