#pragma once

#include <monro/chain/markov_chain.hpp>
#include <monro/kernel/iid.hpp>
#include <monro/methods/solve.hpp>

#include <Eigen/Core>
#include <Eigen/LU>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "problems/problem.hpp"

/// Runs `solve` on a `problem`, and compares it with the best that any method could do.
namespace suite {

/// Calls `use` with the problem's chain, as a user would write it.
template <class Use>
auto with_chain(const problem& posed, std::uint64_t seed, Use use) {
  const auto f = [&posed](const VectorXd& theta, const VectorXd& x, VectorXd& sum) {
    posed.field(theta, x, sum);
  };
  const auto move = [&posed](const VectorXd& theta, VectorXd& x, generator& rng) {
    posed.kernel(theta, x, rng);
  };
  const auto draw = [&posed](VectorXd& x, generator& rng) { posed.kernel(posed.start, x, rng); };
  if (posed.markov) return use(monro::markov_chain(f, move, posed.x0, seed));
  return use(monro::markov_chain(f, monro::iid(draw), posed.x0, seed));
}

inline monro::box_projection<VectorXd> box_of(const problem& posed) {
  const VectorXd unbounded = VectorXd::Constant(posed.start.size(), HUGE_VAL);
  if (posed.low.size() == 0) return {-unbounded, unbounded};
  return {posed.low, posed.high};
}

inline monro::solution<VectorXd> solve_problem(const problem& posed, std::uint64_t seed,
                                               monro::solve_options options) {
  options.scales = posed.scales;
  return with_chain(posed, seed, [&](auto&& chain) {
    return monro::solve(posed.start, chain, options, box_of(posed));
  });
}

/// The noise of a problem at its root, from a long run with θ held there.
struct optimum {
  /// The diagonal of J⁻¹SJ⁻ᵀ in the problem's scales, and 0 at an active bound. Its own sampling
  /// error is 3% with 2,048 batches.
  Eigen::ArrayXd variances;
  double autocorrelation_time = 1;  ///< The longest of any component of f.

  /// The tolerance that this many autocorrelation times would reach at the least.
  [[nodiscard]] double tolerance(double times) const {
    return 1.96 * std::sqrt(variances.maxCoeff() / (times * autocorrelation_time));
  }
};

inline Eigen::ArrayXd scales_of(const problem& posed) {
  return posed.scales.size() > 0 ? posed.scales : VectorXd::Ones(posed.start.size());
}

inline optimum optimum_of(const problem& posed, int batches = 2048) {
  const Eigen::Index d = posed.root.size();
  MatrixXd jacobian = posed.jacobian;
  Eigen::ArrayXd free = Eigen::ArrayXd::Ones(d);
  for (Eigen::Index i = 0; i < posed.low.size(); ++i) {
    if (posed.root[i] > posed.low[i] && posed.root[i] < posed.high[i]) continue;
    jacobian.col(i) = VectorXd::Unit(d, i);
    free[i] = 0;
  }
  const int singles = 8 * batches;
  const std::uint64_t k = posed.markov ? 1024 : 128;
  MatrixXd means(d, batches), single(d, singles);
  with_chain(posed, monro::unlimited, [&](auto&& chain) {
    VectorXd drift(d);
    chain.average(posed.root, 16 * k, drift);
    for (auto column : means.colwise()) chain.average(posed.root, k, drift), column = drift;
    for (auto column : single.colwise()) chain.average(posed.root, 1, drift), column = drift;
  });
  const auto variance = [](const MatrixXd& x) -> Eigen::ArrayXd {
    return (x.colwise() - x.rowwise().mean()).array().square().rowwise().mean();
  };
  const auto length = static_cast<double>(k);
  const MatrixXd inverse = Eigen::PartialPivLU<MatrixXd>(jacobian).inverse();
  optimum best{free * length * variance(inverse * means) / scales_of(posed).square()};
  const Eigen::ArrayXd own = variance(single), size = single.array().square().rowwise().mean();
  const Eigen::ArrayXd times =
      (own > 1e-20 * size + 1e-25).select(length * variance(means) / own, 1);
  if (posed.markov) best.autocorrelation_time = std::max(1.0, times.maxCoeff());
  return best;
}

/// Over seeds. A run that does not converge covers nothing.
struct tally {
  double converged = 0;       ///< The share of the runs.
  double coverage = 0;        ///< The share of the intervals, but for those at an active bound.
  double worst = 0;           ///< The largest miss of a converged run, in half-widths.
  double squared_error = 0;   ///< The mean over components, in the problem's scales.
  double cost = 0;            ///< Moves × squared error over the optimum, if that is given.
  std::vector<double> moves;  ///< In order, and infinite if the run did not converge.

  [[nodiscard]] double median_moves() const { return moves[moves.size() / 2]; }
  [[nodiscard]] double share_within(double limit) const {
    return static_cast<double>(std::ranges::upper_bound(moves, limit) - moves.begin()) /
           static_cast<double>(moves.size());
  }
};

inline tally score_of(const problem& posed, const monro::solve_options& options,
                      std::uint64_t seeds, const optimum& best = {}) {
  tally total;
  const double weight = 1 / static_cast<double>(seeds);
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    // Problems that share their seeds would share their luck.
    const auto fit = solve_problem(posed, seed + 1000 * posed.name.size(), options);
    const auto moves = static_cast<double>(fit.moves);
    const Eigen::ArrayXd error = fit.theta - posed.root,
                         squares = (error / scales_of(posed)).square();
    total.squared_error += weight * squares.mean();
    total.moves.push_back(fit.status == monro::status::converged ? moves : HUGE_VAL);
    if (fit.status != monro::status::converged) continue;
    total.converged += weight;
    double free = 0, covered = 0;
    for (Eigen::Index i = 0; i < error.size(); ++i) {
      const double reach = std::max(fit.upper[i] - fit.theta[i], fit.theta[i] - fit.lower[i]);
      if (error[i] != 0) total.worst = std::max(total.worst, std::abs(error[i]) / reach);
      if (reach == 0 && error[i] == 0 && error.size() > 1) continue;
      ++free;
      covered += fit.lower[i] <= posed.root[i] && posed.root[i] <= fit.upper[i];
    }
    total.coverage += weight * (free > 0 ? covered / free : 1);
    if (best.variances.size() == 0) continue;
    const auto noisy = best.variances > 1e-12 * best.variances.maxCoeff();
    total.cost += weight * moves * noisy.select(squares / best.variances, 0).sum() /
                  static_cast<double>(noisy.count());
  }
  std::ranges::sort(total.moves);
  return total;
}

}  // namespace suite
