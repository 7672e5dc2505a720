#include <monro/driver.hpp>
#include <support/catch.hpp>

#include <Eigen/Core>

#include <cmath>

using namespace monro;

namespace {

// A run with no noise on the field f.
template <class Theta, class F, class... Hooks>
auto noiseless(const Theta& theta0, F f, double gain, std::uint64_t steps, Hooks&&... hooks) {
  auto chain = markov_chain([f](const Theta& theta, int) -> Theta { return f(theta); },
                            [](const Theta&, int&, generator&) {}, 0);
  return averaged_robbins_monro(theta0, chain, constant_gain{gain}, fixed_length{1},
                                {.steps = steps}, hooks...);
}

constexpr auto one = [](auto) { return 1; };

}  // namespace

TEST_CASE("Polyak averages have their closed forms", "[policies]") {
  polyak_average all(0.0);
  polyak_average tail(0.0, {.from = 7});
  polyak_average weighted(0.0, {.power = 1});
  polyak_average late(0.0, {.from = 11});
  noiseless(0.0, one, 1, 10, all, tail, weighted, late);
  CHECK(all.value() == 5.5);
  CHECK(tail.value() == 8.5);
  CHECK(weighted.value() == 7);
  CHECK_REFUSED("did not reach step 11", late.value());
}

TEST_CASE("a float average does not stall", "[policies]") {
  polyak_average average(0.0F);
  noiseless(
      0.7F, [](float) { return 0.0F; }, 1, 3'000'000, average);
  CHECK(average.value() == 0.7F);
}

TEST_CASE("a root outside the box gives the bound, and says that it is active", "[policies]") {
  const auto toward = [](double root) { return [=](double theta) { return root - theta; }; };
  const auto held = noiseless(0.0, toward(2), 0.5, 100, box_projection(0, 1));
  CHECK(held.theta == 1);
  CHECK(held.bound_active());
  const auto free = noiseless(-5.0, toward(0.7), 1.9, 400, box_projection(0.0, 1.0));
  CHECK_THAT(free.theta, test::within(0.7, 1e-9));
  CHECK(free.last_projected > 0);
  CHECK_FALSE(free.bound_active());
}

TEST_CASE("projections give the nearest point", "[policies]") {
  Eigen::Vector2d theta(7, 9);
  CHECK(ball_projection(5.0, Eigen::Vector2d(1, 1)).project(theta));
  CHECK(theta.isApprox(Eigen::Vector2d(4, 5)));
  CHECK_FALSE(ball_projection(7.0).project(theta));
  theta << 3e200, -4e200;
  CHECK(ball_projection(5.0).project(theta));
  CHECK(theta.isApprox(Eigen::Vector2d(3, -4)));
  CHECK(box_projection(Eigen::Vector2d(0, -1), Eigen::Vector2d(math::infinity, 1)).project(theta));
  CHECK(theta.isApprox(Eigen::Vector2d(3, -1)));
  CHECK_REFUSED("from 1 to 0", box_projection(1.0, 0.0));
  CHECK_REFUSED("has 3 components",
                box_projection(Eigen::Vector3d::Zero(), Eigen::Vector3d::Ones()).project(theta));
}

TEST_CASE("preconditioners and fixed coordinates, in either order", "[policies]") {
  using Eigen::Vector2d;
  const Eigen::Matrix2d a{{2, 1}, {1, 4}};
  const Eigen::Matrix2d inverse = Eigen::Matrix2d{{4, -1}, {-1, 2}} / 7;
  const auto f = [&](const Vector2d& theta) -> Vector2d { return a * (Vector2d(1, 2) - theta); };
  const Vector2d zero(0, 0);
  CHECK(noiseless(zero, f, 1, 1, matrix_preconditioner(inverse)).theta.isApprox(Vector2d(1, 2)));
  CHECK(noiseless(zero, f, 1, 1, diagonal_preconditioner(Vector2d(0.5, 2))).theta ==
        Vector2d(2, 18));

  // With θ₁ held at 0, the first equation has its root at θ₀ = 2.
  const fixed_coordinates held{1};
  CHECK(noiseless(zero, f, 1, 99, held, matrix_preconditioner(inverse))
            .theta.isApprox(Vector2d(2, 0)));
  CHECK(noiseless(zero, f, 1, 99, matrix_preconditioner(inverse), held)
            .theta.isApprox(Vector2d(2, 0)));
  CHECK_REFUSED("fixed coordinate 2", noiseless(zero, f, 1, 1, fixed_coordinates{2}));
}

TEST_CASE("a trace thins by its spacing and by its capacity", "[policies]") {
  trace spaced({.every = 300});
  trace bounded({.capacity = 10});
  noiseless(0.0, one, 0.5, 1000, spaced, bounded);
  REQUIRE(spaced.size() == 3);
  CHECK(spaced[2].n == 900);
  CHECK(spaced[2].gain == 0.5);
  REQUIRE(bounded.size() == 7);
  for (std::size_t i = 0; i < bounded.size(); ++i) {
    CHECK(bounded[i].n == 128 * (i + 1));
    CHECK(bounded.theta(i)[0] == 64.0 * static_cast<double>(i + 1));
  }
}
