#pragma once

#include <monro/methods/exponential_family.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <cstdint>
#include <optional>
#include <utility>
#include <variant>

namespace monro::detail::likelihood {

template <class M>
auto cluster_kernel_of(const M& model) {
  if constexpr (HasClusterMoves<M>) {
    return model.cluster_kernel();
  } else {
    return std::monostate{};
  }
}

/// One free chain of a family. With cluster moves on, it spends about as long on them as on sweeps,
/// so that where they do not help they cost a factor of 2.
template <ExponentialFamily M>
class walker {
 public:
  typename M::state_type x;

  explicit walker(typename M::state_type start) : x(std::move(start)) {}

  void prepare(const M& model, const Eigen::VectorXd& theta, bool use_clusters) {
    if constexpr (HasClusterMoves<M>) {
      if (use_clusters && !clusters_) clusters_.emplace(model.cluster_kernel());
      if (clusters_) clusters_->prepare(theta);
    }
  }

  void sweep(const M& model, const Eigen::VectorXd& theta, generator& rng, Eigen::VectorXd& sum) {
    if constexpr (HasClusterMoves<M>) {
      if (clusters_ && wait_-- == 0) {
        (*clusters_)(theta, x, rng);
        wait_ = clusters_->cost() - 1;
      }
      if constexpr (requires { clusters_->quick_move(x, rng); }) {
        if (clusters_ && wait_ % 4 == 1) clusters_->quick_move(x, rng);
      }
    }
    model.sweep(x, rng, sum);
  }

 private:
  std::optional<decltype(cluster_kernel_of(std::declval<const M&>()))> clusters_;
  std::uint64_t wait_ = 0;
};

template <class M>
bool sweeps_use_threads(const M& model) {
  if constexpr (requires { model.uses_threads(); }) {
    return model.uses_threads();
  } else {
    return false;
  }
}

}  // namespace monro::detail::likelihood
