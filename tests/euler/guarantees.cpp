#include <euler/models.hpp>
#include <support/coverage.hpp>

#include <array>
#include <cmath>
#include <numbers>
#include <string>

namespace {

using namespace monro;

constexpr euler_constants reverting_constants{.payoff_lipschitz = 1,
                                              .drift_lipschitz = 1,
                                              .drift_expansion = -1,
                                              .diffusion_lipschitz = 0,
                                              .diffusion_bound = 1};
constexpr euler_constants brownian_constants{
    .payoff_lipschitz = 1, .drift_lipschitz = 0, .diffusion_lipschitz = 0, .diffusion_bound = 1};

// Checks the interval that runs of 64 paths of 8 steps report, and returns its looseness.
template <class P>
double interval_coverage(const auto& model, const with_constants<P>& payoff, double exact,
                         bool antithetic = false) {
  const auto run = [&](std::uint64_t seed) {
    return euler_monte_carlo(model, payoff, {8, 64, seed, 0.05, antithetic, 0});
  };
  const auto bound =
      euler_bound(payoff.constants, {1, 8, 1, detail::PathFunctional<P>}, model.noise())
          .after(antithetic ? 32 : 64);
  CHECK_THAT(run(0).guaranteed.value().radius(), test::within_relative(bound.radius(0.05), 1e-12));
  return test::check_coverage(bound, [&](auto seed) { return run(seed).estimate - exact; });
}

}  // namespace

TEST_CASE("the guaranteed interval holds, and is near the true quantile", "[euler][long]") {
  const with_constants end(test::end_value, reverting_constants);
  CHECK(interval_coverage(test::ornstein_uhlenbeck(), end, test::scheme_mean(8)) <= 2.5);
  CHECK(interval_coverage(test::ornstein_uhlenbeck(rademacher{}), end, test::scheme_mean(8)) <=
        2.5);

  double maximum = 0;  // by Spitzer's identity
  for (int n = 1; n <= 8; ++n) maximum += 1 / std::sqrt(16 * std::numbers::pi * n);
  const with_constants highest(running_maximum(), brownian_constants);
  CHECK(interval_coverage(test::brownian(), highest, maximum) <= 2.5);
  interval_coverage(test::brownian(), highest, maximum, true);

  // Unbounded σ, and a law that is symmetric about 0.
  const sde wild(
      0.0, [](auto x) { return sqrt(1 + x * x); }, 0.0, 1.0);
  CHECK(interval_coverage(wild, with_constants([](auto x) { return x > 0; }, {.payoff_range = 1}),
                          0.5) <= 2.5);

  // A martingale whose σ depends on the state.
  const sde wavy(
      0.0, [](auto x) { return cos(x); }, 0.25, 1.0);
  auto constants = brownian_constants;
  constants.diffusion_lipschitz = 1;
  interval_coverage(wavy, with_constants(path_average(), constants), 0.25);
}

TEST_CASE("the central-limit interval has its level on a Gaussian payoff", "[euler]") {
  double misses = 0;
  for (std::uint64_t seed = 0; seed < 10'000; ++seed) {
    misses +=
        !euler_monte_carlo(test::ornstein_uhlenbeck(), test::end_value, {4, 5, seed, 0.1, false, 0})
             .central_limit.contains(test::scheme_mean(4));
  }
  CHECK_THAT(misses / 1e4, test::binomial_share(0.1, 1e4));
}

TEST_CASE("the paths for a target are known at compile time", "[euler]") {
  constexpr euler_bound bound(brownian_constants,
                              {.horizon = 1, .steps = 50, .noise_dimension = 1});
  STATIC_REQUIRE(plan_for(bound, {.error = 0.01}).count() ==
                 73'778);  // 2 ln 40 / 0.01², rounded up
  STATIC_REQUIRE(!plan_for(bound, {.error = 1e-12}).reachable);

  constexpr euler_constants explosive{.payoff_lipschitz = 1,
                                      .drift_lipschitz = 900,
                                      .diffusion_lipschitz = 0,
                                      .diffusion_bound = 1,
                                      .payoff_range = 2};
  constexpr euler_bound capped(explosive, {1, 100'000, 1});
  STATIC_REQUIRE(capped.sensitivity() == math::infinity);
  CHECK_THAT(capped.after(8).tail_probability(1), test::within(2 * std::exp(-4), 1e-15));
  // One step of length 1 forgets the start altogether: ρ = 0.
  STATIC_REQUIRE(euler_bound(reverting_constants, {3, 3, 1}).sensitivity() == 1);

  const auto on_path = [](auto noise) {
    return euler_bound(reverting_constants, {1, 8, 1, true}, noise).sensitivity();
  };
  CHECK_THAT(on_path(normal{}), test::within(test::scheme_variance(8), 1e-15));
  CHECK(on_path(rademacher{}) == 1);
  CHECK_REFUSED("drift_lipschitz must be given", euler_bound({.payoff_lipschitz = 1}, {1, 8, 1}));
  CHECK_REFUSED("drift_expansion", euler_bound({1, 1, -2, 0, 1}, {1, 8, 1}));
  CHECK_REFUSED("noise_dimension", euler_bound(brownian_constants, {1, 8}));
}

TEST_CASE("the check names the one constant of a diffusion that is understated", "[euler]") {
  // σ = R diag(2, sin x_0) with a rotation R has operator norm 2, and Frobenius norm up to √5.
  const sde model(
      [](const auto& x) {
        return std::array{x[1] - x[0], -x[0] - x[1]};
      },
      [](const auto& x) {
        return std::tuple{std::tuple{1.2, -0.8 * sin(x[0])}, std::tuple{1.6, 0.6 * sin(x[0])}};
      },
      std::array{1.0, 0.0}, 1.0);
  const auto payoff = running_maximum([](const auto& x) { return tanh(x[0]); });
  const euler_constants exact{1, std::numbers::sqrt2, -1, 1, 2, 2};
  const auto broken = [&](std::optional<double> euler_constants::*field, double value) {
    euler_constants stated = exact;
    stated.*field = value;
    std::string names;
    for (const auto& each : check_constants(model, with_constants(payoff, stated)))
      names += each.name;
    return names;
  };
  CHECK(broken(&euler_constants::payoff_range, 2).empty());
  CHECK(broken(&euler_constants::payoff_range, 0.5) == "payoff_range");
  CHECK(broken(&euler_constants::payoff_lipschitz, 0.3) == "payoff_lipschitz");
  CHECK(broken(&euler_constants::drift_lipschitz, 1.4) == "drift_lipschitz");
  CHECK(broken(&euler_constants::drift_expansion, -1.1) == "drift_expansion");
  CHECK(broken(&euler_constants::diffusion_lipschitz, 0.9) == "diffusion_lipschitz");
  CHECK(broken(&euler_constants::diffusion_bound, 1.9) == "diffusion_bound");

  const sde single(test::reverting, 1.0F, 1000.0F, 1.0);
  CHECK(check_constants(single, with_constants(test::end_value, reverting_constants)).empty());
}
