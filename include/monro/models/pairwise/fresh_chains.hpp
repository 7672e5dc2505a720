#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/archive.hpp>
#include <monro/models/pairwise/data.hpp>
#include <monro/models/pairwise/gibbs.hpp>
#include <monro/models/pairwise/state_table.hpp>
#include <monro/random/generator.hpp>
#include <monro/statistics/fresh_chain_check.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace monro::detail::pairwise {

/// The sweeps of each chain in a check that can give `converged`.
inline constexpr std::uint64_t full_check_sweeps = 1024;

/// New chains at one θ, which owe nothing to those that were trained. They form independent groups,
/// of which the first start at uniformly random states and the others at the data. Each group keeps
/// its states at even intervals over the second half of the run.
class fresh_chains {
 public:
  static constexpr int groups = 16;
  static constexpr chain_groups from_uniform{0, 12};
  static constexpr chain_groups from_data{from_uniform.end, groups};
  static constexpr std::uint64_t parts = 64;
  static constexpr std::uint64_t full_stride = full_check_sweeps / parts;

  /// Each group has `size` chains, which make `stride` sweeps in each of the parts.
  template <class Objective>
  fresh_chains(const Objective& objective, std::size_t size, std::uint64_t stride, generator& rng)
      : states_(objective.graph().states()),
        stride_(stride),
        free_(objective.graph(), groups * size, rng) {
    const pairwise_data& data = objective.data();
    const std::size_t others = from_data.size() * size;
    free_.x.copy_rows(from_data.first * size, data.draw(others, rng), 0, others);
    const state_table& incomplete = data.incomplete().rows;
    seen_ = state_table(clamped_size(data, size), incomplete.sites());
    for (std::size_t row = 0; row < seen_.rows(); row += incomplete.rows()) {
      seen_.copy_rows(row, incomplete, 0, incomplete.rows());
    }
    for (int g = 0; g < groups; ++g) {
      samples_.emplace_back(size * kept, free_.x.sites());
      clamped_.emplace_back(data.filled(seen_, rng, g >= from_data.first), rng);
      completions_.emplace_back(seen_.rows() * completions, free_.x.sites());
    }
  }

  /// The moves of all the parts, at a stride of 1.
  static std::uint64_t moves_a_stride(const pairwise_data& data, std::size_t size) {
    return groups * (parts * size + clamped_parts * clamped_size(data, size));
  }

  [[nodiscard]] bool done() const { return part_ >= parts; }
  [[nodiscard]] std::uint64_t sweeps() const { return stride_ * parts; }
  [[nodiscard]] std::size_t group_size() const { return free_.x.rows() / groups; }
  [[nodiscard]] const state_table& sample(std::size_t g) const { return samples_[g]; }
  [[nodiscard]] const state_table& completed(std::size_t g) const { return completions_[g]; }

  /// The moves of the next part.
  [[nodiscard]] std::uint64_t next_moves() const {
    const bool clamps = parts - part_ <= clamped_parts;
    return stride_ * (free_.x.rows() + (clamps ? groups * seen_.rows() : 0));
  }

  /// Makes the next part, with a sampler that is prepared for θ.
  template <Executor E>
  void advance(const pairwise_gibbs<E>& gibbs) {
    gibbs.sweep(free_, stride_);
    const std::uint64_t left = parts - ++part_;
    const std::size_t size = group_size();
    for (std::size_t g = 0; g < groups; ++g) {
      if (left < clamped_parts) gibbs.sweep(clamped_[g], stride_, &seen_);
      if (left < kept) samples_[g].copy_rows(left * size, free_.x, g * size, size);
      if (left >= completions) continue;
      completions_[g].copy_rows(left * seen_.rows(), clamped_[g].x, 0, seen_.rows());
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "stride part free", stride_, part_, free_);
    require_sound(stride_ >= 1 && stride_ <= full_stride && part_ <= parts, "the part of a check");
    for (std::size_t g = 0; g < groups; ++g) {
      archive(samples_[g], clamped_[g], completions_[g]);
      samples_[g].validate(free_.x.sites(), states_);
      completions_[g].validate(free_.x.sites(), states_);
    }
  }

 private:
  static constexpr std::uint64_t kept = parts / 2;
  // Clamped chains mix faster and may be many, so they run for the last parts only.
  static constexpr std::uint64_t clamped_parts = parts / 4;
  static constexpr std::uint64_t completions = clamped_parts / 2;

  // Few rows get several chains each, to be as precise as the free ones.
  static std::size_t clamped_size(const pairwise_data& data, std::size_t size) {
    return (1 + size * kept / completions / data.rows().rows()) * data.incomplete().rows.rows();
  }

  int states_;
  std::uint64_t stride_;
  std::uint64_t part_ = 0;
  pairwise_chains free_;
  state_table seen_;
  std::vector<pairwise_chains> clamped_;
  std::vector<state_table> samples_;
  std::vector<state_table> completions_;
};

}  // namespace monro::detail::pairwise
