// Finds the volatility at which a simulated put has a quoted price. The quote is itself simulated,
// at a known volatility.
#include <monro/bounds.hpp>
#include <monro/driver.hpp>
#include <monro/euler.hpp>
#include <support/error_plot.hpp>
#include <support/program.hpp>

#include <cstdio>
#include <stdexcept>

namespace {

using namespace monro;

constexpr double low = 0.1, high = 0.5;
constexpr std::uint64_t grid = 16;
constexpr power_gain gain = harmonic_gain(1.0 / 37);
constexpr fixed_length paths{256};

constexpr auto stock = [](double volatility) {
  return sde(
      0.0, [=](auto s) { return volatility * s; }, 100.0, 1.0);
};
constexpr auto put = [](auto s) { return min(max(100 - s, 0), 100); };

double calibrate(double quote, std::uint64_t steps, std::uint64_t seed) {
  const auto gap = [=](double, double payoff) { return quote - payoff; };
  euler_chain chain(gap, stock, put, {.steps = grid, .seed = seed});
  return averaged_robbins_monro(0.3, chain, gain, paths, {.steps = steps},
                                box_projection(low, high))
      .theta;
}

// On the box the diffusion's vega is from 38.6 to 39.9, and a margin is left for the scheme's.
// Paths are independent and the payoff lies in [0, 100].
constexpr auto bound = markov_block_bound({.attraction = 37,
                                           .growth = 42,
                                           .start_distance = 0.2,
                                           .poisson = {.jump = 50, .remainder = 0},
                                           .projected = true},
                                          gain, paths);

int run(double truth, double error, std::uint64_t seed, const std::string& plot) {
  if (!(truth >= low && truth <= high))
    throw std::invalid_argument("--volatility must be from 0.1 to 0.5");
  const std::uint64_t steps = plan_for(bound, {.error = error, .limit = 10'000'000}).count();
  const double quote =
      euler_monte_carlo(stock(truth), put, {.steps = grid, .paths = 1 << 22, .bias_pairs = 0})
          .estimate;
  const auto radius = [](auto n) { return bound.after(n).radius(0.05); };
  std::printf("quote       %.5f\n", quote);
  std::printf("steps       %.0f\n", static_cast<double>(steps));
  std::printf("volatility  %.5f\n", calibrate(quote, steps, seed));
  std::printf("radius      %.5f\n", radius(steps));
  std::printf("truth       %.5f\n", truth);
  if (!plot.empty()) {
    const auto miss = [=](auto n, auto each) { return calibrate(quote, n, each) - truth; };
    support::plot(plot, {support::bound_against_errors(
                            "Calibrated volatility", "steps of 256 paths", 2, 512, radius, miss)});
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  double truth = 0.25;
  double error = 0.005;
  std::uint64_t seed = 0;
  std::string plot;
  return support::run_program(
      argc, argv, "Calibrates a volatility to a simulated price",
      {{"--volatility", &truth, "The volatility behind the quote"},
       {"--error", &error, "The radius to guarantee, at delta = 0.05"},
       {"--seed", &seed, "Seed of the paths"},
       {"--plot", &plot, "Draw the radius against errors in this SVG file"}},
      [&] { return run(truth, error, seed, plot); });
}
