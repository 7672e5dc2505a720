#pragma once

#include <monro/random/generator.hpp>
#include <support/archive.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace test {

/// A solver's save in a binary archive, read as the manual describes it.
struct saved_fields {
  std::vector<std::pair<std::string, std::string>> fields;
  std::string rest;  ///< The chains, if they follow.

  explicit saved_fields(const std::string& saved) {
    std::size_t at = 8;
    const auto take = [&] {
      const std::size_t size = word(saved.substr(at, 8));
      return saved.substr(std::exchange(at, at + 8 + size) + 8, size);
    };
    for (std::string name; !(name = take()).empty();) fields.emplace_back(name, take());
    rest = saved.substr(at);
  }

  [[nodiscard]] std::string bytes() const {
    std::string all = "monro-v2";
    for (const auto& [name, value] : fields)
      all.append(word(name.size())).append(name).append(word(value.size())).append(value);
    return all + word(0) + rest;
  }

  static std::uint64_t word(const std::string& bytes) {
    std::uint64_t value = 0;
    std::memcpy(&value, bytes.data(), 8);
    return value;
  }
  static std::string word(std::uint64_t value) {
    return {reinterpret_cast<const char*>(&value), 8};
  }
};

/// Loads a damaged save into `make()`, which needs a small budget, and runs it. That may be
/// refused, and must not crash or hang. `counts` has how many ran, and how many did not.
template <class Make>
void try_resuming(const std::string& damaged, Make& make, std::pair<int, int>& counts) {
  try {
    auto solver = make();
    load(damaged, solver);
    solver.run();
    ++counts.first;
  } catch (const std::invalid_argument&) {
    ++counts.second;
  } catch (const cereal::Exception&) {  // It ends too soon for what it now claims to hold.
    ++counts.second;
  }
}

/// Puts extreme values into each field of a save, and gives each matrix other shapes. Tries to
/// resume every such save, and returns the counts.
template <class Make>
std::pair<int, int> run_damaged(const std::string& saved, Make make, int values_a_field = 3) {
  using real = std::numeric_limits<double>;
  constexpr auto bits = [](double x) { return std::bit_cast<std::uint64_t>(x); };
  const std::array<std::uint64_t, 9> extremes{0,        1,           ~std::uint64_t{0},
                                              1000,     bits(1e300), bits(real::infinity()),
                                              bits(-2), bits(0.3),   ~std::uint64_t{0} >> 1};
  std::pair<int, int> counts;
  const saved_fields sound(saved);
  monro::generator rng(1);
  for (std::size_t i = 0; i < sound.fields.size(); ++i) {
    const auto& [name, value] = sound.fields[i];
    for (int n = 0; n < values_a_field && !value.empty(); ++n) {
      saved_fields damaged = sound;
      const std::size_t at = value.size() < 8 ? 0 : 8 * rng.below(value.size() / 8);
      saved_fields::word(extremes[rng.below(extremes.size())])
          .copy(&damaged.fields[i].second[at], value.size() - at);
      try_resuming(damaged.bytes(), make, counts);
    }
    if (!name.ends_with(".rows")) continue;
    const std::uint64_t rows = saved_fields::word(value);
    const std::uint64_t cols = saved_fields::word(sound.fields[i + 1].second);
    using shape = std::array<std::uint64_t, 2>;
    for (const auto [m, n] : {shape{0, 0}, {1, 1}, {rows + 1, cols}, {rows, cols + 1}, {7, 7}}) {
      saved_fields damaged = sound;
      damaged.fields[i].second = saved_fields::word(m);
      damaged.fields[i + 1].second = saved_fields::word(n);
      const std::string of_values = name.substr(0, name.size() - 4) + "0";
      std::erase_if(damaged.fields, [&](const auto& field) { return field.first == of_values; });
      std::string values;
      while (values.size() < 8 * m * n) values += saved_fields::word(bits(rng.uniform()));
      damaged.fields.emplace_back(of_values, values);
      try_resuming(damaged.bytes(), make, counts);
    }
  }
  return counts;
}

}  // namespace test
