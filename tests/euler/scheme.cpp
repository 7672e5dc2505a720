#include <euler/models.hpp>
#include <monro/noise/correlated_normal.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <tuple>
#include <vector>

namespace {

using namespace monro;
using test::estimated_by;

constexpr euler_options ten_steps{.steps = 10, .paths = 100'000};

// A weighted sum of the components, squared.
struct squared_sum {
  std::array<double, 2> weights;

  auto operator()(const auto& x) const {
    const auto sum = weights[0] * x[0] + weights[1] * x[1];
    return sum * sum;
  }
};

const std::array second_moments{squared_sum{{1, 0}}, squared_sum{{0, 1}}, squared_sum{{1, 1}}};

// Y = ±2 with probability 1/8 each, which is not one of the library's laws.
struct rare_jumps {
  void operator()(double& y, generator& rng) const {
    const auto face = rng.below(8);
    y = face == 0 ? 2 : face == 1 ? -2 : 0;
  }
};

}  // namespace

TEST_CASE("the result keeps the statistical error and the bias apart", "[euler]") {
  const with_constants payoff(test::end_value, {.payoff_lipschitz = 1,
                                                .drift_lipschitz = 1,
                                                .drift_expansion = -1,
                                                .diffusion_lipschitz = 0,
                                                .diffusion_bound = 1});
  const auto found = euler_monte_carlo(test::ornstein_uhlenbeck(), payoff, {10, 1'000'000});
  const double error = std::sqrt(test::scheme_variance(10) / 1e6);
  CHECK(found.status == status::completed);
  CHECK_THAT(0.348678, estimated_by(found));
  CHECK_THAT(found.standard_error, test::within_relative(error, test::sigmas / std::sqrt(2e6)));
  CHECK_THAT(found.central_limit.radius(),
             test::within_relative(1.959966 * found.standard_error, 1e-6));
  CHECK_THAT(found.guaranteed.value().radius(),
             test::within_relative(error * std::sqrt(2 * std::log(40)), 1e-9));
  CHECK(found.guaranteed->contains(0.348678));
  CHECK(!found.guaranteed->contains(0.367879));

  const euler_bias bias = found.bias.value();
  const double expected = 2 * (test::scheme_mean(10) - test::scheme_mean(20));
  CHECK_THAT(bias.estimate, test::within(expected, test::sigmas * bias.standard_error));
  CHECK(bias.standard_error < 3e-4);  // independent paths would give 0.01
  CHECK_THAT(bias.extrapolated, test::within(0.367879, test::sigmas * bias.extrapolated_error));
  CHECK(!euler_monte_carlo(test::ornstein_uhlenbeck(), payoff, {10, 99, 0, 0.05, false, 0}).bias);
}

TEST_CASE("coefficients see the left end of each of exactly N steps", "[euler]") {
  const sde clock([](double t, auto) { return t; }, 0.0, 0.0, 1.0);
  const path_functional last_time{[](auto) { return 0; },
                                  [](auto, auto, auto at) { return at.time; }};
  const auto found = euler_monte_carlo(clock, std::tuple{test::end_value, last_time}, {10, 2000});
  CHECK_THAT(found[0].estimate, test::within(0.45, 1e-15));
  CHECK_THAT(found[0].bias.value().extrapolated, test::within(0.5, 1e-15));
  CHECK(found[1].estimate == 1);
  // Identical values give no error bar.
  CHECK(found[0].standard_error == math::infinity);

  const sde growing(
      0.0, [](auto t, auto) { return 2 * t; }, 0.0, 1.0);
  CHECK_THAT(4 * 0.285, estimated_by(euler_monte_carlo(growing, test::squared_value, ten_steps)));
}

TEST_CASE("plain and generic functions give the same paths", "[euler]") {
  const sde generic([](auto x) { return sin(x); }, [](auto x) { return pow(1 + x * x, -0.5); }, 1.0,
                    1.0);
  const sde plain([](double, double x) { return std::sin(x); },
                  [](double x) { return 1 / std::sqrt(1 + x * x); }, 1.0, 1.0);
  STATIC_REQUIRE(std::same_as<decltype(generic)::lanes, simd::batch<double>>);
  STATIC_REQUIRE(std::same_as<decltype(plain)::lanes, double>);
  const auto a = euler_monte_carlo(
      generic, std::tuple{[](auto x) { return where(x > 2, 1, min(x, 0)); }, running_maximum()},
      {20, 1001});
  const auto b = euler_monte_carlo(plain,
                                   std::tuple{[](double x) { return x > 2 ? 1 : std::min(x, 0.0); },
                                              running_maximum([](double x) { return x; })},
                                   {20, 1001});
  for (const std::size_t i : {0, 1}) {
    CHECK_THAT(a[i].estimate, test::within(b[i].estimate, 1e-12));
    CHECK_THAT(a[i].bias.value().estimate, test::within(b[i].bias.value().estimate, 1e-12));
  }
}

TEST_CASE("a float scheme has the same law", "[euler]") {
  const sde stock([](auto s) { return 0.5F * s; }, [](auto s) { return s / 4; }, 1.0F, 1.0);
  const auto found =
      euler_monte_carlo(stock, std::tuple{test::end_value, test::squared_value}, ten_steps);
  CHECK_THAT(std::pow(1.05, 10), estimated_by(found[0]));
  CHECK_THAT(std::pow(1.05 * 1.05 + 0.1 / 16, 10), estimated_by(found[1]));
}

TEST_CASE("every form of the diffusion has its covariance", "[euler]") {
  // With b = −x from (1, 1), the covariance is σσᵀ times that of the scalar scheme.
  const auto check = [](const auto& model, std::array<double, 3> variances) {
    const auto found = euler_monte_carlo(model, second_moments, ten_steps);
    for (std::size_t i = 0; i < 3; ++i) {
      const double mean = (i == 2 ? 2 : 1) * test::scheme_mean(10);
      CHECK_THAT(mean * mean + variances[i] * test::scheme_variance(10), estimated_by(found[i]));
    }
  };
  const auto drift = [](const auto& x) { return std::array{-x[0], -x[1]}; };
  const std::array start{1.0, 1.0};
  check(sde(drift, 2, start, 1), {4, 4, 8});
  check(sde(drift, std::array{1.0, 3.0}, start, 1), {1, 9, 10});
  const auto wide = [](const auto& x) {
    return std::tuple{std::tuple{1, 2.0, 0 * x[0]}, std::array{0.0, 1.0, 3.0}};
  };
  check(sde(drift, wide, start, 1), {5, 10, 19});
  check(sde(drift, 1, start, 1, correlated_normal(Eigen::Matrix2d{{1, -0.5}, {-0.5, 2}})),
        {1, 2, 2});

  const auto in_place = [](double, std::span<const double> x, std::span<double> out) {
    std::ranges::transform(x, out.begin(), std::negate{});
  };
  const auto diagonal = [](auto, const auto&, auto out) { out[0] += 1, out[1] += 2; };
  const applied_diffusion shared{1, [](auto, const auto&, const auto& dw, auto& out) {
                                   for (auto& each : out) each += dw[0];
                                 }};
  check(sde(in_place, diagonal, std::vector{1.0, 1.0}, 1), {1, 4, 5});
  check(sde(drift, shared, std::vector{1.0, 1.0}, 1), {1, 1, 4});
  CHECK_REFUSED("the drift has 2 entries and the state has 3",
                euler_monte_carlo(sde(drift, shared, std::vector{1.0, 1.0, 1.0}, 1), second_moments,
                                  ten_steps));
}

TEST_CASE("a large state has independent components", "[euler]") {
  const sde cloud(0.0, 1.0, std::vector<double>(601), 1.0);
  const auto squared_total = [](const auto& x) {
    auto sum = x[0];
    for (const auto& each : x.subspan(1)) sum += each;
    return sum * sum;
  };
  CHECK_THAT(601, estimated_by(euler_monte_carlo(cloud, squared_total, {2, 4000})));
}

TEST_CASE("each noise has its own fourth moment, on the coarse grid too", "[euler]") {
  // E X⁴ = 3 + (E Y⁴ − 3)/N, so extrapolation is exact.
  const auto check = [](auto noise, double fourth) {
    const auto powers = std::tuple{test::squared_value, [](auto x) { return x * x * x * x; }};
    const auto found = euler_monte_carlo(test::brownian(noise), powers,
                                         {.steps = 2, .paths = 200'000, .bias_pairs = 200'000});
    CHECK_THAT(1, estimated_by(found[0]));
    CHECK_THAT(3 + (fourth - 3) / 2, estimated_by(found[1]));
    const euler_bias bias = found[1].bias.value();
    CHECK_THAT(bias.estimate,
               test::within((fourth - 3) / 2, test::sigmas * bias.standard_error + 1e-12));
  };
  check(normal{}, 3);
  check(rademacher{}, 1);
  check(three_point{}, 3);
  check(uniform{}, 1.8);
  check(rare_jumps{}, 4);
  CHECK_THAT(9, estimated_by(euler_monte_carlo(test::brownian(normal{0, 3}), test::squared_value,
                                               ten_steps)));
  CHECK_REFUSED("mean 0", test::brownian(normal{1, 1}));
  CHECK_REFUSED("mean 0", test::brownian(uniform{0, 1}));
  CHECK_REFUSED("symmetric", euler_monte_carlo(test::brownian(rare_jumps{}), test::end_value,
                                               {.steps = 1, .paths = 9, .antithetic = true}));
}

TEST_CASE("path functionals agree with the enumeration of a random walk", "[euler]") {
  std::array<double, 4> exact{};
  for (unsigned signs = 0; signs < 256; ++signs) {
    double x = 0;
    double high = 0;
    double low = 0;
    double mean = 0;
    for (int n = 0; n < 8; ++n) {
      x += ((signs >> n & 1) != 0 ? 1 : -1) / std::sqrt(8.0);
      high = std::max(high, x);
      low = std::min(low, x);
      mean += x / 8;
    }
    for (std::size_t i = 0;
         const double value : {high, x - low, std::max(mean, 0.0), low > -0.5 ? 1.0 : 0.0}) {
      exact[i++] += value / 256;
    }
  }
  const std::tuple payoffs{
      running_maximum(), running_minimum({}, [](auto low, auto x) { return x - low; }),
      path_average({}, [](auto mean) { return max(mean, 0); }),
      path_functional{[](auto) { return true; },
                      [](auto alive, auto x, auto) { return where(x > -0.5, alive, 0); }}};
  const auto found = euler_monte_carlo(test::brownian(rademacher{}), payoffs, {8, 200'000});
  for (std::size_t i = 0; i < exact.size(); ++i) CHECK_THAT(exact[i], estimated_by(found[i]));
}

TEST_CASE("the bias of a running maximum is extrapolated at order one half", "[euler]") {
  const auto found = euler_monte_carlo(test::brownian(), running_maximum(), {64, 200'000});
  // Spitzer's identity gives the mean on any grid.
  const auto on_grid = [](int steps) {
    double sum = 0;
    for (int n = 1; n <= steps; ++n) sum += 1 / std::sqrt(2 * std::numbers::pi * n * steps);
    return sum;
  };
  const euler_bias bias = found.bias.value();
  CHECK_THAT(on_grid(64), estimated_by(found));
  CHECK_THAT(bias.extrapolated,
             test::within(std::sqrt(2 / std::numbers::pi), test::sigmas * bias.extrapolated_error));
}

TEST_CASE("grids that always agree do not give a bias with no error", "[euler]") {
  const auto found = euler_monte_carlo(test::brownian(), [](auto x) { return x > 0; }, {4, 1000});
  CHECK(found.bias.value().estimate == 0);
  CHECK(found.bias->standard_error == 2.0 / 256);
}

TEST_CASE("antithetic paths cancel the odd part of a payoff", "[euler]") {
  const auto found = euler_monte_carlo(test::ornstein_uhlenbeck(),
                                       std::tuple{test::end_value, test::squared_value},
                                       {.steps = 10, .paths = 99'999, .antithetic = true});
  CHECK(found[0].paths == 100'000);
  CHECK_THAT(found[0].estimate, test::within(test::scheme_mean(10), 1e-14));
  CHECK(found[0].standard_error < 1e-15);
  const double variance = test::scheme_variance(10);
  CHECK_THAT(std::pow(test::scheme_mean(10), 2) + variance, estimated_by(found[1]));
  // A squared normal has kurtosis 15, which sets the error of its standard deviation.
  CHECK_THAT(found[1].standard_error, test::within_relative(variance * std::sqrt(2 / 5e4),
                                                            test::sigmas * std::sqrt(14 / 2e5)));
}
