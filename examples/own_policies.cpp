// A kernel, a gain, a κ(θ) and a stopping rule of one's own. A queue gets a customer with
// probability 0.3 in each tick. Which service probability keeps its mean length at 4?
#include <monro/driver.hpp>

#include <cmath>
#include <cstdint>
#include <cstdio>

namespace {

constexpr double arrival = 0.3;
constexpr double target = 4;

// θ = −ln(1 − load), so the queue mixes ever more slowly as θ grows.
double service(double theta) { return arrival / (1 - std::exp(-theta)); }

class queue_kernel {
 public:
  // Optional: work that depends on θ alone is done once for each block of k moves.
  void prepare(double theta) { service_ = service(theta); }

  void operator()(double /*theta*/, int& length, monro::generator& rng) const {
    const double u = rng.uniform();
    if (u < arrival) {
      ++length;
    } else if (u < arrival + service_ && length > 0) {
      --length;
    }
  }

 private:
  double service_ = 0;
};

}  // namespace

int main() {
  using namespace monro;
  auto chain = markov_chain([](double, int length) { return target - length; }, queue_kernel{}, 0);
  auto gain = [](std::uint64_t n) { return 0.05 / std::pow(static_cast<double>(n), 0.6); };
  auto kappa = [](double theta) { return 10 * std::exp(2 * theta); };
  auto enough = [](const step<double>& taken) { return taken.moves >= 50'000'000; };
  polyak_average average(1.0, {.power = 1});

  const auto run =
      averaged_robbins_monro(1.0, chain, gain, adaptive_length(kappa), {.steps = 1'000'000},
                             box_projection(0.6, 5.0), average, enough);
  // The length is geometric, with mean load/(1 − load).
  std::printf("service probability %.4f (exactly %.4f), %s after %.0f steps\n",
              service(average.value()), arrival * (1 + target) / target,
              to_string(run.status).data(), static_cast<double>(run.steps));
}
