#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/require.hpp>

#include <concepts>
#include <cstdint>

namespace monro {

/// The same k at every step. It is sound when mixing does not slow down as θ grows, or when θ is
/// projected on a bounded set.
class fixed_length {
 public:
  static constexpr bool is_fixed = true;

  template <std::integral Count>
  constexpr explicit fixed_length(Count k) : k_(static_cast<std::uint64_t>(k)) {
    detail::require(k > 0, "a fixed length must be at least 1, not ", k);
  }

  template <Parameter Theta>
  constexpr std::uint64_t operator()(std::uint64_t /*n*/, const Theta& /*theta*/) const {
    return k_;
  }

 private:
  std::uint64_t k_;
};

}  // namespace monro
