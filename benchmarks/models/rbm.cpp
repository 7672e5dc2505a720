// Restricted Boltzmann machines on one thread. Items are training rows, or hidden states for log Z.
#include <monro/models/rbm.hpp>

#include <benchmark/benchmark.h>

#include <cstdint>

namespace {

using namespace monro;

constexpr Eigen::Index batch = rbm_chain<>::batch;

rbm machine_of(const benchmark::State& state) {
  rbm machine = rbm::zero(state.range(0), state.range(1));
  generator rng;
  for (float& value : machine.theta) value = static_cast<float>(0.2 * rng.uniform() - 0.1);
  return machine;
}

// A whole step with k = 1: the sweep, the mini-batch, the centred gradient and the update.
void training(benchmark::State& state) {
  const rbm machine = machine_of(state);
  const rbm_data data(sample_rbm(machine, 16 * batch, 2), machine.visible);
  rbm_chain chain(data, machine.hidden, 0, thread_executor(1));
  result<Eigen::VectorXf> run{machine.theta};
  const auto gain = [](std::uint64_t) { return 0.01; };
  for ([[maybe_unused]] auto iteration : state) {
    run = averaged_robbins_monro(run, chain, gain, fixed_length(1), {.steps = 16});
  }
  state.SetItemsProcessed(state.iterations() * 16 * batch);
}

// The usual step, with no centring, as five of Eigen's matrix products in float.
void eigen_baseline(benchmark::State& state) {
  using Eigen::MatrixXf;
  const rbm machine = machine_of(state);
  MatrixXf weights = machine.weights();
  Eigen::RowVectorXf b = machine.visible_bias();
  Eigen::RowVectorXf c = machine.hidden_bias();
  generator rng;
  const auto activate = [](MatrixXf& x, const Eigen::RowVectorXf& bias) {
    x = (1 + (-(x.rowwise() + bias)).array().exp()).inverse();
  };
  const auto draw = [&rng](const MatrixXf& from, MatrixXf& to) {
    for (Eigen::Index i = 0; i < from.size(); ++i) {
      to.data()[i] = static_cast<float>(static_cast<float>(rng() >> 40) < 0x1p24F * from.data()[i]);
    }
  };
  MatrixXf rows = MatrixXf::Constant(batch, machine.visible, 0.5F);
  draw(rows, rows);
  MatrixXf hidden = MatrixXf::Zero(batch, machine.hidden);
  MatrixXf visible, seen, dreamt;
  Eigen::setNbThreads(1);
  for ([[maybe_unused]] auto iteration : state) {
    activate(visible.noalias() = hidden * weights.transpose(), b);
    draw(visible, visible);
    activate(dreamt.noalias() = visible * weights, c);
    draw(dreamt, hidden);
    activate(seen.noalias() = rows * weights, c);
    constexpr float gain = 0.01F / batch;
    weights.noalias() += gain * rows.transpose() * seen;
    weights.noalias() -= gain * visible.transpose() * dreamt;
    b += gain * (rows - visible).colwise().sum();
    c += gain * (seen - dreamt).colwise().sum();
    benchmark::DoNotOptimize(weights.data());
  }
  Eigen::setNbThreads(0);
  state.SetItemsProcessed(state.iterations() * batch);
}

void exact_sum(benchmark::State& state) {
  const rbm machine = machine_of(state);
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(exact_log_partition(machine, thread_executor(1)));
  }
  state.SetItemsProcessed(state.iterations() << machine.hidden);
}

BENCHMARK(eigen_baseline)->Name("rbm/eigen_baseline")->Args({64, 16})->Args({784, 500});
BENCHMARK(training)->Name("rbm/training")->Args({64, 16})->Args({784, 500});
BENCHMARK(exact_sum)->Name("rbm/exact_log_partition")->Args({64, 16});

}  // namespace
