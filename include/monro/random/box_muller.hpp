#pragma once

#include <monro/math/simd.hpp>

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

/// Box and Muller's transform in SIMD lanes, with no branch and no table. The polynomials are
/// Chebyshev interpolants; a draw is within 2e-10 of the radius (float: 1e-6) of the exact one.
namespace monro::detail {

template <std::floating_point Real>
struct box_muller_terms;

template <>
struct box_muller_terms<double> {
  using word = std::uint64_t;
  // −ln(1 + m)/m for 1 + m between 1/√2 and √2.
  static constexpr std::array log{-1.000000000048012,   0.500000003084542,    -0.3333333084628338,
                                  0.24999936586064167,  -0.2000016963810529,  0.16670383640677613,
                                  -0.14283798375733098, 0.124108858503096,    -0.11042736481622328,
                                  0.10898111791089271,  -0.10636539536654047, 0.05845669545814472};
  // cos(πt/2) and sin(πt/2)/t in powers of t², for |t| ≤ ½.
  static constexpr std::array cos{0.9999999999524891, -1.2337005406331254, 0.2536692036544627,
                                  -0.02086006949632079, 0.0009036280586426939};
  static constexpr std::array sin{1.5707963267880989, -0.6459640961467292, 0.07969258272440714,
                                  -0.004681266248964948, 0.00015820628792786513};
};

template <>
struct box_muller_terms<float> {
  using word = std::uint32_t;
  static constexpr std::array log{-0.999999968F, 0.500003751F, -0.33334606F,  0.24968907F,
                                  -0.199133479F, 0.172782061F, -0.161262479F, 0.0989535074F};
  static constexpr std::array cos{0.999999972F, -1.23369701F, 0.253598571F, -0.0204081584F};
  static constexpr std::array sin{1.57079632F, -0.645963478F, 0.0796802176F, -0.00460214921F};
};

/// The sum of terms[first + stride · i] xⁱ, by Horner's rule.
template <std::size_t first = 0, std::size_t stride = 1, class Real, std::size_t size>
MONRO_INLINE simd::batch<Real> polynomial(const std::array<Real, size>& terms,
                                          const simd::batch<Real>& x) {
  if constexpr (first + stride >= size) {
    return terms[first];
  } else {
    return xsimd::fma(polynomial<first + stride, stride>(terms, x), x,
                      simd::batch<Real>(terms[first]));
  }
}

/// −ln u for a normal number u in (0, 1].
template <std::floating_point Real>
MONRO_INLINE simd::batch<Real> minus_log(const simd::batch<Real>& u) {
  using terms = box_muller_terms<Real>;
  using word = typename terms::word;
  constexpr int digits = std::numeric_limits<Real>::digits - 1;
  constexpr auto one = std::bit_cast<word>(Real{1});
  constexpr auto root_half = std::bit_cast<word>(std::numbers::sqrt2_v<Real> / 2);
  // u = 2^e (1 + m). An integer in the low bits of 2^digits is added to it exactly.
  constexpr auto whole = static_cast<Real>(word{1} << digits);
  const auto bits = simd::reinterpret<word>(u) + (one - root_half);
  const auto e = simd::reinterpret<Real>(bits >> digits | std::bit_cast<word>(whole)) -
                 (whole + static_cast<Real>(one >> digits));
  const auto m = simd::reinterpret<Real>((bits & ((word{1} << digits) - 1)) + root_half) - Real{1};
  // Even and odd terms apart halve the chain of dependent operations.
  const auto square = m * m;
  const auto even = polynomial<0, 2>(terms::log, square);
  const auto odd = polynomial<1, 2>(terms::log, square);
  return xsimd::fma(m, xsimd::fma(odd, m, even), e * -std::numbers::ln2_v<Real>);
}

/// Two independent standard normals for each lane, √(−2 ln u) times (±cos φ, ±sin φ). The top two
/// bits of `angle` are the signs, and the next 22 place φ in (0, π/2).
template <std::floating_point Real, class Word = typename box_muller_terms<Real>::word>
MONRO_INLINE std::array<simd::batch<Real>, 2> box_muller(const simd::batch<Real>& u,
                                                         const simd::batch<Word>& angle) {
  using terms = box_muller_terms<Real>;
  constexpr int drop = std::numeric_limits<Word>::digits - std::numeric_limits<Real>::digits - 1;
  constexpr int unused = std::numeric_limits<Real>::digits - 1 - 22;
  constexpr Word field = ((Word{1} << 22) - 1) << unused;
  constexpr Word middle = std::bit_cast<Word>(Real{1}) | Word{1} << (unused - 1);
  constexpr auto sign = std::bit_cast<Word>(-Real{0});
  const auto radius = xsimd::sqrt(minus_log(u));
  // With φ = π/4 + πt/2, √2 cos φ and √2 sin φ are cos(πt/2) ∓ sin(πt/2).
  const auto t = simd::reinterpret<Real>((angle >> drop & field) | middle) - Real{1.5};
  const auto cos = polynomial(terms::cos, t * t);
  const auto sin = polynomial(terms::sin, t * t);
  const auto with_sign = [](const simd::batch<Real>& x, const simd::batch<Word>& bits) {
    return simd::reinterpret<Real>(simd::reinterpret<Word>(x) ^ (bits & sign));
  };
  return {with_sign(radius * (cos - sin * t), angle),
          with_sign(radius * (cos + sin * t), angle + angle)};
}

}  // namespace monro::detail
