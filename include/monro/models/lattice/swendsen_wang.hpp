#pragma once

#include <monro/models/lattice/clusters.hpp>
#include <monro/models/lattice/colour_swap.hpp>
#include <monro/models/lattice/layout.hpp>
#include <monro/models/lattice/potts_form.hpp>
#include <monro/models/lattice/region.hpp>
#include <monro/models/lattice/site_law.hpp>
#include <monro/random/generator.hpp>
#include <monro/random/lane_generator.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace monro {

/// Swendsen and Wang's `Kernel`, from `lattice_field::cluster_kernel()`. It joins equal neighbours
/// with probability 1 − e^(−b), right to 2⁻³², and gives each cluster of n sites colour c with
/// weight e^(n a_c). With a coupling of 0 or less it leaves x as it is. It works in about 16 bytes
/// a site.
class swendsen_wang {
  using cell = detail::lattice::cell;

 public:
  swendsen_wang(std::shared_ptr<const detail::lattice::region> sites,
                detail::lattice::potts_form form)
      : sites_(std::move(sites)), form_(form) {}

  /// About how many heat-bath sweeps take as long as one of these moves.
  [[nodiscard]] std::uint64_t cost() const {
    return form_.colours == 2 ? 32 : 1 + 24 / form_.colours;
  }

  void prepare(const Eigen::VectorXd& theta) {
    law_ = form_.law(theta);
    const double join = -std::expm1(-std::max(0.0, law_.coupling()));
    threshold_ = static_cast<std::uint32_t>(std::min(std::round(join * 0x1p32), 0x1p32 - 1));
    tabulated_ = false;
  }

  void operator()(const Eigen::VectorXd& /*theta*/, detail::lattice::cell_array& x,
                  generator& rng) {
    using namespace detail::lattice;
    const layout& memory = sites_->memory();
    detail::require(x.size() == memory.size(), "the state belongs to another lattice");
    if (threshold_ == 0) return;
    if (links_.empty()) find_links(x);
    if (!std::exchange(tabulated_, true)) {
      for (std::size_t size = 1; size < small_.size(); ++size) small_[size] = cumulative(size);
    }
    cell* const line = line_.data() + memory.stride();
    memory.to_line(x, line);
    draw_bonds(line, memory.stride(), rng);
    clusters_.find(bonds_, memory.stride());
    for (const auto [one, other] : sites_->wrapped_pairs()) {
      if (freeze(line[one]) == freeze(line[other]) && rng() >> 32 < threshold_) {
        clusters_.join_sites(one, other);
      }
    }
    clusters_.colour([&](std::uint32_t size) { return draw_colour(size, rng); });
    recolour(line);
    memory.from_line(line, x);
    for (std::size_t phase = 0; phase <= region::seam_phase; ++phase)
      sites_->refresh_ghosts(x, phase);
  }

  /// A far cheaper move for the time between two cluster moves: it tries to exchange two colours.
  /// Without fields that would change no statistic, and it does nothing.
  void quick_move(detail::lattice::cell_array& x, generator& rng) const {
    if (form_.field) detail::lattice::swap_colours(*sites_, law_, x, rng);
  }

 private:
  static constexpr std::uint8_t is_site = 128;
  static constexpr std::size_t chunk = 256;

  void find_links(const detail::lattice::cell_array& x) {
    using namespace detail::lattice;
    const std::size_t stride = sites_->memory().stride();
    links_.resize(sites_->memory().line_size());
    bonds_.resize(links_.size());
    line_.resize(stride + links_.size());
    sites_->for_each_place([&](std::ptrdiff_t row, std::ptrdiff_t column) {
      if (!is_present(x[sites_->memory().position(row, column)])) return;
      const std::size_t i = row * stride + column;
      links_[i] = is_site | (column > 0 && links_[i - 1] != 0 ? clusters::left : 0) |
                  (row > 0 && links_[i - stride] != 0 ? clusters::up : 0);
    });
  }

  void draw_bonds(const cell* line, std::size_t stride, generator& rng) {
    using namespace detail::lattice;
    lane_generator random(rng(), 0);
    const std::uint32_t threshold = threshold_;
    const std::uint8_t* const links = links_.data();
    std::uint8_t* const bonds = bonds_.data();
    const cell* const before = line - 1;
    const cell* const above = line - stride;
    for (std::size_t begin = 0, size = links_.size(); begin < size; begin += chunk) {
      alignas(64) std::array<std::uint32_t, 2 * chunk> u;
      for (std::size_t i = 0; i < u.size(); i += 2 * lane_generator::lanes) {
        simd::reinterpret<std::uint32_t>(random()).store_aligned(&u[i]);
      }
      for (std::size_t j = 0, count = std::min(chunk, size - begin); j < count; ++j) {
        const std::size_t i = begin + j;
        const int left = int{freeze(line[i]) == freeze(before[i])} & int{u[j] < threshold};
        const int up = int{freeze(line[i]) == freeze(above[i])} & int{u[chunk + j] < threshold};
        bonds[i] =
            static_cast<std::uint8_t>(links[i] & (left * clusters::left | up * clusters::up));
      }
    }
  }

  void recolour(cell* line) {
    cell* const drawn = reinterpret_cast<cell*>(bonds_.data());
    const std::uint8_t* const links = links_.data();
    clusters_.write_colours(drawn);
    for (std::size_t i = 0, size = links_.size(); i < size; ++i) {
      const auto now = static_cast<cell>((line[i] & detail::lattice::frozen) | drawn[i]);
      line[i] = links[i] != 0 ? now : line[i];
    }
  }

  [[nodiscard]] detail::lattice::by_colour cumulative(std::size_t size) const {
    detail::lattice::by_colour sums{};
    double largest = 0;
    for (int c = 0; c < form_.colours; ++c) largest = std::max(largest, law_.log_weight(c, 0));
    double total = 0;
    for (int c = 0; c < form_.colours; ++c) {
      sums[c] = total += std::exp((law_.log_weight(c, 0) - largest) * static_cast<double>(size));
    }
    return sums;
  }

  cell draw_colour(std::uint32_t size, generator& rng) {
    if (size >= small_.size()) small_[0] = cumulative(size);
    const auto& sums = small_[size < small_.size() ? size : 0];
    const double u = rng.uniform() * sums[form_.colours - 1];
    int colour = 0;
    for (int c = 0; c + 1 < form_.colours; ++c) colour += u >= sums[c] ? 1 : 0;
    return detail::lattice::cell_of(colour);
  }

  std::shared_ptr<const detail::lattice::region> sites_;
  detail::lattice::potts_form form_;
  detail::lattice::site_law law_;
  std::uint32_t threshold_ = 0;
  bool tabulated_ = false;
  std::array<detail::lattice::by_colour, 64> small_{};  // by cluster size; 0 is for the larger ones

  std::vector<cell> line_;  // a row of padding, then the cells row by row
  std::vector<std::uint8_t> links_;
  std::vector<std::uint8_t> bonds_;
  detail::lattice::clusters clusters_;
};

}  // namespace monro
