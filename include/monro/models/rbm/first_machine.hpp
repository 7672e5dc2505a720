#pragma once

#include <monro/models/rbm/data.hpp>
#include <monro/models/rbm/machine.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace monro::detail::restricted {

/// Independent units with the data's means, and weights just large enough to tell units apart.
template <class Machine = rbm, class Array = Eigen::ArrayXd>
Machine first_machine(const rbm_data& data, std::size_t hidden, std::uint64_t seed) {
  // Of the uniform law of a weight, and of a unit's whole input, which leaves it far from
  // saturated.
  constexpr double widest_weight = 0.2, widest_input = 2;
  Machine machine =
      Machine::zero(static_cast<Eigen::Index>(data.columns()), static_cast<Eigen::Index>(hidden));
  const Array means = data.means<Array>(0.5);
  const double variance = (means * (1 - means)).sum();
  const double width = std::min(
      {widest_weight, widest_input / std::sqrt(variance), widest_input / std::sqrt(hidden)});
  generator rng(seed, 1);
  auto weights = machine.weights();
  for (Eigen::Index i = 0; i < machine.visible; ++i) {
    for (float& w : weights.row(i)) w = static_cast<float>(width * (rng.uniform() - 0.5));
    machine.visible_bias()[i] =
        static_cast<float>(std::log(means[i] / (1 - means[i]))) - weights.row(i).sum() / 2;
    machine.hidden_bias() -= static_cast<float>(means[i]) * weights.row(i).transpose();
  }
  return machine;
}

}  // namespace monro::detail::restricted
