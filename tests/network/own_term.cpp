#include <monro/models/network.hpp>
#include <network/exact_network.hpp>
#include <network/swept_means.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>
#include <support/vector_of.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

namespace {

namespace network = monro::network;
using network::graph;
using network::node;
using network::term;

// The number of nodes with no edge.
struct isolates {
  double operator()(const graph& x) const {
    double count = 0;
    for (node i = 0; i < x.nodes(); ++i) count += x.degree(i) == 0 ? 1 : 0;
    return count;
  }
  [[nodiscard]] double change(const graph& x, node i, node j) const {
    const std::uint32_t own = x.tied(j) ? 1 : 0;
    return -(x.degree(i) == own ? 1 : 0) - (x.degree(j) == own ? 1 : 0);
  }
  [[nodiscard]] double of_complete_graph(node /*nodes*/) const { return 0; }
};

// The total length of the edges, with node i at the point i of a line.
struct edge_length {
  double operator()(const graph& x) const {
    double sum = 0;
    x.for_each_edge([&](node i, node j) { sum += i < j ? j - i : i - j; });
    return sum;
  }
  [[nodiscard]] double change(const graph& /*x*/, node i, node j) const { return j - i; }
  [[nodiscard]] double of_complete_graph(double n) const { return (n * n * n - n) / 6; }
};

// The triangles again, from the graph's own counts of shared partners.
struct own_triangles {
  static constexpr bool counts_partners = true;

  double operator()(const graph& x) const { return term{term::triangle}(x); }
  [[nodiscard]] double change(const graph& x, node /*i*/, node j) const {
    if (x.tied(j)) return x.partners_with(j);
    double shared = 0;
    x.scan(j, [&](node k, std::uint32_t) { shared += x.tied(k) ? 1 : 0; });
    return shared;
  }
  [[nodiscard]] double of_complete_graph(double n) const { return n * (n - 1) * (n - 2) / 6; }
};

// It forgets that the edge may be there already.
struct careless_isolates : isolates {
  [[nodiscard]] double change(const graph& x, node i, node j) const {
    return -(x.degree(i) == 0 ? 1 : 0) - (x.degree(j) == 0 ? 1 : 0);
  }
};

static_assert(network::Term<isolates> && !network::Term<double (*)(const graph&)>);

// The means of edges, isolates, length and triangles over all graphs on six nodes.
std::array<double, 4> enumerated_means(const Eigen::VectorXd& theta) {
  std::array<double, 4> means{};
  double total = 0;
  for (unsigned code = 0; code < 1 << 15; ++code) {
    const auto edges = test::exact_network::edges_of(code);
    std::array<double, 4> of{static_cast<double>(edges.size()), 0, 0,
                             test::exact_network::statistics(edges)[1]};
    unsigned touched = 0;
    for (const auto& [i, j] : edges) touched |= 1U << i | 1U << j, of[2] += j - i;
    of[1] = 6 - std::popcount(touched);
    double exponent = 0;
    for (int t = 0; t < theta.size(); ++t) exponent += theta[t] * of[t];
    total += std::exp(exponent);
    for (int t = 0; t < 4; ++t) means[t] += std::exp(exponent) * of[t];
  }
  for (double& mean : means) mean /= total;
  return means;
}

const network::edge_list one_isolate{{0, 1}, {0, 2}, {1, 2}, {2, 3}, {1, 4}};

auto own_model(node nodes = 6, const network::edge_list& edges = one_isolate) {
  return network::model(nodes, edges, {{term::edges}}, isolates{}, edge_length{}, own_triangles{});
}

}  // namespace

TEST_CASE("sweeps with a user's terms have the law that enumeration gives", "[network]") {
  const Eigen::VectorXd theta = support::vector_of(GENERATE(
      values<std::vector<double>>({{0.5, 1, -0.6, 0.4}, {-4, -1.5, 0.5, 1}, {0, 0, 0, 0}})));
  const auto means = test::swept_means(own_model(), theta, 1000);
  const auto exact = enumerated_means(theta);
  for (int t = 0; t < 4; ++t) CHECK_MEAN(means[t], exact[t]);
}

TEST_CASE("a fit with a user's terms is the maximum that enumeration gives", "[network]") {
  const auto fit = network::fit(own_model(), {.threads = 1});
  REQUIRE(fit.status == monro::status::converged);
  // One Newton step on the exact score leads to the maximum.
  const auto means = enumerated_means(fit.theta);
  const std::array<double, 4> observed{5, 1, 8, 1};
  for (int t = 0; t < 4; ++t) {
    double distance = 0;
    for (int s = 0; s < 4; ++s) distance += fit.covariance(t, s) * (observed[s] - means[s]);
    CHECK_THAT(distance, test::within(0, test::sigmas * fit.monte_carlo_error[t]));
    CHECK(fit.monte_carlo_error[t] < 0.025 * fit.standard_error[t]);
  }
}

TEST_CASE("a user's term that makes a model degenerate is found out", "[network]") {
  network::edge_list edges{{0, 1}, {0, 2}, {1, 2}};
  for (node i = 10; i < 70; ++i) edges.emplace_back(i, i + 1);
  const auto model = own_model(100, edges);
  // The complete graph has 4,950 edges and 161,700 triangles, and the entropy is about 340.
  CHECK(complete_graph_dominates(model, support::vector_of({-4, 0, 0, 0.125})));
  CHECK_FALSE(complete_graph_dominates(model, support::vector_of({-4, 0, 0, 0.12})));
}

TEST_CASE("a fit of a network pauses, and goes on from a saved state", "[network]") {
  const monro::likelihood_options options{.tolerance = 0.3, .threads = 1};
  network::solver paused(own_model(), options), loaded(own_model(), options);
  const auto third_step = [](const monro::step<Eigen::VectorXd>& taken) { return taken.n == 3; };
  REQUIRE(paused.run(third_step).status == monro::status::stopped);
  test::load(test::save(paused), loaded);
  CHECK(loaded.run().theta == network::fit(own_model(), options).theta);
}

TEST_CASE("a network model that makes no sense is refused", "[network]") {
  using model = network::model<>;
  const std::vector<term> edges{{term::edges}};
  CHECK_REFUSED("your term 1 (counted from 0) gives the change",
                network::model(6, one_isolate, edges, isolates{}, careless_isolates{}));
  CHECK_REFUSED("the edge (2, 2)", model(3, {{2, 2}}, edges));
  CHECK_REFUSED("the edge (0, 3)", model(3, {{0, 3}}, edges));
  CHECK_REFUSED("two nodes or more", model(1, {}, edges));
  CHECK_REFUSED("needs a term", model(3, {}, {}));
  CHECK_REFUSED("at most 64", model(3, {}, std::vector<term>(65)));
  CHECK_REFUSED("'age' has 2 values, not 3", model(3, {}, {{term::nodecov, "age", {1, 2}}}));
  CHECK_REFUSED("finite values", model(2, {}, {{term::nodecov, "age", {1, HUGE_VAL}}}));
  CHECK_REFUSED("not 0.5", model(2, {}, {{term::nodematch, "class", {1, 0.5}}}));
  CHECK_REFUSED("not -1", model(2, {}, {{.kind = term::gwesp, .decay = -1}}));
  CHECK_REFUSED("theta has 2 values", model(2, {}, edges).prepare(support::vector_of({0, 0})));
}

TEST_CASE("the first guess is the estimate where ties are independent", "[network]") {
  // Two of the 6 pairs within a group are tied and one of the 9 others, and each count gains 1/2.
  const network::model model(
      6, {{0, 1}, {3, 4}, {2, 3}},
      {{term::nodematch, "group", test::exact_network::group}, {term::edges}, {term::kstar2}});
  const Eigen::VectorXd guess = model.initial_estimate();
  CHECK_THAT(guess[1], test::within(std::log(1.5 / 8.5), 1e-12));
  CHECK_THAT(guess[0] + guess[1], test::within(std::log(2.5 / 4.5), 1e-12));
  CHECK(guess[2] == 0);
}

TEST_CASE("a larger network gets fewer sweeps, within limits", "[network]") {
  const auto sweeps = [](node nodes, term::kind_type kind) {
    network::edge_list star;
    for (node i = 1; i <= 100; ++i) star.emplace_back(0, i);
    return network::model(nodes, star, {{kind}}).affordable_sweeps();
  };
  CHECK(sweeps(101, term::edges) == 4'000'000);
  CHECK(sweeps(900, term::edges) == 1'000'000);
  CHECK(sweeps(2950, term::triangle) == 125'000);
  CHECK(sweeps(20'000, term::edges) == 100'000);
}
