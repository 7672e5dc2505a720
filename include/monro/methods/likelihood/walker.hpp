#pragma once

#include <monro/math/archive.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <cstdint>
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

  walker(const M& model, typename M::state_type start)
      : x(std::move(start)), clusters_(cluster_kernel_of(model)) {}

  void prepare(const Eigen::VectorXd& theta, bool use_clusters) {
    if constexpr (HasClusterMoves<M>) {
      clusters_.prepare(theta);
      use_clusters_ = use_clusters;
    }
  }

  void sweep(const M& model, const Eigen::VectorXd& theta, generator& rng, Eigen::VectorXd& sum) {
    if constexpr (HasClusterMoves<M>) {
      if (use_clusters_ && sweeps_ % clusters_.cost() == 0) clusters_(theta, x, rng);
      if constexpr (requires { clusters_.quick_move(x, rng); }) {
        if (sweeps_ % quick_period == quick_period / 2) clusters_.quick_move(x, rng);
      }
      ++sweeps_;
    }
    model.sweep(x, rng, sum);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_value(archive, x, sweeps_);
    archive_if_stateful(archive, clusters_);
  }

 private:
  /// The sweeps from one quick move to the next, as `HasClusterMoves` promises.
  static constexpr std::uint64_t quick_period = 8;

  decltype(cluster_kernel_of(std::declval<const M&>())) clusters_;
  bool use_clusters_ = false;
  std::uint64_t sweeps_ = 0;
};

}  // namespace monro::detail::likelihood
