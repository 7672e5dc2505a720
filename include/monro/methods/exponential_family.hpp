#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace monro {

/// A model p(x) ∝ exp⟨θ, T(x)⟩ together with its observation. `data()` is the observed state and
/// `statistics(x)` is T(x). After `prepare(theta)`, a const `sweep(x, rng, sum)` makes one move of
/// a kernel that leaves p invariant, and adds T of the new state to sum. Replicas call it at once.
///
/// It may also offer `initial_estimate()`, a better start than θ = 0, and `dispersed(i, rng)` for
/// i < `dispersed_count()`, states of positive probability that lie far apart. Without those all
/// chains start at the data, and a mode that they never reach goes unnoticed.
template <class M>
concept ExponentialFamily = std::move_constructible<M> && std::copyable<typename M::state_type> &&
    requires(M& model, const M& shared, typename M::state_type& x, generator& rng,
             const Eigen::VectorXd& theta, Eigen::VectorXd& sum) {
  { shared.data() } -> std::convertible_to<typename M::state_type>;
  { shared.statistics(x) } -> std::convertible_to<Eigen::VectorXd>;
  model.prepare(theta);
  shared.sweep(x, rng, sum);
};

/// An `ExponentialFamily` from `statistics(x)`, which returns a number or a vector, and any
/// `Kernel` on an `Eigen::VectorXd` θ. Each replica gets its own copy of the kernel.
template <std::copy_constructible Statistics, std::copy_constructible K,
          std::copy_constructible State>
class exponential_family {
  static_assert(Kernel<K, Eigen::VectorXd, State>,
                "a Kernel must be callable as kernel(theta, x, rng), with theta a const "
                "Eigen::VectorXd& and x a non-const reference");
  static_assert(std::invocable<const Statistics&, const State&>,
                "the statistics must be callable, as const, as statistics(x)");

 public:
  struct state_type {
    State x;
    K kernel;
    std::uint64_t prepared_for = 0;

    state_type(State start, K own) : x(std::move(start)), kernel(std::move(own)) {}
    state_type(const state_type&) = default;
    ~state_type() = default;

    // Keeps its own kernel, since a lambda cannot be assigned.
    state_type& operator=(const state_type& other) {  // NOLINT(*self-assignment)
      x = other.x;
      prepared_for = 0;
      return *this;
    }
  };

  exponential_family(Statistics statistics, K kernel, State data)
      : statistics_(std::move(statistics)), data_{std::move(data), std::move(kernel)} {}

  [[nodiscard]] const state_type& data() const { return data_; }

  [[nodiscard]] Eigen::VectorXd statistics(const state_type& state) const {
    const auto value = evaluate(state);
    Eigen::VectorXd all = Eigen::VectorXd::Zero(std::ssize(coefficients(value)));
    add(value, all);
    return all;
  }

  void prepare(const Eigen::VectorXd& theta) {
    theta_ = theta;
    ++version_;
  }

  void sweep(state_type& state, generator& rng, Eigen::VectorXd& sum) const {
    if constexpr (requires { state.kernel.prepare(theta_); }) {
      if (std::exchange(state.prepared_for, version_) != version_) state.kernel.prepare(theta_);
    }
    state.kernel(theta_, state.x, rng);
    add(evaluate(state), sum);
  }

 private:
  [[nodiscard]] auto evaluate(const state_type& state) const {
    using value = detail::plain_t<std::invoke_result_t<const Statistics&, const State&>>;
    return static_cast<std::conditional_t<std::integral<value>, double, value>>(
        statistics_(state.x));
  }

  template <Coefficients Value>
  static void add(const Value& value, Eigen::VectorXd& sum) {
    detail::require(dimension(value) == dimension(sum), "the data has ", dimension(sum),
                    " statistics and a simulated state has ", dimension(value));
    for (Eigen::Index i = 0; const double each : coefficients(value)) sum[i++] += each;
  }

  Statistics statistics_;
  state_type data_;
  Eigen::VectorXd theta_;
  std::uint64_t version_ = 0;
};

template <class Statistics, class K, class State>
exponential_family(Statistics, K, State)
    -> exponential_family<Statistics, K, detail::plain_t<State>>;

}  // namespace monro
