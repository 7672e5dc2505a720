#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/hook.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/require.hpp>
#include <monro/models/boltzmann/escape.hpp>
#include <monro/models/boltzmann/form.hpp>
#include <monro/models/boltzmann/method.hpp>
#include <monro/models/boltzmann/options.hpp>
#include <monro/models/pairwise/data.hpp>
#include <monro/models/pairwise/graph.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/solver/allowance.hpp>
#include <monro/solver/field_archive.hpp>
#include <monro/solver/solver.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace monro {

/// Maximum likelihood with standard errors for a Boltzmann machine, an Ising model on any graph. It
/// needs the d × d information, so larger models are for `pairwise_solver`.
template <Executor E>
class basic_boltzmann_solver {
 public:
  static constexpr Eigen::Index max_parameters = 5050;  ///< The complete graph on 100 sites.
  /// Whether the graph has no more. If it has, see `pairwise_options_for`.
  static bool takes(const pairwise_graph& graph) {
    return spin_parameters(graph) <= max_parameters;
  }

  /// The rows have the states 0 and 1, and any may be missing at random.
  basic_boltzmann_solver(pairwise_graph graph, state_table rows,
                         const boltzmann_options& options = {})
      : basic_boltzmann_solver(std::move(graph), std::move(rows), options, E(options.threads)) {}

  /// The chains run on this executor, in place of `options.threads`. Processes do not share them.
  basic_boltzmann_solver(pairwise_graph graph, state_table rows, const boltzmann_options& options,
                         const E& executor)
      : graph_(std::move(graph)),
        data_(checked(pairwise_data(std::move(rows), 2), options)),
        solver_(independent_sites(), allowance(limits_of(options), executor), graph_, data_,
                options, executor) {}

  /// Goes on to the end, or until a hook stops it. The hooks' `k` counts the sweeps of one chain.
  template <Watcher<Eigen::VectorXd>... Hooks>
  boltzmann_fit run(Hooks&&... hooks) {
    return solver_.run(hooks...);
  }

  /// Loads into a solver that was constructed with the same arguments; the limits, the tolerance
  /// and the executor may differ.
  template <class Archive>
  void serialize(Archive& archive) {
    const auto first_word = detail::archive_state(archive, [this](saving::field_archive& fields) {
      detail::archive_same(fields, spin_parameters(graph_), "parameters");
      solver_.serialize(fields);
    });
    if (!first_word) return;
    const auto saved = solver_.method().read_version_1(archive, *first_word);
    solver_.resume_at(saved.theta, saved.steps, saved.moves,
                      saved.moves * detail::boltzmann::survey_chains);
  }

 private:
  [[nodiscard]] pairwise_data checked(pairwise_data data, const boltzmann_options& options) const {
    data.require_shape(graph_);
    detail::require(takes(graph_), "standard errors are for up to ", max_parameters,
                    " parameters, not ", spin_parameters(graph_));
    detail::require_positive("the tolerance", options.tolerance);
    detail::require_non_negative("the ridge", options.ridge);
    return data;
  }

  // Independent draws would meet the tolerance in rows/tolerance².
  [[nodiscard]] limits limits_of(const boltzmann_options& options) const {
    constexpr double sweeps_a_draw = 100, fewest = 5e7, most = 1e18;
    const double usual = sweeps_a_draw * data_.weight() / (options.tolerance * options.tolerance);
    const auto by_default = static_cast<std::uint64_t>(std::clamp(usual, fewest, most));
    return {options.max_moves.value_or(options.max_sweeps.value_or(by_default)),
            options.max_seconds};
  }

  [[nodiscard]] Eigen::VectorXd independent_sites() const {
    constexpr double jeffreys_count = 0.5;
    math::array theta(spin_parameters(graph_));
    const state_table& x = data_.rows();
    for (std::size_t i = 0; i < x.sites(); ++i) {
      const auto count = [&](int a) {
        return double(std::count(x.site(i), x.site(i) + x.rows(), a)) + jeffreys_count;
      };
      theta.data()[i] = std::log(count(1) / count(0)) / 2;
    }
    return theta.vector();
  }

  pairwise_graph graph_;
  pairwise_data data_;
  solver<detail::boltzmann::method<E>> solver_;
};

using boltzmann_solver = basic_boltzmann_solver<thread_executor>;

/// Runs a `basic_boltzmann_solver`.
template <TrailingExecutor<Eigen::VectorXd> E, Watcher<Eigen::VectorXd>... Hooks>
boltzmann_fit fit_boltzmann(pairwise_graph graph, state_table rows,
                            const boltzmann_options& options, const E& executor, Hooks&&... hooks) {
  return basic_boltzmann_solver<E>(std::move(graph), std::move(rows), options, executor)
      .run(hooks...);
}

/// The same on `options.threads`.
template <Watcher<Eigen::VectorXd>... Hooks>
boltzmann_fit fit_boltzmann(pairwise_graph graph, state_table rows,
                            const boltzmann_options& options = {}, Hooks&&... hooks) {
  return fit_boltzmann(std::move(graph), std::move(rows), options, thread_executor(options.threads),
                       hooks...);
}

}  // namespace monro
