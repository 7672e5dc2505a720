// The moves that `solve` takes, against those after which the plain driver is as near the root, at
// the best of twelve gains. The driver is told the root in order to stop, and gives no interval.
#include "../../tests/solve/problems/all.hpp"
#include "../../tests/solve/problems/hard.hpp"
#include "../../tests/solve/scoring.hpp"

#include <monro/driver.hpp>

#include <benchmark/benchmark.h>
#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace {

constexpr std::uint64_t seeds_compared = 10;

// The first of the lengths 64, 91, 128, ... at which every component of the weighted average has a
// root mean square error of tolerance/1.96, under the gain a (1 + n/100)^−0.6. Infinite if none up
// to `most` has.
double moves_of_driver(const suite::problem& posed, double tolerance, double a, double most) {
  using namespace monro;
  std::vector<std::uint64_t> looks;
  for (int i = 12; std::exp2(i / 2.0) < most; ++i)
    looks.push_back(std::llround(std::exp2(i / 2.0)));
  if (looks.empty()) return HUGE_VAL;
  Eigen::ArrayXXd squares = Eigen::ArrayXXd::Zero(posed.root.size(), std::ssize(looks));
  const Eigen::ArrayXd allowed =
      (tolerance / 1.96 * suite::scales_of(posed)).square() * seeds_compared;
  const auto first_within = [&] {
    std::size_t look = 0;
    while (look < looks.size() && !(squares.col(static_cast<Eigen::Index>(look)) <= allowed).all())
      ++look;
    return look < looks.size() ? static_cast<double>(looks[look]) : HUGE_VAL;
  };
  for (std::uint64_t seed = 0; seed < seeds_compared && std::isfinite(first_within()); ++seed) {
    polyak_average average(posed.start, {.power = 2});
    Eigen::Index look = 0;
    const auto record = [&](const step<Eigen::VectorXd>& taken) {
      if (taken.n == looks[look])
        squares.col(look++) += (average.value() - posed.root).array().square();
    };
    suite::with_chain(posed, seed, [&](auto&& chain) {
      averaged_robbins_monro(posed.start, chain, power_gain{a * std::pow(100, 0.6), 0.6, 100},
                             fixed_length{1}, {.steps = looks.back()}, suite::box_of(posed),
                             average, record);
    });
    squares.rightCols(squares.cols() - look).setConstant(HUGE_VAL);
  }
  return first_within();
}

// A tolerance of 0 stands for the one that 20,000 autocorrelation times would reach at the least.
void compare_with_driver(benchmark::State& state, const suite::problem& posed, double tolerance) {
  if (tolerance == 0) tolerance = suite::optimum_of(posed).tolerance(2e4);
  double own = 0, best = HUGE_VAL, best_gain = 0, others = 0;
  for ([[maybe_unused]] auto iteration : state) {
    own = suite::score_of(posed, {.tolerance = tolerance}, seeds_compared).median_moves();
    for (int power = -5; power <= 6; ++power) {
      const double a = std::pow(4, power), moves = moves_of_driver(posed, tolerance, a, 4 * own);
      others += moves <= own;
      if (moves < best) best = moves, best_gain = a;
    }
  }
  state.counters["solve"] = own;
  state.counters["driver"] = best;
  state.counters["gain"] = best_gain;
  state.counters["gains_as_good"] = others;
}

const bool comparisons_registered = [] {
  const auto add = [](const suite::problem& posed, double tolerance) {
    benchmark::RegisterBenchmark(("solve_against_driver/" + posed.name).c_str(),
                                 compare_with_driver, posed, tolerance)
        ->Iterations(1)
        ->Unit(benchmark::kSecond);
  };
  add(suite::dear_simulator(), 0.2);
  add(suite::correlated_least_squares(50), 0.02);
  add(suite::correlated_least_squares(20, 0.999), 0.2);
  add(suite::poisson_quantile(), 0.25);
  add(suite::near_tied_q_learning(), 0.2);
  for (const suite::problem& posed : suite::textbook_problems()) {
    for (const char* name : {"logistic", "Poisson", "polynomial", "GTD2", "Cournot"}) {
      if (posed.name.starts_with(name)) add(posed, 0);
    }
  }
  return true;
}();

}  // namespace
