#pragma once

#include <monro/core/concepts.hpp>
#include <monro/kernel/iid.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/parallel/spread.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace monro {

/// A `Chain` of replicas that can be compared: `chain.average(theta, k, drift, visit)` also calls
/// `visit(own)` with the drift of each replica, or of each fixed group of them, in a fixed order.
template <class C, class Theta>
concept ReplicatedChain = Chain<C, Theta> && requires(C& chain, const Theta& theta, std::uint64_t k,
                                                      Theta& drift, void (*visit)(const Theta&)) {
  chain.average(theta, k, drift, visit);
};

namespace detail::root {

using Eigen::Index;
using Eigen::VectorXd;
using math::array;

template <Coefficients From, Coefficients To>
void copy_values(const From& from, To& to) {
  require(dimension(from) == dimension(to), "the drift has ", dimension(from),
          " components and theta has ", dimension(to));
  std::ranges::transform(coefficients(from), coefficients(to).begin(),
                         [](auto value) { return static_cast<scalar_t<To>>(value); });
}

template <class K>
inline constexpr bool is_iid = false;
template <class N>
inline constexpr bool is_iid<iid<N>> = true;

/// The most copies that share the moves of a step, and so the most threads that have work.
inline constexpr std::size_t most_forks = 64;

/// A chain with its types erased, so that the solver is compiled once for all of them.
class any_chain {
 public:
  virtual ~any_chain() = default;
  /// The mean of f over k moves. If `replicas` is given, the drifts of the chain's own replicas or
  /// of its forks are appended to it.
  virtual void average(const VectorXd& theta, std::uint64_t k, VectorXd& drift,
                       std::vector<double>* replicas) = 0;
  /// A copy of the chain as it stands, or as it was given. Null if it cannot be copied.
  [[nodiscard]] virtual std::unique_ptr<any_chain> copy(bool as_given) const = 0;
  /// Goes back to the state in which the chain was given, if it can be copied.
  virtual void restart() = 0;
  /// Shares later steps among this many copies on streams of their own, if it can be replicated.
  virtual void fork(std::size_t count) = 0;
  /// Whether its type shows that its draws are independent.
  [[nodiscard]] virtual bool independent() const = 0;
};

template <class C, Parameter Theta, Executor E>
class erased_chain final : public any_chain {
 public:
  erased_chain(C& chain, const Theta& shape, E executor)
      : given_(&chain), theta_(shape), drift_(shape), executor_(std::move(executor)) {
    if constexpr (copyable) initial_ = std::make_unique<C>(std::as_const(chain));
  }

  void average(const VectorXd& theta, std::uint64_t k, VectorXd& drift,
               std::vector<double>* replicas) override {
    copy_values(theta, theta_);
    const auto keep = [replicas](const Theta& own) {
      const auto values = coefficients(own);
      if (replicas != nullptr) replicas->insert(replicas->end(), values.begin(), values.end());
    };
    if constexpr (ReplicatedChain<C, Theta>) {
      first().average(std::as_const(theta_), k, drift_, keep);
    } else if (forks_.empty() || k <= forks_.size()) {
      first().average(std::as_const(theta_), k, drift_);
    } else {
      return average_forks(k, drift, keep);
    }
    copy_values(drift_, drift);
  }

  [[nodiscard]] std::unique_ptr<any_chain> copy([[maybe_unused]] bool as_given) const override {
    if constexpr (copyable) {
      return std::unique_ptr<any_chain>(new erased_chain(
          std::make_unique<C>(std::as_const(as_given ? *initial_ : first())), theta_, executor_));
    } else {
      return nullptr;
    }
  }

  void restart() override {
    if constexpr (copyable) own_ = std::make_unique<C>(std::as_const(*initial_));
    forks_.clear();
  }

  void fork([[maybe_unused]] std::size_t count) override {
    if constexpr (forkable) {
      // A chain that has left its stream alone draws from elsewhere, which copies would share.
      if (first().stream() == initial_->stream()) return;
      forks_.resize(std::min(forks_.size(), count - 1));
      while (forks_.size() + 1 < count) add_fork().stream() = generator(first().stream()());
    }
  }

  [[nodiscard]] bool independent() const override {
    return requires { requires is_iid<typename C::kernel_type>; }
    || requires { requires is_iid<typename C::chain_type::kernel_type>; };
  }

  template <class Archive>
  void serialize(Archive& archive) {
    if constexpr (requires { given_->gather(); }) {
      given_->gather();
      if (own_) own_->gather();
    }
    archive(*given_);
    if constexpr (copyable) {
      bool restarted = own_ != nullptr;
      std::uint64_t count = forks_.size();
      archive(restarted, count);
      require_sound(count < (forkable ? most_forks : 1), "the number of forks");
      if (!restarted) own_.reset();
      if (restarted && !own_) restart();
      if (restarted) archive(*own_);
      forks_.resize(std::min<std::size_t>(forks_.size(), count));
      while (forks_.size() < count) add_fork();
      for (const auto& each : forks_) archive(each->chain);
    }
  }

 private:
  static constexpr bool copyable = std::copy_constructible<C>;
  /// A field that changes itself may hold a generator, whose numbers every copy would repeat.
  static constexpr bool stateful_field = requires {
    requires !Field<const typename C::field_type, Theta, typename C::state_type>;
  };
  static constexpr bool forkable =
      copyable && !stateful_field && !ReplicatedChain<C, Theta> && requires(C & chain) {
    chain.stream() = generator();
  };

  // Apart, so that two threads never write to one cache line.
  struct alignas(128) forked {
    C chain;
    Theta drift;
  };

  erased_chain(std::unique_ptr<C> chain, const Theta& shape, E executor)
      : own_(std::move(chain)), theta_(shape), drift_(shape), executor_(std::move(executor)) {}

  [[nodiscard]] C& first() const { return own_ ? *own_ : *given_; }

  C& add_fork() { return forks_.emplace_back(new forked{std::as_const(first()), drift_})->chain; }

  template <class Keep>
  void average_forks(std::uint64_t k, VectorXd& drift, Keep keep) {
    const std::uint64_t count = forks_.size() + 1;
    const auto share = [&](std::size_t i) { return k / count + (i < k % count ? 1 : 0); };
    const auto chain_of = [&](std::size_t i) -> C& {
      return i > 0 ? forks_[i - 1]->chain : first();
    };
    const auto drift_of = [&](std::size_t i) -> Theta& {
      return i > 0 ? forks_[i - 1]->drift : drift_;
    };
    const auto run = [&](std::size_t i) {
      chain_of(i).average(std::as_const(theta_), share(i), drift_of(i));
    };
    // Any process may have any fork in the next step, so they share its state as well.
    const auto results = [&]([[maybe_unused]] auto& archive, [[maybe_unused]] std::size_t i) {
      if constexpr (forkable) archive(chain_of(i), drift_of(i));
    };
    run_and_share(executor_, count, run, results);
    std::ranges::fill(coefficients(drift), 0);
    for (std::size_t i = 0; i < count; ++i) {
      const Theta& own = drift_of(i);
      const double weight = static_cast<double>(share(i)) / static_cast<double>(k);
      require(dimension(own) == dimension(drift), "the drift has ", dimension(own),
              " components and theta has ", dimension(drift));
      for (Index j = 0; const double value : coefficients(own)) drift[j++] += weight * value;
      keep(own);
    }
  }

  C* given_ = nullptr;
  std::unique_ptr<C> own_;  // in its place, after a restart
  std::unique_ptr<C> initial_;
  std::vector<std::unique_ptr<forked>> forks_;
  Theta theta_;
  Theta drift_;
  E executor_;
};

}  // namespace detail::root
}  // namespace monro
