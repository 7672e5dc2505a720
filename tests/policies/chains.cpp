#include <monro/driver.hpp>
#include <support/archive.hpp>
#include <support/catch.hpp>

#include <Eigen/Core>

#include <cmath>
#include <numeric>
#include <stdexcept>
#include <vector>

using namespace monro;

namespace {

// Replica i holds the number i and reports `value(i)`.
struct numbered_replicas {
  using state_type = int;
  using tally_type = double;

  double (*value)(int);

  static void prepare(double /*theta*/) {}
  static double empty_tally() { return 0; }
  void sweep(int& i, generator& /*rng*/, double& tally) const { tally += value(i); }
  static void finish(double tally, std::uint64_t count, double& drift) {
    drift = tally / static_cast<double>(count);
  }
};

result<double> run_numbered(double (*value)(int)) {
  std::vector<int> numbers(1001);
  std::iota(numbers.begin(), numbers.end(), 0);
  return averaged_robbins_monro(0.0,
                                ensemble(numbered_replicas{value}, numbers, 0, thread_executor(3)),
                                constant_gain{1}, fixed_length{2}, {.steps = 1});
}

auto autoregression(std::uint64_t seed = 0, std::uint64_t stream = 0) {
  return markov_chain(
      [](double, double x) { return 1 - x; },
      driven_by(normal{}, [](double theta, double x, double y) { return (x + theta) / 2 + y; }),
      0.0, seed, stream);
}

}  // namespace

TEST_CASE("an ensemble's drift is the mean of its separate chains", "[policies]") {
  auto replicas = replicate(autoregression(), 0.0, 100, 7);
  double drift = 0;
  replicas.average(0.3, 5, drift);
  double mean = 0;
  for (std::uint64_t i = 0; i < 100; ++i) {
    double own = 0;
    autoregression(7, i).average(0.3, 5, own);
    mean += own / 100;
  }
  CHECK_THAT(drift, test::within(mean, 1e-14));
  CHECK(run_numbered([](int i) { return 1.0 * i; }).theta == 500);
}

TEST_CASE("1001 replicas give the same bits on any executor, and across a save", "[policies]") {
  const auto run = [](auto from, auto&& replicas, std::uint64_t steps) {
    return averaged_robbins_monro(from, replicas, harmonic_gain(1), fixed_length{2},
                                  {.steps = steps});
  };
  const auto make = [](auto executor) {
    return replicate(autoregression(), 0.0, 1001, 4, executor);
  };
  const double alone = run(0.0, make(thread_executor(1)), 10).theta;
  for (const int threads : {2, 3, 8})
    CHECK(run(0.0, make(thread_executor(threads)), 10).theta == alone);
  const auto backwards = [](std::size_t count, auto task) {
    while (count-- > 0) task(count);
  };
  CHECK(run(0.0, make(backwards), 10).theta == alone);

  auto first = make(thread_executor(2));
  auto second = make(thread_executor(3));
  const auto part = run(0.0, first, 4);
  test::load(test::save(first), second);
  CHECK(run(part, second, 6).theta == alone);
}

TEST_CASE("one bad replica is neither dropped nor hidden", "[policies]") {
  CHECK(run_numbered([](int i) { return i == 777 ? std::nan("") : 1; }).status == status::diverged);
  const auto throwing = [](int i) -> double {
    if (i >= 400) throw std::runtime_error("replica " + std::to_string(i));
    return 0;
  };
  CHECK_THROWS_WITH(run_numbered(throwing), "replica 400");
}

TEST_CASE("a long float block loses no terms, in either form of field", "[policies]") {
  const auto stay = [](const auto&, int&, generator&) {};
  float scalar = 0;
  markov_chain([](float, int) { return 0.7F; }, stay, 0).average(0.0F, 3'000'001, scalar);
  CHECK_THAT(scalar, test::within(0.7, 1e-5));

  const auto adding = [](const Eigen::VectorXf&, int, Eigen::VectorXf& sum) { sum[1] += 0.7F; };
  const Eigen::VectorXf theta = Eigen::VectorXf::Ones(2);
  Eigen::VectorXf drift = theta;
  markov_chain(adding, stay, 0).average(theta, 3'000'001, drift);
  CHECK(drift[0] == 0);
  CHECK_THAT(drift[1], test::within(0.7, 1e-5));
}
