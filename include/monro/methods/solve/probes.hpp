#pragma once

#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/estimate.hpp>
#include <monro/methods/solve/field.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>

namespace monro::detail::root {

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

  /// The moves that the checks take if nothing is found.
  [[nodiscard]] double cost() const { return moves_ / 8 + 4 * fresh_length(); }

  /// Whether the mean of F at the estimate is 0, as far as this share of the moves can tell. A
  /// failure is tried again, since F may have heavy tails.
  bool residual_vanishes(double share, double most) {
    constexpr double level = 0.02;
    const double k = std::ceil(std::min(share * moves_, most / 2));
    const auto passes = [&] {
      return within(mean(chain_, z_, k), std::sqrt(1 / k + 2 / moves_), level);
    };
    return passes() || passes();
  }

  /// Whether some component of F is flat about the estimate, as it is between the jumps of a
  /// quantile of whole numbers. It spends at most `most` moves.
  bool finds_flat(const ArrayXd& reach, double most) {
    VectorXd offset = reach;
    generator signs;
    for (double& value : offset) value *= (signs() & 1) != 0 ? 1 : -1;
    most -= 2 * replay_moves;
    if (replays()) return same_bits(offset / 4, std::min(moves_, most) / 2);
    // With no common random numbers it takes a slope that stands out of the noise, which is dear.
    // Only a field that repeats its values can be flat.
    if (!repeats_values(offset)) return false;
    const double k = std::floor(std::min(2 * moves_, most / 2 - replay_moves));
    if (k < 1) return true;
    const VectorXd below = mean(chain_, z_ - offset, k);
    const ArrayXd rise = below - mean(chain_, z_ + offset, k);
    constexpr double half_of_expected = 2;
    return (rise.abs() < half_of_expected * std::sqrt(2 / k) * noise_).any();
  }

  /// Whether a chain from the first state has the mean of F that the persistent one has.
  bool fresh_chain_agrees(double level) {
    const auto fresh = chain_.copy(true);
    if (!fresh || chain_.independent()) return true;
    const double k = fresh_length();
    const auto warmed = [&](any_chain& chain) {
      mean(chain, z_, k);
      return mean(chain, z_, k);
    };
    const VectorXd first = warmed(*fresh);
    // Twice the variance of a difference, as so few moves are not yet normal.
    return within(first - warmed(*chain_.copy(false)), std::sqrt(4 / k), level);
  }

  /// The Jacobian of F by central differences over these widths, with common random numbers. It is
  /// empty unless a small share of the moves, and at most `most`, fixes it to a tenth.
  MatrixXd jacobian(const ArrayXd& widths, double most) {
    constexpr double share = 1.0 / 64, accuracy = 0.1, mixing_times = 8;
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
    for (int i = 0; one && i < replay_moves; ++i) {
      if (mean(*one, z_, 1) != mean(*other, z_, 1)) return false;
    }
    return one != nullptr;
  }

  // Whether some component has the same bits at z ± offset for `most` moves. One that depends on θ
  // shows it soon, and ends the probe.
  bool same_bits(const VectorXd& offset, double most) {
    Eigen::Array<bool, Eigen::Dynamic, 1> same = decltype(same)::Ones(z_.size());
    const auto below = chain_.copy(false), above = chain_.copy(false);
    for (double made = 0; made + 1 <= most && same.any();) {
      const double k = std::floor(std::min(made / 4 + 1, most - made));
      same = same && mean(*below, z_ - offset, k).array() == mean(*above, z_ + offset, k).array();
      made += k;
    }
    return same.any();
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
