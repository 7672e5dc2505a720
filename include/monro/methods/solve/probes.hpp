#pragma once

#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/estimate.hpp>
#include <monro/methods/solve/field.hpp>
#include <monro/statistics/batch_series.hpp>
#include <monro/statistics/fresh_chain_check.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

namespace monro::detail::root {

/// Of the tests whose false alarm costs a longer run.
inline constexpr double test_level = 1e-4;

/// Measures what the iterates cannot show, with θ held at or near an estimate. The iterates see h
/// smoothed over their own spread, and on the one chain that led them there.
class probes {
 public:
  /// `noise` is the standard deviation of F over one move, with its autocorrelation, and `moves`
  /// are those that the estimate rests on. Each probe is a share of them.
  probes(field& source, const estimate& found, array noise, double moves, double mixing)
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
  [[gnu::cold]] slope slope_across(const array& reach, double share, double most) {
    // The noise of f is largest along the directions in which it changes, and 0 along any other.
    const array offset = (source_.last_f() < 0).select(-reach, reach);
    most -= 2 * replay_moves;
    if (replays()) return common_slope(offset, share, std::min(moves_, most) / 2);
    // With no common random numbers it takes a slope that stands out of the noise, which is dear.
    // Only a field that repeats its values can be flat.
    if (!repeats_values(offset)) return slope::enough;
    const double k = std::floor(std::min(2 * moves_, most / 2 - replay_moves));
    if (k < 1) return slope::flat;
    const array below = mean(chain_, z_ - offset, k);
    const array rise = below - mean(chain_, z_ + offset, k);
    constexpr double sigmas = 3;  // of the 4 or more that the interval implies
    const bool flat = (rise.abs() < sigmas * std::sqrt(2 / k) * noise_).any();
    return flat ? slope::flat : slope::enough;
  }

  enum class pull : std::uint8_t { outward, unknown, inward };

  /// Where f is exactly 0 on a bound, as that of a share or a variance is, θ stays there whether or
  /// not h leads it there. This is the sign of h at `depth` inside such bounds.
  [[gnu::cold]] pull pull_at_bounds(const array& reach, const array& depth, double most) {
    constexpr int batches = 16;
    constexpr double sigmas = 3;
    const array edge = source_.snapped(z_, reach);
    if ((source_.inward(edge) == 0).all()) return pull::outward;
    const double k = std::floor(std::min(moves_, most - replay_moves) / batches);
    if (k < 1) return pull::unknown;
    const array on_edge = mean(chain_, edge, replay_moves);
    const array way = (on_edge == 0 && noise_ > 0).select(source_.inward(edge), 0);
    if ((way == 0).all()) return pull::outward;
    batch_series pulls(z_.size());
    const array inside = source_.clipped(edge + way * depth);
    for (int i = 0; i < batches; ++i) pulls.add((way * mean(chain_, inside, k)).vector());
    const series_summary found = pulls.summary();
    const array margin = sigmas * found.spread / std::sqrt(batches - 1);
    if ((found.mean > margin).any()) return pull::inward;
    return (found.mean <= -margin).all() ? pull::outward : pull::unknown;
  }

  /// Whether a chain from the first state has the mean of F that the persistent one has.
  [[gnu::cold]] bool fresh_chain_agrees() {
    const auto fresh = chain_.copy(true);
    if (!fresh || chain_.independent()) return true;
    const double k = fresh_length();
    const auto warmed = [&](any_chain& chain) {
      mean(chain, z_, k);
      return mean(chain, z_, k);
    };
    const array first = warmed(*fresh);
    // Twice the variance of a difference, as so few moves are not yet normal.
    const array errors = std::sqrt(4 / k) * noise_;
    const array differences = first - warmed(*chain_.copy(false));
    return largest_difference(differences, errors).agrees(test_level);
  }

  /// The Jacobian of F by central differences over these widths, with common random numbers. It is
  /// empty unless a small share of the moves, and at most `most`, fixes it to a tenth.
  [[gnu::cold]] array jacobian(const array& widths, double most) {
    constexpr double share = 1.0 / 64, accuracy = 0.1;
    const Index d = z_.size();
    const double k = std::floor(std::min(share * moves_, most) / static_cast<double>(4 * d));
    if (k < (chain_.independent() ? 1 : mixing_times * mixing_) || !chain_.copy(false)) return {};
    array first(d, d), second(d, d);
    for (Index j = 0; j < d; ++j) {
      array offset(d);
      offset[j] = widths[j];
      const auto below = chain_.copy(false), above = chain_.copy(false);
      for (array* half : {&first, &second}) {
        half->set_block(0, j, mean(*above, z_ + offset, k) - mean(*below, z_ - offset, k));
      }
    }
    const array rows = (noise_ > 0).select(1 / noise_, 0);
    const double doubt = (rows * (first - second)).norm();
    if (!(doubt <= accuracy * (rows * (first + second)).norm())) return {};
    return (first + second) / (4 * widths).transpose();
  }

 private:
  static constexpr double replay_moves = 8;
  static constexpr double mixing_times = 8;  // in which a chain follows a change of θ

  [[nodiscard]] double fresh_length() const {
    return chain_.independent() ? 0 : std::ceil(std::max(moves_ / 256, 4 * mixing_));
  }

  array mean(any_chain& chain, const array& z, double k) {
    return source_.probe(chain, z, static_cast<std::uint64_t>(k));
  }

  [[nodiscard]] bool within(const array& values, double factor, double level) const {
    return (values.abs() <= largest_of(z_.size(), level) * factor * noise_).all();
  }

  // Whether copies of the chain draw the same numbers, which they do not from a shared generator.
  [[gnu::cold]] bool replays() {
    const auto one = chain_.copy(false), other = chain_.copy(false);
    // Chance gives the same 4 distinct values no more often than the same 8 tosses of a coin.
    constexpr Index distinct = 4;
    array seen(z_.size(), distinct);
    Index count = 0;
    for (int i = 0; one && i < replay_moves && count < distinct; ++i) {
      const array value = mean(*one, z_, 1);
      if ((value != mean(*other, z_, 1)).any()) return false;
      if ((seen.col(0, count) != value).transpose().row_sums().all())
        seen.set_block(0, count++, value);
    }
    return one != nullptr;
  }

  // With common random numbers a component that depends on θ shows it soon, and ends the probe.
  [[gnu::cold]] slope common_slope(const array& reach, double share, double most) {
    // Across an interval of ± 2 errors F changes by 4 errors of its mean. A third of that will do.
    const double least = 4.0 / 3 * share * noise_[0] / std::sqrt(moves_);
    const array offset = share * reach;
    double rise = 0;
    // A component that is always 0 has no root to bracket.
    array same = noise_ > 0;
    const auto below = chain_.copy(false), above = chain_.copy(false);
    double made = 0;
    // With several components the probe may lie along a slow direction, and be weak for that
    // reason.
    const auto enough = [&] { return z_.size() > 1 || std::abs(rise) > made * least; };
    // A few draws may hold most of the slope, and a chain takes a while to follow.
    const double patience = std::max(moves_ / 64, mixing_times * mixing_);
    while (made + 1 <= most && (same.any() || (!enough() && made < patience))) {
      const double k = std::floor(std::min(made / 4 + 1, most - made));
      const array change = mean(*below, z_ - offset, k) - mean(*above, z_ + offset, k);
      same = same && change == 0;
      rise += k * change[0];
      made += k;
    }
    if (same.any()) return slope::flat;
    return enough() ? slope::enough : slope::weak;
  }

  bool repeats_values(const array& offset) {
    for (int i = 0; i < replay_moves; ++i) {
      const array below = mean(chain_, z_ - offset, 1);
      if ((below == mean(chain_, z_ + offset, 1)).any()) return true;
    }
    return false;
  }

  field& source_;
  any_chain& chain_;
  array z_;
  array noise_;
  double moves_;
  double mixing_;
};

}  // namespace monro::detail::root
