// The compiler works out how many steps bring θ within 0.1 of the root with probability 0.95.
#include <monro/bounds.hpp>
#include <monro/driver.hpp>
#include <support/error_plot.hpp>
#include <support/program.hpp>

#include <cmath>
#include <cstdio>

namespace {

using namespace monro;

// The mean field has its root at 0, and a slope between −1.5 and −1.
constexpr auto f = [](double theta, double y) { return y - theta - std::tanh(theta) / 2; };

constexpr robbins_monro_constants constants{.attraction = 1,
                                            .lipschitz = 1.5,
                                            .noise_lipschitz = 1,
                                            .start_distance = 2,
                                            .noise_dimension = 1};
constexpr power_gain gain = harmonic_gain(1, 1);
constexpr auto bound = last_iterate_bound(constants, gain, normal{});
constexpr std::uint64_t steps = plan_for(bound, {.error = 0.1, .delta = 0.05}).count();
static_assert(rate_of(gain, constants.attraction).regime == rate_regime::optimal);

double error(std::uint64_t length, std::uint64_t seed) {
  return averaged_robbins_monro(2.0, markov_chain(f, iid(normal{}), 0.0, seed), gain,
                                fixed_length{1}, {.steps = length})
      .theta;
}

int run(std::uint64_t seed, const std::string& plot) {
  const auto broken = check_constants(constants, sampled_field{f, normal{}, 2.0, 0.0});
  for (const auto& each : broken) std::printf("%s\n", to_string(each).c_str());
  std::printf("steps   %.0f\n", static_cast<double>(steps));
  std::printf("radius  %.5f\n", bound.after(steps).radius(0.05));
  std::printf("error   %.5f\n", std::abs(error(steps, seed)));
  if (!plot.empty()) {
    const auto radius = [](auto n) { return bound.after(n).radius(0.05); };
    support::plot(plot,
                  {support::bound_against_errors("Last iterate", "steps", 8, 8192, radius, error)});
  }
  return broken.empty() ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  std::uint64_t seed = 0;
  std::string plot;
  return support::run_program(
      argc, argv, "Makes a run whose length was planned at compile time",
      {{"--seed", &seed, "Seed of the draws"},
       {"--plot", &plot, "Draw the radius against errors in this SVG file"}},
      [&] { return run(seed, plot); });
}
