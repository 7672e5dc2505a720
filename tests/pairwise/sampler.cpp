#include <monro/models/boltzmann/form.hpp>
#include <monro/models/pairwise/gibbs.hpp>
#include <monro/models/pairwise/memory.hpp>
#include <monro/models/pairwise/scores.hpp>
#include <monro/models/pairwise/weights.hpp>
#include <pairwise/exact_pairwise.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <cmath>
#include <vector>

namespace {

using namespace monro;

// Rare states are pooled, so that the statistic has its usual law.
void check_law(const Eigen::VectorXd& shares, const Eigen::VectorXd& law, std::size_t rows) {
  const auto n = static_cast<double>(rows);
  double statistic = 0;
  double cells = 0;
  double seen = 0;
  double expected = 0;
  for (Eigen::Index c = 0; c < law.size(); ++c) {
    seen += n * shares[c];
    expected += n * law[c];
    if (expected < 20 && c + 1 < law.size()) continue;
    statistic += (seen - expected) * (seen - expected) / std::max(expected, 20.0);
    ++cells;
    seen = expected = 0;
  }
  CHECK(statistic < test::chi_squared_limit(cells));
}

state_table after_sweeps(const pairwise_graph& graph, const Eigen::VectorXf& theta,
                         std::size_t rows, std::uint64_t sweeps, int threads = 1) {
  generator rng(7);
  pairwise_gibbs gibbs(graph, thread_executor(threads));
  pairwise_chains chains(graph, rows, rng);
  gibbs.prepare(theta);
  gibbs.sweep(chains, sweeps);
  return chains.x;
}

TEST_CASE("The pairwise sampler has the law that enumeration gives", "[pairwise]") {
  generator rng(1);
  const std::vector<pairwise_graph> graphs{{1, 5},  {7, 2},  {4, 3},
                                           {2, 21}, {2, 32}, {5, 4, {{3, 0}, {0, 4}, {1, 4}}}};
  for (const auto& graph : graphs) {
    INFO(graph.sites() << " sites with " << graph.states() << " states");
    const Eigen::VectorXf theta = test::random_parameters(graph, 0.6, rng);
    const test::exact_pairwise exact(graph, theta);
    check_law(exact.shares(after_sweeps(graph, theta, 10'001, 20)), exact.law, 10'001);
  }
}

TEST_CASE("Couplings far past a narrow integer keep the law", "[pairwise]") {
  generator rng(2);
  const pairwise_graph graph(4, 3);
  for (const float huge : {40.0F, 3000.0F}) {
    Eigen::VectorXf theta = test::random_parameters(graph, 0.6, rng);
    theta[graph.coupling(0, 1, 2)] = theta[graph.coupling(5, 0, 0)] = -huge;
    // This one is large and cancels, so that any rounding of it shows.
    graph.couplings_of(theta, 3).col(1).array() += huge;
    theta[graph.field(1, 1)] -= huge;
    const test::exact_pairwise exact(graph, theta);
    const Eigen::VectorXd shares = exact.shares(after_sweeps(graph, theta, 20'000, 30));
    check_law(shares, exact.law, 20'000);
    CHECK(exact.moments(shares)[graph.coupling(0, 1, 2)] == 0);
  }
  Eigen::VectorXf theta = Eigen::VectorXf::Zero(graph.parameters());
  theta[graph.coupling(2)] = 1e12F;
  CHECK_REFUSED("too large", pairwise_gibbs(graph).prepare(theta));
  theta[graph.coupling(2)] = std::nanf("");
  CHECK_REFUSED("edge 2", pairwise_gibbs(graph).prepare(theta));
}

// Given all the others, one site has a law in closed form, however many neighbours it has.
TEST_CASE("A clamped site has its conditional law, across blocks and chunks", "[pairwise]") {
  generator rng(3);
  for (const auto& [sites, q] : {std::pair{150U, 2}, {70U, 5}, {9U, 21}}) {
    const pairwise_graph graph(sites, q);
    const Eigen::VectorXf theta = test::random_parameters(graph, 1.5 / std::sqrt(sites), rng);
    const state_table one = pairwise_chains(graph, 1, rng).x;
    pairwise_gibbs gibbs(graph);
    gibbs.prepare(theta);
    for (const std::size_t free : {0U, sites / 2, sites - 1}) {
      state_table choices(q, sites);
      state_table seen(4000, sites);
      for (int a = 0; a < q; ++a) choices.copy_rows(a, one, 0, 1);
      for (int a = 0; a < q; ++a) choices(a, free) = static_cast<std::uint8_t>(a);
      for (std::size_t n = 0; n < seen.rows(); ++n) seen.copy_rows(n, one, 0, 1);
      pairwise_chains chains(seen, rng);
      std::fill_n(seen.site(free), seen.rows(), state_table::missing);
      gibbs.sweep(chains, 1, &seen);

      Eigen::VectorXd shares = Eigen::VectorXd::Zero(q);
      for (std::size_t n = 0; n < seen.rows(); ++n) shares[chains.x(n, free)] += 1.0 / 4000;
      const Eigen::VectorXd weights = log_weights(graph, theta, choices).array().exp();
      check_law(shares, weights / weights.sum(), 4000);
      CHECK(chains.x(17, (free + 1) % sites) == one(0, (free + 1) % sites));
    }
  }
}

TEST_CASE("A ring of 200 spins has the correlation of the transfer matrix", "[pairwise]") {
  std::vector<pairwise_graph::edge> edges;
  for (std::uint32_t i = 0; i < 200; ++i) edges.push_back({i, (i + 1) % 200});
  const pairwise_graph ring(200, 2, edges);
  Eigen::VectorXd spin = Eigen::VectorXd::Zero(400);
  spin.tail(200).setConstant(0.5);
  const state_table x = after_sweeps(ring, from_spin_form(ring, spin), 2100, 20, 2);
  test::sample product;
  for (std::size_t n = 0; n < x.rows(); ++n) {
    for (const auto [i, j] : edges) product.add(x(n, i) == x(n, j) ? 1 : -1);
  }
  CHECK_MEAN(product, std::tanh(0.5));
  CHECK(x == after_sweeps(ring, from_spin_form(ring, spin), 2100, 20, 1));
}

TEST_CASE("Log-weights and the spin form give the enumerated law", "[pairwise]") {
  generator rng(4);
  const pairwise_graph graph(4, 2, {{0, 1}, {1, 3}, {0, 3}});
  const Eigen::VectorXf theta = test::random_parameters(graph, 1, rng);
  const test::exact_pairwise exact(graph, theta);
  const test::exact_pairwise again(graph, from_spin_form(graph, to_spin_form(graph, theta)));
  CHECK(again.law.isApprox(exact.law, 1e-5));
  const state_table x = exact.draw(1, rng);
  CHECK_THAT(log_weights(graph, theta, x)[0],
             test::within(exact.moments(exact.shares(x)).dot(theta.cast<double>()), 1e-9));
}

TEST_CASE("Contact scores leave out the gauge and the gap, and the average product", "[pairwise]") {
  const pairwise_graph graph(3, 3);
  Eigen::VectorXf theta = Eigen::VectorXf::Zero(graph.parameters());
  const Eigen::Vector3f u(2, -1, -1);
  graph.couplings_of(theta, 0) = 3 * u.lazyProduct(u.transpose());
  graph.couplings_of(theta, 1) = u.lazyProduct(u.transpose());
  graph.couplings_of(theta, 2).col(1).setConstant(5);
  // Norms 6, 2 and 0; the sites' means are 4, 3 and 1, and the overall mean is 8/3.
  const Eigen::Vector3d expected(6 - 4.5, 2 - 1.5, -9.0 / 8);
  CHECK(contact_scores(graph, theta, 0).isApprox(expected, 1e-12));
}

TEST_CASE("Similarity weights are those of comparing every pair", "[pairwise]") {
  generator rng(5);
  for (const std::size_t sites : {5U, 300U}) {
    state_table x(130, sites);
    for (std::size_t c = 0; c < 130 * sites; ++c) x(c / sites, c % sites) = rng.uniform() < 0.11;
    const auto weights = similarity_weights(x);
    for (std::size_t n = 0; n < x.rows(); ++n) {
      int alike = 0;
      for (std::size_t m = 0; m < x.rows(); ++m) {
        std::size_t matches = 0;
        for (std::size_t i = 0; i < sites; ++i) matches += x(n, i) == x(m, i);
        alike += 5 * matches > 4 * sites;
      }
      REQUIRE(weights[n] == 1.0 / alike);
    }
  }
}

TEST_CASE("Pairwise misuse is refused with the cause", "[pairwise]") {
  CHECK_REFUSED("not 33", pairwise_graph(3, 33));
  CHECK_REFUSED("0-1 is given twice", pairwise_graph(3, 2, {{0, 1}, {1, 0}}));
  CHECK_REFUSED("2-3", pairwise_graph(3, 2, {{2, 3}}));
  CHECK_REFUSED("4999950000", pairwise_graph(100'000, 2));
  CHECK_REFUSED("2257214400 couplings needs",
                require_pairwise_memory(3200, pairwise_graph::pairs(3200), 21, 16e9));
  const pairwise_graph graph(2, 2);
  CHECK_REFUSED("state 2 at site 1", log_weights(graph, Eigen::VectorXf::Zero(8),
                                                 state_table(std::vector<std::uint8_t>{0, 2}, 2)));
}

}  // namespace
