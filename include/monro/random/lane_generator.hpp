#pragma once

#include <monro/math/simd.hpp>
#include <monro/random/generator.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace monro {

/// One stream in each SIMD lane: lane i gives the words of `generator(seed, first_index + i)`.
class lane_generator {
 public:
  using words = simd::batch<std::uint64_t>;
  static constexpr std::size_t lanes = words::size;

  MONRO_INLINE lane_generator(std::uint64_t seed, std::uint64_t first_index) {
    std::array<std::array<std::uint64_t, lanes>, 4> by_word{};
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const auto state = detail::stream_state(seed, first_index + lane);
      for (std::size_t word = 0; word < 4; ++word) by_word[word][lane] = state[word];
    }
    for (std::size_t word = 0; word < 4; ++word) {
      state_[word] = words::load_unaligned(by_word[word].data());
    }
  }

  MONRO_INLINE words operator()() {
    return detail::xoshiro_step(state_,
                                [](const words& x, int by) { return simd::rotate_left(x, by); });
  }

 private:
  std::array<words, 4> state_;
};

}  // namespace monro
