#pragma once

#include <monro/bounds.hpp>
#include <monro/driver.hpp>

#include <cmath>
#include <cstdint>

/// Fields of independent draws, with their exact constants.
namespace bounded_fields {

using namespace monro;

inline constexpr auto to_mean = [](double theta, double y) { return y - theta; };
inline constexpr robbins_monro_constants mean_constants{.attraction = 1,
                                                        .lipschitz = 1,
                                                        .noise_lipschitz = 1,
                                                        .start_distance = 2,
                                                        .noise_dimension = 1,
                                                        .jacobian_lipschitz = 0};

/// Slope from −1.5 to −1, and |h″| ≤ 0.385.
inline constexpr auto curved = [](double theta, double y) {
  return y - theta - std::tanh(theta) / 2;
};
inline constexpr robbins_monro_constants curved_constants{.attraction = 1,
                                                          .lipschitz = 1.5,
                                                          .noise_lipschitz = 1,
                                                          .start_distance = 2,
                                                          .noise_dimension = 1,
                                                          .jacobian_lipschitz = 0.385,
                                                          .gradient = true};

double run_from_two(auto f, auto noise, const power_gain& gain, int k, std::uint64_t steps,
                    std::uint64_t seed, auto&&... hooks) {
  return averaged_robbins_monro(2.0, markov_chain(f, iid(noise), 0.0, seed), gain, fixed_length{k},
                                {.steps = steps}, hooks...)
      .theta;
}

}  // namespace bounded_fields
