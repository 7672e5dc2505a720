#pragma once

#include <monro/core/result.hpp>
#include <network/model.hpp>

#include <Eigen/Core>

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

namespace network {

/// Whether the complete graph alone is more likely than all graphs with the data's statistics
/// together. They number at most exp(pairs · entropy of the density). Chains that start sparse
/// would never find it, so they cannot tell.
inline bool complete_graph_dominates(const model& fitted, const Eigen::VectorXd& theta) {
  const graph& data = fitted.data().x;
  const auto pairs = static_cast<double>(fitted.pairs());
  const double density = (static_cast<double>(data.size()) + 0.5) / (pairs + 1);
  double lead = pairs * (density * std::log(density) + (1 - density) * std::log1p(-density));
  for (Eigen::Index t = 0; const term& each : fitted.terms()) {
    lead += theta[t++] * (each.of_complete_graph(data.nodes()) - each(data));
  }
  return lead > 0;
}

/// A hook that ends a fit whose chains keep running away, and judges the fit afterwards.
class degeneracy_watch {
 public:
  explicit degeneracy_watch(const model& watched) : model_(watched) {}

  void observe(const monro::step<Eigen::VectorXd>& taken) {
    const bool ran_away = model_.runaways() > runaways_;
    runaways_ = model_.runaways();
    bad_steps_ += ran_away ? 1 : 0;
    // A step of gain 1 forgets the past; the later ones are averaged into the estimate.
    tainted_ = ran_away || (tainted_ && taken.gain < 1);
  }

  [[nodiscard]] std::optional<monro::status> stop(const monro::step<Eigen::VectorXd>& taken) const {
    // Slow chains cannot be worth the wait where the answer would be refused.
    const bool hopeless =
        taken.k >= 1024 && !small() && complete_graph_dominates(model_, taken.theta);
    return hopeless || bad_steps_ >= patience ? std::optional(monro::status::not_mixing)
                                              : std::nullopt;
  }

  /// The evidence that the model is degenerate where the fit ended, if there is any.
  [[nodiscard]] std::optional<std::string> verdict(monro::status outcome,
                                                   const Eigen::VectorXd& theta) const {
    if (outcome == monro::status::no_finite_estimate) return std::nullopt;
    if (tainted_ || bad_steps_ >= patience) {
      return "simulated graphs ran away to more than " + std::to_string(model_.most_edges()) +
             " edges";
    }
    const bool weighed = outcome == monro::status::converged && small();
    if (weighed || !complete_graph_dominates(model_, theta)) return std::nullopt;
    return "at these values the complete graph outweighs all graphs like the data";
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(runaways_, bad_steps_, tainted_);
  }

 private:
  static constexpr int patience = 10;

  // Then a chain starts at the complete graph, so the fit itself weighs it.
  [[nodiscard]] bool small() const { return model_.pairs() <= model_.most_edges(); }

  const model& model_;
  std::uint64_t runaways_ = 0;
  int bad_steps_ = 0;
  bool tainted_ = false;
};

}  // namespace network
