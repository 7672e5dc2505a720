#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/deferred.hpp>
#include <monro/math/require.hpp>
#include <monro/models/pairwise/coupling_table.hpp>
#include <monro/models/pairwise/graph.hpp>
#include <monro/models/pairwise/packet_sweep.hpp>
#include <monro/models/pairwise/state_table.hpp>
#include <monro/parallel/spread.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace monro {

/// Chains of a pairwise model. Each packet of rows has its own stream.
struct pairwise_chains {
  state_table x;
  std::vector<generator> streams;

  pairwise_chains() = default;

  /// Chains that start at these rows. Their streams are named by draws from `rng`.
  pairwise_chains(state_table start, generator& rng) : x(std::move(start)) {
    const std::uint64_t seed = rng();
    for (std::size_t p = 0; p < x.packets(); ++p) streams.emplace_back(seed, p);
  }

  /// Chains that start at uniformly random states.
  pairwise_chains(const pairwise_graph& graph, std::size_t count, generator& rng)
      : pairwise_chains(state_table(count, graph.sites()), rng) {
    for (std::size_t i = 0; i < x.sites(); ++i) {
      std::generate_n(x.site(i), count, [&] { return std::uint8_t(rng.below(graph.states())); });
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "states", x);
    for (auto& stream : streams) archive(stream);
  }
};

/// The Gibbs sampler of a pairwise model, for many chains at once. It is exact for the couplings
/// rounded to a step of at most `resolution`, up to float arithmetic in each conditional law. The
/// result does not depend on the executor or its threads. The processes of a `SpreadingExecutor`
/// share the packets of a sweep, after which each has all the chains.
template <Executor E = thread_executor>
class pairwise_gibbs {
  using Theta = detail::deferred_t<Eigen::VectorXf, E>;

 public:
  explicit pairwise_gibbs(pairwise_graph graph, E executor = E{}, double resolution = 1.0 / 128)
      : graph_(std::move(graph)), executor_(std::move(executor)), resolution_(resolution) {
    detail::require_positive("the resolution", resolution);
  }

  [[nodiscard]] const pairwise_graph& graph() const { return graph_; }
  [[nodiscard]] const E& executor() const { return executor_; }

  void prepare(const Theta& theta) {
    graph_.require_parameters(theta.size());
    const auto fields = graph_.fields_of(theta);
    detail::require(fields.allFinite(), "the fields are not finite");
    fields_ = fields.rowwise() - fields.row(0);
    table_.narrow();
    table_.build(graph_, theta, resolution_, executor_);
  }

  /// Makes k sweeps, each of the sites in order. With `seen`, a table of the chains' shape, only
  /// the cells that it has as missing are drawn.
  void sweep(pairwise_chains& chains, std::uint64_t k = 1,
             const state_table* seen = nullptr) const {
    state_table& x = chains.x;
    detail::require(fields_.size() > 0, "prepare(theta) must come before the first sweep");
    x.validate(graph_.sites(), graph_.states());
    detail::require(chains.streams.size() == x.packets(), "each packet of chains needs a stream");
    if (seen != nullptr) {
      seen->validate(graph_.sites(), graph_.states(), true);
      detail::require(seen->rows() == x.rows(), seen->rows(), " rows cannot clamp ", x.rows());
    }
    if constexpr (SpreadingExecutor<E>) {
      if (x.packets() == 0) return;
      executor_.spread(
          x.packets(),
          [&](std::size_t first, std::size_t end) { sweep_packets(chains, first, end, k, seen); },
          [&](auto& archive, std::size_t p) { archive_packet(archive, chains, p); });
    } else {
      sweep_packets(chains, 0, x.packets(), k, seen);
    }
  }

 private:
  // Enough chains to pay for bringing a block's rows into the cache.
  static constexpr std::size_t packets_a_task = 16;

  void sweep_packets(pairwise_chains& chains, std::size_t first, std::size_t end, std::uint64_t k,
                     const state_table* seen) const {
    state_table& x = chains.x;
    const std::size_t count = end - first;
    const std::size_t tasks = (count + packets_a_task - 1) / packets_a_task;
    executor_(tasks, [&](std::size_t task) {
      detail::pairwise::packet_sweep update(table_, fields_.data(), graph_.states(), x.stride());
      const std::size_t from = first + task * count / tasks;
      const std::size_t to = first + (task + 1) * count / tasks;
      for (std::uint64_t move = 0; move < k; ++move) {
        for (const auto& block : table_.blocks()) {
          for (std::size_t p = from; p < to; ++p) {
            const std::size_t row = p * state_table::packet;
            update(block, x.site(0) + row, seen ? seen->site(0) + row : nullptr, chains.streams[p]);
          }
        }
      }
    });
  }

  template <class Archive>
  static void archive_packet(Archive& archive, pairwise_chains& chains, std::size_t p) {
    archive(chains.streams[p]);
    std::array<std::uint8_t, state_table::packet> states{};
    for (std::size_t i = 0; i < chains.x.sites(); ++i) {
      std::uint8_t* const cells = chains.x.site(i) + p * state_table::packet;
      std::copy_n(cells, states.size(), states.begin());
      archive(states);
      std::copy(states.begin(), states.end(), cells);
    }
  }

  pairwise_graph graph_;
  E executor_;
  double resolution_;
  detail::deferred_t<Eigen::MatrixXf, E> fields_;
  detail::pairwise::coupling_table<Theta> table_;
};

}  // namespace monro
