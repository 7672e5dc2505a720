#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/archive.hpp>
#include <monro/models/pairwise/gibbs.hpp>
#include <monro/models/pairwise/objective.hpp>
#include <monro/models/pairwise/state_table.hpp>
#include <monro/random/generator.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace monro::detail::pairwise {

/// New chains at one θ, which owe nothing to those that were trained. They form independent groups,
/// of which the first start at uniformly random states and the others at the data. Each group keeps
/// its states at even intervals over the second half of the run.
class trial {
 public:
  static constexpr std::size_t groups = 16;
  static constexpr std::size_t fresh_groups = 12;
  static constexpr std::uint64_t parts = 64;

  /// Each group has `size` chains, which make `stride` sweeps in each of the parts.
  trial(const pairwise_objective& objective, std::size_t size, std::uint64_t stride, generator& rng)
      : objective_(&objective), stride_(stride), free_(objective.graph(), groups * size, rng) {
    const pairwise_data& data = objective.data();
    const std::size_t others = (groups - fresh_groups) * size;
    free_.x.copy_rows(fresh_groups * size, data.draw(others, rng), 0, others);
    // Few rows get several chains each, to be as precise as the free ones.
    const state_table& incomplete = data.incomplete().rows;
    const std::size_t copies = 1 + size * kept / completions / data.rows().rows();
    seen_ = state_table(copies * incomplete.rows(), incomplete.sites());
    for (std::size_t c = 0; c < copies; ++c) {
      seen_.copy_rows(c * incomplete.rows(), incomplete, 0, incomplete.rows());
    }
    for (std::size_t g = 0; g < groups; ++g) {
      samples_.emplace_back(size * kept, free_.x.sites());
      clamped_.emplace_back(data.filled(seen_, rng, g >= fresh_groups), rng);
      completions_.emplace_back(seen_.rows() * completions, free_.x.sites());
    }
  }

  [[nodiscard]] bool done() const { return part_ >= parts; }
  [[nodiscard]] std::uint64_t sweeps() const { return stride_ * parts; }
  [[nodiscard]] const state_table& sample(std::size_t g) const { return samples_[g]; }
  [[nodiscard]] const state_table& completed(std::size_t g) const { return completions_[g]; }

  /// Makes the next part, with a sampler that is prepared for θ.
  template <Executor E>
  void advance(const pairwise_gibbs<E>& gibbs) {
    gibbs.sweep(free_, stride_);
    const std::uint64_t left = parts - ++part_;
    const std::size_t size = free_.x.rows() / groups;
    for (std::size_t g = 0; g < groups; ++g) {
      // Clamped chains mix faster and may be many, so they run for the last quarter only.
      if (left < parts / 4) gibbs.sweep(clamped_[g], stride_, &seen_);
      if (left < kept) samples_[g].copy_rows(left * size, free_.x, g * size, size);
      if (left >= completions) continue;
      completions_[g].copy_rows(left * seen_.rows(), clamped_[g].x, 0, seen_.rows());
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(stride_, part_, free_);
    const pairwise_graph& graph = objective_->graph();
    for (std::size_t g = 0; g < groups; ++g) {
      archive(samples_[g], clamped_[g], completions_[g]);
      samples_[g].validate(graph.sites(), graph.states());
      completions_[g].validate(graph.sites(), graph.states());
    }
  }

 private:
  static constexpr std::uint64_t kept = parts / 2;
  static constexpr std::uint64_t completions = parts / 8;

  const pairwise_objective* objective_;
  std::uint64_t stride_;
  std::uint64_t part_ = 0;
  pairwise_chains free_;
  state_table seen_;
  std::vector<pairwise_chains> clamped_;
  std::vector<state_table> samples_;
  std::vector<state_table> completions_;
};

}  // namespace monro::detail::pairwise
