// The workload of core/sgd.cpp on ensmallen's SGD, with the same samples, steps and average.
#define ARMA_NO_DEBUG
#include <core/least_squares.hpp>

#include <benchmark/benchmark.h>
#include <ensmallen.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>

namespace {

// The members' names are those that ensmallen calls.
struct squared_residuals {
  least_squares& data;

  [[nodiscard]] std::size_t NumFunctions() const { return data.y.size(); }
  static void Shuffle() {}

  double EvaluateWithGradient(const arma::mat& theta, std::size_t first, arma::mat& gradient,
                              std::size_t /*batch*/) {
    const auto i = static_cast<Eigen::Index>(first);
    const arma::vec view(&data.x(0, i), theta.n_elem, /*copy_aux_mem=*/false, /*strict=*/true);
    const double residual = arma::dot(view, theta) - data.y[i];
    gradient = residual * view;
    return residual * residual / 2;
  }
};

// Its own SGD has neither a falling step nor an average, so an update policy adds them.
struct falling_step {
  arma::mat* sum;

  template <class Matrix, class Gradient>
  struct Policy {
    Policy(const falling_step& owner, std::size_t /*rows*/, std::size_t /*columns*/)
        : sum(owner.sum) {}

    void Update(Matrix& theta, double first_step, const Gradient& gradient) {
      theta -= first_step * std::pow(++n, -least_squares::power) * gradient;
      *sum += theta;
    }

    arma::mat* sum;
    double n = 0;
  };
};

void averaged_sgd(benchmark::State& state, int d) {
  least_squares data(d);
  squared_residuals objective{data};
  for ([[maybe_unused]] auto iteration : state) {
    arma::mat theta(d, 1, arma::fill::zeros);
    arma::mat sum = theta;
    ens::SGD<falling_step> optimiser(data.step0, /*batchSize=*/1, data.steps, /*tolerance=*/-1,
                                     /*shuffle=*/false, {&sum});
    optimiser.Optimize(objective, theta);
    state.counters["check"] = sum[0] / static_cast<double>(data.steps);
  }
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(data.steps));
}

BENCHMARK_CAPTURE(averaged_sgd, , 1)->Name("sgd/d1_ensmallen");
BENCHMARK_CAPTURE(averaged_sgd, , 10)->Name("sgd/d10_ensmallen");
BENCHMARK_CAPTURE(averaged_sgd, , 10)->Name("sgd/d10_dynamic_ensmallen");
BENCHMARK_CAPTURE(averaged_sgd, , 1000)->Name("sgd/d1000_ensmallen");

}  // namespace
