#include <monro/driver.hpp>
#include <monro/statistics/batch_means.hpp>
#include <monro/theory/poisson.hpp>
#include <monro/theory/r_hat.hpp>
#include <support/archive.hpp>
#include <support/statistics.hpp>
#include <theory/chains.hpp>

#include <array>
#include <cmath>
#include <vector>

using namespace monro;
using Eigen::MatrixXd;

namespace {

// A stationary autoregression of variance 1, whose S is (1 + φ)/(1 − φ).
struct autoregression {
  double phi;
  generator rng;
  double x = draw();

  double draw() {
    double y = 0;
    normal{}(y, rng);
    return y;
  }
  double operator()() { return x = phi * x + std::sqrt(1 - phi * phi) * draw(); }
};

template <class Source>
batch_means series_of(int count, Source source, std::size_t dimension = 1) {
  batch_means series(dimension);
  for (int i = 0; i < count; ++i) series.add(source());
  return series;
}

}  // namespace

TEST_CASE("intervals from one series cover its mean, and S is nearly unbiased", "[theory][long]") {
  for (const auto& [phi, count] :
       {std::pair{0.0, 500}, {-0.7, 2000}, {0.5, 50'000}, {0.9, 4000}, {0.98, 30'000}}) {
    INFO("phi " << phi);
    const int runs = 400;
    test::sample ratio;
    double covered = 0, trusted = 0;
    for (int run = 0; run < runs; ++run) {
      const auto found = series_of(count, autoregression{phi, generator(12, run)}).estimate();
      ratio.add(found.covariance(0, 0) * (1 - phi) / (1 + phi));
      covered += std::abs(found.mean[0]) < 1.96 * found.monte_carlo_error[0];
      trusted += found.long_enough;
    }
    CHECK_THAT(ratio.mean(), test::within(1, 0.05 + test::sigmas * ratio.error()));
    CHECK_THAT(covered / runs, test::binomial_share(0.95, runs));
    CHECK(trusted > 0.95 * runs);
  }
  for (int run = 0; run < 100; ++run) {  // about one autocorrelation time
    CHECK(!series_of(2000, autoregression{0.999, generator(13, run)}).estimate().long_enough);
  }
}

TEST_CASE("as an observer it finds the S of a non-reversible chain", "[theory]") {
  const MatrixXd p{{.8, .2, 0}, {0, .9, .1}, {.3, 0, .7}}, f{{1, 0}, {0, 1}, {0, -2}};
  const auto exact = solve_poisson(p, f);
  markov_chain chain([&](const Eigen::Vector2d&, int x) { return f.row(x).transpose(); },
                     finite_kernel(p), 0, 14);
  batch_means series(2, {.batches = 32'768, .from = 101});
  series.add(test::column(1e9, 0));  // a new run forgets this
  averaged_robbins_monro(Eigen::Vector2d(0, 0), chain, harmonic_gain(1), fixed_length{4},
                         {.steps = 500'100}, series);
  const auto found = series.estimate();
  CHECK(found.count == 500'000);
  CHECK(test::matrix_error(4 * found.covariance, exact.covariance) <
        test::sigmas * 3 / std::sqrt(32'768));
  for (const int i : {0, 1})
    CHECK_THAT(found.mean[i],
               test::within(exact.mean[i], test::sigmas * found.monte_carlo_error[i]));
  CHECK(found.error_within(0.01));
  CHECK(!found.error_within(1e-4));
}

TEST_CASE("the joint effective size ignores a linear change and a repeated component", "[theory]") {
  const auto joint = [](auto mix) {
    autoregression slow{0.8, generator(15)}, fast{0, generator(16)};
    return series_of(
               200'000, [&] { return mix(slow(), fast()); }, 3)
        .estimate();
  };
  const auto found = joint([](double u, double v) { return std::array{u + v, u - v, 2 * u}; });
  CHECK_THAT(found.joint_effective_size,
             test::within_relative(200'000. / 3, test::sigmas * 3 / std::sqrt(2 * 2048)));
  CHECK(std::abs(test::times(found.covariance, test::column(1, 1, -1)).norm()) < 1e-10);
  const auto stuck = joint([](double u, double v) { return std::array{u, 7.0, v}; });
  CHECK_THAT(stuck.joint_effective_size,
             test::within_relative(200'000. / 3, test::sigmas * 3 / std::sqrt(2 * 2048)));
  CHECK(std::isnan(stuck.effective_size[1]));
  CHECK(!stuck.error_within(1));
}

TEST_CASE("a constant or short series has no effective size and meets no tolerance", "[theory]") {
  for (const int count : {0, 1, 2000, 5000}) {
    const auto found = series_of(count, [] { return 0.1; }).estimate();
    CHECK(std::isnan(found.effective_size[0]));
    CHECK(std::isnan(found.monte_carlo_error[0]));
    CHECK(std::isnan(found.joint_effective_size));
    CHECK(!found.error_within(math::infinity));
    CHECK((count == 0 || found.mean[0] == 0.1));
  }
  CHECK(!series_of(15, autoregression{0, generator()}).estimate().error_within(10));
  // One jump in a long rest is one observation, not thousands.
  CHECK(!series_of(5000, [n = 0]() mutable { return 1.0 * (++n > 3000); }).estimate().long_enough);
}

TEST_CASE("estimates from a series do not depend on its units or origin", "[theory]") {
  const auto changed = [](double unit, double origin, int stream = 0) {
    autoregression source{0.6, generator(17, stream)};
    return series_of(10'000, [&] { return origin + unit * source(); });
  };
  const auto plain = changed(1, 0).estimate();
  const double plain_r = r_hat(std::array{changed(1, 0), changed(1, 0, 1)})[0];
  for (const auto& [unit, origin] : {std::pair{1e-200, 0.0}, {1e200, 0.0}, {1.0, 1e9}}) {
    const auto found = changed(unit, origin).estimate();
    CHECK_THAT(found.effective_size[0], test::within_relative(plain.effective_size[0], 1e-6));
    CHECK_THAT(found.joint_effective_size, test::within_relative(plain.effective_size[0], 1e-6));
    CHECK_THAT(found.monte_carlo_error[0] / unit,
               test::within_relative(plain.monte_carlo_error[0], 1e-6));
    CHECK_THAT(r_hat(std::array{changed(unit, origin), changed(unit, origin, 1)})[0],
               test::within(plain_r, 1e-8));
  }
  batch_means growing;
  for (const double x : {0.0, 1e-300, 3e300, 1e300}) growing.add(x);
  CHECK_THAT(growing.estimate().standard_deviation[0],
             test::within_relative(std::sqrt(2) * 1e300, 1e-14));
}

TEST_CASE("a series resumes from an archive whose size does not grow", "[theory]") {
  autoregression source{0.5, generator(18)};
  batch_means whole = series_of(9000, source), first = series_of(4001, std::ref(source)), second;
  const std::string saved = test::save(first);
  test::load(saved, second);
  CHECK_REFUSED("sample 4002 of the series is not finite", second.add(math::not_a_number));
  CHECK_REFUSED("the sample has 2", second.add(std::array{1.0, 2.0}));
  while (second.count() < 9000) second.add(source());
  CHECK(test::save(second) == test::save(whole));
  CHECK(test::save(whole).size() == saved.size());
  CHECK_REFUSED("4 GiB", batch_means(100'000));
  CHECK_REFUSED("multiple of 4", batch_means(1, {.batches = 33}));
}

TEST_CASE("R-hat has its closed form, and exposes stuck and drifting replicas", "[theory]") {
  const auto counting = [](double from) {
    return series_of(4, [from]() mutable { return from++; });
  };
  // The halves have the means 0.5, 2.5, 4.5 and 6.5 and the variance 0.5.
  CHECK_THAT(r_hat(std::array{counting(0), counting(4)})[0],
             test::within(std::sqrt(0.5 + 40. / 3), 1e-14));
  std::vector<batch_means> replicas(4);
  for (int i = 0; i < 4; ++i)
    replicas[i] = series_of(20'000, autoregression{0.5, generator(19, i)});
  CHECK_THAT(r_hat(replicas)[0], test::within(1, 3e-4 / 2 * test::chi_squared_limit(7) / 7));
  replicas[0] =
      series_of(20'000, [x = autoregression{0.5, generator(20)}]() mutable { return x() + 0.5; });
  CHECK(r_hat(replicas)[0] > 1.01);

  const auto stuck = [](double x) { return series_of(2000, [x] { return x; }); };
  CHECK(r_hat(std::array{stuck(0), stuck(1)})[0] == math::infinity);
  CHECK(std::isnan(r_hat(std::array{stuck(1), stuck(1)})[0]));
  CHECK_REFUSED("the replicas differ", r_hat(std::array{stuck(1), counting(0)}));
}
