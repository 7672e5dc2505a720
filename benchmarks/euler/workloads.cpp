// Euler Monte Carlo with T = 1 and 100 steps. Items are path-steps and `check` is the estimate.
// Each workload has a `_baseline`: the loop that one would write by hand, on the library's own
// scalar ziggurat.
#include <monro/driver.hpp>
#include <monro/euler.hpp>

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

namespace {

using namespace monro;

constexpr int steps = 100;
constexpr double dt = 0.01;
constexpr double root_dt = 0.1;

// dX = −X dt + dW from 1.
struct ou {
  template <class Real = double, class N = normal>
  static auto model(N noise = {}) {
    return sde([](auto x) { return -x; }, 1.0, Real{1}, 1.0, noise);
  }
  static auto plain() {
    return sde([](double x) { return -x; }, 1.0, 1.0, 1.0);
  }
  static constexpr std::identity payoff{};

  static double path(auto z) {
    double x = 1;
    for (int k = 0; k < steps; ++k) x += -x * dt + root_dt * z();
    return x;
  }
};

// dX = sin X dt + dW/√(1 + X²) from 1.
struct sine {
  template <class Real = double>
  static auto model() {
    return sde([](auto x) { return sin(x); }, [](auto x) { return 1 / sqrt(1 + x * x); }, Real{1},
               1.0);
  }
  static auto plain() {
    return sde([](double x) { return std::sin(x); },
               [](double x) { return 1 / std::sqrt(1 + x * x); }, 1.0, 1.0);
  }
  static constexpr std::identity payoff{};

  static double path(auto z) {
    double x = 1;
    for (int k = 0; k < steps; ++k) x += std::sin(x) * dt + root_dt * z() / std::sqrt(1 + x * x);
    return x;
  }
};

// A call under Heston's model, in the logarithm of the price and with full truncation.
struct heston {
  template <class Real>
  struct terms {
    static constexpr Real rate = Real(0.02), v0 = Real(0.04), kappa = Real(1.5), xi = Real(0.5);
    static constexpr Real rho = Real(-0.7), rho_bar = Real(0.714142842854285);

    static constexpr auto drift = [](const auto& x) {
      const auto v = max(x[1], 0);
      return std::array{rate - v / 2, kappa * (v0 - v)};
    };
    static constexpr auto diffusion = [](const auto& x) {
      const auto s = sqrt(max(x[1], 0));
      return std::tuple{std::tuple{s, 0}, std::tuple{xi * rho * s, xi * rho_bar * s}};
    };
  };
  using given = terms<double>;

  template <class Real = double>
  static auto model() {
    return sde(terms<Real>::drift, terms<Real>::diffusion, std::array{Real{0}, terms<Real>::v0}, 1);
  }
  static auto plain() {
    return sde([](const std::array<double, 2>& x) { return given::drift(x); },
               [](const std::array<double, 2>& x) { return given::diffusion(x); },
               std::array{0.0, given::v0}, 1.0);
  }
  static constexpr auto payoff = [](const auto& x) { return max(100 * exp(x[0]) - 100, 0); };

  static double path(auto z) {
    double x = 0;
    double v = given::v0;
    for (int k = 0; k < steps; ++k) {
      const double z1 = z();
      const double z2 = z();
      const double positive = std::max(v, 0.0);
      const double s = std::sqrt(positive * dt);
      x += (given::rate - 0.5 * positive) * dt + s * z1;
      v += given::kappa * dt * (given::v0 - positive) +
           given::xi * s * (given::rho * z1 + given::rho_bar * z2);
    }
    return payoff(std::array{x, v});
  }
};

// d particles on a ring, each drawn to the next: dX_i = (X_{i+1}/2 − X_i) dt + dW_i from 1.
template <std::size_t d>
struct ring {
  static constexpr auto drift = [](auto, const auto& x, auto out) {
    for (std::size_t i = 0; i + 1 < d; ++i) out[i] = 0.5 * x[i + 1] - x[i];
    out[d - 1] = 0.5 * x[0] - x[d - 1];
  };
  static auto model() {
    std::array<double, d> start{};
    start.fill(1);
    return sde(drift, 1.0, start, 1.0);
  }
  static auto dynamic() { return sde(drift, 1.0, std::vector<double>(d, 1.0), 1.0); }
  static constexpr auto payoff = [](const auto& x) { return x[0]; };

  static double path(auto z) {
    std::array<double, d> x{};
    std::array<double, d> b{};
    x.fill(1);
    for (int k = 0; k < steps; ++k) {
      drift(0, x, b.data());
      for (std::size_t i = 0; i < d; ++i) x[i] += b[i] * dt + root_dt * z();
    }
    return x[0];
  }
};

void measure(benchmark::State& state, std::uint64_t paths, auto estimate) {
  for ([[maybe_unused]] auto iteration : state) state.counters["check"] = estimate();
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(paths * steps));
}

void add(const char* name, auto model, auto payoff, std::uint64_t paths = 1 << 18,
         int threads = 1) {
  const euler_options options{.steps = steps, .paths = paths, .bias_pairs = 0};
  auto* added = benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
    measure(state, paths, [&] {
      return euler_monte_carlo(model, payoff, options, thread_executor(threads)).estimate;
    });
  });
  if (threads > 1) added->UseRealTime();
}

template <class Workload>
void add_loop(const char* name, std::uint64_t paths = 1 << 14) {
  benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
    measure(
        state, paths, [&]() __attribute__((flatten)) {
          generator rng;
          double sum = 0;
          for (std::uint64_t p = 0; p < paths; ++p)
            sum += Workload::path([&] { return standard_normal(rng); });
          return sum / static_cast<double>(paths);
        });
  });
}

// The mean of the payoff as a root, with k paths a step.
void add_driver(const char* name, auto chain, std::uint64_t k) {
  constexpr std::uint64_t paths = 1 << 14;
  benchmark::RegisterBenchmark(name, [=](benchmark::State& state) {
    measure(state, paths, [&] {
      auto fresh = chain;
      return averaged_robbins_monro(0.0, fresh, harmonic_gain(1), fixed_length{k},
                                    {.steps = paths / k})
          .theta;
    });
  });
}

template <class Workload>
void add_workload(const std::string& name) {
  add(name.c_str(), Workload::model(), Workload::payoff);
  add_loop<Workload>((name + "_baseline").c_str());
  add((name + "_two_threads").c_str(), Workload::model(), Workload::payoff, 1 << 18, 2);
  add((name + "_float").c_str(), Workload::template model<float>(), Workload::payoff);
  add((name + "_plain").c_str(), Workload::plain(), Workload::payoff);
}

template <std::size_t d>
void add_ring(const std::string& name) {
  add(name.c_str(), ring<d>::model(), ring<d>::payoff, 1 << 12);
  add((name + "_dynamic").c_str(), ring<d>::dynamic(), ring<d>::payoff, 1 << 12);
  add_loop<ring<d>>((name + "_baseline").c_str(), 1 << 10);
}

[[maybe_unused]] const bool registered = [] {
  add_workload<ou>("euler/ou");
  add("euler/ou_100_paths", ou::model(), ou::payoff, 100);
  add("euler/ou_maximum", ou::model(), running_maximum());
  add("euler/ou_rademacher", ou::model(rademacher{}), ou::payoff);
  const auto gap = [](double theta, double x) { return x - theta; };
  const auto model_of = [](double) { return ou::model(); };
  add_driver("euler/ou_chain", euler_chain(gap, model_of, ou::payoff, {.steps = steps}), 256);
  add_driver("euler/ou_noise", markov_chain(gap, iid(euler_noise(ou::model(), steps)), 0.0), 1);
  add_workload<sine>("euler/sine");
  add_workload<heston>("euler/heston");
  add_ring<10>("euler/d10");
  add_ring<100>("euler/d100");
  return true;
}();

}  // namespace
