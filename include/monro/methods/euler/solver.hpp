#pragma once

#include <monro/core/concepts.hpp>
#include <monro/methods/euler/monte_carlo.hpp>
#include <monro/methods/euler/sampler.hpp>
#include <monro/methods/euler/sde.hpp>
#include <monro/methods/euler/tolerance.hpp>
#include <monro/parallel/thread_executor.hpp>

#include <concepts>
#include <utility>

namespace monro {

template <class T>
concept EulerOptions = std::same_as<T, euler_options> || std::same_as<T, tolerance_options>;

/// `euler_monte_carlo` or `euler_to_tolerance`, by the type of the options, as a run that can be
/// stopped, saved and resumed.
template <Sde Model, std::move_constructible Payoffs, EulerOptions Options,
          Executor E = thread_executor>
class euler_solver {
 public:
  euler_solver(Model model, Payoffs payoffs, const Options& options, E executor = E{})
      : model_(std::move(model)),
        payoffs_(std::move(payoffs)),
        options_(options),
        executor_(std::move(executor)) {}

  /// Goes on to the end, or until `progress` stops it.
  auto run(const euler_callback& progress = nullptr) {
    return detail::run_euler(model_, payoffs_, options_, executor_, progress, record_);
  }

  /// Loads into a solver that was constructed with the same arguments, but for the executor.
  template <class Archive>
  void serialize(Archive& archive) {
    archive(record_);
  }

 private:
  Model model_;
  Payoffs payoffs_;
  Options options_;
  E executor_;
  detail::euler_record record_;
};

}  // namespace monro
