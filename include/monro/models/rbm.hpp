#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/hook.hpp>
#include <monro/length/fixed_length.hpp>  // for a user's own run of the chain
#include <monro/math/archive.hpp>
#include <monro/math/deferred.hpp>
#include <monro/models/rbm/chain.hpp>
#include <monro/models/rbm/first_machine.hpp>
#include <monro/models/rbm/fit.hpp>
#include <monro/models/rbm/method.hpp>
#include <monro/models/rbm/sample.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/solver/allowance.hpp>
#include <monro/solver/field_archive.hpp>
#include <monro/solver/solver.hpp>

#include <cstddef>
#include <utility>

namespace monro {

/// Fits a binary restricted Boltzmann machine by stochastic maximum likelihood, with no tuning. It
/// trains in stages, and assesses the average of each: its log-likelihood, and whether fresh chains
/// agree with chains from the data. `rbm_fit::status` says what it promises.
template <Executor E = thread_executor>
class basic_rbm_solver {
  using Solver = solver<detail::restricted::method<E>>;

 public:
  basic_rbm_solver(rbm_data data, std::size_t hidden, const rbm_options& options = {})
      : basic_rbm_solver(std::move(data), hidden, options, E(options.threads)) {}

  /// Runs on this executor, in place of `options.threads`. It does not share work among processes.
  basic_rbm_solver(rbm_data data, std::size_t hidden, const rbm_options& options, const E& executor)
      : solver_(solver_for(data, hidden, detail::restricted::settled(options, data, hidden),
                           executor)) {}

  /// Goes on until the fit ends. If a hook asks to stop, it returns the best machine assessed so
  /// far with `status::stopped`, and the next call goes on with the bits of an unbroken run.
  template <Watcher<Eigen::VectorXf>... Hooks>
  rbm_fit run(Hooks&&... hooks) {
    return solver_.run(hooks...);
  }

  /// Loads into a solver that was constructed with the same arguments. The limits, `max_sweeps`,
  /// the tolerance and the executor may differ.
  template <class Archive>
  void serialize(Archive& archive) {
    const auto first = detail::archive_state(
        archive, [this](saving::field_archive& fields) { solver_.serialize(fields); });
    if (!first) return;
    auto old = solver_.method().load_version_1(archive, *first);
    solver_.resume_at(std::move(old.theta), old.steps, old.moves, old.moves * rbm_chain<E>::batch);
  }

 private:
  static Solver solver_for(rbm_data& data, std::size_t hidden, const rbm_options& options,
                           const E& executor) {
    allowance left({options.max_moves, options.max_seconds}, executor);
    const auto first =
        detail::restricted::first_machine<detail::deferred_t<rbm, E>>(data, hidden, options.seed);
    return {first.theta, std::move(left), std::move(data), first, options, executor};
  }

  Solver solver_;
};

using rbm_solver = basic_rbm_solver<>;

/// Runs a `basic_rbm_solver` on this executor.
template <Executor E, Watcher<Eigen::VectorXf>... Hooks>
rbm_fit fit_rbm(rbm_data data, std::size_t hidden, const rbm_options& options, const E& executor,
                Hooks&&... hooks) {
  return basic_rbm_solver<E>(std::move(data), hidden, options, executor).run(hooks...);
}

/// The same on `options.threads`.
template <Watcher<Eigen::VectorXf>... Hooks>
rbm_fit fit_rbm(rbm_data data, std::size_t hidden, const rbm_options& options = {},
                Hooks&&... hooks) {
  const detail::deferred_t<thread_executor, Hooks...> executor(options.threads);
  return fit_rbm(std::move(data), hidden, options, executor, hooks...);
}

}  // namespace monro
