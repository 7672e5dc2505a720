// Plain Robbins-Monro diverges on a two-state chain, and an adaptive k cures it (Younes, 6.3).
#include <monro/driver.hpp>
#include <monro/theory/trap.hpp>
#include <support/plot.hpp>
#include <support/program.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using namespace monro;

// State 1 has the stationary probability s = 1/(1 + e^θ), so E[X − ½] = 0 at θ = 0. But it pushes θ
// up, and the larger θ is the longer it holds the chain.
double leaving(double theta, int x) {
  const double s = 1 / (1 + std::exp(theta));
  return x == 1 ? s * (1 - s) : s * s;
}

struct two_states {
  double chance[2] = {};
  bool moved = false;

  void prepare(double theta) {
    for (const int x : {0, 1}) chance[x] = leaving(theta, x);
  }
  void operator()(double /*theta*/, int& x, generator& rng) {
    if (rng.uniform() >= chance[x]) return;
    x = 1 - x;
    moved = true;
  }
};

constexpr power_gain gain = harmonic_gain(4);  // asymptotically the best

struct experiment {
  std::uint64_t runs = 2000, steps = 2000, seed = 0;
  int threads = 0;

  struct ending {
    bool trapped, astray;
    double moves;
  };

  template <class Length, class... Hooks>
  ending run(Length length, std::uint64_t stream, Hooks... hooks) const {
    markov_chain chain([](double, int x) { return x - 0.5; }, two_states{}, 1, seed, stream);
    const auto fit = averaged_robbins_monro(0.0, chain, gain, length, {.steps = steps}, hooks...);
    return {!chain.kernel().moved, std::abs(fit.theta) > 1,
            static_cast<double>(fit.moves) / static_cast<double>(fit.steps)};
  }

  template <class Length>
  void print_row(const char* rule, const Length& length) const {
    std::vector<ending> endings(runs);
    thread_executor{threads}(runs, [&](std::size_t i) { endings[i] = run(length, i); });
    double trapped = 0, astray = 0, moves = 0, worst = 0;
    for (const ending& each : endings) {
      trapped += each.trapped;
      astray += each.astray;
      moves += each.moves;
      worst = std::max(worst, each.moves);
    }
    const double predicted = trapped_probability(
        {.drift = 0.5, .escape_decay = 1}, [](double theta) { return leaving(theta, 1); }, 0.0,
        gain, length, steps);
    const auto count = static_cast<double>(runs);
    std::printf("%-10s %10.4f %10.4f %12.4f %11.2f %10.1f\n", rule, predicted, trapped / count,
                astray / count, moves / count, worst);
  }

  template <class Length>
  [[nodiscard]] support::panel paths(const char* title, const Length& length) const {
    support::panel panel{title, "step", "θ", {}, true};
    for (std::uint64_t i = 0; i < 16; ++i) {
      support::curve path;
      const ending end = run(length, i, [&, next = 1.0](const step<double>& taken) mutable {
        if (static_cast<double>(taken.n) < next) return;
        path.points.push_back({static_cast<double>(taken.n), taken.theta});
        next *= 1.15;
      });
      path.label = end.astray ? "ends over 1 from the root" : "ends near the root";
      // Those near the root go first, so that they have one colour in both panels.
      panel.curves.insert(end.astray ? panel.curves.end() : panel.curves.begin(), path);
    }
    return panel;
  }
};

auto adaptive(double rate) {
  return adaptive_length(exponential_kappa({.rate = rate, .radius = 1}));
}

}  // namespace

int main(int argc, char** argv) {
  experiment setup;
  std::string plot;
  return support::run_program(
      argc, argv, "Shows a chain that traps Robbins-Monro, and the adaptive k that frees it.",
      {{"--runs", &setup.runs, "Runs for each rule, up to 10^7"},
       {"--steps", &setup.steps, "Updates in a run"},
       {"--seed", &setup.seed, "The seed"},
       {"--threads", &setup.threads, "Threads; 0 for all"},
       {"--plot", &plot, "An SVG file for the paths with k = 1 and with a' = 2"}},
      [&] {
        if (setup.runs < 1 || setup.runs > 10'000'000 || setup.steps < 1) {
          throw std::invalid_argument("--runs must be from 1 to 10^7, and --steps at least 1");
        }
        std::puts(
            "                    never moved  ended over 1      moves an update\n"
            "rule        predicted   observed    from root        mean  worst run");
        setup.print_row("k = 1", fixed_length{1});
        setup.print_row("k = 10", fixed_length{10});
        setup.print_row("a' = 0.25", adaptive(0.25));
        setup.print_row("a' = 0.5", adaptive(0.5));
        setup.print_row("a' = 1", adaptive(1));
        setup.print_row("a' = 2", adaptive(2));
        if (plot.empty()) {
          std::puts("\nAdd --plot FILE.svg to draw the paths.");
        } else {
          support::plot(plot, {setup.paths("k = 1", fixed_length{1}),
                               setup.paths("adaptive k, a' = 2", adaptive(2))});
        }
        return 0;
      });
}
