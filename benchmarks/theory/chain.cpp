// The stationary law of a chain with four dense blocks coupled at 1e-12, against Eigen's LU on the
// same matrix. `relative_error` is the largest over the states, against an exactly known law.
#include <monro/random/generator.hpp>
#include <monro/theory/dobrushin.hpp>
#include <monro/theory/poisson.hpp>

#include <benchmark/benchmark.h>
#include <Eigen/LU>

#include <string>

namespace {

// Weights whose row and column sums agree give a law proportional to those sums. These are a
// symmetric part plus a circulation round each block, so that the chain is not reversible.
struct block_chain {
  Eigen::MatrixXd p;
  Eigen::VectorXd law;

  explicit block_chain(Eigen::Index n) : p(n, n) {
    monro::generator rng;
    for (Eigen::Index x = 0; x < n; ++x) {
      for (Eigen::Index y = 0; y <= x; ++y) {
        p(x, y) = p(y, x) = rng.uniform() * (x * 4 / n == y * 4 / n ? 1 : 1e-12);
      }
    }
    const Eigen::Index size = n / 4;
    for (Eigen::Index x = 0; x < n; ++x) p(x, x / size * size + (x + 1) % size) += 1;
    law = p.rowwise().sum();
    p.array().colwise() /= law.array();
    law /= law.sum();
  }
};

Eigen::VectorXd by_elimination(const Eigen::MatrixXd& p) { return monro::stationary_law(p); }

Eigen::VectorXd by_lu(const Eigen::MatrixXd& p) {
  const Eigen::Index n = p.rows();
  Eigen::MatrixXd a = p.transpose();
  a.diagonal().array() -= 1;
  a.row(n - 1).setOnes();
  return Eigen::PartialPivLU<Eigen::Ref<Eigen::MatrixXd>>(a).solve(Eigen::VectorXd::Unit(n, n - 1));
}

void law(benchmark::State& state, Eigen::Index n, decltype(by_lu)* solve) {
  const block_chain chain(n);
  Eigen::VectorXd found;
  for ([[maybe_unused]] auto _ : state) found = solve(chain.p);
  state.counters["relative_error"] = (found.array() / chain.law.array() - 1).abs().maxCoeff();
}

[[maybe_unused]] const bool registered = [] {
  for (const Eigen::Index n : {8, 100, 500, 2000}) {
    const std::string size = std::to_string(n);
    benchmark::RegisterBenchmark(("chain/stationary_" + size).c_str(), law, n, by_elimination);
    benchmark::RegisterBenchmark(("chain/stationary_" + size + "_baseline").c_str(), law, n, by_lu);
  }
  return true;
}();

}  // namespace
