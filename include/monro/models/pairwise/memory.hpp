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
  constexpr double copies_of_theta = 7.3;  // six, and the sampler's table
  constexpr double bytes_an_edge = 64;     // in the graphs and in that table's index
  constexpr double bytes_a_site = 2e5;     // for the states that the largest check keeps
  const double bytes = copies_of_theta * sizeof(float) * couplings +
                       bytes_an_edge * static_cast<double>(edges) +
                       bytes_a_site * static_cast<double>(sites);
  const auto gigabytes = [](double x) { return std::ceil(x / 1e7) / 100; };
  detail::require(bytes <= max_bytes, "a model with ", edges * states * states, " couplings needs ",
                  gigabytes(bytes), " GB to fit, and the limit is ", gigabytes(max_bytes), " GB");
  return bytes;
}

}  // namespace monro
