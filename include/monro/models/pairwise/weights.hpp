#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/require.hpp>
#include <monro/math/simd.hpp>
#include <monro/models/pairwise/state_table.hpp>
#include <monro/parallel/thread_executor.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro {

/// For each row, 1 over the number of rows, itself included, that match it at more than a share
/// `identity` of the sites. It compares all pairs of rows.
template <Executor E = thread_executor>
std::vector<double> similarity_weights(const state_table& x, double identity = 0.8,
                                       const E& executor = E{}) {
  detail::require(identity >= 0 && identity < 1, "the identity must be from 0 to below 1, not ",
                  identity);
  using bytes = simd::batch<std::uint8_t>;
  constexpr std::size_t packet = state_table::packet;
  const std::size_t sites = x.sites();
  // The nudge keeps 0.29 × 100 from reading as just under 29.
  const auto too_few = static_cast<std::uint32_t>(identity * static_cast<double>(sites) + 1e-9);
  std::vector<double> weights(x.rows());
  executor(x.packets(), [&](std::size_t p) {
    std::vector<bytes> own(sites * (packet / bytes::size));
    for (std::size_t c = 0; c < own.size(); ++c) {
      own[c] = bytes::load_unaligned(x.site(c % sites) + p * packet + c / sites * bytes::size);
    }
    std::array<std::uint32_t, packet> neighbours{};
    std::vector<std::uint8_t> other(sites * packet);
    for (std::size_t row = 0; row < x.rows(); ++row) {
      for (std::size_t i = 0; row % packet == 0 && i < sites; ++i) {
        std::copy_n(x.site(i) + row, packet, &other[i * packet]);
      }
      std::array<std::uint32_t, packet> differences{};
      for (std::size_t from = 0; from < sites; from += 255) {
        std::array<std::uint8_t, packet> counted;
        for (std::size_t part = 0; part < packet / bytes::size; ++part) {
          bytes count(std::uint8_t{0});
          for (std::size_t i = from; i < std::min(sites, from + 255); ++i) {
            const bytes differs = own[part * sites + i] ^ bytes(other[i * packet + row % packet]);
            count += xsimd::min(differs, bytes(std::uint8_t{1}));
          }
          count.store_unaligned(&counted[part * bytes::size]);
        }
        for (std::size_t n = 0; n < packet; ++n) differences[n] += counted[n];
      }
      for (std::size_t n = 0; n < packet; ++n) neighbours[n] += differences[n] < sites - too_few;
    }
    for (std::size_t n = 0; n < packet && p * packet + n < x.rows(); ++n) {
      weights[p * packet + n] = 1.0 / std::max(1U, neighbours[n]);
    }
  });
  return weights;
}

}  // namespace monro
