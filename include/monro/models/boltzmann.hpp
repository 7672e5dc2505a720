#pragma once

#include <monro/core/averaged_robbins_monro.hpp>
#include <monro/core/hook_calls.hpp>
#include <monro/gain/constant_gain.hpp>
#include <monro/math/require.hpp>
#include <monro/models/boltzmann/escape.hpp>
#include <monro/models/boltzmann/form.hpp>
#include <monro/models/boltzmann/newton_chain.hpp>
#include <monro/models/pairwise/data.hpp>
#include <monro/models/pairwise/graph.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace monro {

/// Maximum likelihood with standard errors for a Boltzmann machine, an Ising model on any graph. It
/// needs the d × d information, so larger models are for `pairwise_solver`.
class boltzmann_solver {
 public:
  static constexpr Eigen::Index max_parameters = 5050;  ///< The complete graph on 100 sites.

  /// The rows have the states 0 and 1, and any may be missing at random.
  boltzmann_solver(pairwise_graph graph, state_table rows, const boltzmann_options& options = {})
      : graph_(std::move(graph)), data_(std::move(rows), 2), chain_(graph_, data_, options) {
    data_.require_shape(graph_);
    detail::require(spin_parameters(graph_) <= max_parameters, "standard errors are for up to ",
                    max_parameters, " parameters, not ", spin_parameters(graph_));
    detail::require_positive("the tolerance", options.tolerance);
    detail::require_non_negative("the ridge", options.ridge);
    const double usual = 100 * data_.weight() / (options.tolerance * options.tolerance);
    moves_ = options.max_sweeps.value_or(std::uint64_t(std::clamp(usual, 5e7, 1e18))) /
             detail::boltzmann::survey::chains;
    if (options.ridge == 0) escape_ = detail::boltzmann::escape_by_absence(graph_, data_);
    run_.theta = independent_sites();
  }
  boltzmann_solver(const boltzmann_solver&) = delete;
  boltzmann_solver& operator=(const boltzmann_solver&) = delete;

  /// Goes on to the end, or until a hook stops it. The hooks' `k` counts the sweeps of one chain.
  template <Watcher<Eigen::VectorXd>... Hooks>
  boltzmann_fit run(Hooks&&... hooks) {
    if (escape_.size() > 0) {
      return {
          .status = status::no_finite_estimate, .theta = run_.theta, .escape_direction = escape_};
    }
    if (run_.steps == 0) (detail::start(hooks, run_.theta), ...);
    std::optional<status> verdict;
    const auto length = [this](std::uint64_t, const Eigen::VectorXd&) { return chain_.length(); };
    const auto ends = [&](const step<Eigen::VectorXd>& taken) {
      verdict = detail::watch(taken, hooks...);
      return verdict || is_over();
    };
    if (!is_over()) {
      const budget limits{.steps = unlimited, .moves = moves_ - std::min(moves_, run_.moves)};
      run_ = averaged_robbins_monro(run_, chain_, constant_gain{1}, length, limits, ends);
    }
    boltzmann_fit fit = chain_.findings();
    fit.theta = run_.theta;
    if (run_.status == status::diverged) fit.status = status::diverged;
    if (verdict && !is_over()) fit.status = *verdict;
    return fit;
  }

  /// Loads into a solver that was constructed with the same arguments, but for threads and budget.
  template <class Archive>
  void serialize(Archive& archive) {
    archive(chain_, run_);
  }

 private:
  [[nodiscard]] bool is_over() const {
    const status found = chain_.findings().status;
    return found == status::converged || found == status::no_finite_estimate;
  }

  [[nodiscard]] Eigen::VectorXd independent_sites() const {
    Eigen::VectorXd theta = Eigen::VectorXd::Zero(spin_parameters(graph_));
    const state_table& x = data_.rows();
    for (std::size_t i = 0; i < x.sites(); ++i) {
      const auto count = [&](int a) {
        return double(std::count(x.site(i), x.site(i) + x.rows(), a));
      };
      theta.data()[i] = std::log((count(1) + 0.5) / (count(0) + 0.5)) / 2;
    }
    return theta;
  }

  pairwise_graph graph_;
  pairwise_data data_;
  detail::boltzmann::newton_chain chain_;
  std::uint64_t moves_ = 0;
  Eigen::VectorXd escape_;
  result<Eigen::VectorXd> run_;
};

/// Runs a `boltzmann_solver`.
template <Watcher<Eigen::VectorXd>... Hooks>
boltzmann_fit fit_boltzmann(pairwise_graph graph, state_table rows,
                            const boltzmann_options& options = {}, Hooks&&... hooks) {
  return boltzmann_solver(std::move(graph), std::move(rows), options).run(hooks...);
}

}  // namespace monro
