#pragma once

#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/estimate.hpp>
#include <monro/methods/solve/field.hpp>
#include <monro/statistics/batch_series.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace monro::detail::root {

/// Of the tests whose false alarm costs a longer run.
inline constexpr double test_level = 1e-4;

/// Measures what the iterates cannot show, with θ held at or near an estimate. The iterates see h
/// smoothed over their own spread, and on the one chain that led them there.
class probes {
 public:
  /// `noise` is the standard deviation of F over one move, with its autocorrelation, and `moves`
  /// are those that the estimate rests on. Each probe is a share of them.
  probes(field& source, const estimate& found, ArrayXd noise, double moves, double mixing)
      : source_(source),
        chain_(source.chain()),
        z_(found.centre),
        noise_(std::move(noise)),
        moves_(moves),
        mixing_(mixing) {}

  /// The moves that the fresh chain takes, and the least that all the checks need.
  [[nodiscard]] double reserve() const { return 4 * fresh_length(); }
  [[nodiscard]] double cost() const {
    return 2 * std::ceil(moves_ / 16) + 4 * replay_moves + reserve();
  }

  /// Whether the mean of F at the estimate is 0, as far as this share, up to a 16th, can tell. A
  /// failure is tried again, since F may have heavy tails.
  bool residual_vanishes(double share) {
    constexpr double level = 0.02;
    const double k = std::ceil(share * moves_);
    for (int trial = 0; trial < 2; ++trial) {
      if (within(mean(chain_, z_, k), std::sqrt(1 / k + 2 / moves_), level)) return true;
    }
    return false;
  }

  enum class slope : std::uint8_t {
    enough,
    weak,  ///< A scalar F changes too little for so many moves to fix θ so closely.
    flat   ///< Some component does not change, as between the jumps of a quantile of whole numbers.
  };

  /// How F changes across the estimate, over this share of the interval's `reach`. It spends at
  /// most `most` moves.
  slope slope_across(const ArrayXd& reach, double share, double most) {
    // The noise of f is largest along the directions in which it changes, and 0 along any other.
    const VectorXd offset = (source_.last_f().array() < 0).select(-reach, reach);
    most -= 2 * replay_moves;
    if (replays()) return common_slope(offset, share, std::min(moves_, most) / 2);
    // With no common random numbers it takes a slope that stands out of the noise, which is dear.
    // Only a field that repeats its values can be flat.
    if (!repeats_values(offset)) return slope::enough;
    const double k = std::floor(std::min(2 * moves_, most / 2 - replay_moves));
    if (k < 1) return slope::flat;
    const VectorXd below = mean(chain_, z_ - offset, k);
    const ArrayXd rise = below - mean(chain_, z_ + offset, k);
    constexpr double sigmas = 3;  // of the 4 or more that the interval implies
    const bool flat = (rise.abs() < sigmas * std::sqrt(2 / k) * noise_).any();
    return flat ? slope::flat : slope::enough;
  }

  enum class pull : std::uint8_t { outward, unknown, inward };

  /// Where f is exactly 0 on a bound, as that of a share or a variance is, θ stays there whether or
  /// not h leads it there. This is the sign of h at `depth` inside such bounds.
  pull pull_at_bounds(const ArrayXd& reach, const ArrayXd& depth, double most) {
    constexpr int batches = 16;
    constexpr double sigmas = 3;
    const ArrayXd edge = source_.snapped(z_, reach);
    if ((source_.inward(edge) == 0).all()) return pull::outward;
    const double k = std::floor(std::min(moves_, most - replay_moves) / batches);
    if (k < 1) return pull::unknown;
    const ArrayXd on_edge = mean(chain_, edge, replay_moves);
    const ArrayXd way = (on_edge == 0 && noise_ > 0).select(source_.inward(edge), 0);
    if ((way == 0).all()) return pull::outward;
    batch_series pulls(z_.size());
    const VectorXd inside = source_.clipped(edge + way * depth);
    for (int i = 0; i < batches; ++i) pulls.add(way * mean(chain_, inside, k).array());
    const series_summary found = pulls.summary();
    const ArrayXd margin = sigmas * found.spread / std::sqrt(batches - 1);
    if ((found.mean > margin).any()) return pull::inward;
    return (found.mean <= -margin).all() ? pull::outward : pull::unknown;
  }

  /// Whether a chain from the first state has the mean of F that the persistent one has.
  bool fresh_chain_agrees() {
    const auto fresh = chain_.copy(true);
    if (!fresh || chain_.independent()) return true;
    const double k = fresh_length();
    const auto warmed = [&](any_chain& chain) {
      mean(chain, z_, k);
      return mean(chain, z_, k);
    };
    const VectorXd first = warmed(*fresh);
    // Twice the variance of a difference, as so few moves are not yet normal.
    return within(first - warmed(*chain_.copy(false)), std::sqrt(4 / k), test_level);
  }

  /// The Jacobian of F by central differences over these widths, with common random numbers. It is
  /// empty unless a small share of the moves, and at most `most`, fixes it to a tenth.
  MatrixXd jacobian(const ArrayXd& widths, double most) {
    constexpr double share = 1.0 / 64, accuracy = 0.1;
    const Index d = z_.size();
    const double k = std::floor(std::min(share * moves_, most) / static_cast<double>(4 * d));
    if (k < (chain_.independent() ? 1 : mixing_times * mixing_) || !chain_.copy(false)) return {};
    MatrixXd first(d, d), second(d, d);
    for (Index j = 0; j < d; ++j) {
      const VectorXd offset = widths[j] * VectorXd::Unit(d, j);
      const auto below = chain_.copy(false), above = chain_.copy(false);
      for (MatrixXd* half : {&first, &second}) {
        half->col(j) = mean(*above, z_ + offset, k) - mean(*below, z_ - offset, k);
      }
    }
    const VectorXd rows = (noise_ > 0).select(noise_.inverse(), 0);
    const double doubt = (rows.asDiagonal() * (first - second)).norm();
    if (!(doubt <= accuracy * (rows.asDiagonal() * (first + second)).norm())) return {};
    return (first + second) * (4 * widths).inverse().matrix().asDiagonal();
  }

 private:
  static constexpr double replay_moves = 8;
  static constexpr double mixing_times = 8;  // in which a chain follows a change of θ

  [[nodiscard]] double fresh_length() const {
    return chain_.independent() ? 0 : std::ceil(std::max(moves_ / 256, 4 * mixing_));
  }

  VectorXd mean(any_chain& chain, const VectorXd& z, double k) {
    return source_.probe(chain, z, static_cast<std::uint64_t>(k));
  }

  [[nodiscard]] bool within(const ArrayXd& values, double factor, double level) const {
    return (values.abs() <= largest_of(z_.size(), level) * factor * noise_).all();
  }

  // Whether copies of the chain draw the same numbers, which they do not from a shared generator.
  bool replays() {
    const auto one = chain_.copy(false), other = chain_.copy(false);
    // Chance gives the same 4 distinct values no more often than the same 8 tosses of a coin.
    constexpr std::size_t distinct = 4;
    std::vector<VectorXd> seen;
    for (int i = 0; one && i < replay_moves && seen.size() < distinct; ++i) {
      const VectorXd value = mean(*one, z_, 1);
      if (value != mean(*other, z_, 1)) return false;
      if (std::ranges::find(seen, value) == seen.end()) seen.push_back(value);
    }
    return one != nullptr;
  }

  // With common random numbers a component that depends on θ shows it soon, and ends the probe.
  slope common_slope(const VectorXd& reach, double share, double most) {
    // Across an interval of ± 2 errors F changes by 4 errors of its mean. A third of that will do.
    const double least = 4.0 / 3 * share * noise_[0] / std::sqrt(moves_);
    const VectorXd offset = share * reach;
    double rise = 0;
    // A component that is always 0 has no root to bracket.
    Eigen::Array<bool, Eigen::Dynamic, 1> same = noise_ > 0;
    const auto below = chain_.copy(false), above = chain_.copy(false);
    double made = 0;
    // With several components the probe may lie along a slow direction, and be weak for that
    // reason.
    const auto enough = [&] { return z_.size() > 1 || std::abs(rise) > made * least; };
    // A few draws may hold most of the slope, and a chain takes a while to follow.
    const double patience = std::max(moves_ / 64, mixing_times * mixing_);
    while (made + 1 <= most && (same.any() || (!enough() && made < patience))) {
      const double k = std::floor(std::min(made / 4 + 1, most - made));
      const ArrayXd change = mean(*below, z_ - offset, k) - mean(*above, z_ + offset, k);
      same = same && change == 0;
      rise += k * change[0];
      made += k;
    }
    if (same.any()) return slope::flat;
    return enough() ? slope::enough : slope::weak;
  }

  bool repeats_values(const VectorXd& offset) {
    for (int i = 0; i < replay_moves; ++i) {
      const ArrayXd below = mean(chain_, z_ - offset, 1);
      if ((below == mean(chain_, z_ + offset, 1).array()).any()) return true;
    }
    return false;
  }

  field& source_;
  any_chain& chain_;
  VectorXd z_;
  ArrayXd noise_;
  double moves_;
  double mixing_;
};

}  // namespace monro::detail::root
