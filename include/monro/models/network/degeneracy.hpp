#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>
#include <monro/models/network/first_guess.hpp>
#include <monro/models/network/model.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace monro::network {

/// Whether the complete graph alone is more likely than all graphs with the data's statistics
/// together. They number at most exp(pairs · entropy of the density). Chains that start sparse
/// would never find it, so they cannot tell.
template <Term... Own>
bool complete_graph_dominates(const model<Own...>& fitted, const Eigen::VectorXd& theta) {
  detail::ergm::require_parameters(fitted.terms(), theta.size());
  const graph& data = fitted.data().x;
  const auto pairs = static_cast<double>(fitted.pairs());
  const double density =
      (static_cast<double>(data.size()) + detail::ergm::half_a_count) / (pairs + 1);
  double lead = pairs * (density * std::log(density) + (1 - density) * std::log1p(-density));
  fitted.terms().for_each([&](std::size_t t, const auto& each) {
    lead += theta.data()[t] * (static_cast<double>(each.of_complete_graph(data.nodes())) -
                               static_cast<double>(each(data)));
  });
  return lead > 0;
}

/// A hook that ends a fit whose chains keep running away, and judges the fit afterwards. The model
/// must outlive it, and the fit must run on that model or a copy.
template <Term... Own>
class degeneracy_watch {
 public:
  /// The steps with a runaway that end a fit. A search that overshoots comes back in fewer.
  static constexpr int most_runaway_steps = 10;
  /// From this k the chains are too slow to wait for where the answer would be refused.
  static constexpr std::uint64_t slow_length = 1024;

  explicit degeneracy_watch(const model<Own...>& watched)
      : model_(watched), runaways_(watched.runaways()) {}
  explicit degeneracy_watch(model<Own...>&&) = delete;

  void observe(const step<Eigen::VectorXd>& taken) {
    const bool ran_away = model_.runaways() > runaways_;
    runaways_ = model_.runaways();
    runaway_steps_ += ran_away && runaway_steps_ < most_runaway_steps ? 1 : 0;
    // A step of gain 1 forgets the past; the later ones are averaged into the estimate.
    in_estimate_ = ran_away || (in_estimate_ && taken.gain < 1);
    if (!has_ended() && taken.k >= slow_length && !model_.is_small() &&
        complete_graph_dominates(model_, taken.theta)) {
      runaway_steps_ = outweighed;
    }
  }

  [[nodiscard]] bool has_ended() const { return runaway_steps_ >= most_runaway_steps; }
  [[nodiscard]] std::optional<status> stop(const step<Eigen::VectorXd>& /*taken*/) const {
    return has_ended() ? std::optional(status::not_mixing) : std::nullopt;
  }

  /// The evidence that the model is degenerate where the fit ended, if there is any.
  [[nodiscard]] std::optional<std::string> verdict(status outcome,
                                                   const Eigen::VectorXd& theta) const {
    if (outcome == status::no_finite_estimate) return std::nullopt;
    if (in_estimate_ || runaway_steps_ == most_runaway_steps) {
      return detail::message("simulated graphs ran away to more than ", model_.most_edges(),
                             " edges");
    }
    // A chain of a small model starts at the complete graph, so the fit itself weighs it.
    const bool weighed = outcome == status::converged && model_.is_small();
    if (!has_ended() && (weighed || !complete_graph_dominates(model_, theta))) return std::nullopt;
    return "at these values the complete graph outweighs all graphs like the data";
  }

  template <class Archive>
  void serialize(Archive& archive) {
    saving::archive_fields(archive, "runaways runaway_steps in_estimate", runaways_, runaway_steps_,
                           in_estimate_);
  }

 private:
  /// In place of the count, once the complete graph has ended the fit.
  static constexpr int outweighed = most_runaway_steps + 1;

  const model<Own...>& model_;
  std::uint64_t runaways_;
  int runaway_steps_ = 0;
  bool in_estimate_ = false;  // a runaway
};

}  // namespace monro::network
