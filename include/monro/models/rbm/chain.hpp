#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/deferred.hpp>
#include <monro/math/require.hpp>
#include <monro/models/rbm/data.hpp>
#include <monro/models/rbm/layers.hpp>
#include <monro/models/rbm/spread.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/random/generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace monro {

/// The `Chain` of a restricted Boltzmann machine, for θ laid out as in `rbm`. A step moves 128
/// persistent chains by k sweeps and compares their last states with the next 128 rows of the
/// shuffled data. The drift is the gradient of the log-likelihood for centred units (Montavon and
/// Müller), carried back to b, c and W; it has the same roots as the plain gradient. The bits do
/// not depend on the executor or its threads.
template <Executor E = thread_executor>
class rbm_chain {
  using Vector = detail::deferred_t<Eigen::VectorXf, E>;
  using Array = detail::deferred_t<Eigen::ArrayXd, E>;

 public:
  static constexpr std::size_t batch = detail::restricted::block_rows;

  rbm_chain(rbm_data data, std::size_t hidden, std::uint64_t seed = 0, E executor = E{})
      : data_(std::move(data)),
        model_(data_.columns(), hidden),
        rng_(seed, 0),
        chains_(model_, rng_()),
        order_(data_.rows()),
        rows_(batch, data_.columns()),
        seen_(data_.columns(), batch),
        sampled_(data_.columns(), batch),
        seen_hidden_(batch, hidden),
        sampled_hidden_(batch, hidden),
        products_(data_.columns(), hidden),
        visible_mean_(data_.means<Array>().template cast<float>()),
        scale_(detail::restricted::visible_scale<Array>(data_)),
        visible_spread_(detail::restricted::visible_spread(data_, visible_mean_, scale_, rng_)),
        hidden_mean_(Vector::Constant(static_cast<Eigen::Index>(hidden), 0.5F)),
        hidden_spread_(hidden, rng_),
        executor_(std::move(executor)) {
    detail::require(hidden > 0, "a machine needs at least 1 hidden unit, not 0");
    std::iota(order_.begin(), order_.end(), 0);
    data_.gather(chains_.visible, [&] { return rng_.below(data_.rows()); });
  }

  void average(const Vector& theta, std::uint64_t k, Vector& drift) {
    const Eigen::Index v = visible_mean_.size();
    const Eigen::Index h = hidden_mean_.size();
    detail::require(theta.size() == v + h + v * h, "this machine has ", v + h + v * h,
                    " parameters, not ", theta.size());
    each_panel(model_.visible, [&](std::size_t p) { model_.prepare(theta.data(), p); });
    if (chains_.drawn == 0) draw_hidden(false);
    for (std::uint64_t sweep = 1; sweep <= k; ++sweep) {
      draw_visible();
      draw_hidden(sweep == k);
    }
    data_.gather(rows_, [this] { return next_row(); });
    seen_.transpose(rows_);
    sampled_.transpose(chains_.visible);
    count_visible(drift.data());
    each_panel(model_.hidden, [&](std::size_t p) { compare(p, drift.data()); });
    drift.head(v).noalias() -=
        basic_rbm<Vector>::weight_matrix::Map(drift.data() + v + h, v, h) * hidden_mean_;
    if (steps_++ % spread_every == 0) hidden_spread_.update(seen_hidden_);
  }

  /// About the largest curvature of the log-likelihood along the drift, from the last batches: a
  /// gain above twice its inverse is unstable even with exact gradients.
  [[nodiscard]] double curvature() const {
    const double hidden = hidden_spread_.value();
    constexpr double one_unit = 0.25;  // the variance of a balanced one
    return std::max({visible_spread_ * hidden, visible_spread_, hidden, one_unit});
  }

  [[nodiscard]] const rbm_data& data() const { return data_; }
  [[nodiscard]] const E& executor() const { return executor_; }

  /// Loads into a chain that was constructed with the same arguments.
  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "rng chains position steps hidden_spread", rng_, chains_,
                           position_, steps_, hidden_spread_);
    detail::archive_block(archive, std::span(order_));
    detail::archive_fields(archive, "hidden_mean", hidden_mean_);
    detail::require_sound(position_ <= order_.size() && std::ranges::max(order_) < order_.size(),
                          "the order of the rows");
  }

 private:
  using strip = detail::restricted::strip;

  // Below this many weights, starting the threads takes longer than the work.
  static constexpr std::size_t threaded_weights = 16'384;
  // In steps, since the spread changes slowly and costs a pass over the batch.
  static constexpr std::uint64_t spread_every = 4;
  // The hidden units are centred on their mean over about the last 20 batches.
  static constexpr float centring_rate = 0.05F;

  template <class Task>
  void each_panel(const detail::restricted::layer& of, const Task& task) const {
    if (model_.visible.units * model_.hidden.units >= threaded_weights)
      return executor_(of.panels(), task);
    for (std::size_t p = 0; p < of.panels(); ++p) task(p);
  }

  std::size_t next_row() {
    if (position_ == order_.size()) position_ = 0;
    std::swap(order_[position_], order_[position_ + rng_.below(order_.size() - position_)]);
    return order_[position_++];
  }

  void draw_visible() {
    const auto first = chains_.take(model_.visible.panels());
    each_panel(model_.visible, [&](std::size_t p) {
      follow(model_.visible, chains_.hidden, {first.seed, first.index + p}, chains_.visible, p);
    });
  }

  void draw_hidden(bool keep_probabilities) {
    using namespace detail::restricted;
    const stream first = chains_.take(model_.hidden.panels());
    each_panel(model_.hidden, [&](std::size_t p) {
      const stream own{first.seed, first.index + p};
      if (!keep_probabilities)
        return follow(model_.hidden, chains_.visible, own, chains_.hidden, p);
      const auto kept = sampled_hidden_.panel(p);
      model_.hidden.fields(chains_.visible, p, kept);
      draw_panel(kept, own, chains_.hidden, p,
                 [kept](std::size_t row, std::size_t i, const auto&, const floats& odds) {
                   kept[row].part[i] = 1.F / (1.F + odds);
                 });
    });
  }

  // Sets the visible biases' gradient. The four bytes of a sum count four units at once.
  void count_visible(float* drift) const {
    const auto ones = [](const detail::restricted::bit_matrix& bits, std::size_t group) {
      std::array<std::uint32_t, 4> counts{};
      for (std::size_t g = 0; g < batch / 4; g += 4) {
        const std::uint32_t* blocks = &bits.at(group, g);
        for (std::size_t i = 0; i < 4; ++i) {
          const std::uint32_t pairs = (blocks[i] >> 3 & 0x05050505) + (blocks[i] >> 4 & 0x05050505);
          counts[i] += (pairs & 0x03030303) + (pairs >> 2 & 0x03030303);
        }
      }
      return counts[0] + counts[1] + counts[2] + counts[3];
    };
    for (std::size_t i = 0; i < data_.columns(); i += 4) {
      const std::uint32_t seen = ones(seen_, i / 4);
      const std::uint32_t sampled = ones(sampled_, i / 4);
      for (std::size_t r = 0; r < 4 && i + r < data_.columns(); ++r) {
        drift[i + r] = scale_.data()[i + r] / batch *
                       (static_cast<float>(seen >> 8 * r & 0xFF) -
                        static_cast<float>(sampled >> 8 * r & 0xFF));
      }
    }
  }

  // Sets the drift of one panel of hidden units: of their weights, and of their biases.
  [[gnu::flatten]] void compare(std::size_t p, float* drift) {
    const std::size_t first = p * strip::units;
    const std::size_t count = model_.hidden.from(p);
    const strip zero = strip::all(0);
    const auto seen = seen_hidden_.panel(p);
    const auto sampled = sampled_hidden_.panel(p);
    model_.hidden.fields(rows_, p, seen);
    strip sum = zero;
    for (strip& row : seen) sum += row = logistic(row);
    strip mean = strip::load(hidden_mean_.data() + first, count);
    mean +=
        std::max(1 / static_cast<float>(steps_ + 1), centring_rate) * (1.F / batch * sum - mean);
    mean.store(hidden_mean_.data() + first, count);
    strip excess = zero;
    for (std::size_t r = 0; r < batch; ++r) {
      excess += seen[r] - sampled[r];
      seen[r] = seen[r] - mean;
      sampled[r] = mean - sampled[r];
    }
    const auto products = products_.panel(p);
    multiply(seen_, seen, &zero, products);
    multiply(sampled_, sampled, nullptr, products);
    const std::size_t visible = model_.visible.units;
    const std::size_t hidden = model_.hidden.units;
    strip bias = 1.F / batch * excess;
    for (std::size_t i = 0; i < visible; ++i) {
      const float centre = visible_mean_.data()[i];
      const strip weight = scale_.data()[i] / batch * (products[i] - centre * excess);
      weight.store(drift + visible + hidden + i * hidden + first, count);
      bias += -centre * weight;
    }
    bias.store(drift + visible + first, count);
  }

  rbm_data data_;
  detail::restricted::layers model_;
  generator rng_;
  detail::restricted::chain_block chains_;
  std::vector<std::size_t> order_;
  std::size_t position_ = 0;
  std::uint64_t steps_ = 0;
  detail::restricted::bit_matrix rows_;
  detail::restricted::bit_matrix seen_;     // The mini-batch, transposed.
  detail::restricted::bit_matrix sampled_;  // The chains, transposed.
  detail::restricted::panel_matrix seen_hidden_;
  detail::restricted::panel_matrix sampled_hidden_;
  detail::restricted::panel_matrix products_;
  Vector visible_mean_;
  Vector scale_;
  double visible_spread_;
  Vector hidden_mean_;
  detail::restricted::top_variance<Vector> hidden_spread_;
  E executor_;
};

}  // namespace monro
