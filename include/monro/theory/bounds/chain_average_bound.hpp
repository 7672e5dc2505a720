#pragma once

#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/theory/bounds/tail_bound.hpp>

#include <cstdint>

namespace monro {

/// Sizes of the solution of ρ − Pρ = f − πf. The oscillation of a function is the diameter of its
/// values. `poisson_constants_of` computes them for a finite chain.
struct poisson_constants {
  /// R ≥ |ρ(y) − Pρ(x)| for every possible move from x to y. For a scalar f it is enough that
  /// ρ(y) spans at most 2R over the y that can follow one x.
  double jump = math::not_a_number;
  double remainder = math::not_a_number;  ///< B, the oscillation of Pρ.
  double size = math::not_a_number;       ///< U ≥ |Pρ|, with πρ = 0.
};

/// Bounds |mean of f(X_1), ..., f(X_n) − πf| for one chain, from any X_0. The sum is a martingale
/// with n bounded jumps, plus Pρ(X_0) − Pρ(X_n). For independent draws it is Hoeffding's bound.
class chain_average_bound {
 public:
  /// It reads `jump` and `remainder`.
  constexpr explicit chain_average_bound(const poisson_constants& constants)
      : jump_(constants.jump), remainder_(constants.remainder) {
    detail::require_stated("jump", jump_);
    detail::require_stated("remainder", remainder_);
  }

  [[nodiscard]] constexpr tail_bound after(std::uint64_t moves) const {
    detail::require(moves > 0, "a bound needs at least one move");
    const auto n = static_cast<double>(moves);
    return tail_bound::of_increments(2, detail::squared_scale(jump_) / n,
                                     detail::square(remainder_ / n), 2);
  }

 private:
  double jump_;
  double remainder_;
};

}  // namespace monro
