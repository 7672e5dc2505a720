#include <bounds/fields.hpp>
#include <monro/math/dense.hpp>
#include <support/catch.hpp>
#include <support/coverage.hpp>

#include <cmath>
#include <numbers>

using namespace bounded_fields;

TEST_CASE("the last iterate's radius holds, and is near the true quantile", "[bounds]") {
  for (const power_gain& gain : {harmonic_gain(1), power_gain{0.5, 0.6}}) {
    for (const int k : {1, 4}) {
      const auto bound = last_iterate_bound(mean_constants, gain, normal{}, fixed_length{k});
      CHECK(test::check_coverage(bound.after(200), [&](auto seed) {
              return run_from_two(to_mean, normal{}, gain, k, 200, seed);
            }) <= 2.5);
    }
  }
  const power_gain gain = harmonic_gain(1, 1);
  test::check_coverage(
      last_iterate_bound(curved_constants, gain, rademacher{}).after(100),
      [&](auto seed) { return run_from_two(curved, rademacher{}, gain, 1, 100, seed); });
}

TEST_CASE("the radius holds for a rotating field in two dimensions", "[bounds]") {
  const auto f = [](const Eigen::Vector2d& theta, const Eigen::Vector2d& y) {
    return Eigen::Vector2d(y[0] - theta[0] + 3 * theta[1], y[1] - theta[1] - 3 * theta[0]);
  };
  const auto chain = [&](std::uint64_t seed) {
    return markov_chain(f, iid(normal{}), Eigen::Vector2d(0, 0), seed);
  };
  const robbins_monro_constants constants{
      .attraction = 1, .lipschitz = std::sqrt(10.0), .noise_lipschitz = 1, .start_distance = 1};
  const power_gain gain = harmonic_gain(1, 10);
  CHECK(test::check_coverage(last_iterate_bound(constants, gain, chain(0)).after(200),
                             [&](auto seed) {
                               return averaged_robbins_monro(Eigen::Vector2d(1, 0), chain(seed),
                                                             gain, fixed_length{1}, {.steps = 200})
                                   .theta.norm();
                             }) <= 2.5);
  CHECK_REFUSED("state has 2", last_iterate_bound(mean_constants, gain, chain(0)));
  CHECK_REFUSED("noise_dimension", last_iterate_bound(constants, gain, normal{}));
}

TEST_CASE("the average's radius holds, and is near the true quantile", "[bounds]") {
  const power_gain gain{0.5, 0.6};
  const auto average_of = [&](auto f, polyak_weights weights, auto... hooks) {
    return [=](std::uint64_t seed) {
      polyak_average average(0.0, weights);
      run_from_two(f, normal{}, gain, 1, 300, seed, average, hooks...);
      return average.value();
    };
  };
  for (const polyak_weights weights : {polyak_weights{}, {.from = 100}, {.power = 2}}) {
    CHECK(test::check_coverage(average_bound(mean_constants, gain, normal{}, weights).after(300),
                               average_of(to_mean, weights)) <= 2.5);
  }
  test::check_coverage(average_bound(curved_constants, gain, normal{}).after(300),
                       average_of(curved, {}));

  // With the root on the edge of the box the average is biased, which M does not allow for.
  auto boxed = mean_constants;
  boxed.projected = true;
  const box_projection box(0.0, 2.0);
  const auto projected = average_bound(boxed, gain, normal{}).after(300);
  test::check_coverage(projected, average_of(to_mean, {}, box));
  CHECK(projected.offset() > 2 * average_bound(mean_constants, gain, normal{}).after(300).offset());
  CHECK(test::check_coverage(last_iterate_bound(boxed, gain, normal{}).after(300), [&](auto seed) {
          return run_from_two(to_mean, normal{}, gain, 1, 300, seed, box);
        }) <= 2.5);
  CHECK(average_bound(boxed, gain, normal{}, {.from = 9}).after(8).radius(0.05) == math::infinity);
}

TEST_CASE("the average's one-pass sum equals the variance of a linear run", "[bounds]") {
  generator rng(1);
  for (int trial = 0; trial < 20; ++trial) {
    const power_gain gain{rng.uniform(), rng.uniform()};
    const polyak_weights weights{1 + rng.below(20), 3 * rng.uniform()};
    double influence = 0;
    double total = 0;
    double squares = 0;
    for (std::uint64_t n = 40; n >= 1; --n) {
      influence = weights(n) + (1 - gain(n + 1)) * influence;
      squares += std::pow(gain(n) * influence, 2);
      total += weights(n);
    }
    CHECK_THAT(average_bound(mean_constants, gain, normal{}, weights).after(40).scale,
               test::within_relative(2 * squares / total / total, 1e-12));
  }
}

TEST_CASE("the mean square error is attained by multiplicative noise", "[bounds]") {
  // One step of gain ½ from 1 on f = −θ − y(θ + 1), averaged over every outcome of k signs.
  const robbins_monro_constants constants{.attraction = 1,
                                          .lipschitz = std::numbers::sqrt2,
                                          .start_distance = 1,
                                          .noise_dimension = 1,
                                          .mean_lipschitz = 1,
                                          .root_deviation = 1};
  const auto bound = [&](int k) {
    return last_iterate_bound(constants, constant_gain{0.5}, rademacher{}, fixed_length{k});
  };
  CHECK_THAT(mean_square_error(bound(1), 1), test::within((0.25 + 2.25) / 2, 1e-14));
  CHECK_THAT(mean_square_error(bound(2), 1), test::within((0.25 + 2 * 0.25 + 2.25) / 4, 1e-14));
  CHECK_REFUSED("needs noise_lipschitz", bound(1).after(1));
}

TEST_CASE("bounds are constant expressions over ten thousand steps", "[bounds]") {
  constexpr auto bound = last_iterate_bound(mean_constants, harmonic_gain(1), normal{});
  constexpr double radius = bound.after(10'000).radius(0.05);
  CHECK_THAT(radius, test::within((1 + std::sqrt(2 * std::log(20))) / 100, 1e-13));
  constexpr plan planned = plan_for(bound, {.error = 0.0345});
  CHECK(planned.count() == 9987);  // the least N with 3.44775/√N ≤ 0.0345

  constexpr auto average = average_bound(curved_constants, power_gain{0.5, 0.6}, normal{});
  constexpr double folded = average.after(1000).radius(0.05);
  const volatile std::uint64_t steps = 1000;
  CHECK_THAT(average.after(steps).radius(0.05), test::within_relative(folded, 1e-12));
}

TEST_CASE("a bound that overflows is infinite, and an offset cures it", "[bounds]") {
  constexpr robbins_monro_constants stiff{.attraction = 1,
                                          .lipschitz = 250,
                                          .noise_lipschitz = 1,
                                          .start_distance = 1,
                                          .noise_dimension = 1};
  constexpr auto bound = last_iterate_bound(stiff, harmonic_gain(1), normal{});
  STATIC_REQUIRE(bound.after(2000).radius(0.05) == math::infinity);
  CHECK(bound.after(2000).tail_probability(1e100) == 1);
  CHECK(average_bound(stiff, harmonic_gain(1), normal{}).after(2000).radius(0.05) ==
        math::infinity);
  const plan planned = plan_for(bound, {.error = 1});
  CHECK(!planned.reachable);
  CHECK(planned.examined < 2000);
  CHECK(bound.with(harmonic_gain(1, 62'500)).after(2000).radius(0.05) < 1.01);
}

TEST_CASE("radius, tail probability and plan invert each other", "[bounds]") {
  generator rng(2);
  for (int trial = 0; trial < 30; ++trial) {
    const auto bound = average_bound(curved_constants, power_gain{rng.uniform(), 0.7}, normal{});
    const double delta = std::pow(rng.uniform(), 4);
    const std::uint64_t steps = 1 + rng.below(2000);
    const double radius = bound.after(steps).radius(delta);
    CHECK_THAT(bound.after(steps).tail_probability(radius), test::within_relative(delta, 1e-9));
    const std::uint64_t needed = plan_for(bound, {.error = radius, .delta = delta}).count();
    CHECK(needed <= steps);
    CHECK(bound.after(needed).radius(delta) <= radius);
    if (needed > 1) CHECK(bound.after(needed - 1).radius(delta) > radius);
  }
  const auto floored = last_iterate_bound(mean_constants, constant_gain{0.1}, normal{});
  CHECK_REFUSED("unreachable", plan_for(floored, {.error = 0.1, .limit = 100'000}).count());
}

TEST_CASE("the rate regime gives the exponent of the radius", "[bounds]") {
  STATIC_REQUIRE(rate_of(harmonic_gain(0.25), 2).regime == rate_regime::critical);
  CHECK(rate_of(harmonic_gain(0.2), 1).regime == rate_regime::slow);
  CHECK(rate_of(harmonic_gain(2), 1).regime == rate_regime::optimal);
  CHECK(rate_of(power_gain{1, 0.6}, 1).regime == rate_regime::large);
  for (const power_gain& gain : {harmonic_gain(0.2), harmonic_gain(2), power_gain{1, 0.6}}) {
    const auto bound = last_iterate_bound(mean_constants, gain, normal{});
    const double halving = bound.after(50'000).radius(0.05) / bound.after(100'000).radius(0.05);
    CHECK_THAT(std::log2(halving), test::within(rate_of(gain, 1).exponent, 0.005));
  }
}

TEST_CASE("the best gain beats random ones", "[bounds]") {
  generator rng(3);
  const auto check = [&](const auto& bound) {
    const gain_choice best = best_gain(bound, 500);
    CHECK(bound.with(best.gain).after(500).radius(0.05) == best.radius);
    double least = math::infinity;
    for (int trial = 0; trial < 2000; ++trial) {
      const power_gain gain{std::exp(6 * rng.uniform() - 4), std::min(1.0, 1.5 * rng.uniform()),
                            std::expm1(6 * rng.uniform())};
      least = std::min(least, bound.with(gain).after(500).radius(0.05));
    }
    CHECK(best.radius <= 1.002 * least);
  };
  auto stiff = curved_constants;
  stiff.lipschitz = 6;
  stiff.gradient = false;
  check(last_iterate_bound(stiff, harmonic_gain(1), normal{}));
  check(last_iterate_bound(curved_constants, harmonic_gain(1), normal{}));
  check(average_bound(curved_constants, harmonic_gain(1), normal{}));
  // Nothing beats the sample mean for a mean, except by trusting a close start.
  constexpr auto bound = last_iterate_bound(mean_constants, constant_gain{1}, normal{});
  constexpr double radius = best_gain(bound, 10).radius;
  CHECK(radius <= bound.with(harmonic_gain(1)).after(10).radius(0.05));
}

TEST_CASE("the stopping rule's radius holds at every step at once", "[bounds]") {
  const auto bound = last_iterate_bound(mean_constants, harmonic_gain(1), normal{});
  // An adversary stops as soon as the root is outside the radius.
  anytime_stop rule(bound, {.error = 0.5, .delta = 0.5},
                    [](double theta, double radius) { return std::abs(theta) > radius; });
  const auto run = [&](auto from, auto&& chain, std::uint64_t steps) {
    return averaged_robbins_monro(from, chain, bound.gain(), fixed_length{1}, {.steps = steps},
                                  rule);
  };
  const auto chain = [](std::uint64_t seed) {
    return markov_chain(to_mean, iid(normal{}), 0.0, seed);
  };
  int misses = 0;
  for (std::uint64_t seed = 0; seed < 10'000; ++seed) {
    misses += run(2.0, chain(seed), 1000).status != status::converged;
  }
  CHECK(misses > 0);
  CHECK(misses <= 5000);

  const auto whole = run(2.0, chain(0), 1000);
  REQUIRE(whole.status == status::converged);
  // Steps 64 to 127 each get δ/(64 · 7 · 8).
  CHECK(whole.steps == plan_for(bound, {.error = 0.5, .delta = 0.5 / (64 * 7 * 8)}).count());
  auto resumed = chain(0);
  const auto half = run(2.0, resumed, 40);
  CHECK(half.status == status::out_of_budget);
  run(2.0, chain(1), 7);
  CHECK(run(half, resumed, 1000).steps == whole.steps);
  CHECK(rule.radius() <= 0.5);
  CHECK_REFUSED("differs", run_from_two(to_mean, normal{}, harmonic_gain(2), 1, 9, 0, rule));
  CHECK_REFUSED("differs", run_from_two(to_mean, normal{}, harmonic_gain(1), 2, 9, 0, rule));

  anytime_stop averaged(average_bound(mean_constants, bound.gain(), normal{}), {.error = 1});
  CHECK(
      averaged_robbins_monro(2.0, chain(0), bound.gain(), fixed_length{1}, {.steps = 999}, averaged)
          .status == status::stopped);
}
