#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/linear_algebra.hpp>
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
  [[gnu::cold]] field(any_chain& chain, const VectorXd& start, const constraints& limits)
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
    start_ = of_free(theta_);
    last_finite_ = start_.vector();
    units_ = slopes_ = array(size());
  }

  [[nodiscard]] Index size() const { return std::ssize(free_); }
  [[nodiscard]] Index whole_size() const { return theta_.size(); }
  [[nodiscard]] const array& start() const { return start_; }
  [[nodiscard]] const std::vector<Index>& free() const { return free_; }
  [[nodiscard]] any_chain& chain() const { return chain_; }
  [[nodiscard]] std::uint64_t moves() const { return moves_; }
  /// The last z at which F was finite.
  [[nodiscard]] const VectorXd& last_finite() const { return last_finite_; }
  /// What each component of f is multiplied by, so that its squares neither overflow nor underflow.
  [[nodiscard]] array units() const { return (units_ > 0).select(units_, 1); }
  /// The last mean of f, times `units`.
  [[nodiscard]] array last_f() const { return units_ * of_free(drift_); }
  [[nodiscard]] const replica_agreement& agreement() const { return agreement_; }

  [[nodiscard]] array of_free(const array& all) const {
    array part(size());
    for (Index i = 0; i < size(); ++i) part[i] = all[free_[i]];
    return part;
  }
  /// A value for each component of θ: these for the free ones, and `others` for the rest.
  [[nodiscard]] array with_fixed(const array& part, array others) const {
    for (Index i = 0; i < size(); ++i) others[free_[i]] = part[i];
    return others;
  }
  [[nodiscard]] array with_fixed(const array& part, double others) const {
    return with_fixed(part, array(whole_size(), 1, others));
  }
  [[nodiscard]] array clipped(const array& z) const { return z.max(low_).min(high_); }
  [[nodiscard]] array overshoot(const array& z) const { return (z - clipped(z)).abs(); }
  [[nodiscard]] VectorXd theta_at(const array& z) const {
    return with_fixed(clipped(z), theta_).vector();
  }

  /// Starts a stage whose steps are this many mixing times. Independent draws are shared among the
  /// threads even if they are few, as they may be dear. Forks of a Markov chain start from one
  /// state, so each needs ever more mixing times as there are more of them.
  void begin(double mixing_times) {
    const double root = std::sqrt(mixing_times);
    const double forks = chain_.independent() ? std::min(mixing_times, 4 * root) : root;
    chain_.fork(std::bit_floor(
        static_cast<std::size_t>(forks > 1 ? std::min<double>(forks, most_forks) : 1)));
    agreement_ = {};
  }

  /// Whether the last f pointed along this way from the start, as that of a contraction cannot,
  /// and whether it had grown with the distance.
  [[nodiscard]] push push_along(const array& way) const {
    constexpr double grown = 1e4;
    const array f = of_free(drift_);
    const Index furthest = way.abs().argmax();
    if (!(f[furthest] * way[furthest] > 0 && dot(f, way / way.norm()) > 0)) return push::inward;
    return last_f().abs().largest() > grown ? push::growing : push::outward;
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
  array probe(any_chain& chain, const array& z, std::uint64_t k) {
    VectorXd drift(size());
    evaluate(chain, z.vector(), k, drift, nullptr);
    return drift;
  }

  /// Sets the slopes outside the box, and moves z so that F stays as it was. F has no kink at a
  /// bound if the slope there is that of f.
  void set_slopes(const array& slopes, VectorXd& z) {
    const array inside = clipped(z);
    z = (inside + (array(z) - inside) * slopes_ / slopes).vector();
    slopes_ = slopes;
  }
  [[nodiscard]] const array& slopes() const { return slopes_; }

  /// Whether iterates with this mean and spread cross a bound, where F has a kink.
  [[nodiscard]] bool meets_bound(const array& mean, const array& spread) const {
    constexpr double sigmas = 2.5;  // beyond which their mean overshoot is under 1% of that at 0
    return ((mean - low_).abs().min((mean - high_).abs()) < sigmas * spread).any();
  }

  /// The point on the bounds that are within `reach` of z, or that it has passed.
  [[nodiscard]] array snapped(const array& z, const array& reach) const {
    return (z - reach <= low_).select(low_, (z + reach >= high_).select(high_, z));
  }
  /// 1 on a lower bound, −1 on an upper one, and otherwise or on both 0.
  [[nodiscard]] array inward(const array& z) const { return (z == low_) - (z == high_); }

  /// The Jacobian of F at z, from that of h.
  [[nodiscard]] array jacobian_from(const array& of_h, const array& z) const {
    require(of_h.rows() == theta_.size() && of_h.cols() == theta_.size(), "the Jacobian is ",
            of_h.rows(), " by ", of_h.cols(), " and theta has ", theta_.size(), " components");
    const array inside = clipped(z), scale = units();
    array of_field(size(), size());
    for (Index j = 0; j < size(); ++j) {
      if (inside[j] == z[j]) of_field.set_block(0, j, scale * of_free(of_h.col(free_[j])));
      if (inside[j] != z[j]) of_field(j, j) = -slopes_[j];
    }
    return of_field;
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "moves units slopes last_finite agreement", moves_, units_, slopes_,
                   last_finite_, agreement_);
  }
  /// Counts moves that were made before this run took over.
  void count(std::uint64_t moves) { moves_ += moves; }

 private:
  [[gnu::noinline]] void evaluate(any_chain& chain, const VectorXd& z, std::uint64_t k,
                                  VectorXd& drift, std::vector<double>* replicas) {
    const Index d = size();
    require(z.size() == d, "there are ", d, " free coordinates, not ", z.size());
    const double *const low = low_.data(), *const high = high_.data();
    const double* const slopes = slopes_.column(0, d);
    double* const units = units_.column(0, d);
    for (Index i = 0; i < d; ++i) theta_[free_[i]] = std::clamp(z[i], low[i], high[i]);
    moves_ += k;
    chain.average(theta_, k, drift_, replicas);
    double largest = 0;
    for (Index i = 0; i < d; ++i) {
      const double f = drift_[free_[i]];
      if (units[i] == 0 && std::isnormal(f)) {
        // The first value may be from far out in a tail, as those of Gaussian features are.
        constexpr double least_of_largest = 0x1p-64;
        if (largest == 0) largest = of_free(drift_).abs().largest();
        const double size = std::max(std::abs(f), least_of_largest * largest);
        if (std::isnormal(size)) units[i] = std::ldexp(1.0, -std::ilogb(size));
      }
      drift[i] = units[i] * f - slopes[i] * (z[i] - theta_[free_[i]]);
    }
  }

  any_chain& chain_;
  std::vector<Index> free_;
  array low_;
  array high_;
  array start_;
  VectorXd theta_;
  VectorXd drift_;
  array units_;  // 0 until f has been seen not to be
  array slopes_;
  VectorXd last_finite_;
  std::vector<double> replicas_;
  replica_agreement agreement_;
  std::uint64_t moves_ = 0;
};

}  // namespace monro::detail::root
