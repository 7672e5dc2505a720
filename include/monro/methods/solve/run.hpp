#pragma once

#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/field.hpp>
#include <monro/methods/solve/find_root.hpp>
#include <monro/methods/solve/method.hpp>
#include <monro/methods/solve/options.hpp>
#include <monro/methods/solve/version_1.hpp>
#include <monro/solver/solver.hpp>

#include <Eigen/Core>

#include <functional>
#include <memory>
#include <optional>
#include <utility>

namespace monro::detail::root {

/// The solver with its problem, which shows the user's hooks θ in place of z.
class erased_run final : public any_run {
 public:
  erased_run(const VectorXd& start, any_chain& chain, double epsilon, solve_options options,
             const constraints& limits)
      : options_(std::move(options)),
        save_length_(limits.save_length),
        source_(chain, start, limits),
        solver_(source_.start(), options_.max_moves, source_, options_, limits, epsilon) {}

  [[nodiscard]] bool started() const override { return source_.moves() > 0; }

  solution<VectorXd> go_on(const watcher& watch) override {
    return solver_.run([&](const step<VectorXd>& taken) -> std::optional<status> {
      if (!watch) return std::nullopt;
      const VectorXd theta = source_.theta_at(taken.theta);
      const VectorXd drift = source_.with_fixed(taken.drift, VectorXd::Zero(theta.size()));
      return watch({taken.n, theta, drift, taken.gain, taken.k, taken.moves});
    });
  }

  void serialize(any_archive& archive) override {
    archive(source_, solver_);
    if (save_length_) save_length_(archive);
  }

  void load_version_1(any_archive& archive) override {
    const version_1 saved = read_version_1(archive, source_.whole_size());
    result<VectorXd>& position = solver_.position();
    position.theta = source_.clipped(source_.of_free(saved.theta));
    position.steps = saved.steps;
    source_.count(position.moves = saved.moves);
    solver_.method().resume_from(position.theta, saved.steps);
  }

 private:
  solve_options options_;
  std::function<void(any_archive&)> save_length_;
  field source_;
  solver<method> solver_;
};

// NOLINTNEXTLINE(misc-definitions-in-headers)
MONRO_SOLVE_LINKAGE std::unique_ptr<any_run> find_root(const VectorXd& start, any_chain& chain,
                                                       double epsilon, const solve_options& options,
                                                       const constraints& limits) {
  return std::make_unique<erased_run>(start, chain, epsilon, options, limits);
}

}  // namespace monro::detail::root
