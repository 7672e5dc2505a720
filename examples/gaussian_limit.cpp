// The covariance that Younes's Theorem 3 predicts for (θ_n − θ̂)/√γ_n, against runs of the driver.
#include <monro/driver.hpp>
#include <monro/theory/find_root.hpp>
#include <monro/theory/gaussian_limit.hpp>
#include <support/plot.hpp>
#include <support/program.hpp>

#include <array>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using namespace monro;

// A chain that circles three states, so it is not reversible, at a pace that depends on θ. The same
// two lambdas serve the theory, where θ is a `static_matrix`, and the runs, where it is Eigen's.
constexpr finite_family family{
    [](const auto& theta) {
      const double u = 0.4 + 0.4 * theta[0] / math::sqrt(1 + theta[0] * theta[0]);
      const double v = 0.4 + 0.4 * theta[1] / math::sqrt(1 + theta[1] * theta[1]);
      return static_matrix{{0.9 - u, u, 0.1}, {0.1, 0.9 - v, v}, {0.7, 0.1, 0.2}};
    },
    []<class Theta>(const Theta& theta, int x) {
      return Theta{(x == 0) - 0.3 - 0.5 * theta[0] + 0.5 * theta[1],
                   (x == 1) - 0.3 - 0.4 * theta[1]};
    }};

constexpr std::uint64_t steps = 500, checkpoints = 10;

struct experiment {
  std::uint64_t runs = 20'000, seed = 0;
  int threads = 0;

  /// The mean of U Uᵀ at each checkpoint, over runs that start at the root.
  [[nodiscard]] auto simulate(const static_matrix<2>& root, const power_gain& gain, int k0) const {
    std::vector<std::array<static_matrix<2>, checkpoints>> errors(runs);
    thread_executor{threads}(runs, [&](std::size_t i) {
      markov_chain chain(family.field, finite_kernel(family.transitions), 0, seed, i);
      averaged_robbins_monro(Eigen::Vector2d(root[0], root[1]), chain, gain, fixed_length{k0},
                             {.steps = steps}, [&](const step<Eigen::Vector2d>& taken) {
                               if (taken.n % (steps / checkpoints) != 0) return;
                               errors[i][taken.n / (steps / checkpoints) - 1] =
                                   (1 / std::sqrt(taken.gain)) *
                                   (static_matrix{taken.theta[0], taken.theta[1]} - root);
                             });
    });
    std::array<static_matrix<2, 2>, checkpoints> moments{};
    for (const auto& run : errors) {
      for (std::size_t c = 0; c < checkpoints; ++c) {
        moments[c] += (1 / static_cast<double>(runs)) * (run[c] * run[c].transpose());
      }
    }
    return moments;
  }

  /// Prints a row of the table, and returns its plot.
  support::panel compare(const power_gain& gain, int k0) const {
    const auto root = find_root(family, static_matrix{0.0, 0.0}).theta;
    const gaussian_limit limit(family.jacobian(root), family.poisson(root).covariance, gain, k0);
    const auto simulated = simulate(root, gain, k0);
    const double end = time_of_steps(gain, steps);

    const auto sigma = limit.covariance(end), seen = simulated.back();
    std::printf("%3.1f %3d %5.2f  %8.4f %8.4f %8.4f  %8.4f %8.4f %8.4f %9.1f%%\n", gain.b(), k0,
                end, sigma(0, 0), sigma(0, 1), sigma(1, 1), seen(0, 0), seen(0, 1), seen(1, 1),
                100 * euclidean_norm{}(seen - sigma) / euclidean_norm{}(sigma));

    support::panel panel{(gain.b() == 1 ? "b = 1, k0 = " : "b = 0.7, k0 = ") + std::to_string(k0),
                         "time t", "Σ(t): lines predicted, points simulated"};
    for (const auto& [i, j] : {std::pair{0, 0}, {0, 1}, {1, 1}}) {
      const std::string label = "entry " + std::to_string(i + 1) + std::to_string(j + 1);
      support::curve line{label}, points{label, {}, support::curve::style::points};
      for (int at = 0; at <= 30; ++at) {
        line.points.push_back({end * at / 30, limit.covariance(end * at / 30)(i, j)});
      }
      for (std::size_t c = 0; c < checkpoints; ++c) {
        points.points.push_back(
            {time_of_steps(gain, (c + 1) * steps / checkpoints), simulated[c](i, j)});
      }
      panel.curves.insert(panel.curves.end(), {line, points});
    }
    return panel;
  }
};

}  // namespace

int main(int argc, char** argv) {
  experiment setup;
  std::string plot;
  return support::run_program(
      argc, argv, "Compares the covariance of the Gaussian limit with simulation.",
      {{"--runs", &setup.runs, "Runs for each setting, up to 10^6"},
       {"--seed", &setup.seed, "The seed"},
       {"--threads", &setup.threads, "Threads; 0 for all"},
       {"--plot", &plot, "An SVG file for the covariance against time"}},
      [&] {
        if (setup.runs < 1 || setup.runs > 1'000'000) {
          throw std::invalid_argument("--runs must be from 1 to 10^6");
        }
        std::puts(
            "  b  k0     t  predicted 11, 12 and 22     simulated 11, 12 and 22     difference");
        std::vector<support::panel> panels;
        for (const power_gain& gain : {power_gain(2, 1, 250), power_gain(2, 0.7, 5000)}) {
          for (const int k0 : {1, 4}) panels.push_back(setup.compare(gain, k0));
        }
        if (plot.empty()) {
          std::puts("\nAdd --plot FILE.svg to draw the covariance against time.");
        } else {
          support::plot(plot, panels);
        }
        return 0;
      });
}
