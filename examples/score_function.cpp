// The two fields of Younes's section 2, each on a problem whose answer is known.
#include <monro/driver.hpp>
#include <monro/math/simd.hpp>  // before Eigen, for its guard round the intrinsics' header
#include <support/program.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstdio>
#include <numbers>

namespace {

using namespace monro;

// Maximises E F(θ, X) with f = ∇F + F ∇log π_θ, which needs no derivative in x. Here X is N(θ, 1),
// reached by an autoregression, and F is a prize for X > 1 less a cost. The maximum is at θ = 1.
void maximise_expectation() {
  const double cost = 1 / std::sqrt(2 * std::numbers::pi);
  const auto f = [cost](double theta, double x) {
    const double payoff = (x > 1) - cost * theta * theta / 2;
    return -cost * theta + payoff * (x - theta);
  };
  const auto kernel = [](double theta, double& x, generator& rng) {
    double y = 0;
    normal{}(y, rng);
    x = theta + 0.6 * (x - theta) + 0.8 * y;
  };
  polyak_average average(0.0, {.from = 5000});
  averaged_robbins_monro(0.0, markov_chain(f, kernel, 0.0), power_gain(1, 0.7, 10),
                         fixed_length{20}, {.steps = 50'000}, average);
  std::printf("maximiser %.3f (exact 1)\n", average.value());
}

// A Gibbs law π_θ(x) ∝ exp(−Λ) on 1, ..., 30, with Λ = (x/scale)^shape and θ = (ln scale, ln
// shape).
constexpr int states = 30;

double energy(const Eigen::Vector2d& theta, int x) {
  return std::exp(std::exp(theta[1]) * (std::log(x) - theta[0]));
}

Eigen::Vector2d energy_gradient(const Eigen::Vector2d& theta, int x) {
  return energy(theta, x) * std::exp(theta[1]) * Eigen::Vector2d(-1, std::log(x) - theta[0]);
}

// The likelihood's gradient is E ∇Λ(θ, X) minus the mean of ∇Λ(θ, ·) over the data. As Λ is not
// linear in θ, both terms move with θ. The data's frequencies are exactly those of a known model.
void fit_gibbs_model() {
  const Eigen::Vector2d truth(std::log(8.0), std::log(1.5));
  Eigen::Array<double, states, 1> frequency;
  for (int x = 1; x <= states; ++x) frequency[x - 1] = std::exp(-energy(truth, x));
  frequency /= frequency.sum();

  struct gibbs_chain {
    const decltype(frequency)& data;
    int x = 1;
    generator rng{};

    void average(const Eigen::Vector2d& theta, std::uint64_t k, Eigen::Vector2d& drift) {
      Eigen::Array<double, states, 1> weight, excess = -data;
      for (int y = 1; y <= states; ++y) weight[y - 1] = std::exp(-energy(theta, y));
      for (std::uint64_t i = 0; i < k; ++i) {  // Metropolis, with steps of up to 8
        const int y = x - 8 + static_cast<int>(rng.below(17));
        if (y >= 1 && y <= states && rng.uniform() * weight[x - 1] < weight[y - 1]) x = y;
        excess[x - 1] += 1 / static_cast<double>(k);
      }
      drift.setZero();
      for (int y = 1; y <= states; ++y) drift += excess[y - 1] * energy_gradient(theta, y);
    }
  };

  const Eigen::Vector2d start(std::log(15.0), 0);
  polyak_average average(start, {.from = 2000});
  averaged_robbins_monro(start, gibbs_chain{frequency}, power_gain(2, 0.7, 50), fixed_length{200},
                         {.steps = 20'000}, average);
  std::printf("scale %.3f (exact 8)\nshape %.3f (exact 1.5)\n", std::exp(average.value()[0]),
              std::exp(average.value()[1]));
}

}  // namespace

int main(int argc, char** argv) {
  return support::run_program(argc, argv, "Maximises an expectation and a likelihood.", {}, [] {
    maximise_expectation();
    fit_gibbs_model();
    return 0;
  });
}
