#include <monro/length/adaptive_length.hpp>
#include <monro/length/exponential_kappa.hpp>
#include <monro/theory/algorithm_time.hpp>
#include <monro/theory/find_root.hpp>
#include <monro/theory/gaussian_limit.hpp>
#include <monro/theory/linear_moments.hpp>
#include <monro/theory/trap.hpp>
#include <monro/theory/tuning.hpp>
#include <reference/harness.hpp>
#include <theory/models.hpp>

#include <cstdint>
#include <vector>

namespace {

monro::gaussian_limit<> limit_of(const reference::test_case& given) {
  return {given.matrix("J"), given.matrix("S"),
          monro::power_gain(given.number("a"), given.number("b")), given.number("k0")};
}

}  // namespace

REFERENCE_KIND(linear_moments) {
  const auto table = [&](const char* name) {
    return [&given, name](std::ptrdiff_t x) {
      return reference::to_matrix(given.inputs.at(name).at(x));
    };
  };
  const auto& gain = given.inputs.at("gain");
  const auto moments = monro::linear_moments(
      given.matrix("P"), table("A"), table("c"), given.matrix("theta0"), given.inputs.at("x0"),
      monro::power_gain(gain.at("a"), gain.at("b"), gain.at("offset")), given.inputs.at("N"));
  given.check("mean", moments.mean);
  given.check("second_moment", moments.second_moment);
}

REFERENCE_KIND(lyapunov) {
  const auto limit = limit_of(given);
  CHECK(limit.is_stable() == given.outputs.at("stable").get<bool>());
  if (given.expects("Sigma")) {
    given.check("Sigma", limit.stationary_covariance());
  } else {
    CHECK_REFUSED("Gaussian limit", limit.stationary_covariance());
  }
  if (given.expects("averaged")) {
    given.check("averaged", monro::averaged_covariance(given.matrix("J"), given.matrix("S")));
  }
}

REFERENCE_KIND(sigma_t) {
  given.check("Sigma_t", limit_of(given).covariance(given.number("t"), given.matrix("Sigma0")));
}

REFERENCE_KIND(time_of_cost) {
  const monro::power_gain gain(given.number("a"), given.number("b"), given.number("offset"));
  const double k0 = given.number("k0"), cost = given.number("cost");
  given.check("t_sum", monro::time_of_steps(gain, static_cast<std::uint64_t>(cost / k0)));
  if (given.expects("t_integral")) given.check("t_integral", monro::time_of_cost(gain, k0, cost));
}

REFERENCE_KIND(block_lengths) {
  using namespace monro;
  const double power = given.number("reset_power");
  const std::uint64_t offset = given.inputs.at("offset");
  const length_rule rule = given.has("b2")
                               ? length_rule(relaxing_rule{given.number("b2"), power, offset})
                               : length_rule(monotone_rule{power, offset});
  adaptive_length length(
      exponential_kappa({given.number("k0"), given.number("a_prime"), given.number("R0")}), rule);
  length_rule probe(monotone_rule{power, offset});
  std::vector<double> lengths, resets;
  std::uint64_t n = 0;
  for (const double norm : given.inputs.at("norms")) {
    lengths.push_back(static_cast<double>(length(++n, norm)));
    // Under a κ that always falls, the monotone rule obeys it at the resets alone.
    const std::uint64_t wanted = 1'000'000'000 - n;
    if (probe(n, static_cast<double>(wanted)) == wanted)
      resets.push_back(static_cast<double>(n - 1));
  }
  given.check("k", lengths);
  given.check("resets", resets);
}

REFERENCE_KIND(trap) {
  using namespace monro;
  const double target = given.number("target"), theta0 = given.number("theta0");
  const auto family = test::metastable_family(target);
  const auto root = find_root(family, theta0 + 1);
  CHECK(root.status == status::converged);
  given.check("root", root.theta);
  given.check("jacobian", family.jacobian(root.theta));
  given.check("S", family.poisson(root.theta).covariance);

  const metastable_state trap{.drift = 1 - target, .escape_decay = 1};
  const auto gain = harmonic_gain(given.number("a"), given.number("offset"));
  const fixed_length length(given.inputs.at("k").get<std::uint64_t>());
  given.check("stay_first", trapped_probability(trap, test::leaving_one, theta0, gain, length,
                                                given.inputs.at("first")));
  given.check("stay_forever", trapped_probability(trap, test::leaving_one, theta0, gain, length));
}
