#pragma once

#include <monro/math/elementary.hpp>
#include <monro/math/simd.hpp>
#include <monro/methods/euler/draws.hpp>
#include <monro/methods/euler/path_set.hpp>
#include <monro/methods/euler/result.hpp>
#include <monro/random/block_generator.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <optional>
#include <span>
#include <vector>

namespace monro::detail {

/// What each path is paired with: nothing, its mirror image, or itself on a grid twice as fine.
enum class pairing : std::uint8_t { none, antithetic, coupled };

/// Columns come in multiples of the widest register, so that no stream depends on the one in use.
inline constexpr std::size_t column_unit = 16;

/// The paths of a full block: as many as keep states and draws in the first-level cache.
template <Sde Model>
std::size_t block_paths(const Model& model) {
  const std::size_t rows = std::max(model.dimension(), model.noise_dimension());
  return std::clamp<std::size_t>(std::bit_floor(512 / rows), column_unit, 256);
}

/// Simulates blocks of paths, one after another, in the same memory.
template <Sde Model, class Payoffs>
class block_simulator {
 public:
  using real = typename Model::real;

  block_simulator(const Model& model, const Payoffs& payoffs, std::uint64_t steps, pairing pairs)
      : model_(model),
        payoffs_(payoffs),
        steps_(steps),
        pairs_(pairs),
        set_rows_(model.dimension() + payoff_count(payoffs)),
        memory_(std::max(model.dimension(), model.noise_dimension())) {}

  /// Simulates `count` paths or pairs on the streams of (seed, block).
  std::optional<euler_failure> run(std::uint64_t seed, std::uint64_t block, std::size_t count) {
    count_ = count;
    width_ = round_up(count, column_unit);
    storage_.resize(sides() * side_size());
    simulate(seed, block, nullptr);
    std::optional<euler_failure> first;
    for (std::size_t side = 0; side < sides(); ++side) {
      for (std::size_t row = 0; row < set_rows_; ++row) {
        const std::size_t column = first_bad(set(side).state()[row]);
        if (column == count || (first && first->path <= column)) continue;
        const std::uint64_t steps = set(side).steps();
        const bool in_payoff = row >= model_.dimension();
        first = {column, steps, steps, in_payoff ? row - model_.dimension() : row, in_payoff};
      }
    }
    // A step only adds to the state, so NaN and infinity last. Running again finds their origin.
    if (first) simulate(seed, block, &*first);
    return first;
  }

  /// One component of X_N on the paths (side 0) or on their partners (side 1).
  std::span<const real> ends(std::size_t side, std::size_t component) {
    return {storage_.data() + side * side_size() + component * width_, count_};
  }

  /// One payoff, whose row follows those of the state.
  std::span<const real> values(std::size_t side, std::size_t payoff) {
    return ends(side, model_.dimension() + payoff);
  }

 private:
  using paths = path_set<Model, Payoffs>;

  [[nodiscard]] std::size_t sides() const { return pairs_ == pairing::none ? 1 : 2; }
  [[nodiscard]] std::size_t side_size() const {
    return set_rows_ * width_ + model_.noise_dimension() * width_ + block_generator::granule;
  }

  paths set(std::size_t side) {
    const bool fine = side == 1 && pairs_ == pairing::coupled;
    return {model_,
            payoffs_,
            fine ? 2 * steps_ : steps_,
            {storage_.data() + side * side_size(), width_},
            memory_};
  }

  std::size_t first_bad(const real* row) const {
    unsigned bad = 0;
    for (std::size_t i = 0; i < count_; ++i) bad |= math::is_finite(row[i]) ? 0U : 1U;
    const std::span<const real> values(row, count_);
    return bad == 0 ? count_ : first_non_finite(values);
  }

  // Stops early, and says where, if the state of the watched path stops being finite.
  void simulate(std::uint64_t seed, std::uint64_t block, euler_failure* watched) {
    block_generator rng(seed, block);
    paths first = set(0);
    paths second = set(sides() - 1);
    const lane_rows<real> y{first.state()[set_rows_], width_};
    const lane_rows<real> later{second.state()[set_rows_], width_};
    const auto draw = [&](lane_rows<real> into) {
      draw_columns(model_.noise(), into, model_.noise_dimension(), rng, memory_);
    };
    const auto advance = [&](paths& moved, std::uint64_t n, lane_rows<real> draws, real sign) {
      moved.advance(n, draws, sign);
      return watched == nullptr || stays_finite(moved, n, *watched);
    };
    first.start();
    if (pairs_ != pairing::none) second.start();
    for (std::uint64_t n = 0; n < steps_; ++n) {
      draw(y);
      if (pairs_ == pairing::coupled) {
        draw(later);
        if (!advance(second, 2 * n, y, 1) || !advance(second, 2 * n + 1, later, 1)) return;
        coarsen(y, later);
      }
      if (!advance(first, n, y, 1)) return;
      if (pairs_ == pairing::antithetic && !advance(second, n, y, -1)) return;
    }
    first.finish();
    if (pairs_ != pairing::none) second.finish();
  }

  // The coarse draw must have the noise's own law. Only for Gaussian noise is that true of
  // (Y + Y')/√2; for any other the coarse path takes the first of the two fine draws.
  void coarsen([[maybe_unused]] lane_rows<real> y, [[maybe_unused]] lane_rows<real> later) const {
    if constexpr (is_gaussian<typename Model::noise_type>) {
      for (std::size_t i = 0; i < model_.noise_dimension() * y.width; ++i) {
        y.data[i] = (y.data[i] + later.data[i]) * (std::numbers::sqrt2_v<real> / 2);
      }
    }
  }

  bool stays_finite(const paths& moved, std::uint64_t n, euler_failure& watched) const {
    for (std::size_t i = 0; i < model_.dimension(); ++i) {
      if (math::is_finite(moved.state()[i][watched.path])) continue;
      watched = {watched.path, n + 1, moved.steps(), i, false};
      return false;
    }
    return true;
  }

  const Model& model_;
  const Payoffs& payoffs_;
  std::uint64_t steps_;
  pairing pairs_;
  std::size_t set_rows_;
  std::size_t count_ = 0;
  std::size_t width_ = 0;
  std::vector<real, xsimd::aligned_allocator<real, 64>> storage_;
  lane_memory<real> memory_;
};

}  // namespace monro::detail
