#pragma once

#include <monro/random/generator.hpp>
#include <support/archive.hpp>
#include <support/fields.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace test {

/// `run_damaged` for a save with no named fields. It puts an extreme word at each of the places
/// that `wanted(offset)` chooses.
template <class Make, class Wanted>
std::pair<int, int> run_damaged_bytes(const std::string& saved, Make make, Wanted wanted) {
  const std::array<std::uint64_t, 6> extremes{0,
                                              1000,
                                              ~std::uint64_t{0},
                                              ~std::uint64_t{0} >> 1,
                                              std::bit_cast<std::uint64_t>(1e300),
                                              0x7e0000007e000000};  // two huge floats
  monro::generator rng(1);
  std::pair<int, int> counts;
  for (std::size_t at = 0; at + 8 <= saved.size(); ++at) {
    if (!wanted(at)) continue;
    std::string damaged = saved;
    damaged.replace(at, 8, saved_fields::word(extremes[rng.below(extremes.size())]));
    try_resuming(damaged, make, counts);
  }
  return counts;
}

/// The bytes of a save, with one number of a field replaced.
template <class Number>
std::string with_field(const std::string& saved, const std::string& name, Number value,
                       std::size_t index = 0) {
  saved_fields changed(saved);
  const auto field =
      std::ranges::find_if(changed.fields, [&](const auto& each) { return each.first == name; });
  if (field == changed.fields.end()) throw std::logic_error("there is no field " + name);
  field->second.replace(index * sizeof value, sizeof value, reinterpret_cast<const char*>(&value),
                        sizeof value);
  return changed.bytes();
}

}  // namespace test
