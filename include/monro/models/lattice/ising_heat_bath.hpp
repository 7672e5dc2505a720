#pragma once

#include <monro/math/simd.hpp>
#include <monro/models/lattice/counts.hpp>
#include <monro/models/lattice/layout.hpp>
#include <monro/models/lattice/site_law.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace monro::detail::lattice {

/// The heat bath on two colours, one site to a byte lane. A site goes up when a 32-bit uniform is
/// under its threshold. The two are compared a byte at a time, so 255 sites in 256 need one random
/// byte, and only the vectors with a tie are visited again.
class ising_heat_bath {
 public:
  ising_heat_bath() = default;

  explicit ising_heat_bath(const site_law& law) {
    for (int sum = 0; sum <= 8; ++sum) {
      const double up = 1 / (1 + std::exp(law.log_weight(0, 4) - law.log_weight(1, sum)));
      // Neither flip may become impossible, or the chain would lose its ergodicity.
      const auto threshold =
          static_cast<std::uint32_t>(std::clamp(std::round(up * 0x1p32), 1.0, 0x1p32 - 1));
      for (std::size_t place = 0; place < places; ++place) {
        digits_[place][sum] = static_cast<cell>((threshold >> (24 - 8 * place) & 255) - 128);
      }
    }
  }

  /// Updates a band with the bytes of the words from `random()`, and adds its sites that are up to
  /// `seen`. If `with_pairs`, it adds to the pairs Σ (spin × sum of neighbouring spins) + 4, which
  /// is twice the equal pairs plus the absent neighbours.
  template <bool with_pairs, class Random>
  MONRO_INLINE void update(const band part, Random& random, counts& seen) const {
    const table leading = spread(digits_[0]);
    const cells zero(cell{0});
    byte_total ups;
    byte_total agreement;
    std::array<tie, strip_vectors + 1> ties;

    for (std::size_t begin = 0; begin < part.size; begin += strip_size) {
      cells strip_ups = zero;
      cells strip_agreement = zero;
      std::size_t tied = 0;
      // Turns the candidates up if their byte is under the digit, and lists them if it is equal.
      const auto decide = [&](tie candidates, const cells& sum, const cells& otherwise,
                              const table& digits) {
        const cells u = simd::reinterpret<cell>(random());
        const cells digit = look_up(digits, sum);
        const auto up = candidates.lanes & (u < digit);
        xsimd::select(up, cells(cell_of(1)), otherwise).store_aligned(part.sites + candidates.at);
        strip_ups = xsimd::select(up, strip_ups + cell{1}, strip_ups);
        if constexpr (with_pairs) {
          strip_agreement += xsimd::select(up, sum + sum - cell{8}, zero);
        }
        ties[tied] = {candidates.at, candidates.lanes & (u == digit)};
        tied += xsimd::any(ties[tied].lanes) ? 1 : 0;
      };

      const std::size_t end = std::min(begin + strip_size, part.size);
      for (std::size_t at = begin; at < end; at += cells::size) {
        const cells old = cells::load_aligned(part.sites + at);
        const cells sum = neighbour_sum(part, at);
        const auto active = old > cells(cell{-1});
        if constexpr (with_pairs) strip_agreement += xsimd::select(active, cell{8} - sum, zero);
        decide({at, active}, sum, xsimd::select(active, zero, old), leading);
      }
      for (std::size_t place = 1; place < places && tied > 0; ++place) {
        const table digits = spread(digits_[place]);
        const std::size_t waiting = std::exchange(tied, 0);
        for (std::size_t i = 0; i < waiting; ++i) {
          const std::size_t at = ties[i].at;
          decide(ties[i], neighbour_sum(part, at), cells::load_aligned(part.sites + at), digits);
        }
      }
      ups.add(strip_ups);
      agreement.add(strip_agreement);
    }
    seen.colour[1] += ups.value();
    if constexpr (with_pairs) seen.equal_pairs += agreement.value();
  }

 private:
  static constexpr std::size_t places = 4;
  using table = std::array<cells, 9>;

  struct tie {
    std::size_t at;
    cells::batch_bool_type lanes;
  };

  MONRO_INLINE static table spread(const std::array<cell, 9>& digits) {
    table lanes;
    for (std::size_t sum = 0; sum < digits.size(); ++sum) lanes[sum] = cells(digits[sum]);
    return lanes;
  }

  MONRO_INLINE static cells neighbour_sum(const band& part, std::size_t at) {
    const auto load = [&](std::size_t i) { return cells::load_unaligned(part.beside[i] + at); };
    return (load(0) + load(1) + (load(2) + load(3))) & cell{15};
  }

  MONRO_INLINE static cells look_up(const table& entries, const cells& sum) {
    const auto odd = (sum & cell{1}) == cells(cell{1});
    const auto upper = (sum & cell{2}) == cells(cell{2});
    const auto among_four = [&](std::size_t first) {
      return xsimd::select(upper, xsimd::select(odd, entries[first + 3], entries[first + 2]),
                           xsimd::select(odd, entries[first + 1], entries[first]));
    };
    const cells below_eight = xsimd::select(sum > cells(cell{3}), among_four(4), among_four(0));
    return xsimd::select(sum == cells(cell{8}), entries[8], below_eight);
  }

  std::array<std::array<cell, 9>, places> digits_{};  // by the sum of the neighbours' cells
};

}  // namespace monro::detail::lattice
