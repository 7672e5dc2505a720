#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/dense.hpp>
#include <monro/math/require.hpp>
#include <monro/statistics/batch_sums.hpp>
#include <monro/statistics/long_run_covariance.hpp>
#include <monro/statistics/series_estimate.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace monro {

struct series_options {
  enum class source : std::uint8_t { drift, theta };

  /// The most batch means held, a multiple of 4. More give a less noisy S: its relative error is
  /// about 3/√batches once a batch spans several autocorrelation times.
  std::ptrdiff_t batches = 2048;
  bool joint = true;  ///< Also estimate across components, at d²/2 operations a sample.
  source observed = source::drift;  ///< As an observer: what is sampled at each step,
  std::uint64_t from = 1;           ///< and the first step that counts.
};

/// Streams a series of scalars or vectors into the means of equal batches, which merge in pairs
/// when the store is full. All memory is taken at construction. Values are held relative to the
/// first sample and in their own units, so neither an offset nor a scale affects the estimates.
class batch_means {
  using index_t = detail::index_t;
  static constexpr index_t held = 8;

 public:
  explicit batch_means(std::size_t dimension = 1, series_options options = {}) : options_(options) {
    const auto d = static_cast<index_t>(dimension);
    detail::require(d >= 1, "a series needs at least one component, not ", d);
    detail::require(options.batches >= 32 && options.batches % 4 == 0,
                    "batches must be a multiple of 4 and at least 32, not ", options.batches);
    const double numbers = static_cast<double>(d) * (2 * static_cast<double>(options.batches) +
                                                     static_cast<double>(options.joint ? d : 0));
    detail::require(numbers <= 0x1p29, "a series of ", d, " components would need ", 8 * numbers,
                    " bytes, over the limit of 4 GiB: turn `joint` off, or hold fewer batches");
    origin_ = scale_ = sample_ = Eigen::VectorXd::Zero(d);
    store_ = batch_sums(2 * d, options.batches);
    recent_.setZero(d, held);
    if (options.joint) products_.setZero(d, d);
  }

  /// Forgets every sample.
  void clear() {
    store_.clear();
    for (Eigen::MatrixXd* m : {&recent_, &products_}) m->setZero();
    scale_.setZero();
    count_ = 0;
  }

  /// Takes one sample. One that is not finite, or of another size, is refused and changes nothing.
  template <class Sample>
  requires Coefficients<const detail::plain_t<Sample>>
  void add(const Sample& sample) {
    const detail::plain_t<Sample>& plain = sample;
    const auto x = coefficients(plain);
    const index_t d = std::ssize(x);
    detail::require(d == origin_.size(), "the series has ", origin_.size(),
                    " components and the sample has ", d);
    std::int64_t misfits = count_ == 0;  // counted without a branch, so that the loop vectorises
    for (index_t i = 0; i < d; ++i) {
      const double offset = x[i] - origin_[i];
      const double z = sample_[i] = offset * scale_[i];
      misfits += int{!(std::abs(z) < 0x1p100)} + (int{scale_[i] == 0} & int{offset != 0});
    }
    if (misfits > 0) [[unlikely]] {
      detail::require(all_finite(plain), "sample ", count_ + 1, " of the series is not finite");
      for (index_t i = 0; i < d; ++i) fit_units(i, x[i]);
    }
    accumulate(d);
  }

  template <Parameter Theta>
  void start(const Theta& /*theta*/) {
    clear();
  }

  /// A sample is one step, so with a fixed k the S of single moves is k times `covariance`.
  template <Parameter Theta>
  void observe(const step<Theta>& taken) {
    if (taken.n < options_.from) return;
    add(options_.observed == series_options::source::drift ? taken.drift : taken.theta);
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::size_t dimension() const { return origin_.size(); }

  /// It reads every batch, so call it now and then, and not for each sample.
  [[nodiscard]] series_estimate estimate() const;

  /// The first or second half of the whole batches, for `r_hat`.
  struct half_summary {
    double count, mean, standard_deviation;
  };
  [[nodiscard]] half_summary half(bool second, std::size_t component) const {
    const auto i = static_cast<index_t>(component);
    const index_t size = store_.batches() / 2, first = second ? store_.batches() - size : 0;
    const double n = static_cast<double>(size) * static_cast<double>(store_.width());
    const auto sum = [&](index_t row) { return store_.sums().block(row, first, 1, size).sum(); };
    const double mean = sum(i) / n, squares = sum(origin_.size() + i) - n * mean * mean;
    return {n, origin_[i] + mean * unit(i), std::sqrt(std::max(squares, 0.0) / (n - 1)) * unit(i)};
  }

  /// Load into an object made with the same arguments.
  template <class Archive>
  void serialize(Archive& archive) {
    archive(count_);
    store_.serialize_counts(archive);
    detail::require_sound(!store_.full(), "the number of batches");
    for (auto* v : {&origin_, &scale_}) detail::archive_value(archive, *v);
    for (const index_t row : {index_t{0}, origin_.size()}) {
      math::array part = store_.sums().block(row, 0, origin_.size(), options_.batches);
      detail::archive_block(archive, std::span(part.begin(), part.end()));
      store_.sums().set_block(row, 0, part);
    }
    for (auto* m : {&recent_, &products_}) detail::archive_value(archive, *m);
  }

 private:
  [[nodiscard]] double unit(index_t i) const { return scale_[i] > 0 ? 1 / scale_[i] : 0; }

  // A scale is a power of 2, and is 0 while its component has been constant.
  void fit_units(index_t i, double value) {
    if (count_ == 0) origin_[i] = value;
    const double offset = value - origin_[i];
    detail::require(std::isfinite(offset), "the series spans more than the range of a double");
    if (offset != 0 && (scale_[i] == 0 || std::abs(offset * scale_[i]) > 0x1p50)) {
      const double scale = std::ldexp(1.0, -std::max(std::ilogb(offset), -1022));
      const double change = scale * unit(i);
      scale_[i] = scale;
      for (index_t b = 0; b < store_.begun(); ++b) {
        store_.sums()(i, b) *= change;
        store_.sums()(origin_.size() + i, b) *= change * change;
      }
      recent_.row(i) *= change;
      if (options_.joint) {
        products_.row(i) *= change;
        products_.col(i) *= change;
      }
    }
    sample_[i] = offset * scale_[i];
  }

  MONRO_INLINE void accumulate(index_t d) {
    const auto slot = static_cast<index_t>(count_++ % held);
    double *sum = store_.open(), *square = sum + d, *kept = &recent_(0, slot);
    for (index_t i = 0; i < d; ++i) {
      const double z = kept[i] = sample_[i];
      sum[i] += z;
      square[i] += z * z;
    }
    if (slot == held - 1 && options_.joint) add_products(std::make_index_sequence<held>{});
    if (store_.close()) store_.make_room();
  }

  // Several samples at once, since the time goes to reading and writing the products.
  template <std::size_t... Slot>
  void add_products(std::index_sequence<Slot...> /*slots*/) {
    for (index_t j = 1; j < recent_.rows(); ++j) {
      products_.col(j).head(j) += ((recent_(j, Slot) * recent_.col(Slot).head(j)) + ...);
    }
  }

  series_options options_;
  Eigen::VectorXd origin_, scale_, sample_;
  batch_sums store_;          // of the samples, and under those of their squares
  Eigen::MatrixXd recent_;    // the count % held samples that are not yet in the products
  Eigen::MatrixXd products_;  // over the whole series, above the diagonal
  std::uint64_t count_ = 0;
};

inline series_estimate batch_means::estimate() const {
  const index_t d = origin_.size();
  const auto n = static_cast<double>(count_);
  const Eigen::VectorXd unknown = Eigen::VectorXd::Constant(d, math::not_a_number);
  const math::array totals = store_.sums().row_sums(), mean = totals.block(0, 0, d, 1) / n;
  const math::array variance = (totals.block(d, 0, d, 1) - n * mean.square()).max(0) / (n - 1);
  series_estimate result{count_, unknown, unknown, unknown, unknown, {}};
  if (options_.joint) result.covariance.setConstant(d, d, math::not_a_number);
  for (index_t i = 0; i < d && count_ > 0; ++i) {
    result.mean[i] = origin_[i] + mean[i] * unit(i);
    result.standard_deviation[i] = std::sqrt(variance[i]) * unit(i);
  }
  if (count_ < 16) return result;

  const math::array sums = store_.sums().block(0, 0, d, store_.batches());
  const math::array y = (sums - sums.row_means()) / std::sqrt(static_cast<double>(store_.width()));
  const auto [smoothed, resolved] = detail::smooth(y.transpose().matrix());
  result.long_enough = resolved && (scale_.array() > 0).any();
  Eigen::VectorXd units = unknown;
  for (index_t i = 0; i < d; ++i) {
    if (scale_[i] == 0) continue;
    const double s = smoothed.col(i).squaredNorm();
    units[i] = unit(i);
    result.monte_carlo_error[i] = std::sqrt(s / n) * units[i];
    result.effective_size[i] = n * variance[i] / s;
  }
  if (!options_.joint) return result;

  const Eigen::MatrixXd s = detail::symmetrised(detail::product(smoothed.transpose(), smoothed));
  Eigen::MatrixXd plain = variance.as_diagonal().matrix();
  for (index_t j = 0; j < d; ++j) {
    for (index_t i = 0; i < j; ++i) {
      double sum = products_(i, j);
      for (index_t k = 0; k < static_cast<index_t>(count_ % held); ++k)
        sum += recent_(i, k) * recent_(j, k);
      plain(i, j) = plain(j, i) = (sum - n * mean[i] * mean[j]) / (n - 1);
    }
  }
  result.covariance = units.asDiagonal() * s * units.asDiagonal();
  if (d < store_.batches() / 16)
    result.joint_effective_size = n * detail::determinant_ratio(plain, s);
  return result;
}

}  // namespace monro
