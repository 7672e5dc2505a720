#pragma once

#include <monro/methods/exponential_family.hpp>
#include <monro/models/pairwise/state_table.hpp>

#include <cmath>
#include <cstdint>
#include <vector>

/// The models of the saves in version_1/, which the first release wrote to cereal's binary archive.
namespace test {

/// 40 coins of which 10 are heads, and so many more that are unseen. The state is all the heads.
inline auto seen_coins(int unseen) {
  const auto toss = [](int coins, int known) {
    return [=](const Eigen::VectorXd& theta, int& x, monro::generator& rng) {
      const double p = 1 / (1 + std::exp(-theta[0]));
      x = known;
      for (int i = 0; i < coins; ++i) x += rng.uniform() < p ? 1 : 0;
    };
  };
  return monro::exponential_family([](int x) { return x; }, toss(40 + unseen, 0), 10,
                                   toss(unseen, 10));
}

/// Their coupling is ln(4)/4, and they have no field.
inline monro::state_table six_pairs() {
  return {std::vector<std::uint8_t>{0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 1, 1}, 2};
}

}  // namespace test
