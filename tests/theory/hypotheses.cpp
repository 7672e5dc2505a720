#include <monro/driver.hpp>
#include <monro/theory/hypotheses.hpp>
#include <monro/theory/trap.hpp>
#include <support/statistics.hpp>
#include <theory/models.hpp>

#include <cmath>
#include <string>

using namespace monro;

namespace {

constexpr model_constants trap_model{.field = {.bound = 0.5},
                                     .mixing_decay = 1,
                                     .lyapunov_growth = 1e-3,
                                     .lyapunov_curvature = 2e-3,
                                     .root_distance = 0.5};
constexpr metastable_state state_one{.drift = 0.5, .escape_decay = 1};

constexpr auto rising(double rate, length_rule rule = {}, double radius = 1) {
  return adaptive_length(exponential_kappa({.rate = rate, .radius = radius}), rule);
}

template <class Gain, class Length>
double stays(const Gain& gain, const Length& length, auto... steps) {
  return trapped_probability(state_one, test::leaving_one, 0.0, gain, length, steps...);
}

}  // namespace

TEST_CASE("Theorem 1 names the condition that fails", "[theory]") {
  using enum violation;
  constexpr auto gain = harmonic_gain(4);
  CHECK_THAT(sufficient_rate(trap_model, gain, 2), test::within(1.912, 5e-4));
  STATIC_REQUIRE(holds<check_theorem_1(trap_model, gain, rising(1.92))>());
  CHECK(check_theorem_1(trap_model, gain, rising(1.91)) == kappa_grows_too_slowly);
  CHECK(check_theorem_1(trap_model, gain, fixed_length{10}) == kappa_grows_too_slowly);
  CHECK(check_theorem_1(trap_model, harmonic_gain(0.3), fixed_length{1}) == none);
  CHECK(check_theorem_1(trap_model, power_gain(4, 0.7), rising(3)) == gain_is_not_harmonic);
  CHECK(check_theorem_1(trap_model, gain, rising(3, relaxing_rule{})) == rule_is_not_monotone);
  CHECK(check_theorem_1({.field = {1, true}, .mixing_decay = 1}, gain, rising(9)) ==
        field_is_not_bounded);
  CHECK(check_theorem_1({.field = {1}, .mixing_decay = 1}, gain, rising(2)) == none);
  CHECK_REFUSED("mixing_decay", check_theorem_1({.field = {1}}, gain, rising(2)));
  CHECK_THAT(std::string(to_string(gain_is_not_harmonic)), test::contains("b must be 1"));
}

TEST_CASE("Theorems 2 and 3 name the condition that fails", "[theory]") {
  using enum violation;
  constexpr power_gain gain(1, 0.75);
  const auto second = [&](const length_schedule& length) {
    return check_theorem_2(trap_model, gain, length);
  };
  const auto third = [&](const length_schedule& length) {
    return check_theorem_3(trap_model, gain, length);
  };
  CHECK(second(rising(2.1)) == none);
  CHECK(second(rising(2)) == kappa_grows_too_slowly);
  CHECK(second(rising(3, monotone_rule{1.3})) == resets_are_too_frequent);
  CHECK(second(rising(3, relaxing_rule{0.25})) == length_relaxes_too_fast);
  CHECK(second(rising(3, relaxing_rule{0.26})) == none);
  CHECK(check_theorem_2(trap_model, power_gain(1, 0.5), rising(3)) ==
        gain_power_is_not_above_one_half);
  CHECK(check_theorem_2(trap_model, harmonic_gain(4, 2), rising(3)) == first_gain_is_above_one);
  CHECK(sufficient_rate({.field = {2, true}, .mixing_decay = 1.5}) == 9);
  CHECK(third(rising(3, monotone_rule{2.6})) == resets_are_too_frequent);
  CHECK(third(rising(3, monotone_rule{2.7})) == none);
  CHECK(third(rising(3, relaxing_rule{0.625})) == length_relaxes_too_fast);
  CHECK(third(rising(3, relaxing_rule{})) == none);
  CHECK(third(rising(3, relaxing_rule{}, 0.5)) == root_may_lie_outside_the_ball);
  CHECK(check_theorem_3({.field = {1, true}, .mixing_decay = 0, .bounded_smoothness = true}, gain,
                        fixed_length{1}) == none);
}

TEST_CASE("no setting that a theorem approves can stay trapped", "[theory]") {
  generator rng(10);
  int approved = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const power_gain gain(std::exp(6 * rng.uniform() - 3), trial % 2 ? 1 : rng.uniform(), 20);
    const auto length = rising(3 * rng.uniform(), monotone_rule{1 + 5 * rng.uniform()});
    if (check_theorem_1(trap_model, gain, length) != violation::none &&
        check_theorem_2(trap_model, gain, length) != violation::none) {
      continue;
    }
    ++approved;
    REQUIRE(escapes_surely(state_one, gain, length));
  }
  CHECK(approved > 500);
  CHECK(escapes_surely(state_one, harmonic_gain(4), rising(0.5)));
  CHECK(!escapes_surely(state_one, harmonic_gain(4), rising(0.49)));
  CHECK(!escapes_surely(state_one, power_gain(0.01, 0.9), rising(0.99)));
}

TEST_CASE("the chance of staying for ever is the limit of the finite products", "[theory]") {
  CHECK_THAT(stays(power_gain(1, 0.7), fixed_length{1}), test::within(0.0098, 5e-5));
  CHECK_THAT(stays(power_gain(1, 0.7), fixed_length{1}),
             test::within_relative(stays(power_gain(1, 0.7), fixed_length{1}, 100'000), 1e-9));
  CHECK_THAT(stays(power_gain(0.3, 0.6, 5), fixed_length{2}),
             test::within_relative(stays(power_gain(0.3, 0.6, 5), fixed_length{2}, 300'000), 1e-8));
  // For a/n the logarithm's tail is a power of n, which two finite products extrapolate.
  const auto extrapolated = [](const auto& gain, const auto& length, double power) {
    const double early = std::log(stays(gain, length, 100'000)),
                 late = std::log(stays(gain, length, 200'000));
    return std::exp(late + (late - early) / (std::pow(2, power) - 1));
  };
  CHECK_THAT(stays(harmonic_gain(2.2), fixed_length{1}),
             test::within_relative(extrapolated(harmonic_gain(2.2), fixed_length{1}, 0.1), 1e-4));
  CHECK_THAT(stays(harmonic_gain(4), rising(0.25)),
             test::within_relative(extrapolated(harmonic_gain(4), rising(0.25), 0.5), 1e-4));
  CHECK(stays(harmonic_gain(4), rising(2)) == 0);
  CHECK(stays(harmonic_gain(4), rising(2), 0) == 1);
  CHECK_THAT(
      trapped_probability({-0.5, 1}, test::leaving_one, 0.0, harmonic_gain(4), fixed_length{1}),
      test::within(0.57869892349, 1e-9));
  CHECK_REFUSED("not a probability",
                trapped_probability(
                    state_one, [](double) { return 2; }, 0.0, harmonic_gain(4), fixed_length{1}));
}

TEST_CASE("20,000 runs are trapped at k = 1, and none with a' = 2", "[theory][long]") {
  const auto family = test::metastable_family(0.5);
  const int runs = 20'000, steps = 2000;
  const auto gain = harmonic_gain(4);
  const auto run = [&](auto length, int stream) {
    markov_chain chain(family.field, finite_kernel(family.transitions), 1, 11, stream);
    return averaged_robbins_monro(0.0, chain, gain, length, {.steps = steps});
  };
  const double furthest = a_priori_distance({0.5}, time_of_steps(gain, steps));
  double trapped = 0, astray = 0, moves = 0;
  for (int i = 0; i < runs; ++i) {
    trapped += run(fixed_length{1}, i).theta > furthest - gain(steps) / 2;
    const auto cured = run(rising(2), i);
    astray += cured.status != status::completed || std::abs(cured.theta) > 1;
    moves += static_cast<double>(cured.moves) / steps;
  }
  CHECK_THAT(trapped / runs, test::binomial_share(0.5787, runs));
  CHECK(astray == 0);
  CHECK(moves / runs <= 1.1);
}
