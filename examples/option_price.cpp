// A put under Black and Scholes, with its three kinds of error. The diffusion is unbounded, so the
// guarantee comes from the payoff's range (Frikha and Menozzi, Remark 2.2).
#include <monro/euler.hpp>
#include <support/error_plot.hpp>
#include <support/program.hpp>

#include <cmath>
#include <cstdio>

namespace {

using namespace monro;

constexpr double spot = 100, strike = 100, rate = 0.05, volatility = 0.3;

double exact_price() {
  const auto below = [](double z) { return std::erfc(-z / std::sqrt(2.0)) / 2; };
  const double d = (std::log(spot / strike) + rate) / volatility - volatility / 2;
  return strike * std::exp(-rate) * below(-d) - spot * below(-d - volatility);
}

int price(euler_options options, double tolerance, int threads, const std::string& plot) {
  const double discount = std::exp(-rate);
  const sde stock([](auto s) { return rate * s; }, [](auto s) { return volatility * s; }, spot,
                  1.0);
  // The scheme, unlike the stock, can fall below 0: the outer `min` keeps the range true.
  const with_constants put([=](auto s) { return discount * min(max(strike - s, 0), strike); },
                           {.payoff_range = discount * strike});
  const thread_executor executor(threads);
  const euler_result found =
      tolerance == 0
          ? euler_monte_carlo(stock, put, options, executor)
          : euler_to_tolerance(
                stock, put, {tolerance, options.delta, options.seed, options.antithetic}, executor);

  std::printf("status         %s\n", to_string(found.status).data());
  std::printf("steps          %.0f\n", static_cast<double>(found.steps));
  std::printf("paths          %.0f\n", static_cast<double>(found.paths));
  std::printf("estimate       %.5f\n", found.estimate);
  std::printf("central_limit  %.5f  (radius, asymptotic)\n", found.central_limit.radius());
  if (found.guaranteed) std::printf("guaranteed     %.5f  (radius)\n", found.guaranteed->radius());
  if (found.bias) {
    std::printf("bias           %.5f  (in neither radius; standard error %.5f)\n",
                found.bias->estimate, found.bias->standard_error);
    std::printf("extrapolated   %.5f\n", found.bias->extrapolated);
  }
  if (found.total_error) std::printf("total_error    %.5f  (asymptotic)\n", *found.total_error);
  std::printf("exact          %.5f\n", exact_price());

  if (!plot.empty() && found.bias) {
    const auto run = [&](std::uint64_t paths, std::uint64_t seed = 0) {
      return euler_monte_carlo(stock, put, {found.steps, paths, seed, options.delta, false, 0});
    };
    const double scheme_mean = exact_price() + found.bias->estimate;
    auto panel = support::bound_against_errors(
        "Put price: statistical error", "paths", 256, 65'536,
        [&](auto paths) { return run(paths).guaranteed->radius(); },
        [&](auto paths, auto seed) { return run(paths, seed).estimate - scheme_mean; });
    panel.curves.push_back(support::doubling(
        "central limit", 256, 65'536, [&](auto paths) { return run(paths).central_limit.radius(); },
        support::curve::style::dashed));
    support::plot(plot, {panel});
  }
  return found.status == status::completed || found.status == status::converged ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  euler_options options{.steps = 16, .paths = 1'000'000};
  double tolerance = 0;
  int threads = 0;
  std::string plot;
  return support::run_program(
      argc, argv, "Prices a put by Euler Monte Carlo",
      {{"--steps", &options.steps, "Steps of each path"},
       {"--paths", &options.paths, "Number of paths"},
       {"--tolerance", &tolerance, "Choose the steps and paths for this total error instead"},
       {"--antithetic", &options.antithetic, "Pair each path with its mirror image"},
       {"--delta", &options.delta, "Probability that an interval misses"},
       {"--seed", &options.seed, "Seed of the paths"},
       {"--threads", &threads, "Threads; 0 for all"},
       {"--plot", &plot, "Draw the radii against observed errors in this SVG file"}},
      [&] { return price(options, tolerance, threads, plot); });
}
