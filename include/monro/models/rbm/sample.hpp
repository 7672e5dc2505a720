#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/require.hpp>
#include <monro/models/rbm/layers.hpp>
#include <monro/models/rbm/machine.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro {

/// The visible units of independent Gibbs chains after this many sweeps from uniform starts, one
/// row after another.
template <Executor E = thread_executor>
std::vector<std::uint8_t> sample_rbm(const rbm& machine, std::size_t rows, std::uint64_t sweeps,
                                     std::uint64_t seed = 0, const E& executor = E{}) {
  using namespace detail::restricted;
  machine.validate();
  const layers model(machine);
  const std::size_t columns = model.visible.units;
  std::vector<std::uint8_t> cells;
  detail::require(rows <= cells.max_size() / columns, rows, " rows do not fit in memory");
  cells.resize(rows * columns);
  executor(blocks_for(rows), [&](std::size_t b) {
    chain_block chains(model, generator(seed, b)());
    chains.disperse();
    for (std::uint64_t s = 0; s < sweeps; ++s) chains.sweep(model);
    std::uint8_t* out = &cells[b * block_rows * columns];
    for (std::size_t r = 0; r < std::min(block_rows, rows - b * block_rows); ++r) {
      for (std::size_t i = 0; i < columns; ++i) *out++ = chains.visible(r, i) ? 1 : 0;
    }
  });
  return cells;
}

}  // namespace monro
