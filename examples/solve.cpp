// The tilt θ that gives the density exp(θx − x⁴/4) a mean of 1, by Metropolis moves alone.
#include <monro/chain/markov_chain.hpp>
#include <monro/kernel/metropolis.hpp>
#include <monro/methods/solve.hpp>

#include <cstdio>

int main() {
  using namespace monro;
  auto log_density = [](double theta, double x) { return theta * x - x * x * x * x / 4; };
  auto f = [](double /*theta*/, double x) { return 1 - x; };
  auto chain = markov_chain(f, random_walk_metropolis(log_density, 1.5), 0.0);
  auto fit = solve(0.0, dispersed(chain, {-3.0, 3.0}), {.tolerance = 0.01});
  std::printf("%s: %s\n", to_string(fit.status).data(), fit.reason.c_str());
  std::printf("theta = %.4f, 95%% interval %.4f to %.4f\n", fit.theta, fit.lower, fit.upper);
  return fit.status == status::converged ? 0 : 1;
}
