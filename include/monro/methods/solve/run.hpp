#pragma once

#include <monro/math/archive.hpp>
#include <monro/methods/solve/field.hpp>
#include <monro/methods/solve/method.hpp>
#include <monro/methods/solve/options.hpp>
#include <monro/methods/solve/version_1.hpp>
#include <monro/solver/field_archive.hpp>
#include <monro/solver/solver.hpp>

#include <Eigen/Core>

#include <functional>
#include <optional>
#include <utility>

namespace monro::detail::root {

/// The user's hooks, as one stopping rule. It is empty if there are none.
using watcher = std::function<std::optional<status>(const step<VectorXd>&)>;

/// The solver with its problem, which shows the user's hooks θ in place of z. It does not depend on
/// the types of the chain or of θ, and is a template only so that it is compiled where it is used.
template <class M = method>
class run {
 public:
  /// `epsilon` is that of the type in which the chain receives θ. The chain must outlive the run.
  run(const VectorXd& start, any_chain& chain, double epsilon, solve_options options,
      const constraints& bounds, allowance left)
      : options_(std::move(options)),
        save_length_(bounds.save_length),
        source_(chain, start, bounds),
        solver_(source_.start().vector(), std::move(left), source_, options_, bounds, epsilon) {}

  [[nodiscard]] bool started() const { return source_.moves() > 0; }

  solution<VectorXd> go_on(const watcher& watch) {
    return solver_.run([&](const step<VectorXd>& taken) -> std::optional<status> {
      if (!watch) return std::nullopt;
      const VectorXd theta = source_.theta_at(taken.theta);
      const VectorXd drift = source_.with_fixed(taken.drift, 0).vector();
      return watch({taken.n, theta, drift, taken.gain, taken.k, taken.moves});
    });
  }

  /// Everything but the chain.
  void serialize(field_archive& archive) {
    archive_fields(archive, "field", source_);
    solver_.serialize(archive);
    if (save_length_) save_length_(archive);
  }

  /// Starts from where a state that was saved in version 1 had got to.
  void resume_from(const version_1& saved) {
    const VectorXd z = source_.clipped(source_.of_free(saved.theta)).vector();
    source_.count(saved.moves);
    solver_.resume_at(z, saved.steps, saved.moves, saved.moves);
    solver_.method().resume_from(z, saved.steps);
  }

 private:
  solve_options options_;
  std::function<void(field_archive&)> save_length_;
  field source_;
  solver<M> solver_;
};

}  // namespace monro::detail::root
