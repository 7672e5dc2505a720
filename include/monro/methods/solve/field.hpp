#pragma once

#include <monro/math/archive.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/methods/solve/options.hpp>
#include <monro/statistics/replica_agreement.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace monro::detail::root {

/// Where f points, seen from the start.
enum class push : std::uint8_t { inward, outward, growing };

/// The user's problem as an equation F(z) = 0 with no constraints, in the coordinates that are not
/// fixed. Every move of the user's chain is made here, and counted.
///
/// F is Robinson's normal map: θ is z clipped to the box, and F(z) = f(θ) − slope · (z − θ). Its
/// root gives the θ at which each component of h is 0 or points out of the box. So f is never
/// called outside, any preconditioner will do, and an interval for z is clipped to one for θ.
class field {
 public:
  field(any_chain& chain, const VectorXd& start, const constraints& limits)
      : chain_(chain), theta_(start), drift_(start) {
    std::vector<bool> fixed(start.size());
    for (const std::size_t i : limits.fixed) fixed[i] = true;
    for (Index i = 0; i < start.size(); ++i) {
      theta_[i] = std::clamp(start[i], limits.low[i], limits.high[i]);
      require(!fixed[i] || theta_[i] == start[i], "fixed coordinate ", i, " is outside the box");
      if (!fixed[i]) free_.push_back(i);
    }
    require(!free_.empty(), "every coordinate is fixed, so there is nothing to solve");
    low_ = of_free(limits.low);
    high_ = of_free(limits.high);
    last_finite_ = start_ = of_free(theta_.array());
    units_ = slopes_ = ArrayXd::Zero(size());
  }

  [[nodiscard]] Index size() const { return std::ssize(free_); }
  [[nodiscard]] Index whole_size() const { return theta_.size(); }
  [[nodiscard]] const VectorXd& start() const { return start_; }
  [[nodiscard]] const std::vector<Index>& free() const { return free_; }
  [[nodiscard]] any_chain& chain() const { return chain_; }
  [[nodiscard]] std::uint64_t moves() const { return moves_; }
  /// The last z at which F was finite.
  [[nodiscard]] const VectorXd& last_finite() const { return last_finite_; }
  /// What each component of f is multiplied by, so that its squares neither overflow nor underflow.
  [[nodiscard]] ArrayXd units() const { return (units_ > 0).select(units_, 1); }
  /// The last mean of f, times `units`.
  [[nodiscard]] VectorXd last_f() const { return units_ * of_free(drift_); }
  [[nodiscard]] const replica_agreement& agreement() const { return agreement_; }

  [[nodiscard]] ArrayXd of_free(const ArrayXd& all) const {
    ArrayXd part(size());
    for (Index i = 0; i < size(); ++i) part[i] = all[free_[i]];
    return part;
  }
  /// A value for each component of θ: these for the free ones, and `others` for the rest.
  [[nodiscard]] VectorXd with_fixed(const ArrayXd& part, VectorXd others) const {
    for (Index i = 0; i < size(); ++i) others[free_[i]] = part[i];
    return others;
  }
  [[nodiscard]] VectorXd with_fixed(const ArrayXd& part, double others) const {
    return with_fixed(part, VectorXd::Constant(whole_size(), others));
  }
  [[nodiscard]] ArrayXd clipped(const ArrayXd& z) const { return z.max(low_).min(high_); }
  [[nodiscard]] ArrayXd overshoot(const ArrayXd& z) const { return (z - clipped(z)).abs(); }
  [[nodiscard]] VectorXd theta_at(const ArrayXd& z) const { return with_fixed(clipped(z), theta_); }

  /// Starts a stage whose steps are this many mixing times. Independent draws are shared among the
  /// threads even if they are few, as they may be dear. Forks of a Markov chain start from one
  /// state, so each needs ever more mixing times as there are more of them.
  void begin(double mixing_times) {
    const double root = std::sqrt(mixing_times);
    const double forks = chain_.independent() ? std::min(mixing_times, 4 * root) : root;
    chain_.fork(std::bit_floor(static_cast<std::size_t>(std::clamp<double>(forks, 1, most_forks))));
    agreement_ = {};
  }

  /// Whether the last f pointed along this way from the start, as that of a contraction cannot,
  /// and whether it had grown with the distance.
  [[nodiscard]] push push_along(const VectorXd& way) const {
    constexpr double grown = 1e4;
    const ArrayXd f = of_free(drift_);
    Index furthest = 0;
    way.cwiseAbs().maxCoeff(&furthest);
    if (!(f[furthest] * way[furthest] > 0 && (f * way.normalized().array()).sum() > 0))
      return push::inward;
    return last_f().cwiseAbs().maxCoeff() > grown ? push::growing : push::outward;
  }

  /// The `Chain` that the driver sees.
  void average(const VectorXd& z, std::uint64_t k, VectorXd& drift) {
    replicas_.clear();
    evaluate(chain_, z, k, drift, chain_.independent() ? nullptr : &replicas_);
    if (!all_finite(drift)) return;
    last_finite_ = z;
    // Fixed coordinates have no equation, and the squares need the same units as F.
    std::size_t kept = 0;
    for (std::size_t first = 0; first < replicas_.size(); first += theta_.size()) {
      for (Index i = 0; i < size(); ++i)
        replicas_[kept++] = units_[i] * replicas_[first + free_[i]];
    }
    agreement_.add({replicas_.data(), kept}, size(), static_cast<double>(k));
  }

  /// The mean of F over the next k moves of another chain.
  VectorXd probe(any_chain& chain, const VectorXd& z, std::uint64_t k) {
    VectorXd drift(size());
    evaluate(chain, z, k, drift, nullptr);
    return drift;
  }

  /// Sets the slopes outside the box, and moves z so that F stays as it was. F has no kink at a
  /// bound if the slope there is that of f.
  void set_slopes(const ArrayXd& slopes, VectorXd& z) {
    const ArrayXd inside = clipped(z);
    z = inside + (z.array() - inside) * slopes_ / slopes;
    slopes_ = slopes;
  }
  [[nodiscard]] const ArrayXd& slopes() const { return slopes_; }

  /// Whether iterates with this mean and spread cross a bound, where F has a kink.
  [[nodiscard]] bool meets_bound(const ArrayXd& mean, const ArrayXd& spread) const {
    constexpr double sigmas = 2.5;  // beyond which their mean overshoot is under 1% of that at 0
    return ((mean - low_).abs().min((mean - high_).abs()) < sigmas * spread).any();
  }

  /// The point on the bounds that are within `reach` of z, or that it has passed.
  [[nodiscard]] ArrayXd snapped(const ArrayXd& z, const ArrayXd& reach) const {
    return (z - reach <= low_).select(low_, (z + reach >= high_).select(high_, z));
  }
  /// 1 on a lower bound, −1 on an upper one, and otherwise or on both 0.
  [[nodiscard]] ArrayXd inward(const ArrayXd& z) const {
    return (z == low_).cast<double>() - (z == high_).cast<double>();
  }

  /// The Jacobian of F at z, from that of h.
  [[nodiscard]] MatrixXd jacobian_from(const MatrixXd& of_h, const VectorXd& z) const {
    require(of_h.rows() == theta_.size() && of_h.cols() == theta_.size(), "the Jacobian is ",
            of_h.rows(), " by ", of_h.cols(), " and theta has ", theta_.size(), " components");
    const ArrayXd inside = clipped(z), scale = units();
    MatrixXd of_field = MatrixXd::Zero(size(), size());
    for (Index j = 0; j < size(); ++j) {
      if (inside[j] == z[j]) of_field.col(j) = scale * of_free(of_h.col(free_[j]));
      if (inside[j] != z[j]) of_field(j, j) = -slopes_[j];
    }
    return of_field;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_value(archive, moves_, units_, slopes_, last_finite_, agreement_);
  }
  /// Counts moves that were made before this run took over.
  void count(std::uint64_t moves) { moves_ += moves; }

 private:
  void evaluate(any_chain& chain, const VectorXd& z, std::uint64_t k, VectorXd& drift,
                std::vector<double>* replicas) {
    for (Index i = 0; i < size(); ++i) theta_[free_[i]] = std::clamp(z[i], low_[i], high_[i]);
    moves_ += k;
    chain.average(theta_, k, drift_, replicas);
    double largest = 0;
    for (Index i = 0; i < size(); ++i) {
      const double f = drift_[free_[i]];
      if (units_[i] == 0 && std::isnormal(f)) {
        // The first value may be from far out in a tail, as those of Gaussian features are.
        constexpr double least_of_largest = 0x1p-64;
        if (largest == 0) largest = of_free(drift_).abs().maxCoeff();
        const double size = std::max(std::abs(f), least_of_largest * largest);
        if (std::isnormal(size)) units_[i] = std::ldexp(1.0, -std::ilogb(size));
      }
      drift[i] = units_[i] * f - slopes_[i] * (z[i] - theta_[free_[i]]);
    }
  }

  any_chain& chain_;
  std::vector<Index> free_;
  ArrayXd low_;
  ArrayXd high_;
  VectorXd start_;
  VectorXd theta_;
  VectorXd drift_;
  ArrayXd units_;  // 0 until f has been seen not to be
  ArrayXd slopes_;
  VectorXd last_finite_;
  std::vector<double> replicas_;
  replica_agreement agreement_;
  std::uint64_t moves_ = 0;
};

}  // namespace monro::detail::root
