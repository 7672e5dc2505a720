#include <monro/theory/sparse_chain.hpp>
#include <support/catch.hpp>
#include <theory/chains.hpp>

#include <cmath>
#include <vector>

namespace {

using sparse = Eigen::SparseMatrix<double>;

// Two random graphs of half the states each, joined by one edge of this weight.
struct two_graphs {
  sparse p;
  Eigen::VectorXd law;

  two_graphs(int n, double bridge) : p(n, n), law(Eigen::VectorXd::Zero(n)) {
    monro::generator rng(4);
    std::vector<Eigen::Triplet<double>> edges{{0, 1, bridge}, {1, 0, bridge}};
    for (int i = 0; i < 4 * n; ++i) {
      const int x = i % n, y = i < n ? (x + 2) % n : 2 * static_cast<int>(rng.below(n / 2)) + x % 2;
      const double weight = (1 + x % 2) * rng.uniform();
      edges.insert(edges.end(), {{x, y, weight}, {y, x, weight}});
    }
    for (const auto& edge : edges) law[edge.row()] += edge.value();
    for (auto& edge : edges) edge = {edge.row(), edge.col(), edge.value() / law[edge.row()]};
    p.setFromTriplets(edges.begin(), edges.end());
    law /= law.sum();
  }
};

sparse sparse_from(const Eigen::MatrixXd& p) { return p.sparseView(0, 0); }

}  // namespace

TEST_CASE("sparse and dense solutions agree", "[theory]") {
  monro::generator rng(5);
  std::vector<Eigen::MatrixXd> chains{Eigen::MatrixXd{{1.0}},
                                      Eigen::MatrixXd{{1, 1e-20}, {3e-20, 1}},
                                      Eigen::MatrixXd{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}},
                                      Eigen::MatrixXd{{.5, .25, .25}, {0, .4, .6}, {0, .2, .8}},
                                      test::line_walk(200, 0.5, 0),
                                      test::line_walk(300, 0.5, 0.01),
                                      test::line_walk(300, 0.3, 0.3)};
  for (int n = 4; n < 200; n += n / 2) {
    Eigen::MatrixXd weights = test::line_walk(n, 0.5, 0);
    for (int x = 0; x < n; ++x) weights(x, static_cast<int>(rng.below(n))) += rng.uniform();
    chains.push_back(test::with_rows_summing_to_one(weights));
  }
  for (const Eigen::MatrixXd& p : chains) {
    INFO(p.rows() << " states");
    const Eigen::MatrixXd f = test::random_matrix(p.rows(), 2, rng);
    const auto dense = monro::solve_poisson(p, f);
    const auto found = monro::solve_poisson(sparse_from(p), f);
    CHECK((found.law - dense.law).lpNorm<1>() < 1e-12);
    CHECK((found.rho - dense.rho).norm() <= 1e-11 * dense.rho.norm());
    CHECK((found.covariance - dense.covariance).norm() <= 1e-10 * (1 + dense.covariance.norm()));
    CHECK(found.law_residual < 1e-13);
    CHECK(found.residual < 1e-9);
    CHECK(monro::closed_classes(sparse_from(p)).period == monro::closed_classes(p).period);
  }
}

TEST_CASE("a chain of 100,000 states stays sparse, though its law spans 30,000 decades",
          "[theory]") {
  const int n = 100'000;
  std::vector<Eigen::Triplet<double>> moves;
  for (int x = 0; x < n; ++x) {
    moves.insert(moves.end(),
                 {{x, std::min(x + 1, n - 1), 2. / 3}, {x, std::max(x - 1, 0), 1. / 3}});
  }
  sparse p(n, n);
  p.setFromTriplets(moves.begin(), moves.end());
  const auto [law, residual] = monro::stationary_law(p);
  for (const int back : {1, 2, 20})
    CHECK_THAT(law[n - back], test::within(std::ldexp(1, -back), 1e-14));
  CHECK(law.minCoeff() >= 0);
  CHECK(residual < 1e-14);
}

TEST_CASE("a nearly reducible sparse chain is solved or refused, never guessed", "[theory]") {
  for (const double bridge : {1.0, 1e-6, 1e-10}) {
    const two_graphs chain(600, bridge);
    CHECK(test::entry_error(monro::stationary_law(chain.p).law, chain.law) < 1e-10);
  }
  for (const double bridge : {1e-18, 1e-40}) {
    CHECK_REFUSED("dense matrix", monro::stationary_law(two_graphs(600, bridge).p));
  }
  CHECK_REFUSED("2 closed classes", monro::stationary_law(two_graphs(600, 0).p));
}

TEST_CASE("a sparse matrix that is not stochastic is refused with the cause", "[theory]") {
  CHECK_REFUSED("columns sum to 1",
                monro::stationary_law(sparse_from(Eigen::MatrixXd{{.9, .3}, {.1, .7}})));
  CHECK_REFUSED("not a probability",
                monro::stationary_law(sparse_from(Eigen::MatrixXd{{2, -1}, {0, 1}})));
  CHECK_REFUSED("square", monro::stationary_law(sparse(2, 3)));
  CHECK_REFUSED("sums to 0", monro::stationary_law(sparse(2, 2)));
}
