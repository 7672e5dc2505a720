#include <monro/methods/log_likelihood.hpp>
#include <monro/methods/maximum_likelihood.hpp>
#include <monro/models/noisy_lattice.hpp>
#include <support/catch.hpp>
#include <support/exact_likelihood.hpp>

#include <cmath>
#include <map>
#include <vector>

namespace {

using namespace monro;
using namespace test;

// A hidden field by enumeration: how many colourings have each value of the statistics, of which
// the last is the number of right labels.
class enumerated_hidden_field {
 public:
  enumerated_hidden_field(const grid& labels, lattice_options options) : colours_(options.colours) {
    for_each_colouring(labels, colours_, [&](const grid& x) {
      const VectorXd of_field = lattice_statistics(x, options);
      std::vector<double> t(of_field.begin(), of_field.end());
      t.push_back(sites_ = 0);
      for (std::size_t i = 0; i < x.rows() * x.columns(); ++i) {
        const int label = labels(i % x.rows(), i / x.rows());
        sites_ += label != grid::outside;
        t.back() += label != grid::outside && label == x(i % x.rows(), i / x.rows());
      }
      ++colourings_[t];
    });
  }

  [[nodiscard]] double log_clamped_sum(const VectorXd& theta) const {
    double sum = 0;
    for (const auto& [t, count] : colourings_) sum += count * std::exp(theta.dot(vector_of(t)));
    return std::log(sum);
  }

  [[nodiscard]] double log_free_sum(VectorXd theta) const {
    const double fidelity = std::exchange(theta[theta.size() - 1], 0);
    return log_clamped_sum(theta) + sites_ * std::log(std::exp(fidelity) + colours_ - 1);
  }

  double operator()(const VectorXd& theta) const {
    return log_clamped_sum(theta) - log_free_sum(theta);
  }

 private:
  int colours_;
  double sites_ = 0;
  std::map<std::vector<double>, double> colourings_;
};

// 40 coins with this many heads, and 60 more unseen. The state is the heads among all.
auto partly_seen_coins(int heads) {
  const auto toss = [](int coins, int known) {
    return [=](const VectorXd& theta, int& x, generator& rng) {
      const double p = 1 / (1 + std::exp(-theta[0]));
      x = known + static_cast<int>(detail::lattice::binomial(coins, p, rng));
    };
  };
  return exponential_family([](int x) { return x; }, toss(100, 0), heads, toss(60, heads));
}

}  // namespace

TEST_CASE("free and clamped sweeps have the enumerated means", "[methods][long]") {
  const auto [labels, values, periodic] = GENERATE(
      std::tuple(grid(3, 4, {0, 0, 1, 1, 0, 1, grid::outside, 1, 1, 0, 0, 1}),
                 std::vector{0.1, 0.3, 1.2}, false),
      std::tuple(grid(3, 3, {0, 2, 1, 1, 0, 1, 2, 2, 0}), std::vector{0.2, -0.3, 0.5, -0.8}, true));
  const VectorXd theta = vector_of(values);
  const lattice_options options{.colours = static_cast<int>(theta.size()) - 1,
                                .periodic = periodic};
  const enumerated_hidden_field exact(labels, options);
  noisy_lattice model(labels, options);
  model.prepare(theta);
  generator rng(1);
  for (const bool clamped : {false, true}) {
    auto x = model.data();
    std::vector<sample> means(theta.size());
    for (int batch = 0; batch < 100; ++batch) {
      VectorXd sum = 0 * theta;
      for (int i = 0; i < 500; ++i)
        clamped ? model.clamped_sweep(x, rng, sum) : model.sweep(x, rng, sum);
      for (Eigen::Index j = 0; j < theta.size(); ++j) means[j].add(sum[j] / 500);
    }
    const VectorXd expected = slope_of(
        [&](const VectorXd& at) {
          return clamped ? exact.log_clamped_sum(at) : exact.log_free_sum(at);
        },
        theta);
    for (Eigen::Index j = 0; j < theta.size(); ++j) CHECK_MEAN(means[j], expected[j]);
  }

  const auto found = log_likelihood(model, theta, {.error = 0.01, .threads = 1});
  CHECK(found.status == status::converged);
  CHECK_THAT(found.value, within(exact(theta), sigmas * found.monte_carlo_error));

  VectorXd nearly_clean = theta;
  nearly_clean[theta.size() - 1] = 16;
  VectorXd clean = theta;
  clean[theta.size() - 1] = 40;
  CHECK_THAT(model.slope_at_no_noise(theta.head(theta.size() - 1)),
             within_relative((exact(nearly_clean) - exact(clean)) / model.noise_rate(16), 1e-4));
}

TEST_CASE("a hidden field's fit is the enumerated maximum, with Louis's errors", "[methods]") {
  const grid labels(3, 6, {0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0});
  const lattice_options options{.colours = 2, .field = false};
  const enumerated_hidden_field exact(labels, options);
  // The labels cannot bound the coupling from above, so the ridge does.
  const auto penalised = [&](const VectorXd& theta) {
    return exact(theta) - 0.25 * theta.squaredNorm();
  };
  check_promise(noisy_lattice(labels, options), maximum_of(penalised, vector_of({0.8, 1.6})), 5, {},
                0.5);
}

TEST_CASE("a restoration gives each site its likeliest colour", "[methods]") {
  const grid labels(3, 5, {0, 0, 0, 1, 1, 0, 1, 0, 1, 1, 0, 0, grid::outside, 1, 1});
  const VectorXd theta = vector_of({0, 0.6, 1.5});
  std::vector<double> mean_spin(15);
  for_each_colouring(labels, 2, [&](const grid& x) {
    double energy = theta.head(2).dot(lattice_statistics(x, {.colours = 2}));
    for (std::size_t i = 0; i < 15; ++i)
      energy += x(i / 5, i % 5) == labels(i / 5, i % 5) ? theta[2] : 0;
    for (std::size_t i = 0; i < 15; ++i)
      mean_spin[i] += (x(i / 5, i % 5) == 1 ? 1 : -1) * std::exp(energy);
  });
  grid expected = labels;
  for (std::size_t i = 0; i < 15; ++i) {
    if (labels(i / 5, i % 5) != grid::outside) expected(i / 5, i % 5) = mean_spin[i] > 0;
  }
  CHECK(expected != labels);
  CHECK(noisy_lattice(labels).restore(theta, 50'000) == expected);
}

TEST_CASE("missing coins leave the fit of those that were seen", "[methods]") {
  check_promise(partly_seen_coins(10),
                {vector_of({std::log(1.0 / 3)}), vector_of({1 / std::sqrt(7.5)})}, 10);
}

TEST_CASE("a ridge gives extreme data its penalised maximum", "[methods]") {
  const auto penalised = [](const VectorXd& theta) {
    return -100 * std::log1p(std::exp(theta[0])) - theta[0] * theta[0];
  };
  check_promise(coins(0, vector_of({1})), maximum_of(penalised, vector_of({-3})), 10, {}, 2);
}

TEST_CASE("the log-likelihood matches a transfer recursion, within its stated error",
          "[methods][long]") {
  const VectorXd theta = vector_of({0.2, -0.1, 0.9});
  grid data(4, 30);
  for (std::size_t i = 0; i < 120; ++i) data(i % 4, i / 4) = static_cast<std::uint8_t>(i / 14 % 3);
  const double exact =
      theta.dot(lattice_statistics(data, {.colours = 3})) - log_partition(4, 30, theta);
  sample scores;
  sample squares;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const auto found =
        log_likelihood(lattice_field(data), theta, {.error = 0.1, .seed = seed, .threads = 1});
    REQUIRE(found.status == status::converged);
    scores.add((found.value - exact) / found.monte_carlo_error);
    squares.add(std::pow((found.value - exact) / found.monte_carlo_error, 2));
  }
  CHECK_MEAN(scores, 0);
  CHECK(30 * squares.mean() < chi_squared_limit(30));
  const auto poor =
      log_likelihood(lattice_field(data), theta, {.error = 1e-4, .max_sweeps = 100'000});
  CHECK(poor.status != status::converged);
  CHECK(poor.sweeps <= 100'000);
}

TEST_CASE("a hidden model whose maximum is at infinity does not converge", "[methods]") {
  const std::uint64_t seed = GENERATE(range(0, 4));
  CHECK(maximum_likelihood(partly_seen_coins(0),
                           {.tolerance = 0.2, .seed = seed, .threads = 1, .max_sweeps = 1'000'000})
            .status != status::converged);
}
