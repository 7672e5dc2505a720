#pragma once

#include <monro/math/dense.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/matrix_functions.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/chain_classes.hpp>
#include <monro/theory/dobrushin.hpp>
#include <monro/theory/poisson.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace monro {
namespace detail {

/// P − 1π, whose eigenvalues are those of P with 0 in the place of 1.
template <class M, class Law>
constexpr M deviation(M p, const Law& law) {
  for (index_t y = 0; y < p.cols(); ++y) {
    for (index_t x = 0; x < p.rows(); ++x) p(x, y) -= law[y];
  }
  return p;
}

/// The largest total variation between a row and the law.
template <class M, class Law>
constexpr double distance_from_law(const M& p, const Law& law) {
  Law sums = zeros<Law>(p.rows());
  for (index_t y = 0; y < p.cols(); ++y) {
    for (index_t x = 0; x < p.rows(); ++x) sums[x] += math::abs(p(x, y) - law[y]);
  }
  return max_norm{}(sums) / 2;
}

}  // namespace detail

/// 1 − |λ₂|, where λ₂ is the eigenvalue of second largest modulus; 0 unless the chain is ergodic.
/// It keeps its relative accuracy when tiny, because it is read from a power of P that has begun
/// to mix. It takes some 20 to 60 + log₂(1/gap) matrix products.
template <Matrix M>
constexpr double spectral_gap(const M& p) {
  using namespace detail;
  auto power = checked_transitions(p);
  if (!dense_classes(power).ergodic()) return 0;
  const auto law = stationary_law(p);
  double moves = 1;
  for (int j = 0; j < most_squarings; ++j, moves *= 2) {
    const auto d = deviation(power, law);
    double unmixed = 0;  // for a reversible chain, Σ λ^(2·moves) over the eigenvalues but 1
    for (index_t x = 0; x < d.rows(); ++x) {
      for (index_t y = 0; y < d.rows(); ++y) unmixed += math::abs(d(x, y) * d(y, x));
    }
    if (unmixed < 0.5) return std::max(0.0, -math::expm1(log_spectral_radius(d) / moves));
    power = followed_by(power, power);
  }
  return 0;
}

/// The fewest moves after which the law from every start is within `distance` of π in total
/// variation; infinite unless the chain is ergodic. Past 2²⁰ moves it is rounded up by at most two
/// parts in a million, so that only 20 powers of P are held.
template <Matrix M>
constexpr double mixing_time(const M& p, double distance = 0.25) {
  using namespace detail;
  require(distance >= 1e-12 && distance < 1, "the distance must be in [1e-12, 1), not ", distance);
  auto power = checked_transitions(p);
  if (!dense_classes(power).ergodic()) return math::infinity;
  const auto law = stationary_law(p);
  if (1 - *std::min_element(law.data(), law.data() + law.size()) <= distance) return 0;

  constexpr int held = 20;
  std::array<decltype(power), held> powers{};  // P^(2^j), at j modulo held
  int count = 0;
  double stride = 0.5;
  for (; distance_from_law(power, law) > distance; stride *= 2) {
    if (count == most_squarings) return math::infinity;
    const auto& last = powers[count++ % held] = std::move(power);
    power = followed_by(last, last);
  }
  if (count == 0) return 1;

  double too_few = stride;
  power = powers[(count - 1) % held];
  for (int j = count - 2; j >= std::max(0, count - held); --j) {
    stride /= 2;
    auto further = followed_by(power, powers[j % held]);
    if (distance_from_law(further, law) <= distance) continue;
    power = std::move(further);
    too_few += stride;
  }
  return too_few + stride;
}

}  // namespace monro
