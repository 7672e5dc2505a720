// An ensemble of Ising replicas and a batch of Euler paths, spread over MPI ranks:
//     mpirun -n 2 mpi_ranks
// The results go to stdout, and are the same on any number of ranks. The times go to stderr.
#include <monro/driver.hpp>
#include <monro/euler.hpp>
#include <monro/models/lattice_field.hpp>
#include <monro/parallel/mpi_executor.hpp>
#include <support/program.hpp>

#include <cstdio>

namespace {

using namespace monro;

struct workload {
  std::uint64_t replicas = 256;
  std::uint64_t side = 256;
  std::uint64_t steps = 50;
  std::uint64_t sweeps = 10;
  std::uint64_t paths = 4'000'000;
};

// Seeks the field and the coupling of a grid that was drawn at (0.1, 0.25).
void fit_grid(const workload& size, const mpi_executor<>& ranks) {
  const lattice_field blank(grid(size.side, size.side), {}, thread_executor(1));
  ensemble source(blank, blank.data(), 1, /*seed=*/1);
  Eigen::VectorXd theta = Eigen::Vector2d(0.1, 0.25);
  Eigen::VectorXd unused = theta;
  source.average(theta, 200, unused);
  const lattice_field model(blank.to_grid(source.state(0)), {}, thread_executor(1));

  ensemble replicas(model, model.data(), size.replicas, /*seed=*/2, ranks);
  const constant_gain gain{0.1 / static_cast<double>(model.sites())};
  const double began = MPI_Wtime();
  const auto fit = averaged_robbins_monro(model.initial_estimate(), replicas, gain,
                                          fixed_length{size.sweeps}, {.steps = size.steps});
  if (ranks.rank() != 0) return;
  std::printf("field     %.17g\ncoupling  %.17g\n", fit.theta[0], fit.theta[1]);
  std::fprintf(stderr, "ensemble: %.4f s\n", MPI_Wtime() - began);
}

// E X_1 for dX = sin X dt + dW/√(1 + X²) from 1.
void run_paths(const workload& size, const mpi_executor<>& ranks) {
  const sde model([](auto x) { return sin(x); }, [](auto x) { return 1 / sqrt(1 + x * x); }, 1.0,
                  1.0);
  const double began = MPI_Wtime();
  const euler_result mean = euler_monte_carlo(
      model, std::identity{}, {.steps = 100, .paths = size.paths, .bias_pairs = 0}, ranks);
  if (ranks.rank() != 0) return;
  std::printf("mean      %.17g\nerror     %.17g\n", mean.estimate, mean.standard_error);
  std::fprintf(stderr, "paths: %.4f s\n", MPI_Wtime() - began);
}

}  // namespace

int main(int argc, char** argv) {
  workload size;
  int threads = 1;
  const auto run = [&] {
    const mpi_session session;
    const mpi_executor ranks{thread_executor(threads)};
    ranks.together([&] { fit_grid(size, ranks); });
    ranks.together([&] { run_paths(size, ranks); });
    return 0;
  };
  return support::run_program(argc, argv, "Spreads replicas and Euler paths over MPI ranks",
                              {{"--replicas", &size.replicas, "Replicas of the grid"},
                               {"--side", &size.side, "Sites along each side of the grid"},
                               {"--steps", &size.steps, "Steps of the driver"},
                               {"--sweeps", &size.sweeps, "Sweeps of each replica in a step"},
                               {"--paths", &size.paths, "Euler paths"},
                               {"--threads", &threads, "Threads of each rank; 0 for all"}},
                              run);
}
