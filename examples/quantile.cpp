// The 97.5% quantile of a normal law, as the root of E[0.975 − 1{Y ≤ θ}] = 0.
#include <monro/driver.hpp>

#include <cstdio>

int main() {
  using namespace monro;
  auto f = [](double theta, double y) { return 0.975 - (y <= theta); };
  auto chain = markov_chain(f, iid(normal{}), 0.0);
  auto fit = averaged_robbins_monro(0.0, chain, power_gain{2.0, 0.7}, fixed_length{10},
                                    {.steps = 100'000});
  std::printf("%.3f\n", fit.theta);  // near 1.96
}
