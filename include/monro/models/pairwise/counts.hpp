#pragma once

#include <monro/models/pairwise/graph.hpp>
#include <monro/models/pairwise/state_table.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro::detail::pairwise {

/// The frequencies of states and of pairs of states in a table with nothing missing. It refers to
/// its arguments.
class frequencies {
 public:
  /// Sums of weights. The rows may be several copies of those that the weights are for.
  frequencies(const state_table& x, int states, const Eigen::VectorXd& weights)
      : x_(&x), q_(states), weights_(&weights), sites_(states, Eigen::Index(x.sites())) {
    for (std::size_t i = 0; i < x.sites(); ++i) {
      const std::uint8_t* const column = x.site(i);
      add_weights(q_, &sites_(0, Eigen::Index(i)), [column](std::size_t n) { return column[n]; });
    }
  }

  frequencies(const state_table& x, int states)
      : x_(&x), q_(states), sites_(states, Eigen::Index(x.sites())) {
    if (q_ <= few_states) bits_.resize(x.sites() * q_ * x.packets());
    for (std::size_t i = 0; i < x.sites(); ++i) {
      std::array<std::uint32_t, pairwise_graph::max_states> count{};
      const std::uint8_t* const column = x.site(i);
      for (std::size_t n = 0; n < x.rows(); ++n) ++count[column[n]];
      for (std::size_t a = 0; a < q_; ++a)
        sites_(Eigen::Index(a), Eigen::Index(i)) = share(count[a]);
      for (std::size_t n = 0; q_ <= few_states && n < x.rows(); ++n) {
        bits_[(i * q_ + column[n]) * x.packets() + n / 64] |= std::uint64_t{1} << n % 64;
      }
    }
  }

  /// A column for each site.
  [[nodiscard]] const Eigen::MatrixXf& sites() const { return sites_; }

  /// Writes q × q frequencies, by rows of the state at i.
  void pair(pairwise_graph::edge at, float* out) const {
    if (weights_ != nullptr) {
      return add_weights(q_ * q_, out,
                         [q = q_, left = x_->site(at.i), right = x_->site(at.j)](std::size_t n) {
                           return left[n] * q + right[n];
                         });
    }
    std::array<std::uint32_t, pairwise_graph::max_cells> count;
    std::fill_n(count.begin(), q_ * q_, 0);
    q_ <= few_states ? count_bits(at, count.data()) : count_rows(at, count.data());
    for (std::size_t c = 0; c < q_ * q_; ++c) out[c] = share(count[c]);
  }

 private:
  // Up to here, q² counts of bits are quicker than 64 increments.
  static constexpr std::size_t few_states = 6;

  [[nodiscard]] float share(std::uint32_t count) const {
    return static_cast<float>(static_cast<std::int32_t>(count)) * each_;
  }

  template <class Cell>
  void add_weights(std::size_t cells, float* out, Cell cell) const {
    std::array<double, pairwise_graph::max_cells> sum;
    std::fill_n(sum.begin(), cells, 0);
    const auto size = static_cast<std::size_t>(weights_->size());
    const double* const weight = weights_->data();
    double copies = 0;
    for (std::size_t first = 0; first < x_->rows(); first += size, ++copies) {
      for (std::size_t n = 0; n < size; ++n) sum[cell(first + n)] += weight[n];
    }
    const double each = 1 / std::max(copies, 1.0);
    for (std::size_t c = 0; c < cells; ++c) out[c] = static_cast<float>(sum[c] * each);
  }

  void count_bits(pairwise_graph::edge at, std::uint32_t* count) const {
    const std::size_t words = x_->packets();
    for (std::size_t c = 0; c < q_ * q_; ++c) {
      const std::uint64_t* const left = &bits_[(at.i * q_ + c / q_) * words];
      const std::uint64_t* const right = &bits_[(at.j * q_ + c % q_) * words];
      std::uint32_t both = 0;
      for (std::size_t w = 0; w < words; ++w) both += std::popcount(left[w] & right[w]);
      count[c] = both;
    }
  }

  void count_rows(pairwise_graph::edge at, std::uint32_t* count) const {
    const std::uint8_t* const left = x_->site(at.i);
    const std::uint8_t* const right = x_->site(at.j);
    const std::size_t rows = x_->rows();
    const std::size_t q = q_;
#pragma GCC unroll 4
    for (std::size_t n = 0; n < rows; ++n) ++count[left[n] * q + right[n]];
  }

  const state_table* x_;
  std::size_t q_;
  const Eigen::VectorXd* weights_ = nullptr;
  float each_ = 1 / static_cast<float>(std::max<std::size_t>(x_->rows(), 1));
  Eigen::MatrixXf sites_;
  std::vector<std::uint64_t> bits_;  // for each site and state, the rows that have it
};

}  // namespace monro::detail::pairwise
