#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/scratch.hpp>
#include <monro/kernel/metropolis.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/elementary.hpp>
#include <monro/math/require.hpp>
#include <monro/random/generator.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

namespace monro {

/// Inverse temperatures from 1 down to `hottest`, in equal ratios. The default turns a barrier of
/// 100 in the energy into one of 1, and its swaps are frequent up to about 30 dimensions.
inline std::vector<double> geometric_ladder(std::size_t rungs = 12, double hottest = 0.01) {
  detail::require(rungs >= 2 && rungs <= 4096, "a ladder has from 2 to 4096 rungs, not ", rungs);
  detail::require(hottest > 0 && hottest < 1, "the hottest rung must be between 0 and 1, not ",
                  hottest);
  std::vector<double> ladder(rungs);
  for (std::size_t i = 0; i < rungs; ++i) {
    ladder[i] = math::pow(hottest, static_cast<double>(i) / static_cast<double>(rungs - 1));
  }
  return ladder;
}

namespace detail {

/// A kernel that is run at βθ.
template <class K>
struct scaled_kernel {
  K kernel;
  double beta;
  scratch memory = {};

  template <Parameter Theta>
  void prepare(const Theta& theta) {
    prepare_kernel(kernel, static_cast<const Theta&>(scaled(theta)));
  }

  template <Parameter Theta, class State>
  requires Kernel<K, Theta, State>
  void operator()(const Theta& theta, State& x, generator& rng) {
    kernel(static_cast<const Theta&>(scaled(theta)), x, rng);
  }

  template <class Theta>
  decltype(auto) scaled(const Theta& theta) {
    decltype(auto) hot = memory.like(theta);
    hot *= static_cast<scalar_t<Theta>>(beta);
    return hot;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_if_stateful(archive, kernel);
  }
};

}  // namespace detail

/// The `kernel_at` of `parallel_tempering` for an energy that is linear in θ, as the −⟨θ, T(x)⟩ of
/// an exponential family is: rung β runs a copy of the kernel at βθ.
template <std::copy_constructible K>
auto scaling_theta(K kernel) {
  return [kernel = std::move(kernel)](double beta) {
    return detail::scaled_kernel<K>{kernel, beta};
  };
}

/// Parallel tempering, a `Kernel` for laws whose modes a plain kernel cannot cross. `kernel_at(β)`
/// must return a kernel that leaves h(x) exp(−β · energy(θ, x)) invariant, with any h that is the
/// same for all β. The caller's x is the rung β = 1, and the hotter states, which start at x0, are
/// kept here. A move moves every rung and then offers swaps to the even or the odd neighbours in
/// turn, which carries states along the ladder faster than a random choice does.
template <std::move_constructible K, std::move_constructible Energy, std::copyable State>
class parallel_tempering {
 public:
  static constexpr bool nan_means_failure = true;

  /// The ladder starts at 1 and falls, to 0 at the lowest.
  template <std::invocable<double> KernelAt>
  parallel_tempering(KernelAt kernel_at, Energy energy, const State& x0,
                     std::vector<double> ladder = geometric_ladder())
      : energy_(std::move(energy)), ladder_(std::move(ladder)) {
    detail::require(ladder_.size() >= 2 && ladder_[0] == 1,
                    "a ladder starts at 1 and has two rungs or more");
    for (std::size_t i = 1; i < ladder_.size(); ++i) {
      detail::require(ladder_[i] >= 0 && ladder_[i] < ladder_[i - 1], "rung ", i,
                      " of the ladder must be at least 0 and below ", ladder_[i - 1], ", not ",
                      ladder_[i]);
    }
    kernels_.reserve(ladder_.size());
    for (const double beta : ladder_) kernels_.push_back(kernel_at(beta));
    hot_.assign(ladder_.size() - 1, {x0});
  }

  template <Parameter Theta>
  void prepare(const Theta& theta) {
    for (K& kernel : kernels_) detail::prepare_kernel(kernel, theta);
  }

  template <Parameter Theta>
  void operator()(const Theta& theta, State& x, generator& rng) {
    static_assert(Kernel<K, Theta, State>,
                  "kernel_at(beta) must return a Kernel, callable as kernel(theta, x, rng)");
    static_assert(std::is_invocable_r_v<double, Energy&, const Theta&, const State&>,
                  "the energy must be callable as energy(theta, x), and return a number");
    const auto state = [&](std::size_t rung) -> State& { return rung == 0 ? x : hot_[rung - 1].x; };
    for (std::size_t i = 0; i < ladder_.size(); ++i) kernels_[i](theta, state(i), rng);
    for (std::size_t i = odd_ ? 1 : 0; i < hot_.size(); i += 2) {
      const double cold = energy_(theta, std::as_const(state(i)));
      const double hot = energy_(theta, std::as_const(state(i + 1)));
      if (!(cold <= math::infinity && hot <= math::infinity)) return report_nan(x, i);
      if (!hot_[i].swaps(cold == hot ? 0 : (ladder_[i] - ladder_[i + 1]) * (cold - hot), rng))
        continue;
      std::ranges::swap(state(i), state(i + 1));
      // A kernel may remember something of its state, such as the density.
      for (const std::size_t rung : {i, i + 1}) detail::prepare_kernel(kernels_[rung], theta);
    }
    odd_ = !odd_;
  }

  [[nodiscard]] const std::vector<double>& ladder() const { return ladder_; }

  /// Entry i is the share of the swaps offered so far between rungs i and i + 1 that were made.
  [[nodiscard]] std::vector<double> swap_rates() const {
    std::vector<double> rates(hot_.size());
    for (std::size_t i = 0; i < rates.size(); ++i) rates[i] = hot_[i].swaps.rate();
    return rates;
  }

  /// Loads into an object that was constructed with the same arguments.
  template <class Archive>
  void serialize(Archive& archive) {
    archive(odd_);
    for (hot_rung& each : hot_) {
      detail::archive_value(archive, each.x);
      archive(each.swaps);
    }
    for (K& kernel : kernels_) detail::archive_if_stateful(archive, kernel);
  }

 private:
  struct hot_rung {
    State x;
    detail::acceptance swaps = {};  // with the next colder rung
  };

  // A state of numbers carries the NaN to the driver, which ends `diverged`.
  static void report_nan(State& x, std::size_t rung) {
    if constexpr (Coefficients<State>) {
      detail::spoil_if_nan(math::not_a_number, x);
    } else {
      detail::misuse("the energy is NaN on rung ", rung, " or ", rung + 1, " of the ladder");
    }
  }

  Energy energy_;
  std::vector<double> ladder_;
  std::vector<K> kernels_;
  std::vector<hot_rung> hot_;
  bool odd_ = false;
};

template <class KernelAt, class Energy, class State>
parallel_tempering(KernelAt, Energy, State, std::vector<double> = {})
    -> parallel_tempering<std::invoke_result_t<KernelAt&, double>, Energy, detail::plain_t<State>>;

}  // namespace monro
