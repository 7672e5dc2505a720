#include <monro/driver.hpp>
#include <monro/kernel/tempering.hpp>
#include <monro/models/lattice_field.hpp>
#include <monro/statistics/batch_means.hpp>
#include <support/catch.hpp>

#include <Eigen/Core>

#include <atomic>
#include <cstddef>

static std::atomic<long> allocations;

// The linker sends malloc, which Eigen uses, and operator new through these.
extern "C" void* __real_malloc(std::size_t size);
extern "C" void* __real__Znwm(std::size_t size);

extern "C" void* __wrap_malloc(std::size_t size) {
  ++allocations;
  return __real_malloc(size);
}

extern "C" void* __wrap__Znwm(std::size_t size) {
  ++allocations;
  return __real__Znwm(size);
}

TEST_CASE("steps after the first allocate nothing") {
  using namespace monro;
  using Eigen::VectorXd;
  const VectorXd zero = VectorXd::Zero(2);
  const auto check = [&](auto chain) {
    const long before = allocations;
    long after_first = 0;
    long after_last = 0;
    const auto run = averaged_robbins_monro(
        zero, chain, power_gain{0.001, 0.7},
        adaptive_length(exponential_kappa({3}, max_norm{}, zero)), {.steps = 200},
        matrix_preconditioner(Eigen::MatrixXd::Identity(2, 2)), ball_projection(0.01, zero),
        polyak_average(zero), batch_means(2), trace({.capacity = 16}),
        [&](const step<VectorXd>& taken) {
          (taken.n == 1 ? after_first : after_last) = allocations;
        });
    CHECK(run.steps == 200);
    CHECK(after_first > before);
    CHECK(after_last == after_first);
  };
  const auto f = [](const VectorXd& theta, const VectorXd& x, VectorXd& sum) { sum += x - theta; };
  const auto density = [](const VectorXd&, const VectorXd& x, auto&... gradient) {
    ((gradient = -x), ...);
    return -x.squaredNorm() / 2;
  };
  check(markov_chain(f, random_walk_metropolis(density, 1), zero));
  check(replicate(markov_chain(f, metropolis_langevin(density, 1), zero), zero, 3, 0,
                  thread_executor(1)));
  const auto energy = [&](const VectorXd& theta, const VectorXd& x) { return -density(theta, x); };
  check(markov_chain(
      f, parallel_tempering(scaling_theta(random_walk_metropolis(density, 1)), energy, zero),
      zero));
  const lattice_field model(grid(9, 9));
  check(ensemble(model, model.data(), 3, 0, thread_executor(1)));
}
