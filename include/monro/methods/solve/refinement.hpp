#pragma once

#include <monro/core/result.hpp>
#include <monro/gain/staged_gain.hpp>
#include <monro/math/quantiles.hpp>
#include <monro/methods/solve/agreement.hpp>
#include <monro/methods/solve/any_archive.hpp>
#include <monro/methods/solve/batches.hpp>
#include <monro/methods/solve/options.hpp>
#include <monro/methods/solve/search.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

namespace monro::detail::solver {

/// The second stage, which is its own chain, preconditioner and stopping rule: preconditioned steps
/// under a staged gain, averaged in batches. It ends `converged`, or `completed` when the search
/// must go on, and then it has asked for longer blocks.
class refinement {
 public:
  refinement(context& shared, const solve_options& options, const result<VectorXd>& from)
      : shared_(shared),
        options_(options),
        steps_before_(from.steps),
        moves_before_(from.moves),
        gain_(shared.dense ? staged_gain(1.0 / 16, {.last_power = 1})
                           : staged_gain(1, {.last_power = 0.1})),
        batches_(from.theta, shared.dense ? 512 : 64),
        anchor_(from.theta),
        widths_(shared.model.widths()),
        k_(8 * shared.block.window()),
        probe_length_(shared.probe_length()) {}

  [[nodiscard]] double gain(std::uint64_t n) const { return gain_(n - steps_before_); }
  [[nodiscard]] std::uint64_t length() const { return k_; }

  void average(const VectorXd& theta, std::uint64_t k, VectorXd& drift) {
    replicas_.clear();
    shared_.source.average(theta, k, drift, &replicas_);
  }

  // One wild draw is cut short in the step, and counts in full in the estimate.
  void precondition(const VectorXd& theta, VectorXd& drift) {
    agreement_.add(replicas_, theta.size(), static_cast<double>(k_));
    batches_.add(theta, drift, 1 / static_cast<double>(batch_steps_));
    drift = shared_.model.newton(drift);
    drift /= std::max(1.0, (drift.array().abs() / widths_).maxCoeff() / 8);
  }

  std::optional<status> stop(const step<VectorXd>& taken) {
    gain_.observe(step<VectorXd>{taken.n - steps_before_, taken.theta, taken.drift, taken.gain,
                                 taken.k, taken.moves});
    if (shared_.dense && ((taken.theta - anchor_).array().abs() > 3 * widths_).any())
      return search_again();
    if (++in_batch_ < batch_steps_) return std::nullopt;
    in_batch_ = 0;
    last_gain_ = taken.gain;
    batches_.close();
    const auto count = static_cast<std::uint64_t>(batches_.count());
    if (count < 32 || count % (std::bit_floor(count) / 8) != 0) return std::nullopt;
    const auto verdict = review(static_cast<double>(taken.moves - moves_before_));
    if (batches_.full()) lengthen();
    return verdict;
  }

  /// Empty until there are enough batches.
  [[nodiscard]] const estimate& found() const { return found_; }

  /// Student's quantile allows for the noise of both the variance and the Jacobian.
  [[nodiscard]] ArrayXd half_widths() const {
    const double degrees = 1 / (1 / static_cast<double>(found_.scatter.cols() - 1) +
                                2 * earned_.relative_error * earned_.relative_error);
    const double t = -math::student_quantile((1 - options_.confidence) / 2, std::max(degrees, 1.0));
    // Skewness beyond chance moves one end of the interval outward (Cornish and Fisher). Samples
    // that miss the tail understate it, so both ends move, and by twice their term.
    const ArrayXd skews =
        (found_.scatter.array().colwise() / found_.error.max(1e-300)).cube().rowwise().sum();
    const double chance = std::sqrt(6.0) / static_cast<double>(found_.scatter.cols());
    return (t + (skews.abs() - chance).max(0) * (2 * t * t + 1) / 3) * found_.error +
           shared_.source.epsilon() * found_.theta.array().abs();
  }

  void serialize(any_archive& archive) {
    archive_value(archive, steps_before_, moves_before_, gain_, batches_, agreement_, anchor_,
                  widths_, k_, batch_steps_, in_batch_, last_gain_, probe_length_, earned_,
                  failures_, found_);
  }

 private:
  std::optional<status> review(double moves) {
    summarise();
    // The Jacobian gets a fixed share of the moves, and more only when the end is near.
    const double share = moves / 40 / shared_.model.probes();
    const bool moved = ((found_.theta - anchor_).array().abs() > 2 * straight_within()).any();
    if (shared_.dense && moved) earned_.accurate = false;
    const bool awaited = !earned_.accurate && precise(3);
    if (awaited || failures_ > 0 || share >= (earned_.usable ? 3 : 1) * probe_length_) {
      const double longer = probe_length_ * (earned_.sized ? 1.7 : 1.25);
      if (!measure(std::max(share, longer))) return search_again();
    }
    const bool done = earned_.accurate && found_.settled && unbiased() &&
                      (shared_.dense || relaxations() >= 2) && precise();
    if (done || batches_.full()) {
      if (!agreement_.holds(shared_.source.epsilon())) return distrust(obstacle::replicas, moves);
      if (shared_.held_by == obstacle::replicas) shared_.held_by = obstacle::precision;
    }
    if (!done) return std::nullopt;
    if (!fresh_chain_agrees(moves)) return distrust(obstacle::history, moves);
    return status::converged;
  }

  void summarise() {
    found_ = shared_.dense ? batches_.corrected(shared_.model) : batches_.plain();
    if (shared_.held_by < obstacle::replicas) shared_.held_by = obstacle::precision;
  }

  // How far from the anchor the quadratic term of h stays under a twentieth of the linear one.
  [[nodiscard]] ArrayXd straight_within() const {
    return widths_ / std::max(1.0, 20 * earned_.curvature);
  }

  // What the curvature of h does over the iterates must be small beside the error.
  [[nodiscard]] bool unbiased() const {
    return (found_.spread <= widths_ &&
            earned_.curvature * found_.spread.square() / widths_ <= 0.3 * found_.error)
        .all();
  }

  // In the diagonal form a batch must outlast the slowest direction, which θ need not show.
  [[nodiscard]] double relaxations() const {
    return last_gain_ * static_cast<double>(batch_steps_) * shared_.model.slowest_rate();
  }

  // Intervals wider than that would rest on a root that the field need not have.
  [[nodiscard]] bool precise(double slack = 1) const {
    ArrayXd allowed = ArrayXd::Constant(widths_.size(), options_.tolerance);
    if (options_.scales.size() > 0) allowed *= options_.scales.array();
    allowed = (slack * allowed.max(options_.relative_tolerance * found_.theta.array().abs()))
                  .min(straight_within());
    // The normal quantile is the smaller and the quicker, so it goes first.
    const double least = -math::normal_quantile((1 - options_.confidence) / 2);
    return (found_.error > 0 && least * found_.error <= allowed).all() &&
           (half_widths() <= allowed).all();
  }

  // Returns whether this stage can go on.
  bool measure(double length) {
    probe_length_ = length;
    const VectorXd at = found_.theta;
    earned_ = shared_.model.measure({at, VectorXd::Zero(at.size()), shared_.noise(),
                                     shared_.length.mixing_time(), moves_of(length), 2, true});
    if (!earned_.usable) return ++failures_ < 4;
    if (!shared_.model.attracts()) return false;
    failures_ = 0;
    anchor_ = at;
    widths_ = shared_.model.widths();
    summarise();
    return true;
  }

  // A persistent chain can settle where a new one, at the same θ, never goes. A short run from the
  // first state must fit the estimate; as it may only be slow to arrive, it has three tries.
  bool fresh_chain_agrees(double moves) {
    if (!shared_.source.can_start_afresh()) return true;
    const auto window = static_cast<double>(shared_.block.window());
    const ArrayXd deviations = found_.error * std::sqrt(moves);
    double k = std::max(moves / 256, 16 * window);
    for (int attempt = 0; attempt < 3; ++attempt, k *= 4) {
      const VectorXd h = shared_.source.afresh(found_.theta, moves_of(k), moves_of(k));
      const ArrayXd limit = (4 + largest_of(h.size())) * deviations * std::sqrt(1 / k + 1 / moves);
      if ((shared_.model.newton(h).array().abs() <= limit).all()) return true;
    }
    return false;
  }

  // In the diagonal form a batch needs enough steps for θ to relax; beyond that a longer k is the
  // cheaper way to a smaller gain.
  void lengthen() {
    const bool more_steps = !shared_.dense && (relaxations() < 4 || batches_.correlation() > 0.05);
    if (!shared_.dense && (found_.drifting || !unbiased())) batches_.forget_first_half();
    (more_steps ? batch_steps_ : k_) *= 2;
    batches_.merge_pairs();
  }

  status search_again() {
    if (shared_.held_by == obstacle::precision) shared_.held_by = obstacle::distance;
    shared_.length.try_harder();
    return status::completed;
  }

  status distrust(obstacle cause, double moves) {
    shared_.held_by = cause;
    shared_.length.insist_on(std::max(4 * shared_.length.mixing_time(), std::round(moves / 512)));
    return status::completed;
  }

  context& shared_;
  const solve_options& options_;
  std::uint64_t steps_before_;
  std::uint64_t moves_before_;
  staged_gain gain_;
  batches batches_;
  agreement agreement_;
  std::vector<double> replicas_;
  VectorXd anchor_;  // where the Jacobian was measured,
  ArrayXd widths_;   // and how far around it
  std::uint64_t k_;
  std::uint64_t batch_steps_ = 1;
  std::uint64_t in_batch_ = 0;
  double last_gain_ = 1;
  double probe_length_;
  grade earned_;
  int failures_ = 0;
  estimate found_;
};

}  // namespace monro::detail::solver
