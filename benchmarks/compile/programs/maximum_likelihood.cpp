// The manual's call of `maximum_likelihood`, on a ring of spins given by lambdas.
#include <monro/methods/maximum_likelihood.hpp>

#include <array>
#include <cmath>
#include <cstdio>

int main() {
  using namespace monro;
  using ring = std::array<int, 200>;
  auto statistic = [](const ring& s) {
    int sum = 0;
    for (int i = 0; i < 200; ++i) sum += s[i] * s[(i + 1) % 200];
    return sum;
  };
  auto gibbs = [](const Eigen::VectorXd& theta, ring& s, generator& rng) {
    for (int i = 0; i < 200; ++i) {
      const int around = s[(i + 199) % 200] + s[(i + 1) % 200];
      s[i] = rng.uniform() * (1 + std::exp(-2 * theta[0] * around)) < 1 ? 1 : -1;
    }
  };
  ring data;
  for (int i = 0; i < 200; ++i) data[i] = i / 4 % 2 * 2 - 1;
  std::printf("%g\n", maximum_likelihood(exponential_family(statistic, gibbs, data)).theta[0]);
}
