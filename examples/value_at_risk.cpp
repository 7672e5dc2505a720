// The 95% value at risk and expected shortfall of a standard normal loss, by Robbins-Monro, each
// with a guaranteed radius.
#include <monro/bounds.hpp>
#include <monro/driver.hpp>
#include <monro/math/quantiles.hpp>
#include <support/error_plot.hpp>
#include <support/program.hpp>

#include <algorithm>
#include <cstdio>
#include <numbers>

namespace {

using namespace monro;

constexpr double level = 0.95;
constexpr double delta = 0.025;          // for each of two stages, so 0.05 in all
constexpr double low = 1.3, high = 2.0;  // what is known of the value at risk beforehand
constexpr fixed_length block{10};

constexpr double density(double x) {
  return math::exp(-x * x / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

// An indicator is not Lipschitz in the loss, but it is bounded, and that is all that the bound for
// Markov noise asks. Independent draws have ρ = f − h, of oscillation 1, and no remainder.
constexpr power_gain quantile_gain = harmonic_gain(1 / density(high), 20);
constexpr auto quantile_bound = markov_block_bound({.attraction = density(high),
                                                    .growth = density(low),
                                                    .start_distance = high - low,
                                                    .poisson = {.jump = 0.5, .remainder = 0},
                                                    .projected = true},
                                                   quantile_gain, block);

double value_at_risk(std::uint64_t steps, std::uint64_t seed) {
  const auto f = [](double v, double loss) { return level - (loss <= v); };
  return averaged_robbins_monro(low, markov_chain(f, iid(normal{}), 0.0, seed), quantile_gain,
                                block, {.steps = steps}, box_projection(low, high))
      .theta;
}

// The shortfall is the least value of v + E(loss − v)⁺/(1 − level), taken at the value at risk.
double shortfall(double v, std::uint64_t steps, std::uint64_t seed) {
  const auto f = [v](double c, double loss) {
    return v + std::max(loss - v, 0.0) / (1 - level) - c;
  };
  return averaged_robbins_monro(v, markov_chain(f, iid(normal{}), 0.0, seed, 1), harmonic_gain(1),
                                block, {.steps = steps})
      .theta;
}

// An error r in v adds at most r² times half of the curvature to that least value.
double shortfall_radius(std::uint64_t steps) {
  constexpr auto bound = last_iterate_bound({.attraction = 1,
                                             .lipschitz = 1,
                                             .noise_lipschitz = 1 / (1 - level),
                                             .start_distance = 1,
                                             .noise_dimension = 1},
                                            harmonic_gain(1), normal{}, block);
  const double r = quantile_bound.after(steps).radius(delta);
  return bound.after(steps).radius(delta) + r * r * density(low) / (1 - level) / 2;
}

int estimate(std::uint64_t steps, std::uint64_t seed, const std::string& plot) {
  constexpr double exact = math::normal_quantile(level);
  constexpr double exact_shortfall = density(exact) / (1 - level);
  const auto radius = [](auto n) { return quantile_bound.after(n).radius(delta); };
  const double v = value_at_risk(steps, seed);
  std::printf("               estimate   radius    exact\n");
  std::printf("value_at_risk  %8.5f %8.5f %8.5f\n", v, radius(steps), exact);
  std::printf("shortfall      %8.5f %8.5f %8.5f\n", shortfall(v, steps, seed),
              shortfall_radius(steps), exact_shortfall);
  if (plot.empty()) return 0;
  const auto error = [](auto n, auto run) { return value_at_risk(n, run) - exact; };
  const auto shortfall_error = [](auto n, auto run) {
    return shortfall(value_at_risk(n, run), n, run) - exact_shortfall;
  };
  support::plot(
      plot, {support::bound_against_errors("Value at risk", "steps of 10 losses", 128, 16'384,
                                           radius, error),
             support::bound_against_errors("Expected shortfall", "steps of 10 losses", 128, 16'384,
                                           shortfall_radius, shortfall_error)});
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  std::uint64_t steps = 200'000;
  std::uint64_t seed = 0;
  std::string plot;
  return support::run_program(argc, argv, "Estimates a value at risk and an expected shortfall",
                              {{"--steps", &steps, "Steps of each stage, of 10 losses each"},
                               {"--seed", &seed, "Seed of the losses"},
                               {"--plot", &plot, "Draw the radii against errors in this SVG file"}},
                              [&] { return estimate(steps, seed, plot); });
}
