#include <monro/chain/ensemble.hpp>
#include <monro/chain/markov_chain.hpp>
#include <monro/models/lattice_field.hpp>
#include <support/catch.hpp>
#include <support/exact_lattice.hpp>
#include <support/statistics.hpp>

#include <cmath>
#include <map>
#include <numbers>
#include <vector>

namespace {

using namespace monro;
using test::vector_of;

grid random_grid(std::size_t rows, std::size_t columns, int colours, double holes, generator& rng) {
  grid x(rows, columns);
  for (std::size_t i = 1; i < rows * columns; ++i) {
    x(i / columns, i % columns) =
        rng.uniform() < holes ? grid::outside : static_cast<std::uint8_t>(rng.below(colours));
  }
  return x;
}

// The mean statistics, as batches that are each far longer than the autocorrelation time.
std::vector<test::sample> swept_means(lattice_field<>& model, const Eigen::VectorXd& theta,
                                      int sweeps) {
  model.prepare(theta);
  generator rng(7);
  auto x = model.data();
  std::vector<test::sample> means(theta.size());
  for (int batch = -1; batch < 100; ++batch) {
    auto tally = model.empty_tally();
    for (int i = 0; i < sweeps; ++i) model.sweep(x, rng, tally);
    for (int j = 0; j < theta.size() && batch >= 0; ++j) means[j].add(tally[j] / sweeps);
  }
  return means;
}

double onsager_correlation(double beta) {
  const double modulus = 2 * std::sinh(2 * beta) / std::pow(std::cosh(2 * beta), 2);
  return (1 + 2 / std::numbers::pi * (2 * std::pow(std::tanh(2 * beta), 2) - 1) *
                  std::comp_ellint_1(modulus)) /
         std::tanh(2 * beta) / 2;
}

}  // namespace

TEST_CASE("a sweep tallies the statistics of its new state, on any region", "[models]") {
  generator rng(1);
  for (int trial = 0; trial < 400; ++trial) {
    const auto side = [&] { return 1 + rng.below(rng.below(3) == 0 ? 230 : 6); };
    const std::size_t rows = side();
    const lattice_options options{rng.below(2) == 0 ? 2 : 3 + static_cast<int>(rng.below(14)),
                                  trial % 4 != 0 || rows == 1, rng.below(2) == 0};
    const grid data = random_grid(rows, side(), options.colours, trial % 2 * 0.3, rng);
    CAPTURE(trial, data.rows(), data.columns(), options.colours, options.periodic);
    lattice_field model(data, options);
    REQUIRE(model.to_grid(model.data()) == data);

    Eigen::VectorXd theta = model.empty_tally();
    for (double& value : theta) value = (rng.uniform() - 0.3) * (trial % 10 == 0 ? 900 : 2);
    model.prepare(theta);
    auto x = model.data();
    auto cluster_move = model.cluster_kernel();
    cluster_move.prepare(theta);
    for (int sweep = 0; sweep < 3; ++sweep) {
      if (sweep == 1) cluster_move(theta, x, rng);
      if (sweep == 2) cluster_move.quick_move(x, rng);
      auto tally = model.empty_tally();
      model.sweep(x, rng, tally);
      REQUIRE(tally == test::lattice_statistics(model.to_grid(x), options));
      REQUIRE(tally == model.statistics(x));
    }
    const grid after = model.to_grid(x);
    int moved_holes = 0;
    for (std::size_t i = 0; i < rows * data.columns(); ++i) {
      const auto is_hole = [&](const grid& g) { return g(i % rows, i / rows) == grid::outside; };
      moved_holes += is_hole(data) != is_hole(after);
    }
    REQUIRE(moved_holes == 0);
  }
}

TEST_CASE("the sampler's law is the enumerated one", "[models][long]") {
  struct example {
    std::size_t rows, columns;
    bool periodic, hole;
    std::vector<double> theta;
  };
  const auto [rows, columns, periodic, hole, values] = GENERATE(
      example{1, 1, false, false, {0.4, 0.3}}, example{1, 7, true, false, {0.2, 0.4}},
      example{3, 3, false, true, {-0.2, 0.3}}, example{3, 3, true, false, {0.1, -0.3}},
      example{4, 3, true, true, {0.1, 0.2}}, example{2, 4, true, false, {0.0, 0.25}},
      example{2, 3, false, false, {0.3, -0.4, 0.7}}, example{3, 3, true, true, {0.3, 0.1, -0.5}},
      example{4, 1, true, false, {0.3, -0.4, 0.1, 0.5, 0.9}},
      example{1, 2, false, false, std::vector<double>(16, 0.8)});
  const bool clusters = GENERATE(false, true);
  CAPTURE(rows, columns, periodic, values, clusters);
  const Eigen::VectorXd theta = vector_of(values);
  const lattice_options options{.colours = static_cast<int>(theta.size()), .periodic = periodic};
  grid shape(rows, columns);
  if (hole) shape(1, 0) = grid::outside;

  const auto key = [](const grid& x) {
    std::uint64_t digits = 0;
    for (std::size_t i = 0; i < x.rows() * x.columns(); ++i) {
      digits = 17 * digits + x(i % x.rows(), i / x.rows());
    }
    return digits;
  };
  std::map<std::uint64_t, double> weight;
  double total = 0;
  test::for_each_colouring(shape, options.colours, [&](const grid& x) {
    total += weight[key(x)] = std::exp(theta.dot(test::lattice_statistics(x, options)));
  });

  lattice_field model(shape, options);
  model.prepare(theta);
  generator rng(2);
  auto x = model.data();
  auto tally = model.empty_tally();
  auto cluster_move = model.cluster_kernel();
  cluster_move.prepare(theta);
  constexpr int draws = 15'000;
  std::map<std::uint64_t, double> seen;
  for (int i = 0; i < draws; ++i) {
    for (int sweep = 0; sweep < 12; ++sweep) {
      // Cluster moves stand alone where the coupling lets them.
      if (!clusters || values.back() <= 0) model.sweep(x, rng, tally);
      if (clusters) cluster_move(theta, x, rng);
      if (clusters && sweep == 11) cluster_move.quick_move(x, rng);
    }
    ++seen[key(model.to_grid(x))];
  }

  // Neighbouring states are pooled until a cell expects 20 draws.
  double chi_squared = 0;
  double cells = 0;
  double expected = 0;
  double observed = 0;
  for (const auto& [state, w] : weight) {
    observed += seen[state];
    if ((expected += draws * w / total) < 20) continue;
    chi_squared += std::pow(observed - expected, 2) / expected;
    ++cells;
    expected = observed = 0;
  }
  CHECK(chi_squared < test::chi_squared_limit(cells));
}

TEST_CASE("mean statistics on a strip match a transfer recursion", "[models]") {
  const auto [rows, values] =
      GENERATE(std::pair(7, std::vector{-0.1, 0.6}), std::pair(5, std::vector{0.2, -0.1, 0.8}),
               std::pair(3, std::vector{0.2, -0.1, 0.3, 0.0, -0.7}));
  constexpr int columns = 61;
  const Eigen::VectorXd theta = vector_of(values);
  const int q = static_cast<int>(theta.size());
  lattice_field model(grid(rows, columns), {.colours = q});
  const auto means = swept_means(model, q == 2 ? theta / 2 : theta, 400);
  for (int j = 0; j < q; ++j) {
    const Eigen::VectorXd nudge = 1e-5 * Eigen::VectorXd::Unit(q, j);
    const double count = (test::log_partition(rows, columns, theta + nudge) -
                          test::log_partition(rows, columns, theta - nudge)) /
                         2e-5;
    const int out_of = j == 0 ? rows * columns : 2 * rows * columns - rows - columns;
    CHECK_MEAN(means[j], q == 2 ? 2 * count - out_of : count);
  }
}

TEST_CASE("neighbours on a large torus have Onsager's correlation", "[models]") {
  const double beta = GENERATE(0.3, 0.55);
  const auto [rows, columns] = GENERATE(std::pair(200, 256), std::pair(101, 63));
  lattice_field model(grid(rows, columns), {.field = false, .periodic = true});
  const auto means = swept_means(model, vector_of({beta}), 100);
  CHECK_MEAN(means[0], 2 * rows * columns * onsager_correlation(beta));
}

TEST_CASE("Swendsen-Wang alone has Onsager's correlation, and a strip's field", "[models][long]") {
  const auto means_of = [](const lattice_field<>& model, const Eigen::VectorXd& theta) {
    auto chain =
        markov_chain([&](const Eigen::VectorXd&, const auto& x) { return model.statistics(x); },
                     model.cluster_kernel(), model.data());
    test::sample first;
    Eigen::VectorXd drift = theta;
    for (int batch = -1; batch < 40; ++batch) {
      chain.average(theta, 100, drift);
      if (batch >= 0) first.add(drift[0]);
    }
    return first;
  };
  const auto pairs =
      means_of(lattice_field(grid(45, 50), {.field = false, .periodic = true}), vector_of({0.55}));
  CHECK_MEAN(pairs, 2 * 45 * 50 * onsager_correlation(0.55));
  const auto spins = means_of(lattice_field(grid(7, 300)), vector_of({0.002, 0.5}));
  const double ups = (test::log_partition(7, 300, vector_of({0.00401, 1})) -
                      test::log_partition(7, 300, vector_of({0.00399, 1}))) /
                     2e-5;
  CHECK_MEAN(spins, 2 * ups - 7 * 300);
}

TEST_CASE("an Ising flip is decided by all 32 bits of its threshold", "[models]") {
  using namespace detail::lattice;
  // One site with no neighbours, given the bytes of a chosen uniform in every lane.
  const auto goes_up = [](double alpha, std::uint32_t uniform) {
    const region sites(grid(1, 1), false);
    cell_array x = sites.encode([](auto, auto) { return 0; });
    auto random = [&] {
      const auto byte = static_cast<cell>(static_cast<int>(uniform >> 24) - 128);
      uniform <<= 8;
      return cells(byte);
    };
    counts seen;
    band part = sites.memory().band_at(x, 0, 0);
    part.size = cells::size;
    ising_heat_bath(site_law(2, {0, 2 * alpha}, 0)).update<false>(part, random, seen);
    return seen.colour[1] == 1;
  };
  for (const double alpha : {-10.0, -7.0, -4.0, -0.3, 0.0, 2.0, 9.0}) {
    const auto threshold =
        static_cast<std::uint32_t>(std::round(0x1p32 / (1 + std::exp(-2 * alpha))));
    CHECK(goes_up(alpha, threshold - 1));
    CHECK_FALSE(goes_up(alpha, threshold));
  }
  CHECK(goes_up(-500, 0));
  CHECK_FALSE(goes_up(500, 0xFFFFFFFF));
}

TEST_CASE("flips far rarer than 2^-16 keep their rate", "[models]") {
  constexpr double rare = 3e-6;
  constexpr int sites = 300 * 300;
  const double odds = std::log(rare / (1 - rare));
  lattice_field two(grid(300, 300), {.colours = 2});
  CHECK_MEAN(swept_means(two, vector_of({odds / 2, 0}), 10)[0], sites * (2 * rare - 1));
  lattice_field three(grid(300, 300), {.colours = 3});
  for (const int colour : {0, 1}) {
    Eigen::VectorXd theta = Eigen::VectorXd::Zero(3);
    theta[colour] = odds + std::numbers::ln2;
    CHECK_MEAN(swept_means(three, theta, 10)[colour], sites * rare);
  }
}

TEST_CASE("a large lattice gives the same bits on any number of threads", "[models]") {
  const int colours = GENERATE(2, 5);
  const auto run = [&](int threads) {
    lattice_field model(grid(601, 500), {.colours = colours, .periodic = true},
                        thread_executor(threads));
    REQUIRE(model.uses_threads());
    ensemble chains(model, model.data(), 2, 9);
    Eigen::VectorXd drift = model.empty_tally();
    chains.average(Eigen::VectorXd(Eigen::VectorXd::Constant(colours, 0.3)), 1, drift);
    const Eigen::VectorXd mean =
        (model.statistics(chains.state(0)) + model.statistics(chains.state(1))) / 2;
    CHECK(drift == model.statistics(model.data()) - mean);
    return chains.state(1);
  };
  const auto alone = run(1);
  for (const int threads : {2, 3, 8}) CHECK((run(threads) == alone));
}

TEST_CASE("misuse of a lattice names the value", "[models]") {
  CHECK_REFUSED("not 0 by 3", grid(0, 3));
  CHECK_REFUSED("not 4294967296 by 4294967296", grid(std::size_t{1} << 32, std::size_t{1} << 32));
  CHECK_REFUSED("not 17", lattice_field(grid(2, 2, 16)));
  CHECK_REFUSED("has the colour 2", lattice_field(grid(2, 2, 2), {.colours = 2}));
  CHECK_REFUSED("every site", lattice_field(grid(2, 2, grid::outside)));
  lattice_field model(grid(2, 2));
  CHECK_REFUSED("2 parameters, not 3", model.prepare(vector_of({0, 0, 0})));
  CHECK_REFUSED("another lattice", model.statistics(lattice_field(grid(90, 90)).data()));
}

// Each site's conditional law comes from the statistics of the whole grid with that site changed.
TEST_CASE("the initial estimate is the maximum of the pseudo-likelihood", "[models]") {
  const int colours = GENERATE(2, 3, 7);
  const lattice_options options{colours, GENERATE(true, false)};
  const auto statistics_of = [&](const grid& x) {
    const lattice_field model(x, options);
    return model.statistics(model.data());
  };
  generator rng(3);
  const grid data = random_grid(6, 7, options.colours, 0.1, rng);
  const Eigen::VectorXd theta = lattice_field(data, options).initial_estimate();
  constexpr double ridge = 0.01;
  Eigen::VectorXd score = -ridge * theta;
  for (std::size_t i = 0; i < data.rows() * data.columns(); ++i) {
    grid x = data;
    auto& site = x(i / data.columns(), i % data.columns());
    if (site == grid::outside) continue;
    Eigen::VectorXd sum = 0 * theta;
    double total = 0;
    for (site = 0; site < options.colours; ++site) {
      const Eigen::VectorXd change = statistics_of(x) - statistics_of(data);
      sum += std::exp(theta.dot(change)) * change;
      total += std::exp(theta.dot(change));
    }
    score -= sum / total;
  }
  CHECK(score.norm() < 1e-8);
}
