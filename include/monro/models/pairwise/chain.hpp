#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/deferred.hpp>
#include <monro/math/require.hpp>
#include <monro/models/pairwise/centring.hpp>
#include <monro/models/pairwise/counts.hpp>
#include <monro/models/pairwise/gibbs.hpp>
#include <monro/models/pairwise/objective.hpp>
#include <monro/models/pairwise/state_table.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace monro {

/// Persistent chains of a pairwise model, as a `Chain` for the driver. Its drift is the gradient of
/// the objective for each unit of weight, in the centred parametrisation. It counts the states
/// after the k-th sweep only, since counting costs half a sweep and adds little in between.
template <Executor E = thread_executor>
class pairwise_chain {
  using Objective = detail::deferred_t<pairwise_objective, E>;
  using Theta = typename Objective::parameter_type;
  using Matrix = typename Objective::matrix_type;

 public:
  /// Keeps a reference to the objective.
  pairwise_chain(const pairwise_objective& objective, std::size_t count, std::uint64_t seed = 0,
                 E executor = E{})
      : objective_(&objective), gibbs_(objective_->graph(), std::move(executor)), rng_(seed) {
    detail::require(count >= 1 && count <= 1 << 24, "there must be from 1 to 2^24 chains, not ",
                    count);
    const pairwise_data& data = objective_->data();
    free_ = pairwise_chains(objective_->graph(), count, rng_);
    clamped_ = pairwise_chains(data.filled(data.incomplete().rows, rng_, true), rng_);
  }
  pairwise_chain(pairwise_objective&&, std::size_t, std::uint64_t = 0, E = E{}) = delete;

  void average(const Theta& theta, std::uint64_t k, Theta& drift) {
    const pairwise_graph& graph = objective_->graph();
    gibbs_.prepare(theta);
    renew(k);
    gibbs_.sweep(free_, k);
    gibbs_.sweep(clamped_, k, &objective_->data().incomplete().rows);

    const detail::pairwise::frequencies model(free_.x, graph.states());
    const auto completed = objective_->count(clamped_.x);
    const float ridge = objective_->ridge();
    const Matrix g = objective_->sites(completed) - model.sites() - ridge * graph.fields_of(theta);
    detail::pairwise::centred_step(graph, g, objective_->centre(), drift, gibbs_.executor(),
                                   [&](std::size_t e, auto block) {
                                     std::array<float, pairwise_graph::max_cells> seen;
                                     model.pair(graph.edges()[e], seen.data());
                                     objective_->pair(completed, e, block);
                                     block -= Matrix::Map(seen.data(), block.rows(), block.cols());
                                     if (ridge > 0) block -= ridge * graph.couplings_of(theta, e);
                                   });
  }

  [[nodiscard]] const state_table& states() const { return free_.x; }
  /// The sweeps of all the chains for each unit of k, with those of new chains spread evenly.
  [[nodiscard]] std::uint64_t replicas() const {
    return free_.x.rows() + free_.x.rows() * burn_in / renewal_period + clamped_.x.rows();
  }
  /// The sampler, for other chains to share. Each step prepares it anew.
  [[nodiscard]] pairwise_gibbs<E>& sampler() { return gibbs_; }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "rng free clamped steps", rng_, free_, clamped_, steps_);
  }

 private:
  // Both in steps. Renewal then costs a 32nd of the sweeps.
  static constexpr std::uint64_t renewal_period = 1024;
  static constexpr std::uint64_t burn_in = 32;

  // Trained chains can miss a mode that the model has grown elsewhere. So each packet in turn makes
  // way for new chains from uniform starts, which find it.
  void renew(std::uint64_t k) {
    const std::uint64_t packets = free_.x.packets();
    const std::uint64_t before = steps_++ * packets / renewal_period;
    for (std::uint64_t turn = before; turn < steps_ * packets / renewal_period; ++turn) {
      const std::size_t first = turn % packets * state_table::packet;
      const std::size_t count = std::min(state_table::packet, free_.x.rows() - first);
      pairwise_chains fresh(objective_->graph(), count, rng_);
      gibbs_.sweep(fresh, burn_in * k);
      free_.x.copy_rows(first, fresh.x, 0, count);
    }
  }

  const Objective* objective_;
  pairwise_gibbs<E> gibbs_;
  generator rng_;
  pairwise_chains free_;
  pairwise_chains clamped_;  // one for each incomplete row
  std::uint64_t steps_ = 0;
};

}  // namespace monro
