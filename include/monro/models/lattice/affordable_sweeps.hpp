#pragma once

#include <monro/math/require.hpp>

#include <algorithm>
#include <cstdint>

namespace monro {

/// A budget for the fit of a lattice: sweeps that make 4 · 10¹¹ site updates, which take minutes,
/// but at least the 2 · 10⁵ that slow chains need, and at most `maximum_likelihood`'s default.
constexpr std::uint64_t affordable_sweeps(std::int64_t sites) {
  constexpr std::int64_t updates = 400'000'000'000, fewest = 200'000, most = 100'000'000;
  detail::require(sites > 0, "a lattice needs a site, not ", sites);
  return static_cast<std::uint64_t>(std::clamp(updates / sites, fewest, most));
}

}  // namespace monro
