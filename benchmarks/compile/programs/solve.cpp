// The README's call of `solve`.
#include <monro/driver.hpp>
#include <monro/methods/solve.hpp>

#include <cstdio>

int main() {
  using namespace monro;
  auto f = [](double theta, double y) { return 0.975 - (y <= theta); };
  auto chain = markov_chain(f, iid(normal{}), 0.0);
  std::printf("%g\n", solve(0.0, chain, {.tolerance = 0.01}).theta);
}
