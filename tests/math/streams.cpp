#include <monro/random/generator.hpp>
#include <monro/random/lane_generator.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <array>
#include <bit>
#include <random>
#include <set>

static_assert(std::uniform_random_bit_generator<monro::generator>);

TEST_CASE("the generator's parts give their published first outputs", "[math]") {
  std::array<std::uint64_t, 4> state{1, 2, 3, 4};
  const auto rotate = [](std::uint64_t x, int by) { return std::rotl(x, by); };
  for (const std::uint64_t word : {41943041ULL, 58720359ULL, 3588806011781223ULL,
                                   3591011842654386ULL, 9228616714210784205ULL}) {
    CHECK(monro::detail::xoshiro_step(state, rotate) == word);
  }
  CHECK(monro::detail::mix(monro::detail::golden_gamma) == 0xE220A8397B1DCDAF);
}

TEST_CASE("small seeds and indices, 0 included, name unrelated streams", "[math]") {
  std::set<std::uint64_t> words;
  test::sample by_seed;
  test::sample by_index;
  test::sample swapped;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    for (std::uint64_t index = 0; index < 200; ++index) {
      monro::generator rng(seed, index);
      const double u = rng.uniform() - 0.5;
      words.insert(rng());
      by_seed.add(u * monro::generator(seed + 1, index).uniform());
      by_index.add(u * monro::generator(seed, index + 1).uniform());
      if (seed < index) swapped.add(u * monro::generator(index, seed).uniform());
    }
  }
  CHECK(words.size() == 40'000);
  CHECK_MEAN(by_seed, 0);
  CHECK_MEAN(by_index, 0);
  CHECK_MEAN(swapped, 0);
}

TEST_CASE("each lane gives the words of its scalar stream", "[math]") {
  monro::lane_generator lanes(3, 10);
  std::array<std::uint64_t, monro::lane_generator::lanes> words{};
  for (int i = 0; i < 5; ++i) lanes().store_unaligned(words.data());
  for (std::size_t lane = 0; lane < words.size(); ++lane) {
    monro::generator rng(3, 10 + lane);
    for (int i = 0; i < 4; ++i) rng();
    CHECK(words[lane] == rng());
  }
}

TEST_CASE("the portable and the fast wide product agree", "[math]") {
  using namespace monro::detail;
  constexpr std::uint64_t ones = ~std::uint64_t{0};
  static_assert(multiply_by_halves(ones, ones) == wide_product{ones - 1, 1});
  static_assert(multiply_by_halves(ones, 1ULL << 32) == wide_product{ones >> 32, ones << 32});
  monro::generator rng;
  int agreed = 0;
  for (int i = 0; i < 64 * 64; ++i) {
    const std::uint64_t a = rng() >> i / 64, b = rng() >> i % 64;
    agreed += multiply_by_halves(a, b) == multiply_wide(a, b) &&
              multiply_by_halves(~a, ~b) == multiply_wide(~a, ~b);
  }
  CHECK(agreed == 64 * 64);
}

TEST_CASE("the portable and the fast rotation of lanes are std::rotl", "[math]") {
  monro::lane_generator random(1, 0);
  std::array<std::uint64_t, monro::lane_generator::lanes> expected{}, portable{}, fast{};
  for (int by = 1; by < 64; ++by) {
    const auto x = random();
    x.store_unaligned(expected.data());
    for (std::uint64_t& word : expected) word = std::rotl(word, by);
    monro::simd::rotate_by_shifts(x, by).store_unaligned(portable.data());
    monro::simd::rotate_left(x, by).store_unaligned(fast.data());
    CHECK(portable == expected);
    CHECK(fast == expected);
  }
}

TEST_CASE("bounded integers have no modulo bias", "[math]") {
  // Without rejection, multiples of 3 would take half of these draws.
  monro::generator rng;
  constexpr int draws = 20'000;
  double multiples = 0;
  for (int i = 0; i < draws; ++i) multiples += rng.below(std::uint64_t{3} << 62) % 3 == 0;
  CHECK_THAT(multiples / draws, test::binomial_share(1.0 / 3, draws));
}
