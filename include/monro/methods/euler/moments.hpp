#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/simd.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

namespace monro::detail {

/// The mean and spread of a sample. Nothing is squared unscaled, so the units do not matter.
struct moments {
  static constexpr std::size_t most_at_once = 256;

  double count = 0;
  double mean = 0;
  double spread = 0;  ///< The root of the sum of squared deviations.
  double low = math::infinity;
  double high = -math::infinity;

  /// Of `value(0)`, ..., `value(count − 1)`, for a count from 1 to `most_at_once`.
  template <class Value>
  static moments of(std::size_t count, Value value) {
    alignas(64) std::array<double, most_at_once + 8> values;
    for (std::size_t i = 0; i < count; ++i) values[i] = value(i);
    std::fill_n(&values[count], 8, values[0]);
    return of_padded(values.data(), count);
  }

  void operator+=(const moments& other) {
    if (other.count == 0) return;
    const double share = other.count / (count + other.count);
    const double gap = other.mean - mean;
    spread = std::hypot(spread, other.spread, gap * std::sqrt(count * share));
    mean += gap * share;
    count += other.count;
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }

  [[nodiscard]] double deviation() const { return spread / std::sqrt(count - 1); }
  [[nodiscard]] double standard_error() const { return deviation() / std::sqrt(count); }
  [[nodiscard]] bool varies() const { return low < high; }

  /// Whether no single value makes up more than a fiftieth of the variance. Until then, as with a
  /// rare event or a heavy tail, the central limit theorem is not to be trusted.
  [[nodiscard]] bool well_spread() const {
    return varies() && std::max(high - mean, mean - low) <= spread / std::sqrt(50.0);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(count, mean, spread, low, high);
    require_sound(count >= 0 && count <= 0x1p52, "the count of paths");
  }

 private:
  // Sums are taken about the first value, so that the copies of it in the padding add nothing.
  static moments of_padded(const double* values, std::size_t count) {
    using lanes = simd::batch<double>;
    lanes lows(values[0]);
    lanes highs(values[0]);
    for (std::size_t i = 0; i < count; i += lanes::size) {
      lows = xsimd::min(lows, lanes::load_aligned(values + i));
      highs = xsimd::max(highs, lanes::load_aligned(values + i));
    }
    std::array<double, 2 * lanes::size> ends{};
    lows.store_unaligned(ends.data());
    highs.store_unaligned(ends.data() + lanes::size);
    const auto [low, high] = std::ranges::minmax(ends);
    const double unit = std::max(high - low, 1e-300);
    lanes sums(0.0);
    lanes squares(0.0);
    for (std::size_t i = 0; i < count; i += lanes::size) {
      const lanes offset = (lanes::load_aligned(values + i) - values[0]) * (1 / unit);
      sums += offset;
      squares += offset * offset;
    }
    const auto n = static_cast<double>(count);
    const double shift = simd::sum(sums) / n;
    const double centred = std::max(simd::sum(squares) - n * shift * shift, 0.0);
    return {n, values[0] + unit * shift, unit * std::sqrt(centred), low, high};
  }
};

}  // namespace monro::detail
