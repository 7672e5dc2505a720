#include <monro/random/block_generator.hpp>
#include <monro/random/ziggurat.hpp>
#include <support/catch.hpp>
#include <support/statistics.hpp>

#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

namespace {

using namespace monro;

// Fills the values from the start of the stream (seed, index).
using normal_source = void (*)(std::uint64_t seed, std::uint64_t index,
                               std::vector<double>& values);

void scalar_normals(std::uint64_t seed, std::uint64_t index, std::vector<double>& values) {
  generator rng(seed, index);
  for (double& value : values) value = standard_normal(rng);
}

template <class Real>
void lane_normals(std::uint64_t seed, std::uint64_t index, std::vector<double>& values) {
  std::vector<Real> drawn(values.size());
  block_generator(seed, index).box_muller(std::span(drawn));
  values.assign(drawn.begin(), drawn.end());
}

constexpr std::array<normal_source, 3> normal_sources{scalar_normals, lane_normals<double>,
                                                      lane_normals<float>};

double beyond(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

// The pair that these bits stand for, by the standard library.
std::array<double, 2> exact_pair(double u, std::uint64_t angle) {
  const std::uint64_t signs = angle >> 22;
  const double phi =
      std::numbers::pi / 2 * (static_cast<double>(angle % (1 << 22)) + 0.5) * 0x1p-22;
  const double radius = std::sqrt(-2 * std::log(u));
  return {((signs & 2) != 0 ? -radius : radius) * std::cos(phi),
          ((signs & 1) != 0 ? -radius : radius) * std::sin(phi)};
}

}  // namespace

TEST_CASE("normal draws have the moments and the cells of the normal law", "[euler]") {
  constexpr std::size_t count = 1 << 21;
  std::vector<double> values(count);
  for (const normal_source source : normal_sources) {
    source(1, 0, values);
    std::array<test::sample, 6> powers;
    std::array<double, 256> cells{};
    for (const double z : values) {
      double power = 1;
      for (test::sample& each : powers) each.add(power *= z);
      cells.at(static_cast<std::size_t>(256 * beyond(z))) += 1;
    }
    constexpr std::array<double, 6> expected{0, 1, 0, 3, 0, 15};
    for (std::size_t i = 0; i < powers.size(); ++i) CHECK_MEAN(powers[i], expected[i]);
    double chi_squared = 0;
    for (const double cell : cells)
      chi_squared += std::pow(cell - count / 256.0, 2) / (count / 256.0);
    CHECK(chi_squared < test::chi_squared_limit(255));
  }
}

TEST_CASE("normal draws have the right tails, past five standard deviations", "[euler][long]") {
  // 77 draws are expected beyond ±5, so that none, or twice as many, fails.
  constexpr double count = 0x1p27;
  constexpr std::array edges{3.5, 4.0, 4.5, 5.0};
  std::vector<double> values(1 << 12);
  for (const normal_source source : normal_sources) {
    std::array<std::array<double, 2>, edges.size()> seen{};
    for (std::uint64_t index = 0; index < 1 << 15; ++index) {
      source(2, index, values);
      for (const double z : values) {
        for (std::size_t i = 0; i < edges.size() && std::abs(z) > edges[i]; ++i)
          seen[i][z > 0] += 1;
      }
    }
    for (std::size_t i = 0; i < edges.size(); ++i) {
      for (const double side : seen[i]) {
        CHECK_THAT(side / count, test::binomial_share(beyond(edges[i]), count));
      }
      CHECK_THAT((seen[i][0] + seen[i][1]) / count,
                 test::binomial_share(2 * beyond(edges[i]), count));
    }
  }
}

TEST_CASE("normal draws are uncorrelated across streams, seeds, lanes and pairs", "[euler]") {
  const auto check = [](const double* a, const double* b, std::size_t count) {
    test::sample product;
    test::sample squares;
    for (std::size_t i = 0; i < count; ++i) {
      product.add(a[i] * b[i]);
      squares.add(a[i] * a[i] * b[i] * b[i]);
    }
    CHECK_MEAN(product, 0);
    CHECK_MEAN(squares, 1);
  };
  std::vector<double> first(1 << 16);
  std::vector<double> other(first.size());
  for (const normal_source source : normal_sources) {
    source(0, 1, first);
    for (const auto& [seed, index] : {std::array{0U, 0U}, {0U, 2U}, {1U, 0U}, {1U, 1U}}) {
      source(seed, index, other);
      check(first.data(), other.data(), first.size());
    }
    for (const std::size_t lag : {1, 7, 8, 16, 32})
      check(first.data(), &first[lag], first.size() - lag);
    // The first draws of successive streams, which is all that a short path takes.
    std::vector<double> opening(32);
    for (std::size_t index = 0; index < 1 << 14; ++index) {
      source(3, index, opening);
      other[index] = opening[0];
    }
    check(other.data(), &other[1], (1 << 14) - 1);
  }
}

TEST_CASE("lane normals are Box and Muller's transform of the scalar streams", "[euler]") {
  std::vector<double> wide(1 << 15);
  std::vector<double> narrow(wide.size());
  lane_normals<double>(7, 3, wide);
  lane_normals<float>(7, 3, narrow);
  double worst = 0;
  double worst_float = 0;
  const auto miss = [](std::array<double, 2> exact, double a, double b) {
    return std::hypot(a - exact[0], b - exact[1]) / std::hypot(exact[0], exact[1]);
  };
  for (std::size_t lane = 0; lane < 8; ++lane) {
    generator rng(7, 48 + lane);
    generator again = rng;
    for (std::size_t i = lane; i < wide.size(); i += 16) {
      const std::uint64_t word = rng();
      const double u = (static_cast<double>(word << 24 >> 24) + 0.5) * 0x1p-40;
      worst = std::max(worst, miss(exact_pair(u, word >> 40), wide[i], wide[i + 8]));
    }
    for (std::size_t i = 2 * lane; i < narrow.size(); i += 32) {
      const std::uint64_t radii = again();
      const std::uint64_t angles = again();
      for (const int half : {0, 1}) {
        const float u = static_cast<float>((radii >> 32 * half & 0x7FFF'FFFF) | 1) * 0x1p-31F;
        const auto angle = static_cast<std::uint32_t>(angles >> 32 * half);
        worst_float = std::max(
            worst_float, miss(exact_pair(u, angle >> 8), narrow[i + half], narrow[i + half + 16]));
      }
    }
  }
  CHECK(worst < 2e-10);
  CHECK(worst_float < 1e-6);
  for (const double u : {0x1p-41, 1e-9, 0.5, 1 - 0x1p-41}) {
    CHECK_THAT(detail::minus_log(simd::batch<double>(u)).get(0),
               test::within_relative(-std::log(u), 2e-10));
  }
  CHECK_REFUSED("multiple of 32", block_generator(0, 0).normals(std::span(wide).first(33)));
}

TEST_CASE("normal draws have known answers", "[euler]") {
  // Draws 0, 1, 8 and 4095 of stream (0, 0), from a separate implementation with exact functions.
  constexpr std::array<std::array<double, 4>, 3> known{
      {{-1.19785053415, 1.33826465996, 1.70833531105, 0.79294945187},
       {-0.47740536425, -1.22486871895, 1.87099125797, -0.74283271723},
       {0.93538292349, 1.03674571771, 0.08789457478, -0.27720432805}}};
  std::vector<double> values(4096);
  for (std::size_t i = 0; i < known.size(); ++i) {
    normal_sources[i](0, 0, values);
    for (std::size_t j = 0; const std::size_t draw : {0, 1, 8, 4095}) {
      CHECK_THAT(values[draw], test::within(known[i][j++], i < 2 ? 1e-9 : 2e-6));
    }
  }
}
