#include <monro/bounds.hpp>
#include <monro/theory/bounds/finite_chain.hpp>
#include <reference/harness.hpp>

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bound_cases {

using reference::test_case;

// A law of unit variance that is known only by its constant.
struct law_with_constant {
  double alpha;

  void operator()(double& y, monro::generator& rng) const { monro::rademacher{}(y, rng); }
  [[nodiscard]] double concentration(std::size_t /*q*/) const { return alpha; }
  static double total_variance(std::size_t q) { return static_cast<double>(q); }
};

monro::power_gain gain_of(const test_case& given) {
  const auto& gain = given.inputs.at("gain");
  return {gain.at("a"), gain.at("b"), gain.at("offset")};
}

std::optional<double> if_given(const test_case& given, const char* input) {
  return given.has(input) ? std::optional(given.number(input)) : std::nullopt;
}

}  // namespace bound_cases

REFERENCE_KIND(rm_bound) {
  using namespace bound_cases;
  const monro::robbins_monro_constants constants{.attraction = given.number("lambda"),
                                                 .lipschitz = given.number("L"),
                                                 .noise_lipschitz = if_given(given, "K"),
                                                 .start_distance = given.number("dist0"),
                                                 .noise_dimension = 1,
                                                 .mean_lipschitz = if_given(given, "L_h"),
                                                 .noise_deviation = if_given(given, "s"),
                                                 .root_deviation = if_given(given, "s_root"),
                                                 .jacobian_lipschitz = if_given(given, "M")};
  const law_with_constant noise{given.number("alpha")};
  const std::uint64_t steps = given.inputs.at("N");
  const auto last = monro::last_iterate_bound(constants, gain_of(given), noise);
  given.check("V", last.state_after(steps).sensitivity);
  given.check("m", monro::mean_square_error(last, steps));
  if (given.expects("radius")) {
    given.check("radius", last.after(steps).radius(given.number("delta")));
  } else {
    CHECK_REFUSED("noise_lipschitz", last.after(steps));
  }
  if (!given.has("average_from")) return;
  const auto average = monro::average_bound(constants, gain_of(given), noise,
                                            {.from = given.inputs.at("average_from")})
                           .after(steps);
  given.check("T", average.scale / noise.alpha / std::pow(given.number("K"), 2));
  given.check("average_mean_error", average.offset());
  given.check("average_radius", average.radius(given.number("delta")));
}

REFERENCE_KIND(bias_counterexample) {
  const double lambda = given.number("lambda");
  const double omega = given.number("omega");
  const auto bound = monro::last_iterate_bound({.attraction = lambda,
                                                .lipschitz = std::hypot(lambda, omega),
                                                .noise_lipschitz = given.number("K"),
                                                .start_distance = given.number("dist0"),
                                                .noise_dimension = omega == 0 ? 1U : 2U},
                                               bound_cases::gain_of(given), monro::normal{});
  const double corrected = bound.after(given.inputs.at("N")).offset();
  given.check("corrected", corrected);
  CHECK(corrected >= given.outputs.at("true_lower").get<double>());
}

// No bound uses the paper's σ_Y, only tr Cov Y, which must not be larger than its square.
REFERENCE_KIND(noise_constants) {
  const auto check = [&](const std::string& law, auto noise) {
    std::vector<double> alphas;
    for (const std::size_t q : given.inputs.at("dims")) {
      const auto& sigma = given.outputs.at("sigma_Y_" + law).at(alphas.size());
      if (!sigma.is_null()) CHECK(noise.total_variance(q) <= std::pow(double(sigma), 2) + 1e-12);
      alphas.push_back(noise.concentration(q));
    }
    given.check(("alpha_" + law).c_str(), alphas);
  };
  check("gaussian", monro::normal{});
  check("rademacher", monro::rademacher{});
  check("uniform", monro::uniform{});
  check("three_point", monro::three_point{});
}

REFERENCE_KIND(euler_bound) {
  const auto bound = [&](double horizon, std::uint64_t steps, bool path) {
    return monro::euler_bound({.payoff_lipschitz = given.number("lip"),
                               .drift_lipschitz = given.number("L_b"),
                               .drift_expansion = given.number("mu"),
                               .diffusion_lipschitz = given.number("L_sigma"),
                               .diffusion_bound = given.number("sigma_max")},
                              {horizon, steps, 1, path},
                              bound_cases::law_with_constant{given.number("alpha")});
  };
  for (const std::string kind : {"", "_path"}) {
    const auto found = bound(given.number("T"), given.inputs.at("N"), !kind.empty());
    given.check(("V" + kind).c_str(), found.sensitivity());
    given.check(("radius" + kind).c_str(),
                found.after(given.inputs.at("samples")).radius(given.number("delta")));
  }
  // Two steps weigh 1 + ρ times as much as one.
  const double dt = given.number("T") / given.number("N");
  given.check("rho", bound(2 * dt, 2, false).sensitivity() / bound(dt, 1, false).sensitivity() - 1);
}

REFERENCE_KIND(chain_average) {
  const auto solution = monro::solve_poisson(given.matrix("P"), given.matrix("f"));
  auto constants = monro::poisson_constants_of(given.matrix("P"), given.matrix("f"));
  const double range = monro::oscillation(solution.rho);
  given.check("mean", solution.mean);
  given.check("R", range);
  given.check("B", constants.remainder);
  // Where some moves are impossible the library's jump is the smaller.
  if (given.matrix("P").minCoeff() == 0) {
    CHECK(constants.jump <= range / 2 * (1 + 1e-12));
    constants.jump = range / 2;
  }
  const auto bound = monro::chain_average_bound(constants).after(given.inputs.at("n"));
  given.check("radius", bound.radius(given.number("delta")));
}

REFERENCE_KIND(markov_sa_bound) {
  const monro::markov_constants constants{.attraction = given.number("lambda"),
                                          .growth = given.number("L_h"),
                                          .start_distance = given.number("dist0"),
                                          .poisson = {.jump = given.number("R"),
                                                      .remainder = given.number("B"),
                                                      .size = given.number("U")},
                                          .poisson_lipschitz = given.number("L_u"),
                                          .field_bound = bound_cases::if_given(given, "F")};
  const monro::fixed_length k(given.inputs.at("k").get<std::uint64_t>());
  const std::uint64_t steps = given.inputs.at("N");
  const auto gain = bound_cases::gain_of(given);
  const auto block = monro::markov_block_bound(constants, gain, k);
  given.check("W", block.state_after(steps).sensitivity);
  given.check("radius_block", block.after(steps).radius(given.number("delta")));
  given.check(
      "radius_shifted",
      monro::markov_shifted_bound(constants, gain, k).after(steps).radius(given.number("delta")));
}
