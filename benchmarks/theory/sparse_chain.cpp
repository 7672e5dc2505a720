// The Poisson equation on sparse chains of about 10⁵ states with random weights, against 1,000
// products with the matrix. `error` is the total variation from the law, which is known exactly.
#include <monro/random/generator.hpp>
#include <monro/theory/sparse_chain.hpp>

#include <benchmark/benchmark.h>

#include <cmath>
#include <vector>

namespace {

// A walk on a weighted graph: a grid of this dimension, or a random graph for dimension 0.
struct weighted_walk {
  Eigen::SparseMatrix<double, Eigen::RowMajor> p;
  Eigen::VectorXd law;

  explicit weighted_walk(int dimension) {
    const int side =
        dimension == 0 ? 100'000 : static_cast<int>(std::ceil(std::pow(1e5, 1. / dimension)));
    const int n = static_cast<int>(std::pow(side, std::max(dimension, 1)));
    monro::generator rng;
    std::vector<Eigen::Triplet<double>> edges;
    law.setZero(n);
    const auto join = [&](int x, int y) {
      const double weight = 0.1 + rng.uniform();
      edges.insert(edges.end(), {{x, y, weight}, {y, x, weight}});
      law[x] += weight;
      law[y] += weight;
    };
    for (int x = 0; x < n; ++x) {
      for (int stride = 1; stride < n; stride *= side) {
        if (x / stride % side + 1 < side) join(x, x + stride);
      }
      for (int i = 0; i < 2 && dimension == 0; ++i) join(x, static_cast<int>(rng.below(n)));
    }
    for (auto& edge : edges) edge = {edge.row(), edge.col(), edge.value() / law[edge.row()]};
    p.resize(n, n);
    p.setFromTriplets(edges.begin(), edges.end());
    law /= law.sum();
  }
};

void poisson(benchmark::State& state, int dimension) {
  const weighted_walk walk(dimension);
  const Eigen::VectorXd f = Eigen::VectorXd::LinSpaced(walk.law.size(), 0, 1);
  for ([[maybe_unused]] auto _ : state) {
    const auto solution = monro::solve_poisson(walk.p, f);
    state.counters["error"] = (solution.law - walk.law).lpNorm<1>() / 2;
    state.counters["residual"] = solution.residual;
  }
}

void products(benchmark::State& state) {
  const weighted_walk walk(2);
  Eigen::VectorXd x = walk.law, y = x;
  for ([[maybe_unused]] auto _ : state) {
    for (int i = 0; i < 1000; ++i, x.swap(y)) y.noalias() = walk.p * x;
    benchmark::DoNotOptimize(x.data());
  }
}

[[maybe_unused]] const bool registered = [] {
  int dimension = 0;
  for (const char* name :
       {"chain/sparse_random", "chain/sparse_line", "chain/sparse_plane", "chain/sparse_cube"}) {
    benchmark::RegisterBenchmark(name, poisson, dimension++)->Unit(benchmark::kMillisecond);
  }
  benchmark::RegisterBenchmark("chain/sparse_1000_products", products)
      ->Unit(benchmark::kMillisecond);
  return true;
}();

}  // namespace
