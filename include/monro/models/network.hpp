#pragma once

#include <monro/core/hook.hpp>
#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/elementary.hpp>
#include <monro/methods/maximum_likelihood.hpp>
#include <monro/models/network/degeneracy.hpp>
#include <monro/models/network/model.hpp>
#include <monro/models/network/simulate.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

/// Exponential random graph models of an undirected network.
namespace monro::network {

/// A `likelihood_solver` under a `degeneracy_watch`. The fit of a degenerate model ends
/// `not_mixing`, with no errors, even if its chains stayed sparse and agreed.
template <Term... Own>
class solver {
 public:
  explicit solver(model<Own...> fitted, const likelihood_options& options = {})
      : model_(counting_apart(std::move(fitted))), watch_(model_), solver_(model_, options) {}
  solver(const solver&) = delete;
  solver& operator=(const solver&) = delete;

  /// Goes on to the end, or until a hook stops it. A fit that is `stopped` is not judged yet.
  template <Watcher<Eigen::VectorXd>... Hooks>
  likelihood_fit run(Hooks&&... hooks) {
    likelihood_fit found = watch_.has_ended() ? solver_.so_far() : solver_.run(watch_, hooks...);
    degeneracy_.reset();
    if (found.status != status::stopped || watch_.has_ended())
      degeneracy_ = watch_.verdict(found.status, found.theta);
    if (!degeneracy_) return found;
    found.status = status::not_mixing;
    found.reason = "the model is degenerate: " + *degeneracy_;
    const auto withhold = [](auto& x) { std::fill_n(x.data(), x.size(), math::not_a_number); };
    withhold(found.standard_error);
    withhold(found.monte_carlo_error);
    withhold(found.covariance);
    return found;
  }

  /// The evidence that the model is degenerate where the last `run` ended, if there is any.
  [[nodiscard]] const std::optional<std::string>& degeneracy() const { return degeneracy_; }

  /// Loads into a solver that was constructed with the same arguments, but for the threads.
  template <class Archive>
  void serialize(Archive& archive) {
    saving::archive_fields(archive, "watch solver", watch_, solver_);
  }

 private:
  static model<Own...> counting_apart(model<Own...> fitted) {
    fitted.reset_runaways();
    return fitted;
  }

  model<Own...> model_;
  degeneracy_watch<Own...> watch_;
  likelihood_solver<model<Own...>> solver_;
  std::optional<std::string> degeneracy_;
};

/// Runs a `network::solver`.
template <Term... Own, Watcher<Eigen::VectorXd>... Hooks>
likelihood_fit fit(model<Own...> fitted, const likelihood_options& options = {}, Hooks&&... hooks) {
  return solver<Own...>(std::move(fitted), options).run(hooks...);
}

}  // namespace monro::network
