#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/config.hpp>
#include <monro/models/rbm/bit_matrix.hpp>
#include <monro/models/rbm/machine.hpp>
#include <monro/models/rbm/strip.hpp>
#include <monro/random/lane_generator.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace monro::detail::restricted {

/// The rows that move together: a mini-batch, or a block of chains.
inline constexpr std::size_t block_rows = 128;

constexpr std::size_t blocks_for(std::size_t rows) { return (rows + block_rows - 1) / block_rows; }

/// The bias of the units that pad a layer to whole strips. They have no weights and stay off.
inline constexpr float padding_bias = -60;

/// What one layer needs in order to follow the other.
struct layer {
  layer(std::size_t own_units, std::size_t other_units)
      : units(own_units), weights(other_units, own_units), bias(strips_for(own_units)) {}

  [[nodiscard]] std::size_t panels() const { return bias.size(); }

  /// How many units there are from the start of a panel on.
  [[nodiscard]] std::size_t from(std::size_t panel) const { return units - panel * strip::units; }

  /// The log-odds of one panel of units, for each row of the other layer's states.
  void fields(const bit_matrix& other, std::size_t panel, std::span<strip> out) const {
    multiply(other, weights.panel(panel), &bias[panel], out);
  }

  std::size_t units;
  panel_matrix weights;
  std::vector<strip> bias;
};

/// A machine's parameters, laid out for sampling either layer.
struct layers {
  layers(std::size_t visible_units, std::size_t hidden_units)
      : visible(visible_units, hidden_units), hidden(hidden_units, visible_units) {}

  explicit layers(const rbm& machine) : layers(machine.visible, machine.hidden) {
    for (std::size_t p = 0; p < visible.panels(); ++p) prepare(machine.theta.data(), p);
  }

  /// Takes the parameters of one panel of visible units from θ. Panel 0 takes c too.
  void prepare(const float* theta, std::size_t p) {
    const std::size_t first = p * strip::units;
    const std::size_t rows = std::min(visible.from(p), strip::units);
    const float* weights = theta + visible.units + hidden.units + first * hidden.units;
    visible.bias[p] = strip::load(theta + first, rows, padding_bias);
    for (std::size_t q = 0; q < hidden.panels(); ++q) {
      const std::size_t j = q * strip::units;
      if (p == 0) {
        hidden.bias[q] = strip::load(theta + visible.units + j, hidden.from(q), padding_bias);
      }
      strip* square = &hidden.weights.panel(q)[first];
      for (std::size_t i = 0; i < rows; ++i) {
        square[i] = strip::load(weights + i * hidden.units + j, hidden.from(q));
      }
      transpose(square, &visible.weights.panel(p)[j]);
    }
  }

  layer visible;
  layer hidden;

 private:
  // Four perfect shuffles make a transposition, and compilers turn each into permutations.
  static void transpose(const strip* from, strip* to) {
    std::array<float, 256> a;
    std::array<float, 256> b;
    const auto shuffle = [](const auto& in, auto& out) {
      for (std::size_t i = 0; i < 128; ++i) {
        out[2 * i] = in[i];
        out[2 * i + 1] = in[128 + i];
      }
    };
    std::memcpy(a.data(), from, sizeof a);
    shuffle(a, b);
    shuffle(b, a);
    shuffle(a, b);
    shuffle(b, a);
    for (std::size_t i = 0; i < 16; ++i) to[i] = strip::load(&a[16 * i], 16);
  }
};

/// The random numbers of one panel in one half of a sweep, which no other draw may share.
struct stream {
  std::uint64_t seed;
  std::uint64_t index;
};

/// Turns on each unit of a panel with the probability that its field gives, and calls
/// `visit(row, part, on, odds)` with each register of new states and their odds of being off.
/// Probabilities are resolved to 2⁻²⁴, and neither state is ever impossible.
template <class Visit>
[[gnu::flatten]] void draw_panel(std::span<const strip> fields, stream from, bit_matrix& states,
                                 std::size_t panel, Visit visit) {
  static constexpr auto flags = [] {
    std::array<std::array<std::uint32_t, strip::units>, 4> by_row{};
    for (unsigned i = 0; i < 4 * strip::units; ++i) {
      by_row[i / 16][i % 16] = 1U << (8 * (i / 16) + bit_matrix::first_bit + i % 4);
    }
    return by_row;
  }();
  using words = simd::batch<std::uint32_t>;
  lane_generator rng(from.seed, from.index * lane_generator::lanes);
  std::array<std::uint32_t, block_rows / 4 * strip::units> spread;
  for (std::size_t quad = 0; quad < block_rows / 4; ++quad) {
    for (std::size_t i = 0; i < strip::parts; ++i) {
      floats set(0.F);
#pragma GCC unroll 4
      for (std::size_t r = 0; r < 4; ++r) {
        const floats odds = exp_of_minus(fields[4 * quad + r].part[i]);
        const floats u = xsimd::to_float(simd::reinterpret<std::int32_t>(rng()) & 0x7FFF'FFFF);
        const auto on = xsimd::fma(u, odds, u) < floats(0x1p31F);
        const auto flag = words::load_unaligned(&flags[r][i * floats::size]);
        set = xsimd::select(on, set | simd::reinterpret<float>(flag), set);
        visit(4 * quad + r, i, on, odds);
      }
      simd::reinterpret<std::uint32_t>(set).store_unaligned(
          &spread[quad * strip::units + i * floats::size]);
    }
  }
  bit_matrix::block* blocks = &states.at(0, 4 * panel);
  for (std::size_t i = 0; i < block_rows; ++i) {
    blocks[i] = spread[4 * i] | spread[4 * i + 1] | spread[4 * i + 2] | spread[4 * i + 3];
  }
}

/// The visitor that does nothing.
struct unseen {
  template <class On>
  void operator()(std::size_t, std::size_t, const On&, const floats&) const {}
};

using block_panel = std::array<strip, block_rows>;

/// Draws one panel of a layer given the other layer.
inline void follow(const layer& own, const bit_matrix& other, stream from, bit_matrix& states,
                   std::size_t panel) {
  block_panel fields;
  own.fields(other, panel, fields);
  draw_panel(fields, from, states, panel, unseen{});
}

/// A block of Gibbs chains. Its draws are named by its seed and a count.
struct chain_block {
  chain_block(const layers& model, std::uint64_t own_seed)
      : visible(block_rows, model.visible.units),
        hidden(block_rows, model.hidden.units),
        seed(own_seed) {}

  /// The first of `count` unused streams.
  stream take(std::size_t count) {
    drawn += count;
    return {seed, drawn - count};
  }

  /// Sets each visible unit by the toss of a coin.
  void disperse() {
    block_panel fields;
    fields.fill(strip::all(0));
    for (std::size_t p = 0; p < visible.panels(); ++p) {
      draw_panel(fields, take(1), visible, p, unseen{});
    }
  }

  /// Draws h given v, and then v given h.
  void sweep(const layers& model) {
    for (std::size_t p = 0; p < hidden.panels(); ++p) {
      follow(model.hidden, visible, take(1), hidden, p);
    }
    for (std::size_t p = 0; p < visible.panels(); ++p) {
      follow(model.visible, hidden, take(1), visible, p);
    }
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "visible hidden drawn", visible, hidden, drawn);
  }

  bit_matrix visible;
  bit_matrix hidden;
  std::uint64_t seed;
  std::uint64_t drawn = 0;
};

}  // namespace monro::detail::restricted
