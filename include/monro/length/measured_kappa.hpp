#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/archive.hpp>

#include <algorithm>
#include <functional>
#include <utility>

namespace monro {

/// A κ for `adaptive_length` that a method sets from what it has measured: the largest of the moves
/// in which the chain forgets its state, the moves that the precision needs, and a floor at θ.
/// Measurement can raise k but cannot replace a bound on θ, since a trapped chain shows no mixing
/// time: use it with a projection or an `expanding_truncation`.
template <Parameter Theta>
struct measured_kappa {
  double mixing = 1;
  double precision = 1;
  std::function<double(const Theta&)> floor = {};

  double operator()(const Theta& theta) const {
    return std::max({mixing, precision, floor ? floor(theta) : 1});
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "mixing precision", mixing, precision);
  }
};

}  // namespace monro
