#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/deferred.hpp>
#include <monro/math/require.hpp>
#include <monro/math/simd.hpp>
#include <monro/models/rbm/machine.hpp>
#include <monro/parallel/thread_executor.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace monro {
namespace detail::restricted {

/// log Σ e^x over the values added.
struct log_sum {
  double top = std::numeric_limits<double>::lowest();
  double scaled = 0;

  void add(double x, double times = 1) {
    if (x > top) scaled *= std::exp(top - x), top = x;
    scaled += times * std::exp(x - top);
  }
  [[nodiscard]] double value() const { return top + std::log(scaled); }
};

/// Z = Σ_s e^(c·s) Π_i (1 + e^(b_i + W_i·s)), over the states s of the smaller layer.
///
/// The last units of s follow a Gray code, so that one column of W updates their share x_i of the
/// exponent. The first eight have a table of their shares e^(y_i) and run across SIMD lanes. A
/// factor is then e^max(x_i, 0) (p_i + q_i e^(y_i)) with p, q ≤ 1, at two operations a state.
template <class Real = double>
class enumeration {
  using Vector = Eigen::Matrix<Real, Eigen::Dynamic, 1>;
  using Array = Eigen::Array<Real, Eigen::Dynamic, 1>;

 public:
  explicit enumeration(const deferred_t<rbm, Real>& machine) {
    const bool by_hidden = machine.hidden <= machine.visible;
    const Vector visible = machine.visible_bias().template cast<Real>();
    const Vector hidden = machine.hidden_bias().template cast<Real>();
    weights_ = machine.weights().template cast<Real>();
    if (!by_hidden) weights_.transposeInPlace();
    summed_bias_ = by_hidden ? visible : hidden;
    listed_bias_ = by_hidden ? hidden : visible;
    tabulate();
  }

  /// The states of the units that are not in the table.
  [[nodiscard]] std::uint64_t codes() const {
    return std::uint64_t{1} << (weights_.cols() - tabled_);
  }

  /// The logarithm of the share of Z that has these places in the Gray code.
  [[nodiscard]] double log_share(std::uint64_t first, std::uint64_t end) const {
    Array x = summed_bias_, small, p, q;
    double linear = 0;
    std::uint64_t state = 0;
    log_sum total;
    for (std::uint64_t place = first; place < end; ++place) {
      for (std::uint64_t flips = state ^ place ^ place >> 1; flips != 0; flips &= flips - 1) {
        const int bit = std::countr_zero(flips);
        state ^= std::uint64_t{1} << bit;
        const double sign = (state >> bit & 1) != 0 ? 1 : -1;
        x += sign * weights_.col(tabled_ + bit).array();
        linear += sign * listed_bias_[tabled_ + bit];
      }
      small = (-x.abs()).exp();
      p = (x > 0).select(small, 1.0);
      q = (x > 0).select(1.0, small);
      add_table(p, q, linear + x.max(0.0).sum(), total);
    }
    return total.value();
  }

 private:
  using doubles = simd::batch<Real>;
  static constexpr std::size_t registers = 8;
  static constexpr int most_tabled = 8;
  static constexpr std::size_t states = 1 << most_tabled;
  static constexpr double largest_exponent = 600;

  // Large weights get a smaller table and shorter runs, so that no product leaves double's range.
  void tabulate() {
    const auto reach = [&] { return weights_.leftCols(tabled_).cwiseAbs().rowwise().sum().eval(); };
    tabled_ = std::min<Eigen::Index>(weights_.cols(), most_tabled);
    while (tabled_ > 0 && reach().maxCoeff() > largest_exponent) --tabled_;
    const Vector reaches = reach();
    const auto shares = [&](const auto& of_unit, double* out) {
      out[0] = 0;
      for (std::size_t s = 1; s < std::size_t{1} << tabled_; ++s) {
        out[s] = out[s & (s - 1)] + of_unit[std::countr_zero(s)];
      }
    };
    table_.setZero(states, weights_.rows());
    double room = largest_exponent;
    for (Eigen::Index i = 0; i < weights_.rows(); ++i) {
      shares(weights_.row(i), &table_(0, i));
      if ((room -= reaches[i] + 1) >= 0) continue;
      run_ends_.push_back(i);
      room = largest_exponent - reaches[i] - 1;
    }
    run_ends_.push_back(weights_.rows());
    table_ = table_.exp();
    tabled_bias_.setConstant(states, -std::numeric_limits<double>::infinity());
    shares(listed_bias_, tabled_bias_.data());
  }

  void add_table(const Array& p, const Array& q, double common, log_sum& total) const {
    Eigen::Array<Real, states, 1> logs = tabled_bias_;
    Eigen::Array<Real, states, 1> products;
    Eigen::Index begin = 0;
    for (const Eigen::Index end : run_ends_) {
      for (std::size_t s = 0; s < states; s += registers * doubles::size) {
        std::array<doubles, registers> product;
        product.fill(doubles(1.0));
        for (Eigen::Index i = begin; i < end; ++i) {
          const double* row = &table_(0, i) + s;
#pragma GCC unroll 8
          for (std::size_t r = 0; r < registers; ++r) {
            product[r] *= xsimd::fma(doubles::load_unaligned(row + r * doubles::size),
                                     doubles(q[i]), doubles(p[i]));
          }
        }
        for (std::size_t r = 0; r < registers; ++r) {
          product[r].store_unaligned(products.data() + s + r * doubles::size);
        }
      }
      logs += products.log();
      begin = end;
    }
    const double top = logs.maxCoeff();
    total.add(common + top, (logs - top).exp().sum());
  }

  Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic> weights_;
  Vector summed_bias_;
  Vector listed_bias_;
  Eigen::Index tabled_ = 0;
  Eigen::Array<Real, Eigen::Dynamic, Eigen::Dynamic> table_;
  Array tabled_bias_;
  std::vector<Eigen::Index> run_ends_;
};

}  // namespace detail::restricted

/// The factors that the exact log Z multiplies: 2^(smaller layer) × (larger layer).
inline double exact_cost(const rbm& machine) {
  const auto [smaller, larger] = std::minmax(machine.visible, machine.hidden);
  return std::exp2(static_cast<double>(smaller)) * static_cast<double>(larger);
}

/// log Z in double precision, by a sum over the smaller layer, which may have up to 32 units.
template <Executor E = thread_executor>
double exact_log_partition(const rbm& machine, const E& executor = E{}) {
  machine.validate();
  const Eigen::Index listed = std::min(machine.visible, machine.hidden);
  detail::require(listed <= 32, "the exact sum needs a layer of at most 32 units, not ", listed);
  const detail::restricted::enumeration<detail::deferred_t<double, E>> terms(machine);
  constexpr std::uint64_t codes_a_task = 256, most_tasks = 64;  // whatever the threads
  std::vector<double> shares(
      std::clamp<std::uint64_t>(terms.codes() / codes_a_task, 1, most_tasks));
  const std::uint64_t each = terms.codes() / shares.size();
  executor(shares.size(),
           [&](std::size_t i) { shares[i] = terms.log_share(i * each, (i + 1) * each); });
  detail::restricted::log_sum total;
  for (const double share : shares) total.add(share);
  return total.value();
}

}  // namespace monro
