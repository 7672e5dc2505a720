#pragma once

#include <monro/chain/ensemble.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/require.hpp>
#include <monro/methods/exponential_family.hpp>
#include <monro/methods/likelihood/walker.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro::detail::likelihood {

/// The `SweepKernel` of one rung on the line θ + t · direction. With u = ⟨direction, T − T(data)⟩,
/// each replica averages u, u² and the weights that reach halfway to the rungs on either side.
template <ExponentialFamily M, bool clamped>
struct rung {
  struct state_type {
    walker<M> chain;
    Eigen::Array4d means = Eigen::Array4d::Zero();

    template <class Archive>
    void serialize(Archive& archive) {
      archive(chain);
    }
  };
  using tally_type = double;

  M& model;
  Eigen::VectorXd observed;
  Eigen::VectorXd direction;
  Eigen::VectorXd theta = {};
  double centre = 0;  // subtracted from u, to keep the weights near 1
  double before = 0;  // half the way to the rung before, and after
  double after = 0;

  void prepare(const Eigen::VectorXd& at) { model.prepare(theta = at); }
  static tally_type empty_tally() { return 0; }
  static void finish(tally_type /*tally*/, std::uint64_t /*count*/, Eigen::VectorXd& /*drift*/) {}
  [[nodiscard]] bool uses_threads() const { return sweeps_use_threads(model); }
  [[nodiscard]] bool is_state(const state_type& state) const {
    return is_state_of(model, state.chain.x);
  }

  /// The first fifth of the sweeps only settle the chain.
  void sweep(state_type& state, generator& rng, tally_type& /*tally*/, std::uint64_t k = 1) const {
    const M& shared = model;
    state.chain.prepare(theta, !clamped);
    Eigen::Array4d sums = Eigen::Array4d::Zero();
    Eigen::VectorXd z = observed;
    const std::uint64_t settling = k / 5;
    for (std::uint64_t i = 0; i < k; ++i) {
      z = -observed;
      if constexpr (clamped) {
        shared.clamped_sweep(state.chain.x, rng, z);
      } else {
        state.chain.sweep(shared, theta, rng, z);
      }
      const double u = direction.dot(z) - centre;
      if (i >= settling)
        sums += Eigen::Array4d(u, u * u, std::exp(-before * u), std::exp(after * u));
    }
    state.means = sums / static_cast<double>(k - settling);
  }
};

/// Estimates ln E_from exp⟨to − from, T − T(data)⟩ by Meng and Wong's geometric bridge, over rungs
/// that are about one standard deviation apart.
template <ExponentialFamily M, bool clamped>
class bridge {
 public:
  static constexpr std::size_t replicas = 32;
  using by_replica = Eigen::ArrayXd;

  bridge(M& model, const Eigen::VectorXd& from, const Eigen::VectorXd& to, std::uint64_t seed,
         thread_executor executor)
      : from_(from),
        chains_({model, model.statistics(model.data()), to - from},
                {walker<M>(model, model.data())}, replicas, seed, executor) {}

  [[nodiscard]] std::uint64_t rungs() const { return places_.size(); }
  [[nodiscard]] bool laid_out() const { return !places_.empty() && places_.back() == 1; }
  /// That of the last visit.
  [[nodiscard]] const Eigen::VectorXd& theta() const { return chains_.kernel().theta; }

  /// Places the next rung, with k sweeps of each replica on it.
  void add_rung(std::uint64_t k) {
    const double t = places_.empty() ? 0 : std::min(1.0, places_.back() + gap_);
    visit(t, k, centres_.empty() ? 0 : centres_.back());
    const double mean = means(0).mean();
    const double variance = std::max(0.0, means(1).mean() - mean * mean);
    places_.push_back(t);
    centres_.push_back(chains_.kernel().centre + mean);
    // Where the chains are frozen the variance says nothing, so the gaps may only double.
    gap_ = std::min({1 / std::sqrt(variance), 2 * gap_, 1.0 / 16});
  }

  /// The term of rung i. The mean of the sum over the rungs is the estimate, and each entry is that
  /// plus one replica's share of the error, to first order.
  by_replica cross(std::size_t i, std::uint64_t k) {
    auto& kernel = chains_.kernel();
    kernel.before = i > 0 ? (places_[i] - places_[i - 1]) / 2 : 0;
    kernel.after = i + 1 < rungs() ? (places_[i + 1] - places_[i]) / 2 : 0;
    visit(places_[i], k, centres_[i]);
    return (kernel.before + kernel.after) * centres_[i] + log_of_mean(means(3)) -
           log_of_mean(means(2));
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_value(archive, from_, chains_.kernel().direction, chains_, places_, centres_, gap_);
    require_sound(centres_.size() == rungs(), "the number of rungs");
  }

 private:
  static by_replica log_of_mean(const by_replica& values) {
    return std::log(values.mean()) + values / values.mean() - 1;
  }

  void visit(double t, std::uint64_t k, double centre) {
    chains_.kernel().centre = centre;
    Eigen::VectorXd theta = from_ + t * chains_.kernel().direction;
    Eigen::VectorXd no_drift;
    chains_.average(theta, k, no_drift);
  }

  [[nodiscard]] by_replica means(int which) const {
    by_replica values(replicas);
    for (std::size_t r = 0; r < replicas; ++r)
      values[static_cast<Eigen::Index>(r)] = chains_.state(r).means[which];
    return values;
  }

  Eigen::VectorXd from_;
  ensemble<rung<M, clamped>> chains_;
  std::vector<double> places_;
  std::vector<double> centres_;
  double gap_ = 1;
};

}  // namespace monro::detail::likelihood
