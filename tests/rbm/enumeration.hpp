#pragma once

#include <monro/models/rbm.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

/// Restricted Boltzmann machines in plain loops and doubles, to check the library against.
namespace test {

inline monro::rbm random_machine(int visible, int hidden, double width) {
  monro::rbm machine = monro::rbm::zero(visible, hidden);
  monro::generator rng(visible, hidden);
  for (float& value : machine.theta) value = static_cast<float>(width * (2 * rng.uniform() - 1));
  return machine;
}

/// A sum over the states of one layer, with the other layer summed out.
class rbm_sum {
 public:
  using values = std::vector<double>;

  rbm_sum(const monro::rbm& machine, bool over_visible)
      : theta_(machine.theta.begin(), machine.theta.end()),
        visible_(machine.visible),
        hidden_(machine.hidden),
        over_visible_(over_visible) {}

  explicit rbm_sum(const monro::rbm& machine)
      : rbm_sum(machine, machine.visible < machine.hidden) {}

  [[nodiscard]] std::size_t states() const { return std::size_t{1} << listed(); }

  [[nodiscard]] values state(std::size_t code) const {
    values bits(listed());
    for (std::size_t a = 0; a < listed(); ++a) bits[a] = static_cast<double>(code >> a & 1);
    return bits;
  }

  [[nodiscard]] double log_weight(const values& own) const {
    double sum = 0;
    for (std::size_t a = 0; a < listed(); ++a) sum += own[a] * theta_[own_bias(a)];
    for (const double x : fields(own)) sum += std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
    return sum;
  }

  [[nodiscard]] double log_partition() const {
    values logs;
    for (std::size_t code = 0; code < states(); ++code) logs.push_back(log_weight(state(code)));
    const double top = *std::ranges::max_element(logs);
    double sum = 0;
    for (const double each : logs) sum += std::exp(each - top);
    return top + std::log(sum);
  }

  /// Adds `share` times the means of v, h and v hᵀ given one state, in the order of θ.
  void add_moments(const values& own, double share, values& sums) const {
    const values x = fields(own);
    for (std::size_t a = 0; a < listed(); ++a) sums[own_bias(a)] += share * own[a];
    for (std::size_t b = 0; b < x.size(); ++b) {
      const double on = share / (1 + std::exp(-x[b]));
      sums[other_bias(b)] += on;
      for (std::size_t a = 0; a < listed(); ++a) sums[weight(a, b)] += on * own[a];
    }
  }

  [[nodiscard]] values moments() const {
    values sums(theta_.size());
    const double log_z = log_partition();
    for (std::size_t code = 0; code < states(); ++code) {
      add_moments(state(code), std::exp(log_weight(state(code)) - log_z), sums);
    }
    return sums;
  }

 private:
  [[nodiscard]] std::size_t listed() const { return over_visible_ ? visible_ : hidden_; }
  [[nodiscard]] std::size_t own_bias(std::size_t a) const {
    return over_visible_ ? a : visible_ + a;
  }
  [[nodiscard]] std::size_t other_bias(std::size_t b) const {
    return over_visible_ ? visible_ + b : b;
  }
  [[nodiscard]] std::size_t weight(std::size_t a, std::size_t b) const {
    return visible_ + hidden_ + (over_visible_ ? a * hidden_ + b : b * hidden_ + a);
  }

  [[nodiscard]] values fields(const values& own) const {
    values x(visible_ + hidden_ - listed());
    for (std::size_t b = 0; b < x.size(); ++b) {
      x[b] = theta_[other_bias(b)];
      for (std::size_t a = 0; a < listed(); ++a) x[b] += own[a] * theta_[weight(a, b)];
    }
    return x;
  }

  values theta_;
  std::size_t visible_;
  std::size_t hidden_;
  bool over_visible_;
};

inline std::vector<double> row_of(const monro::rbm_data& data, std::size_t row) {
  std::vector<double> bits(data.columns());
  for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = data(row, i) ? 1 : 0;
  return bits;
}

inline double plain_log_likelihood(const monro::rbm& machine, const monro::rbm_data& data) {
  const rbm_sum given_visible(machine, true);
  double sum = 0;
  for (std::size_t r = 0; r < data.rows(); ++r) sum += given_visible.log_weight(row_of(data, r));
  return sum / static_cast<double>(data.rows()) - rbm_sum(machine).log_partition();
}

inline monro::rbm_data drawn_from(const monro::rbm& machine, std::size_t rows) {
  return {monro::sample_rbm(machine, rows, 50), static_cast<std::size_t>(machine.visible)};
}

}  // namespace test
