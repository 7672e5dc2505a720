#include <monro/bounds.hpp>
#include <monro/driver.hpp>
#include <monro/theory/bounds/finite_chain.hpp>
#include <support/catch.hpp>
#include <support/coverage.hpp>

#include <array>
#include <cmath>
#include <string>
#include <vector>

namespace {

using namespace monro;

// With probability ¼ the state is drawn again from Bernoulli(¾ − θ/2). For f = x − θ the root is ½,
// h = −1.5(θ − ½), ρ = 4(x − ¾ + θ/2), and θ stays in [0, 1].
constexpr auto lazy_field = [](double theta, int x) { return x - theta; };
constexpr auto lazy_moves = [](double theta) {
  const double up = 0.75 - theta / 2;
  return static_matrix{{1 - up / 4, up / 4}, {(1 - up) / 4, 0.75 + up / 4}};
};
constexpr markov_constants lazy_constants{.attraction = 1.5,
                                          .growth = 1.5,
                                          .start_distance = 0.5,
                                          .poisson = {.jump = 2, .remainder = 3, .size = 2.25},
                                          .poisson_lipschitz = 1.5,
                                          .field_bound = 1};

double lazy_error(const power_gain& gain, fixed_length k, std::uint64_t steps, std::uint64_t seed,
                  auto... hooks) {
  const auto move = [](double theta, int& x, generator& rng) {
    const double u = rng.uniform();
    x = (u < 0.25 * (0.75 - theta / 2)) | ((u >= 0.25) & x);
  };
  return averaged_robbins_monro(0.0, markov_chain(lazy_field, move, 0, seed), gain, k,
                                {.steps = steps}, hooks...)
             .theta -
         0.5;
}

}  // namespace

TEST_CASE("a chain average's radius holds, and is near the true quantile", "[bounds]") {
  static constexpr static_matrix p{{0.9, 0.1}, {0.3, 0.7}};
  constexpr poisson_constants constants = poisson_constants_of(p, static_matrix{0.0, 1.0});
  // ρ = (−5/8, 15/8) and Pρ = (−3/8, 9/8).
  CHECK_THAT(constants.jump, test::within(1.25, 1e-14));
  CHECK_THAT(constants.remainder, test::within(1.5, 1e-14));
  CHECK_THAT(constants.size, test::within(1.125, 1e-14));
  constexpr chain_average_bound bound(constants);
  constexpr std::uint64_t moves = plan_for(bound, {.error = 0.15}).count();
  CHECK(bound.after(moves - 1).radius(0.05) > 0.15);
  CHECK(test::check_coverage(bound.after(moves), [](auto seed) {
          double mean = 0;
          markov_chain(lazy_field, finite_kernel(p), 1, seed).average(0.25, moves, mean);
          return mean;
        }) <= 2.5);
}

TEST_CASE("a chain average's bound covers vectors, cycles and independent draws", "[bounds]") {
  const static_matrix fair{{0.5, 0.5}, {0.5, 0.5}};
  CHECK_THAT(chain_average_bound(poisson_constants_of(fair, static_matrix{0.0, 1.0}))
                 .after(50)
                 .radius(0.1),
             test::within(std::sqrt(std::log(20) / 100), 1e-14));
  // The mean of three moves from state 0 is 2/3.
  const static_matrix flip{{0.0, 1.0}, {1.0, 0.0}};
  CHECK_THAT(
      chain_average_bound(poisson_constants_of(flip, static_matrix{0.0, 1.0})).after(3).radius(0.1),
      test::within(1.0 / 6, 1e-14));

  const static_matrix cycle{{0.1, 0.8, 0.1}, {0.1, 0.1, 0.8}, {0.8, 0.1, 0.1}};
  const static_matrix f{{1.0, 0.0}, {0.0, 1.0}, {0.0, 0.0}};
  const finite_kernel kernel(cycle);
  test::check_coverage(chain_average_bound(poisson_constants_of(cycle, f)).after(100),
                       [&](auto seed) {
                         generator rng(seed);
                         std::array<double, 3> shares{};
                         for (int n = 0, x = 0; n < 100; ++n) {
                           kernel(0.0, x, rng);
                           shares.at(x) += 0.01;
                         }
                         return std::hypot(shares[0] - 1.0 / 3, shares[1] - 1.0 / 3);
                       });
  CHECK_REFUSED("jump must be given", chain_average_bound({}));
}

TEST_CASE("the radii for Markov noise hold, and are near the true quantile", "[bounds]") {
  static constexpr power_gain gain = harmonic_gain(2.0 / 3);
  constexpr auto shifted = markov_shifted_bound(lazy_constants, gain, fixed_length{1}).after(3000);
  CHECK(test::check_coverage(shifted, [](auto seed) {
          return lazy_error(gain, fixed_length{1}, 3000, seed);
        }) <= 2.5);

  auto boxed = lazy_constants;
  boxed.projected = true;
  const auto block = markov_block_bound(boxed, gain, fixed_length{400});
  CHECK(test::check_coverage(block.after(10), [](auto seed) {
          return lazy_error(gain, fixed_length{400}, 10, seed, box_projection(0.0, 0.9));
        }) <= 2.5);

  // The block form stops at B/(kλ) = 0.005.
  const plan planned = plan_for(block, {.error = 0.005, .limit = 1'000'000});
  CHECK(!planned.reachable);
  CHECK_THAT(planned.radius, test::within(0.0052, 0.0001));
  CHECK(best_gain(block, 10).radius <= block.after(10).radius(0.05));
  CHECK_REFUSED("projection", markov_shifted_bound(boxed, gain, fixed_length{1}));
  boxed.projected = false;
  boxed.field_bound.reset();
  CHECK_REFUSED("field_bound", markov_shifted_bound(boxed, gain, fixed_length{1}));
  boxed.growth = 1;
  CHECK_REFUSED("cannot exceed growth", markov_block_bound(boxed, gain, fixed_length{1}));
}

TEST_CASE("the check names each constant of a finite model that is understated", "[bounds]") {
  const finite_family model{lazy_moves, lazy_field};
  const std::vector thetas{0.0, 0.3, 0.5, 1.0};
  CHECK(check_constants(lazy_constants, model, 0.5, thetas).empty());
  const markov_constants wrong{.attraction = 1.6,
                               .growth = 1.6,
                               .start_distance = 0.5,
                               .poisson = {.jump = 1.9, .remainder = 2.9, .size = 2.2},
                               .poisson_lipschitz = 1.4,
                               .field_bound = 0.9};
  std::string names;
  for (const auto& each : check_constants(wrong, model, 0.5, thetas)) (names += each.name) += ' ';
  CHECK(names ==
        "poisson.jump poisson.remainder poisson.size field_bound attraction poisson_lipschitz ");
  auto flat = lazy_constants;
  flat.attraction = flat.growth = 1;
  CHECK_THAT(check_constants(flat, model, 0.5, thetas).at(0).observed, test::within(1.5, 1e-12));
}

TEST_CASE("a scale whose square underflows still has a radius", "[bounds]") {
  constexpr double unit = 1e-200;
  const auto radius = [](const auto& bound) { return bound.after(100).radius(0.05); };
  // In each case the true error is about a tenth of the unit.
  CHECK(radius(chain_average_bound({.jump = unit, .remainder = 0})) > unit);
  CHECK(radius(euler_bound({.payoff_range = unit}, {1, 10, 1})) > unit);
  CHECK(radius(euler_bound({.payoff_lipschitz = unit,
                            .drift_lipschitz = 0,
                            .diffusion_lipschitz = 0,
                            .diffusion_bound = 1},
                           {1, 10, 1})) > unit);
  CHECK(radius(markov_block_bound({.attraction = 1,
                                   .growth = 1,
                                   .start_distance = 0,
                                   .poisson = {.jump = unit, .remainder = 0}},
                                  harmonic_gain(1), fixed_length{1})) > unit);
  CHECK(radius(last_iterate_bound({.attraction = 1,
                                   .lipschitz = 1,
                                   .noise_lipschitz = unit,
                                   .start_distance = 0,
                                   .noise_dimension = 1},
                                  harmonic_gain(1), normal{})) > unit);
}
