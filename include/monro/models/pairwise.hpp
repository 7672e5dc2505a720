#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/hook.hpp>
#include <monro/length/fixed_length.hpp>  // for a user's own run of the chain
#include <monro/math/archive.hpp>
#include <monro/math/deferred.hpp>
#include <monro/math/require.hpp>
#include <monro/models/pairwise/chain.hpp>
#include <monro/models/pairwise/memory.hpp>
#include <monro/models/pairwise/method.hpp>
#include <monro/models/pairwise/options.hpp>
#include <monro/models/pairwise/scores.hpp>
#include <monro/models/pairwise/weights.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/solver/allowance.hpp>
#include <monro/solver/field_archive.hpp>
#include <monro/solver/solver.hpp>

#include <Eigen/Core>

#include <cstddef>
#include <utility>

namespace monro {

/// Fits a pairwise model with up to many millions of parameters, with no gain or k to choose. It
/// trains on persistent chains, and checks the averaged θ on new ones.
template <Executor E = thread_executor>
class basic_pairwise_solver {
  using Theta = detail::deferred_t<Eigen::VectorXf, E>;
  using Solver = solver<detail::pairwise::method<E>>;

 public:
  /// Those that are trained.
  static constexpr std::size_t chains = detail::pairwise::trained_chains;

  basic_pairwise_solver(pairwise_graph graph, pairwise_data data, pairwise_options options = {})
      : basic_pairwise_solver(allowance_for(graph, options, E(options.threads)), graph, data,
                              options, E(options.threads)) {}

  /// Runs on this executor, in place of `options.threads`. Processes share the sweeps, and each
  /// holds the whole model.
  basic_pairwise_solver(pairwise_graph graph, pairwise_data data, pairwise_options options,
                        const E& executor)
      : basic_pairwise_solver(allowance_for(graph, options, executor), graph, data, options,
                              executor) {}
  basic_pairwise_solver(const basic_pairwise_solver&) = delete;
  basic_pairwise_solver& operator=(const basic_pairwise_solver&) = delete;

  /// Goes on to the end, or until a hook stops it. Observers see each step once. Stopping rules are
  /// also asked during a check, with the step before it.
  template <Watcher<Eigen::VectorXf>... Hooks>
  pairwise_fit run(Hooks&&... hooks) {
    return solver_.run(hooks...);
  }

  /// Loads into a solver that was constructed with the same arguments. The limits, `max_sweeps`,
  /// the tolerance and the executor may differ.
  template <class Archive>
  void serialize(Archive& archive) {
    const auto first = detail::archive_state(archive, [this](saving::field_archive& fields) {
      detail::archive_same(fields, objective_.graph().parameters(), "parameters");
      solver_.serialize(fields);
    });
    if (!first) return;
    auto old = solver_.method().load_version_1(archive, *first);
    solver_.resume_at(std::move(old.theta), old.steps, old.moves,
                      old.moves * solver_.method().replicas());
  }

 private:
  // The allowance is made first, so that its clock sees the counting of the data.
  basic_pairwise_solver(allowance left, pairwise_graph& graph, pairwise_data& data,
                        pairwise_options& options, const E& executor)
      : objective_(std::move(graph), std::move(data), options.penalty, executor),
        solver_(
            solver_from(options.start.size() > 0 ? std::move(options.start) : objective_.start(),
                        std::move(left), options, executor)) {}

  static allowance allowance_for(const pairwise_graph& graph, const pairwise_options& options,
                                 const E& executor) {
    detail::require_positive("the tolerance", options.tolerance);
    if (options.start.size() > 0) graph.require_parameters(options.start.size());
    detail::require(all_finite(options.start), "component ", first_non_finite(options.start),
                    " of the starting theta is not finite");
    require_pairwise_memory(graph.sites(), graph.edges().size(), graph.states(), options.max_bytes);
    return {{options.max_moves, options.max_seconds}, executor};
  }

  [[nodiscard]] Solver solver_from(const Theta& start, allowance left,
                                   const pairwise_options& options, const E& executor) const {
    return {start, std::move(left), objective_, start, options, executor};
  }

  detail::deferred_t<pairwise_objective, E> objective_;
  Solver solver_;
};

using pairwise_solver = basic_pairwise_solver<>;

/// Runs a `basic_pairwise_solver` on this executor.
template <Executor E, Watcher<Eigen::VectorXf>... Hooks>
pairwise_fit fit_pairwise(pairwise_graph graph, pairwise_data data, pairwise_options options,
                          const E& executor, Hooks&&... hooks) {
  return basic_pairwise_solver<E>(std::move(graph), std::move(data), std::move(options), executor)
      .run(hooks...);
}

/// The same on `options.threads`.
template <Watcher<Eigen::VectorXf>... Hooks>
pairwise_fit fit_pairwise(pairwise_graph graph, pairwise_data data, pairwise_options options = {},
                          Hooks&&... hooks) {
  const detail::deferred_t<thread_executor, Hooks...> executor(options.threads);
  return fit_pairwise(std::move(graph), std::move(data), std::move(options), executor, hooks...);
}

}  // namespace monro
