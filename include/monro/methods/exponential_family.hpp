#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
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
/// chains start at the data, and a mode that they never reach goes unnoticed. Its `symmetries()`,
/// if any, are matrices [A b] that with the identity form a group of maps T → A T + b, each from a
/// one-to-one map of the states.
///
/// A fit can be saved if an archive takes the states. A family that changes as it is swept needs a
/// `serialize` too.
template <class M>
concept ExponentialFamily = std::move_constructible<M> && std::copyable<typename M::state_type> &&
    requires(M& model, const M& shared, typename M::state_type& x, generator& rng,
             const Eigen::VectorXd& theta, Eigen::VectorXd& sum) {
  { shared.data() } -> std::convertible_to<typename M::state_type>;
  { shared.statistics(x) } -> std::convertible_to<Eigen::VectorXd>;
  model.prepare(theta);
  shared.sweep(x, rng, sum);
};

/// A family of which only a part is seen. `data()` is any state that agrees with the observation,
/// and `clamped_sweep` is like `sweep` for the law of the state given the observation.
template <class M>
concept PartlyObserved = ExponentialFamily<M> &&
    requires(const M& model, typename M::state_type& x, generator& rng, Eigen::VectorXd& sum) {
  model.clamped_sweep(x, rng, sum);
};

/// A family with a second `Kernel`, dearer than a sweep and better where sweeps mix slowly. The
/// kernel has `prepare(theta)`, and its `cost()` is the price of one move in sweeps. If it has a
/// `quick_move(x, rng)`, that is made every eighth sweep from the start.
template <class M>
concept HasClusterMoves = requires(const M& model) {
  { model.cluster_kernel() } -> Kernel<Eigen::VectorXd, typename M::state_type>;
  { model.cluster_kernel().cost() } -> std::convertible_to<std::uint64_t>;
};

/// What a family's optional `reference(theta)` returns: a point near θ at which the log-likelihood
/// has a closed form.
struct known_likelihood {
  Eigen::VectorXd theta;
  double log_likelihood = 0;
};

/// The clamped kernel of a family that has none.
struct fully_observed {};

/// An `ExponentialFamily` from `statistics(x)`, which returns a number or a vector, and any
/// `Kernel` on an `Eigen::VectorXd` θ. With a fourth argument, a kernel that moves only the hidden
/// part of x, it is `PartlyObserved`. Each replica gets its own copy of the kernels.
template <std::copy_constructible Statistics, std::copy_constructible K,
          std::copy_constructible State, std::copy_constructible Clamped = fully_observed>
class exponential_family {
  static_assert(Kernel<K, Eigen::VectorXd, State> && (std::same_as<Clamped, fully_observed> ||
                                                      Kernel<Clamped, Eigen::VectorXd, State>),
                "a Kernel must be callable as kernel(theta, x, rng), with theta a const "
                "Eigen::VectorXd& and x a non-const reference");
  static_assert(std::invocable<const Statistics&, const State&>,
                "the statistics must be callable, as const, as statistics(x)");

 public:
  struct state_type {
    State x;
    K kernel;
    Clamped clamped;
    std::uint64_t prepared_for = 0;

    state_type(State start, K own, Clamped own_clamped)
        : x(std::move(start)), kernel(std::move(own)), clamped(std::move(own_clamped)) {}
    state_type(const state_type&) = default;
    ~state_type() = default;

    // Keeps its own kernels, since a lambda cannot be assigned.
    state_type& operator=(const state_type& other) {  // NOLINT(*self-assignment)
      x = other.x;
      prepared_for = 0;
      return *this;
    }

    template <class Archive>
    void serialize(Archive& archive) {
      detail::archive_value(archive, x);
      detail::archive_if_stateful(archive, kernel);
      detail::archive_if_stateful(archive, clamped);
    }
  };

  exponential_family(Statistics statistics, K kernel, State data, Clamped clamped = {})
      : statistics_(std::move(statistics)),
        data_{std::move(data), std::move(kernel), std::move(clamped)} {}

  [[nodiscard]] const state_type& data() const { return data_; }

  [[nodiscard]] Eigen::VectorXd statistics(const state_type& state) const {
    const auto value = evaluate(state);
    Eigen::VectorXd all(std::ssize(coefficients(value)));
    std::fill_n(all.data(), all.size(), 0.0);
    add(value, all);
    return all;
  }

  void prepare(const Eigen::VectorXd& theta) {
    theta_ = theta;
    ++version_;
  }

  void sweep(state_type& state, generator& rng, Eigen::VectorXd& sum) const {
    move(state.kernel, state, rng, sum);
  }

  void clamped_sweep(state_type& state, generator& rng, Eigen::VectorXd& sum) const
      requires(!std::same_as<Clamped, fully_observed>) {
    move(state.clamped, state, rng, sum);
  }

 private:
  template <class Own>
  void move(Own& kernel, state_type& state, generator& rng, Eigen::VectorXd& sum) const {
    if (std::exchange(state.prepared_for, version_) != version_)
      detail::prepare_kernel(kernel, theta_);
    kernel(theta_, state.x, rng);
    if (detail::has_failed<Own>(state.x)) std::fill_n(sum.data(), sum.size(), math::not_a_number);
    add(evaluate(state), sum);
  }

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

template <std::copy_constructible Statistics, std::copy_constructible K,
          std::copy_constructible State, std::copy_constructible Clamped = fully_observed>
exponential_family(Statistics, K, State, Clamped = {})
    -> exponential_family<Statistics, K, detail::plain_t<State>, Clamped>;

}  // namespace monro
