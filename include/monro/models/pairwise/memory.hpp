#pragma once

#include <monro/math/require.hpp>

#include <cmath>
#include <cstdint>

namespace monro {

/// Throws `std::invalid_argument`, with the memory that a fit of this shape needs, if that is more
/// than `max_bytes`. Otherwise returns it. The data's own rows are not counted.
inline double require_pairwise_memory(std::uint64_t sites, std::uint64_t edges, int states,
                                      double max_bytes) {
  const double couplings = static_cast<double>(edges) * states * states;
  const double bytes = 7.3 * sizeof(float) * couplings + 64.0 * static_cast<double>(edges) +
                       2e5 * static_cast<double>(sites);
  const auto gigabytes = [](double x) { return std::ceil(x / 1e7) / 100; };
  detail::require(bytes <= max_bytes, "a model with ", edges * states * states, " couplings needs ",
                  gigabytes(bytes), " GB to fit, and the limit is ", gigabytes(max_bytes), " GB");
  return bytes;
}

}  // namespace monro
