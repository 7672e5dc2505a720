#pragma once

#include <monro/math/require.hpp>

#include <cstdint>

namespace monro {

/// γ_n = γ. The iterate tracks a moving root and never settles on a fixed one.
class constant_gain {
 public:
  constexpr explicit constant_gain(double gamma) : gamma_(gamma) {
    detail::require_positive("a constant gain", gamma);
  }

  constexpr double operator()(std::uint64_t /*n*/) const { return gamma_; }

 private:
  double gamma_;
};

}  // namespace monro
