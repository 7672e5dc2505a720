// The workloads of euler/workloads.cpp on QuantLib's path generators, with its default Mersenne
// Twister and inverse normal. Items are path-steps and `check` is the estimate.
#include <benchmark/benchmark.h>
#include <ql/math/randomnumbers/rngtraits.hpp>
#include <ql/methods/montecarlo/multipathgenerator.hpp>
#include <ql/methods/montecarlo/pathgenerator.hpp>
#include <ql/processes/eulerdiscretization.hpp>
#include <ql/processes/hestonprocess.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/time/calendars/nullcalendar.hpp>
#include <ql/time/daycounters/actual365fixed.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace {

namespace ql = QuantLib;
using draws = ql::PseudoRandom;

constexpr std::int64_t steps = 100;

void average_paths(benchmark::State& state, auto next_payoff) {
  double sum = 0;
  for ([[maybe_unused]] auto iteration : state) sum += next_payoff();
  state.counters["check"] = sum / static_cast<double>(state.iterations());
  state.SetItemsProcessed(state.iterations() * steps);
}

struct from_one : ql::StochasticProcess1D {
  from_one() : StochasticProcess1D(ql::ext::make_shared<ql::EulerDiscretization>()) {}
  double x0() const override { return 1; }
};

struct ou final : from_one {
  double drift(double /*t*/, double x) const override { return -x; }
  double diffusion(double /*t*/, double /*x*/) const override { return 1; }
};

struct sine final : from_one {
  double drift(double /*t*/, double x) const override { return std::sin(x); }
  double diffusion(double /*t*/, double x) const override { return 1 / std::sqrt(1 + x * x); }
};

template <class Process>
void end_point(benchmark::State& state) {
  const ql::PathGenerator paths(ql::ext::make_shared<Process>(), ql::TimeGrid(1, steps),
                                draws::make_sequence_generator(steps, 1), /*brownianBridge=*/false);
  average_paths(state, [&] { return paths.next().value.back(); });
}

void heston_call(benchmark::State& state) {
  const auto flat = [](double rate) {
    return ql::Handle<ql::YieldTermStructure>(
        ql::ext::make_shared<ql::FlatForward>(0, ql::NullCalendar(), rate, ql::Actual365Fixed()));
  };
  const ql::Handle<ql::Quote> spot(ql::ext::make_shared<ql::SimpleQuote>(100));
  const auto process = ql::ext::make_shared<ql::HestonProcess>(
      flat(0.02), flat(0), spot, 0.04, 1.5, 0.04, 0.5, -0.7, ql::HestonProcess::FullTruncation);
  const ql::MultiPathGenerator paths(process, ql::TimeGrid(1, steps),
                                     draws::make_sequence_generator(2 * steps, 1));
  average_paths(state, [&] { return std::max(paths.next().value[0].back() - 100, 0.0); });
}

BENCHMARK(end_point<ou>)->Name("euler/ou_quantlib");
BENCHMARK(end_point<sine>)->Name("euler/sine_quantlib");
BENCHMARK(heston_call)->Name("euler/heston_quantlib");

}  // namespace
