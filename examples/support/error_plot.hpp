#pragma once

#include <support/plot.hpp>

#include <cmath>
#include <cstdint>
#include <string>

namespace support {

/// A curve of `value(n)` for n = first, 2 · first, ... up to last.
curve doubling(const std::string& label, std::uint64_t first, std::uint64_t last, auto value,
               curve::style drawn = curve::style::line) {
  curve result{label, {}, drawn};
  for (std::uint64_t n = first; n <= last; n *= 2) {
    result.points.push_back({static_cast<double>(n), value(n)});
  }
  return result;
}

/// A guaranteed `radius(n)` against `error(n, seed)` in 20 independent runs of each length.
panel bound_against_errors(const std::string& title, const std::string& x_label,
                           std::uint64_t first, std::uint64_t last, auto radius, auto error) {
  panel drawn{title, x_label, "error", {doubling("guaranteed radius", first, last, radius)},
              true,  true};
  std::uint64_t seed = 0;
  for (int run = 0; run < 20; ++run) {
    const auto size = [&](std::uint64_t n) { return std::abs(error(n, ++seed)); };
    drawn.curves.push_back(doubling("observed", first, last, size, curve::style::points));
  }
  return drawn;
}

}  // namespace support
