#include <bounds/fields.hpp>
#include <support/catch.hpp>

#include <Eigen/Core>

#include <cmath>
#include <string>

using namespace bounded_fields;

TEST_CASE("inconsistent or missing assumptions are refused", "[bounds]") {
  const auto changed = [](auto change) {
    robbins_monro_constants constants = mean_constants;
    change(constants);
    return last_iterate_bound(constants, harmonic_gain(1), normal{});
  };
  CHECK_REFUSED("attraction (2) cannot exceed lipschitz (1)",
                changed([](auto& c) { c.attraction = 2; }));
  CHECK_REFUSED("mean_lipschitz (3)", changed([](auto& c) { c.mean_lipschitz = 3; }));
  CHECK_REFUSED("attraction must be given", changed([](auto& c) { c = {}; }));
  CHECK_REFUSED("start_distance", changed([](auto& c) { c.start_distance = -1; }));
  CHECK_REFUSED("one of", changed([](auto& c) { c.noise_lipschitz.reset(); }));
  const auto bound = changed([](auto&) {});
  for (const double delta : {0.0, 1.0, math::not_a_number}) {
    CHECK_REFUSED("delta", bound.after(1).radius(delta));
    CHECK_REFUSED("delta", plan_for(bound, {.error = 1, .delta = delta}));
  }
  CHECK_REFUSED("error", plan_for(bound, {}));
  CHECK_REFUSED("steps", bound.after(0));
  CHECK_REFUSED("steps", bound.after(unlimited));
  CHECK_REFUSED("gain", bound.with([](std::uint64_t) { return -1.0; }).after(1));

  const driven_by sticky(normal{}, [](double, double x, double y) { return x / 2 + y; });
  STATIC_REQUIRE(IndependentDraws<decltype(markov_chain(to_mean, iid(normal{}), 0.0))>);
  STATIC_REQUIRE(!IndependentDraws<decltype(markov_chain(to_mean, sticky, 0.0))>);
  STATIC_REQUIRE(!IndependentDraws<decltype(sticky)>);
}

TEST_CASE("the check names the one constant of a field that is understated", "[bounds]") {
  // Multiplicative noise too, with L² = 1.5² + 0.5², K = 1.5 and s = 1.5.
  const auto f = [](double theta, double y) { return curved(theta, y) + y * std::sin(theta) / 2; };
  const auto broken = [&](auto change, auto... projection) {
    robbins_monro_constants constants = curved_constants;
    constants.lipschitz = 1.582;
    constants.mean_lipschitz = constants.noise_lipschitz = constants.noise_deviation = 1.5;
    constants.root_deviation = 1;
    change(constants);
    std::string names;
    for (const auto& each : check_constants(constants, sampled_field{f, normal{}, 2.0, 0.0, 0.0},
                                            {.samples = 150}, projection...)) {
      names += each.name;
    }
    return names;
  };
  CHECK(broken([](auto&) {}).empty());
  const auto steeper = [](auto& c) { c.attraction = 1.2, c.gradient = false; };
  CHECK(broken(steeper) == "attraction");
  CHECK(broken([&](auto& c) { steeper(c); }, box_projection(-0.5, 0.5)).empty());
  CHECK(broken([](auto& c) { c.noise_lipschitz = 1.4; }) == "noise_lipschitz");
  CHECK(broken([](auto& c) { c.noise_deviation = 0.7; }) == "noise_deviation");
  CHECK(broken([](auto& c) { c.root_deviation = 0.9; }) == "root_deviation");
  CHECK(broken([](auto& c) { c.start_distance = 1.9; }) == "start_distance");
  CHECK(broken([](auto& c) { c.jacobian_lipschitz = 0; }) == "jacobian_lipschitz");
  CHECK(broken([](auto& c) { c.mean_lipschitz = 1.1, c.gradient = false; }) == "mean_lipschitz");
  CHECK(broken([](auto& c) { c.lipschitz = 1.1, c.mean_lipschitz.reset(), c.gradient = false; }) ==
        "lipschitz");

  const auto spin = [](const Eigen::Vector2d& theta, double y) {
    return Eigen::Vector2d(y - theta[0] + theta[1], -theta[1] - theta[0]);
  };
  auto wishful = curved_constants;
  wishful.start_distance = 1;
  const auto found = check_constants(
      wishful, sampled_field{spin, normal{}, Eigen::Vector2d(3, 0), 0.0}, {.samples = 20});
  REQUIRE(found.size() == 2);
  CHECK(found[0].name == "gradient");
  CHECK_THAT(to_string(found[1]),
             test::contains("start_distance is stated as 1 but was seen to be 2.8"));
}
