#pragma once

#include <monro/chain/markov_chain.hpp>
#include <monro/core/concepts.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/methods/euler/block.hpp>
#include <monro/methods/euler/estimates.hpp>
#include <monro/methods/euler/sde.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace monro {

struct euler_chain_options {
  std::uint64_t steps = 0;  ///< Of each path.
  std::uint64_t seed = 0;
};

namespace detail {

/// The kernel that forgets x and sets it to the payoffs of a fresh path. Paths are made a block at
/// a time, in blocks that double, so that under half of them go unused when θ moves.
template <class ModelOf, class Payoffs>
class payoff_kernel {
 public:
  payoff_kernel(ModelOf model_of, Payoffs payoffs, std::uint64_t steps)
      : model_of_(std::move(model_of)),
        payoffs_(std::move(payoffs)),
        steps_(steps),
        width_(payoff_count(payoffs_)) {
    require_steps(steps);
  }

  template <Parameter Theta>
  void prepare(const Theta& /*theta*/) {
    failure_.reset();
    if constexpr (!Sde<ModelOf>) {
      used_ = values_.size();
      made_ = 0;
    }
  }

  template <Parameter Theta, Coefficients X>
  void operator()(const Theta& theta, X& x, generator& rng) {
    if (used_ == values_.size()) [[unlikely]] {
      if constexpr (Sde<ModelOf>) {
        refill(model_of_, rng());
      } else {
        static_assert(Sde<std::remove_cvref_t<decltype(model_of_(theta))>>,
                      "euler_chain needs an sde, or a function of theta that returns one");
        refill(model_of_(theta), rng());
      }
    }
    for (double& value : coefficients(x)) value = values_[used_++];
  }

  [[nodiscard]] const std::optional<euler_failure>& failure() const { return failure_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(values_, used_, made_);
    require_sound(used_ <= values_.size(), "the count of used payoffs");
  }

 private:
  template <Sde Model>
  void refill(const Model& model, std::uint64_t seed) {
    const std::size_t paths = std::clamp(made_, column_unit, block_paths(model));
    block_simulator simulator(model, payoffs_, steps_, pairing::none);
    const auto failure = simulator.run(seed, 0, paths);
    if (!failure_) failure_ = failure;
    values_.resize(paths * width_);
    for (std::size_t i = 0; i < width_; ++i) {
      const auto row = simulator.values(0, i);
      for (std::size_t path = 0; path < paths; ++path) values_[path * width_ + i] = row[path];
    }
    used_ = 0;
    made_ += paths;
  }

  ModelOf model_of_;
  Payoffs payoffs_;
  std::uint64_t steps_;
  std::size_t width_;
  std::vector<double> values_;
  std::size_t used_ = 0;
  std::size_t made_ = 0;
  std::optional<euler_failure> failure_;
};

}  // namespace detail

/// A `Chain` of independent simulated payoffs, for calibration: each move is one path of
/// `model_of(theta)`, or of a fixed `sde`, run in SIMD lanes. The field is `f(theta, payoff)`, with
/// a double for one payoff and a `std::vector<double>` for several. `replicate` puts it on threads.
template <std::move_constructible F, std::move_constructible ModelOf,
          std::move_constructible Payoffs>
class euler_chain {
 public:
  euler_chain(F field, ModelOf model_of, const Payoffs& payoffs, const euler_chain_options& options)
      : chain_(std::move(field), kernel(std::move(model_of), payoffs, options.steps),
               blank(payoffs), options.seed) {}

  /// A path that is not finite makes the drift NaN, even if the field would hide it.
  template <Parameter Theta>
  void average(const Theta& theta, std::uint64_t k, Theta& drift) {
    chain_.average(theta, k, drift);
    if (failure()) drift *= static_cast<scalar_t<Theta>>(math::not_a_number);
  }

  /// Where a path of the last step failed; its number is that within its block.
  [[nodiscard]] const std::optional<euler_failure>& failure() const {
    return chain_.kernel().failure();
  }
  [[nodiscard]] generator& stream() { return chain_.stream(); }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(chain_);
  }

 private:
  using kernel = detail::payoff_kernel<ModelOf, Payoffs>;
  using values = std::conditional_t<detail::Entries<Payoffs>, std::vector<double>, double>;

  static values blank(const Payoffs& payoffs) {
    values x{};
    if constexpr (detail::Entries<Payoffs>) x.resize(detail::payoff_count(payoffs));
    return x;
  }

  markov_chain<F, kernel, values> chain_;
};

}  // namespace monro
