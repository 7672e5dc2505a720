// Averaged SGD on least squares with the step (0.5/d) n^−0.6: the driver against a loop written by
// hand on the same samples. Items are steps, and `check` is the first component of the average.
#include <core/least_squares.hpp>
#include <monro/driver.hpp>

#include <benchmark/benchmark.h>
#include <Eigen/Core>

#include <array>
#include <cmath>
#include <cstdint>

namespace {

constexpr double power = least_squares::power;

double dot(double a, double b) { return a * b; }
double dot(const auto& a, const auto& b) { return a.dot(b); }

struct through_driver {
  template <class Theta>
  static Theta run(const least_squares& data, const Theta& zero) {
    using namespace monro;
    auto next_sample = [count = data.y.size()](const Theta&, Eigen::Index& i, generator&) {
      if (++i == count) i = 0;
    };
    auto f = [&](const Theta& theta, Eigen::Index i) {
      const auto x = data.sample<Theta>(i);
      return (data.y[i] - dot(x, theta)) * x;
    };
    polyak_average average(zero);
    averaged_robbins_monro(zero, markov_chain(f, next_sample, Eigen::Index{-1}),
                           power_gain{data.step0, power}, fixed_length{1}, {.steps = data.steps},
                           average);
    return average.value();
  }
};

// With one `pow` for 64 steps, and no test for NaN.
struct by_hand {
  template <class Theta>
  static Theta run(const least_squares& data, const Theta& zero) {
    Theta theta = zero;
    Theta total = zero;
    Eigen::Index i = 0;
    std::array<double, 64> gains{};
    for (std::uint64_t done = 0; done < data.steps; done += gains.size()) {
      fill(gains, data.step0, static_cast<double>(done + 1));
      const std::uint64_t count = std::min<std::uint64_t>(gains.size(), data.steps - done);
      for (std::uint64_t j = 0; j < count; ++j) {
        const auto x = data.sample<Theta>(i);
        theta += (gains[j] * (data.y[i] - dot(x, theta))) * x;
        total += theta;
        if (++i == data.y.size()) i = 0;
      }
    }
    return total / static_cast<double>(data.steps);
  }

  static void fill(std::array<double, 64>& gains, double a, double n) {
    if (n < 2048) {
      for (double& gain : gains) gain = a * std::pow(n++, -power);
      return;
    }
    const double middle = a * std::pow(n + 32, -power);
    for (int j = 0; j < 64; ++j) {
      const double u = (j - 32) * (1 / (n + 32));
      double series = 1;
      for (int term = 8; term > 0; --term) series = 1 + (1 - power - term) / term * u * series;
      gains[j] = middle * series;
    }
  }
};

template <class Method, class Theta, int d>
void sgd(benchmark::State& state) {
  const least_squares data(d);
  Theta zero{};
  if constexpr (d > 1) zero.setZero(d);
  for ([[maybe_unused]] auto iteration : state) {
    const Theta average = Method::run(data, zero);
    state.counters["check"] = monro::coefficients(average)[0];
  }
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(data.steps));
}

using vector10 = Eigen::Vector<double, 10>;

BENCHMARK(sgd<through_driver, double, 1>)->Name("sgd/d1");
BENCHMARK(sgd<by_hand, double, 1>)->Name("sgd/d1_baseline");
BENCHMARK(sgd<through_driver, vector10, 10>)->Name("sgd/d10");
BENCHMARK(sgd<by_hand, vector10, 10>)->Name("sgd/d10_baseline");
BENCHMARK(sgd<through_driver, Eigen::VectorXd, 10>)->Name("sgd/d10_dynamic");
BENCHMARK(sgd<by_hand, Eigen::VectorXd, 10>)->Name("sgd/d10_dynamic_baseline");
BENCHMARK(sgd<through_driver, Eigen::VectorXd, 1000>)->Name("sgd/d1000");
BENCHMARK(sgd<by_hand, Eigen::VectorXd, 1000>)->Name("sgd/d1000_baseline");

}  // namespace
