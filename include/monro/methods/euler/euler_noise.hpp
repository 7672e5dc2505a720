#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/euler/draws.hpp>
#include <monro/methods/euler/estimates.hpp>
#include <monro/methods/euler/sde.hpp>
#include <monro/methods/euler/step.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

namespace monro {

/// The `Noise` whose draw is X_N, the end of one path of the scheme. It calls the coefficients on
/// numbers, one path at a time; `euler_chain` is several times faster.
template <Sde Model>
class euler_noise {
 public:
  euler_noise(Model model, std::uint64_t steps) : model_(std::move(model)), steps_(steps) {
    detail::require_steps(steps);
  }

  template <Coefficients Y>
  void operator()(Y& end, generator& rng) const {
    using real = typename Model::real;
    detail::require(dimension(end) == model_.dimension(), "the diffusion has ", model_.dimension(),
                    " components, not ", dimension(end));
    const auto start = coefficients(model_.start());
    const double dt = model_.horizon() / static_cast<double>(steps_);
    std::vector<real> x(start.begin(), start.end());
    std::vector<real> y(model_.noise_dimension());
    detail::lane_memory<real> memory(std::max(x.size(), y.size()));
    for (std::uint64_t n = 0; n < steps_; ++n) {
      detail::draw_one(model_.noise(), y, rng);
      detail::euler_step<real>(model_, static_cast<real>(static_cast<double>(n) * dt),
                               static_cast<real>(dt), static_cast<real>(std::sqrt(dt)),
                               {x.data(), 1}, {y.data(), 1}, memory);
    }
    std::ranges::transform(x, coefficients(end).begin(),
                           [](real value) { return static_cast<scalar_t<Y>>(value); });
  }

 private:
  Model model_;
  std::uint64_t steps_;
};

}  // namespace monro
