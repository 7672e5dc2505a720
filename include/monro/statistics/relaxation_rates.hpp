#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/require.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>

namespace monro {

/// What a stage of the recursion y += γ f shows of each component by itself.
struct component_rates {
  /// −∂f_i/∂y_i, which is 1 for f = −y + noise. Of the values within a standard error of the
  /// estimate, it is the nearest to 1.
  math::array slopes;
  math::array mean;    ///< Of f.
  math::array size;    ///< The root mean square of f.
  math::array noise;   ///< The standard deviation of what its own component of y leaves of it.
  math::array events;  ///< The steps in which f was not 0.
  bool drifting;       ///< Whether some component is still on its way, and too slowly.
  bool sparse;         ///< Whether f is 0 or changes in a few steps only, in some component.
};

/// Estimates how fast each component of y returns, in time and memory linear in the dimension.
class relaxation_rates {
 public:
  explicit relaxation_rates(Eigen::Index dimension) : sums_(columns, dimension) {}

  void clear() {
    std::fill(sums_.begin(), sums_.end(), 0);
    count_ = 0;
  }

  /// f at y. The first y is 0.
  void add(const Eigen::VectorXd& y, const Eigen::VectorXd& f) {
    detail::require(y.size() == f.size(), "y and f must have the same size");
    for (Eigen::Index i = 0; i < y.size(); ++i) {
      double* const s = sums_.column(i, columns);
      const double move = y[i] - s[last_y], change = count_ > 0 ? f[i] - s[last_f] : 0;
      s[last_y] = y[i];
      s[last_f] = f[i];
      s[path] = memory * s[path] + move;
      s[path_squares] += s[path] * s[path];
      s[move_squares] += move * move;
      s[change_squares] += change * change;
      s[change_fourths] += change * change * change * change;
      s[y_sum] += y[i];
      s[y_squares] += y[i] * y[i];
      s[f_sum] += f[i];
      s[f_squares] += f[i] * f[i];
      s[products] += f[i] * y[i];
      s[events] += f[i] != 0 ? 1 : 0;
    }
    ++count_;
  }

  /// Needs at least 3 steps. No slope is below `least` times the share of γ f that y took.
  [[nodiscard, gnu::cold]] component_rates estimate(double gain, double least) const {
    const math::array f = mean(f_sum), squares = mean(f_squares), moves = mean(move_squares);
    const math::array covariance = mean(products) - f * mean(y_sum);
    const math::array variance = mean(y_squares) - mean(y_sum).square();
    const math::array secant = (variance > 0).select(-covariance / variance, 0);
    const math::array scatter = (squares - f.square()).max(0);
    // A trust region may have let through less than the whole gain.
    const math::array taken =
        (moves > 0 && squares > 0)
            .select((moves / squares * count_ / (count_ - 1)).sqrt().min(gain), gain);
    const math::array on_its_way =
        count_ * f.square() > std::pow(drift_sigmas + largest_of_d(), 2) * scatter;

    component_rates found;
    found.slopes = on_its_way.select(secant.max(least * gain / taken), slopes(gain, taken));
    found.slopes = (squares > 0).select(found.slopes.max(least), 1);
    found.mean = f;
    found.events = sum(events);
    found.size = squares.sqrt();
    found.noise = ((scatter + secant * covariance).max(0) * count_ / (count_ - 2)).sqrt();
    found.drifting = (on_its_way && secant * taken < gain / 2).any();
    const math::array changes = mean(change_squares);
    const math::array kurtosis = (changes > 0).select(mean(change_fourths) / changes.square(), 0);
    const double of_few_steps = count_ / few_steps;
    found.sparse = (squares == 0).any() ||
                   kurtosis.mean() > std::min(heavy_kurtosis, of_few_steps) ||
                   kurtosis.largest() > std::max(heavy_kurtosis, of_few_steps);
    return found;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "sums count", sums_, count_);
  }

 private:
  // clang-format off
  enum column { last_y, last_f, path, path_squares, move_squares, change_squares, change_fourths,
                y_sum, y_squares, f_sum, f_squares, products, events, columns };
  // clang-format on
  /// The path remembers 8 steps: several relaxation times at a gain of ½.
  static constexpr double memory = 7.0 / 8;
  /// A false drift costs one stage with too large a gain, so 1 in 400 will do.
  static constexpr double drift_sigmas = 3;
  /// A normal law has 3, and the difference of two products of normals 6.
  static constexpr double heavy_kurtosis = 8;
  /// If this many steps hold all the change of f, its kurtosis is the count over it.
  static constexpr double few_steps = 3;

  [[nodiscard]] math::array sum(column of) const {
    return sums_.block(of, 0, 1, sums_.cols()).transpose();
  }
  [[nodiscard]] math::array mean(column of) const { return sum(of) / count_; }
  [[nodiscard]] double largest_of_d() const {
    return std::sqrt(2 * std::log(static_cast<double>(sums_.cols())));
  }

  // If y is an autoregression that loses the share a of its displacement in a step, its recent path
  // has 1/((1 + memory)(1 − memory + a · memory)) times the variance of a move. Slow modes of other
  // components hardly enter, and a reaches 2 where a fast one is about to be unstable.
  [[nodiscard, gnu::cold]] math::array slopes(double gain, const math::array& taken) const {
    const math::array moves = mean(move_squares);
    const math::array rate = (moves > 0).select(
        (moves / mean(path_squares) / (1 + memory) - (1 - memory)).max(0) / memory, gain);
    const double error = std::sqrt(gain / count_);
    // James and Stein's shrinkage, but for rates that stand out from all the others.
    const math::array own = rate - rate.mean();
    const double kept = std::max(0.0, 1 - error * error / own.square().mean());
    const double shared = 1 / std::sqrt(static_cast<double>(own.size()));
    const math::array weight = (own.abs() > largest_of_d() * error).max(kept);
    const math::array shrunk = rate.mean() + weight * own;
    const math::array doubt = error * (weight + shared).min(1).sqrt();
    return ((shrunk - doubt) / taken).max(1).min((shrunk + doubt) / taken);
  }

  math::array sums_;
  double count_ = 0;
};

}  // namespace monro
