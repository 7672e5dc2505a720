#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/methods/likelihood/weighted_sample.hpp>
#include <monro/solver/version_1.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>

namespace monro::detail::likelihood {

/// With u = ⟨direction, T − T(data)⟩ − centre, each replica is to average u, u², exp(−before · u)
/// and exp(after · u): the weights that reach halfway to the rungs on either side.
struct rung_order {
  std::uint64_t k = 1;
  array direction = {};
  double centre = 0;  ///< Keeps the weights near 1.
  double before = 0;
  double after = 0;
};

/// Gives those four means for each replica in turn.
using rung_sampler = std::function<std::span<const double>(const Eigen::VectorXd&, rung_order)>;

/// Estimates ln E_from exp⟨to − from, T − T(data)⟩ by Meng and Wong's geometric bridge, over rungs
/// that are about one standard deviation apart.
class bridge {
 public:
  /// Enough for the error, which comes from their scatter, to be good to an eighth.
  static constexpr index replicas = 32;

  bridge(rung_sampler sample, const array& from, const array& to)
      : sample_(std::move(sample)), from_(from), direction_(to - from) {}

  [[nodiscard]] std::uint64_t rungs() const { return static_cast<std::uint64_t>(places_.size()); }
  [[nodiscard]] bool laid_out() const { return !places_.empty() && last(places_) == 1; }
  /// That of the last visit, or empty.
  [[nodiscard]] const Eigen::VectorXd& theta() const { return theta_; }

  /// Places the next rung, with k sweeps of each replica on it.
  void add_rung(std::uint64_t k) {
    const double t = places_.empty() ? 0 : std::min(1.0, last(places_) + gap_);
    const double centre = last(centres_);
    const array means = visit(t, {k, direction_, centre}).row_means();
    const double variance = std::max(0.0, means[1] - means[0] * means[0]);
    append(places_, t);
    append(centres_, centre + means[0]);
    // Where the chains are frozen the variance says nothing, so the gaps may only double.
    gap_ = std::min({1 / std::sqrt(variance), 2 * gap_, widest_gap});
  }

  /// The term of one rung, as a row. The mean of the sum over the rungs is the estimate, and each
  /// entry is that plus one replica's share of the error, to first order.
  array cross(std::uint64_t rung, std::uint64_t k) {
    const auto i = static_cast<index>(rung);
    const double before = i > 0 ? (places_[i] - places_[i - 1]) / 2 : 0;
    const double after = i + 1 < places_.size() ? (places_[i + 1] - places_[i]) / 2 : 0;
    const array means = visit(places_[i], {k, direction_, centres_[i], before, after});
    return (before + after) * centres_[i] + log_of_mean(means.block(3, 0, 1, replicas)) -
           log_of_mean(means.block(2, 0, 1, replicas));
  }

  template <class Archive>
  void serialize(Archive& archive) {
    const index d = from_.size();
    archive_fields(archive, "from direction places centres gap", from_, direction_, places_,
                   centres_, gap_);
    require_consistent(d);
  }

  /// `load_chains()` reads the replicas, which lie within the rest.
  template <class Archive, class Load>
  void read(version_1_reader<Archive>& in, Load load_chains) {
    from_ = in.values(from_.size());
    direction_ = in.values(from_.size());
    load_chains();
    places_ = in.list();
    centres_ = in.list();
    gap_ = in.template next<double>();
    require_consistent(from_.size());
  }

 private:
  /// Of the line. Fewer rungs could step over a change of phase that neither end shows.
  static constexpr double widest_gap = 1.0 / 16;

  static double last(const array& values) { return values.empty() ? 0 : values[values.size() - 1]; }
  static void append(array& values, double x) {
    array longer(values.size() + 1, 1, x);
    std::copy(values.begin(), values.end(), longer.begin());
    values = std::move(longer);
  }

  static array log_of_mean(const array& values) {
    return std::log(values.mean()) + values / values.mean() - 1;
  }

  array visit(double t, rung_order order) {
    theta_ = (from_ + t * direction_).vector();
    const std::span<const double> means = sample_(theta_, std::move(order));
    return {means.data(), std::ssize(means) / replicas, replicas};
  }

  void require_consistent(index d) const {
    require_sound(from_.size() == d && direction_.size() == d && (from_ + direction_).size() == d &&
                      (from_ + direction_).finite().all(),
                  "the line");
    require_sound(
        centres_.size() == places_.size() && (places_ >= 0 && places_ <= 1).all() && gap_ >= 0,
        "a rung");
  }

  rung_sampler sample_;
  array from_;
  array direction_;
  Eigen::VectorXd theta_;
  array places_;
  array centres_;
  double gap_ = 1;
};

}  // namespace monro::detail::likelihood
