#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/deferred.hpp>
#include <monro/math/require.hpp>
#include <monro/models/rbm/data.hpp>
#include <monro/models/rbm/layers.hpp>
#include <monro/models/rbm/machine.hpp>
#include <monro/parallel/thread_executor.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <vector>

namespace monro {
namespace detail::restricted {

using block_values = std::array<double, block_rows>;

/// log(Z p(v)) = b·v + Σ_j log(1 + e^(c_j + v·W_j)) for each row of a block.
inline block_values log_weights(const layers& model, const bit_matrix& visible) {
  block_values logs{};
  block_panel fields;
  for (std::size_t p = 0; p < model.hidden.panels(); ++p) {
    model.hidden.fields(visible, p, fields);
    for (std::size_t r = 0; r < block_rows; ++r) {
      // log(1 + e^x) = max(x, 0) + log(1 + e^−|x|), and one logarithm serves 16 factors.
      const auto& x = fields[r].part;
      const strip positive =
          strip::of([&](std::size_t i) { return xsimd::max(x[i], floats(0.F)); });
      const strip small = strip::of([&](std::size_t i) { return exp_of_minus(xsimd::abs(x[i])); });
      std::array<float, strip::units> terms{};
      small.store(terms.data(), strip::units);
      double product = 1;
      for (const double term : terms) product *= 1 + term;
      logs[r] += positive.sum() + std::log(product);
    }
  }
  for (std::size_t i = 0; i < model.visible.units; i += strip::units) {
    std::array<float, strip::units> bias{};
    model.visible.bias[i / strip::units].store(bias.data(), model.visible.units - i);
    for (std::size_t g = 0; g < 4; ++g) {
      std::array<double, 16> sums{};
      for (unsigned s = 1; s < 16; ++s)
        sums[s] = sums[s & (s - 1)] + bias[4 * g + std::countr_zero(s)];
      for (std::size_t r = 0; r < block_rows; ++r) {
        logs[r] += sums[visible.at(r / 4, i / 4 + g) >> (8 * (r % 4) + bit_matrix::first_bit) & 15];
      }
    }
  }
  return logs;
}

/// The mean of log(Z p(v)) over the rows of the data.
template <Executor E>
double mean_log_weight(const layers& model, const rbm_data& data, const E& executor) {
  std::vector<double> sums(blocks_for(data.rows()));
  executor(sums.size(), [&](std::size_t block) {
    bit_matrix rows(block_rows, data.columns());
    std::size_t next = block * block_rows;
    const auto count = static_cast<Eigen::Index>(std::min(block_rows, data.rows() - next));
    data.gather(rows, [&] { return next++ % data.rows(); });
    // The order of Eigen's sum depends on the alignment.
    alignas(64) const block_values logs = log_weights(model, rows);
    sums[block] = deferred_t<Eigen::ArrayXd, E>::Map(logs.data(), count).sum();
  });
  double total = 0;
  for (const double sum : sums) total += sum;
  return total / static_cast<double>(data.rows());
}

template <class Vector>
void require_matching(const basic_rbm<Vector>& machine, const rbm_data& data) {
  machine.validate();
  require(data.columns() == static_cast<std::size_t>(machine.visible), "the data has ",
          data.columns(), " columns, but the machine has ", machine.visible, " visible units");
}

}  // namespace detail::restricted

/// The mean of log p(v) over the rows, given the machine's log Z.
template <Executor E = thread_executor>
double mean_log_likelihood(const rbm& machine, const rbm_data& data, double log_partition,
                           const E& executor = E{}) {
  using namespace detail::restricted;
  require_matching(machine, data);
  return mean_log_weight(layers(machine), data, executor) - log_partition;
}

}  // namespace monro
