#pragma once

#include <monro/core/result.hpp>
#include <monro/math/dense.hpp>
#include <monro/math/matrix_functions.hpp>
#include <monro/math/norms.hpp>
#include <monro/math/ode.hpp>
#include <monro/theory/finite_family.hpp>

namespace monro {

template <Point Theta>
struct family_root {
  Theta theta;           ///< The root if `converged`, and else the last point tried.
  monro::status status;  ///< `converged`, or `out_of_budget` if no root was reached.
};

namespace detail {

template <class Column>
constexpr bool negligible(const Column& x, double share, const Column& size) {
  for (index_t i = 0; i < x.size(); ++i) {
    if (!(math::abs(x[i]) <= share * math::abs(size[i]))) return false;
  }
  return true;
}

enum class newton_outcome { moved, at_root, stuck };

/// One step of Newton's method, halved until the next would be shorter. That test, unlike one on
/// |h|, does not depend on the units of f.
template <class Field, class NewtonMap, class Column>
constexpr newton_outcome newton_step(Field& field, NewtonMap& newton_map, Column& x) {
  decltype(field(x)) h{}, next{};
  decltype(newton_map(x)) map{};
  if (!try_evaluate(field, x, h)) return newton_outcome::stuck;
  if (negligible(h.value, 1e-15, h.terms)) return newton_outcome::at_root;
  if (!try_evaluate(newton_map, x, map)) return newton_outcome::stuck;
  const euclidean_norm norm;
  const Column step = product(map, h.value);

  // A tiny step shows a root only if the Jacobian is true to the field.
  if (const Column probe = 1e-9 * x;
      negligible(step, 1e-13, x) && try_evaluate(field, Column(x + probe), next)) {
    const Column miss = product(map, next.value) - step - probe;
    if (norm(miss) <= norm(probe) / 2) return newton_outcome::at_root;
  }
  for (int halvings = 0; halvings < 64; ++halvings) {
    const double share = math::detail::power_of_two(-halvings);
    const Column trial = x - share * step;
    if (try_evaluate(field, trial, next) &&
        norm(product(map, next.value)) < (1 - share / 4) * norm(step)) {
      x = trial;
      return newton_outcome::moved;
    }
  }
  return negligible(h.value, 1e-12, h.terms) ? newton_outcome::at_root : newton_outcome::stuck;
}

}  // namespace detail

/// A root of h by a damped Newton's method. It has `converged` when each component of h is rounding
/// error, or the step is 1e-13 of θ's. The root need not attract: ask `gaussian_limit`.
template <class T, class F, PointValue Start>
constexpr auto find_root(const finite_family<T, F>& family, const Start& start) {
  using namespace detail;
  using Theta = plain_t<Start>;
  using column = dense_column<size_of<Theta>>;
  const Theta& shape = start;
  const auto field = [&](const column& x) { return family.mean_and_size(shaped_as(shape, x)); };
  const auto newton_map = [&](const column& x) {
    return inverse("the Jacobian", family.jacobian(shaped_as(shape, x)));
  };

  column x = as_column(shape), last_good = x;
  require(all_finite(x), "the starting theta is not finite");
  static_cast<void>(field(x));  // a family that is wrong at the start is the caller's fault
  auto outcome = newton_outcome::moved;
  for (int iteration = 0; iteration < 200 && outcome != newton_outcome::at_root; ++iteration) {
    const column from = x;
    outcome = newton_step(field, newton_map, x);
    if (outcome == newton_outcome::moved) last_good = from;
    if (outcome != newton_outcome::stuck) continue;
    if (x == last_good) break;
    x = 0.5 * (x + last_good);  // the step before went too far, to where h is flat
  }
  const bool found = outcome == newton_outcome::at_root;
  return family_root<Theta>{shaped_as(shape, x), found ? status::converged : status::out_of_budget};
}

}  // namespace monro
