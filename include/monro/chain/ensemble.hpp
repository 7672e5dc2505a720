#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/parallel/spread.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace monro {

/// Persistent replicas of one `SweepKernel`. Each makes k sweeps a step, and the drift comes from
/// all of them. Replica i draws from `generator(seed, i)`. The replicas form up to `blocks` blocks
/// whose tallies are added in order, so the bits do not depend on the executor or its threads. No
/// more threads or processes than blocks have work.
template <std::move_constructible K, Executor E = thread_executor>
class ensemble {
 public:
  using state_type = typename K::state_type;
  using tally_type = typename K::tally_type;

  ensemble(K kernel, std::vector<state_type> states, std::uint64_t seed = 0, E executor = E{},
           std::size_t blocks = default_blocks)
      : kernel_(std::move(kernel)),
        states_(std::move(states)),
        empty_(kernel_.empty_tally()),
        tallies_(std::min(states_.size(), blocks), {empty_}),
        executor_(std::move(executor)) {
    detail::require(!states_.empty(), "an ensemble needs at least one replica");
    detail::require(blocks > 0, "an ensemble needs at least one block");
    streams_.reserve(size());
    for (std::size_t i = 0; i < size(); ++i) streams_.emplace_back(seed, i);
  }

  ensemble(K kernel, const state_type& x0, std::size_t replicas, std::uint64_t seed = 0,
           E executor = E{}, std::size_t blocks = default_blocks)
      : ensemble(std::move(kernel), std::vector<state_type>(replicas, x0), seed,
                 std::move(executor), blocks) {}

  template <Parameter Theta>
  void average(const Theta& theta, std::uint64_t k, Theta& drift) {
    average(theta, k, drift, nullptr);
  }

  /// The same, and shows `visit` the drift of each block of replicas alone, in order.
  template <Parameter Theta, class Visit>
  requires std::invocable<Visit&, const Theta&> || std::same_as<Visit, std::nullptr_t>
  void average(const Theta& theta, std::uint64_t k, Theta& drift, [[maybe_unused]] Visit visit) {
    static_assert(SweepKernel<K, Theta>,
                  "a SweepKernel needs prepare(theta), a const empty_tally(), a const "
                  "sweep(x, rng, tally), tally += tally, and finish(tally, count, drift)");
    if constexpr (SweepKernel<K, Theta>) {
      scattered_ = SpreadingExecutor<E>;
      kernel_.prepare(theta);
      detail::run_and_share(
          executor_, tallies_.size(), [this, k](std::size_t block) { run_block(block, k); },
          [this](auto& archive, std::size_t block) { archive(tallies_[block].tally); },
          detail::sweeps_use_threads(kernel_));
      if constexpr (std::invocable<Visit&, const Theta&>) {
        for (std::size_t block = 0; block < tallies_.size(); ++block) {
          tally_type own = tallies_[block].tally;
          kernel_.finish(own, k * (first_of(block + 1) - first_of(block)), drift);
          visit(std::as_const(drift));
        }
      }
      tally_type& total = tallies_[0].tally;
      for (std::size_t block = 1; block < tallies_.size(); ++block) total += tallies_[block].tally;
      kernel_.finish(total, k * size(), drift);
    }
  }

  /// On a `SpreadingExecutor` each process moves only its own replicas. This brings the others up
  /// to date, and every process must call it before any reads a state or saves the ensemble.
  void gather() {
    if constexpr (SpreadingExecutor<E>) {
      const auto replicas = [this](auto& archive, std::size_t block) {
        for (std::size_t i = first_of(block); i < first_of(block + 1); ++i) {
          archive(states_[i], streams_[i]);
        }
      };
      executor_.spread(
          tallies_.size(), [](std::size_t, std::size_t) {}, replicas);
      scattered_ = false;
    }
  }

  [[nodiscard]] std::size_t size() const { return states_.size(); }
  [[nodiscard]] const E& executor() const { return executor_; }
  [[nodiscard]] const K& kernel() const { return kernel_; }
  [[nodiscard]] K& kernel() { return kernel_; }
  [[nodiscard]] const state_type& state(std::size_t i) const {
    require_gathered();
    return states_.at(i);
  }
  [[nodiscard]] state_type& state(std::size_t i) {
    require_gathered();
    return states_.at(i);
  }

  /// Loads into an ensemble that was constructed with the same arguments.
  template <class Archive>
  void serialize(Archive& archive) {
    require_gathered();
    detail::archive_same(archive, size(), "replicas");
    for (auto& x : states_) {
      detail::archive_value(archive, x);
      detail::require(detail::is_state_of(kernel_, x), "a saved replica belongs to another model");
    }
    for (auto& stream : streams_) archive(stream);
    detail::archive_if_stateful(archive, kernel_);
  }

 private:
  static constexpr std::size_t default_blocks = 64;

  // Apart, so that two threads never write to one cache line.
  struct alignas(128) block_tally {
    tally_type tally;
  };

  [[nodiscard]] std::size_t first_of(std::size_t block) const {
    return block * size() / tallies_.size();
  }

  void require_gathered() const {
    detail::require(!scattered_, "the replicas are spread over processes: all must call gather()");
  }

  void run_block(std::size_t block, std::uint64_t k) {
    const K& kernel = kernel_;
    tally_type tally = std::move(tallies_[block].tally);
    tally = empty_;
    const std::size_t end = first_of(block + 1);
    for (std::size_t i = first_of(block); i < end; ++i) {
      generator rng = streams_[i];
      if constexpr (requires { kernel.sweep(states_[i], rng, tally, k); }) {
        kernel.sweep(states_[i], rng, tally, k);
      } else {
        for (std::uint64_t move = 0; move < k; ++move) kernel.sweep(states_[i], rng, tally);
      }
      streams_[i] = rng;
    }
    tallies_[block].tally = std::move(tally);
  }

  K kernel_;
  std::vector<state_type> states_;
  std::vector<generator> streams_;
  tally_type empty_;
  std::vector<block_tally> tallies_;
  E executor_;
  bool scattered_ = false;
};

}  // namespace monro
