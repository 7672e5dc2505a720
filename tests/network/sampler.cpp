#include <monro/models/network.hpp>
#include <network/exact_network.hpp>
#include <network/swept_means.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>
#include <support/vector_of.hpp>

#include <cmath>
#include <cstdint>
#include <vector>

namespace {

namespace network = monro::network;
using network::term;
using support::vector_of;
using test::exact_network;
using test::swept_means;

std::vector<term> six_node_terms(const std::vector<int>& chosen) {
  const std::vector<term> all{{term::edges},
                              {term::triangle},
                              {term::kstar2},
                              {term::nodematch, "group", exact_network::group},
                              {term::nodematch, "side", exact_network::side},
                              {term::nodecov, "age", exact_network::age},
                              {.kind = term::gwesp, .decay = 0.5}};
  std::vector<term> terms(chosen.size());
  for (std::size_t t = 0; t < terms.size(); ++t) terms[t] = all[chosen[t]];
  return terms;
}

}  // namespace

TEST_CASE("the statistics follow their definitions through any toggles", "[network]") {
  const auto terms = six_node_terms({0, 1, 2, 3, 4, 5, 6});
  network::graph x(6, {}, true);
  monro::generator rng(1);
  unsigned code = 0;
  for (int toggles = 0; toggles < 2000; ++toggles) {
    const unsigned bit = 1U << rng.below(15);
    auto [i, j] = exact_network::edges_of(bit).front();
    if (rng.below(2) == 0) std::swap(i, j);
    x.focus(i);
    x.toggle(j);
    code ^= bit;
    const Eigen::VectorXd expected = exact_network::statistics(exact_network::edges_of(code));
    for (int t = 0; t < 7; ++t) REQUIRE_THAT(terms[t](x), test::within(expected[t], 1e-12));
  }
  const Eigen::VectorXd complete = exact_network::statistics(exact_network::edges_of(32767));
  for (int t = 0; t < 7; ++t)
    CHECK_THAT(terms[t].of_complete_graph(6), test::within(complete[t], 1e-12));
}

TEST_CASE("sweeps on six nodes have the law that enumeration gives", "[network]") {
  const auto [chosen, theta] = GENERATE(table<std::vector<int>, std::vector<double>>(
      {{{0, 1, 2, 3, 4, 5, 6}, {-1.5, 0.3, -0.2, 1, 0.5, 0.4, 0.4}},
       {{0, 1, 2, 3, 4, 5, 6}, {2, -0.5, -0.1, -1, 2, -1, 0.2}},
       {{0, 1}, {0, 0}},
       {{0, 3, 6}, {-4.5, 1, 1.5}},
       {{0, 2, 4}, {-2, 0.3, -0.5}},
       {{0, 5}, {-5, 2}},
       {{3, 4, 3, 4, 3, 0}, {0.2, 0.3, 0.4, 0.5, 1, -2}}}));
  CAPTURE(chosen, theta);
  const auto means =
      swept_means(network::model(6, {{0, 1}}, six_node_terms(chosen)), vector_of(theta), 1000);
  const Eigen::VectorXd exact = test::six_nodes().moments(chosen, vector_of(theta)).first;
  for (int t = 0; t < exact.size(); ++t) CHECK_MEAN(means[t], exact[t]);
}

TEST_CASE("independent ties among 5,000 nodes have their closed-form means", "[network]") {
  constexpr network::node n = 5000;
  // Node i is of type i % 10, which sets its class and its covariate.
  std::vector<term> terms{{term::edges}, {term::nodematch}, {term::nodecov}, {term::triangle}};
  for (network::node i = 0; i < n; ++i) {
    terms[1].values.push_back(i % 10 % 3);
    terms[2].values.push_back(2000 + i % 10);
  }
  const Eigen::VectorXd theta = vector_of({-14 - 4000 * 0.25, 2, 0.25, 0});
  Eigen::Vector3d exact = Eigen::Vector3d::Zero();
  for (int a = 0; a < 10; ++a) {
    for (int b = 0; b < 10; ++b) {
      const Eigen::Vector3d change(1, a % 3 == b % 3 ? 1 : 0, 4000 + a + b);
      exact +=
          500 * (a == b ? 499 : 500) / 2.0 * change / (1 + std::exp(-theta.head(3).dot(change)));
    }
  }
  network::edge_list path;
  for (network::node i = 1; i < 500; ++i) path.emplace_back(i - 1, i);
  const auto means = swept_means(network::model(n, path, terms), theta, 8);
  for (int t = 0; t < 3; ++t) CHECK_MEAN(means[t], exact[t]);
}

TEST_CASE("a chain that runs away stops, and starts again at the next theta", "[network]") {
  network::model model(1000, {{0, 1}}, {{term::edges}});
  network::degeneracy_watch watch(model);
  auto x = model.data();
  monro::generator rng(2);
  Eigen::VectorXd theta = vector_of({0}), sum = theta;
  const auto step = [&](double at, double gain) {
    model.prepare(vector_of({at}));
    for (int i = 0; i < 3; ++i) model.sweep(x, rng, sum);
    watch.observe({1, theta, theta, gain, 3, 3});
    return watch.verdict(monro::status::converged, vector_of({-12})).has_value();
  };
  CHECK(step(0, 0.5));
  CHECK(x.x.size() == model.most_edges() + 1);
  CHECK(model.runaways() == 1);
  CHECK(step(-12, 0.25));
  CHECK(x.x.size() < 20);
  CHECK_FALSE(step(-12, 1));
}
