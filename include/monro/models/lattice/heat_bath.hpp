#pragma once

#include <monro/core/concepts.hpp>
#include <monro/models/lattice/counts.hpp>
#include <monro/models/lattice/ising_heat_bath.hpp>
#include <monro/models/lattice/layout.hpp>
#include <monro/models/lattice/potts_heat_bath.hpp>
#include <monro/models/lattice/region.hpp>
#include <monro/models/lattice/site_law.hpp>
#include <monro/random/generator.hpp>
#include <monro/random/lane_generator.hpp>

#include <cstddef>
#include <cstdint>
#include <mutex>

namespace monro::detail::lattice {

/// A checkerboard sweep of the heat bath at one θ. Each band has its own streams and the counts are
/// integers, so the result does not depend on the threads.
class heat_bath {
 public:
  heat_bath() = default;

  /// Given labels, it samples the hidden field. They must outlive it.
  explicit heat_bath(const site_law& law, const cell_array* labels = nullptr)
      : law_(law), labels_(labels) {
    if (is_ising()) {
      ising_ = ising_heat_bath(law);
    } else {
      potts_ = potts_heat_bath(law);
    }
  }

  /// Under this many bands, starting threads twice a sweep costs more than it saves.
  static bool uses_threads(const region& sites) { return sites.memory().bands() >= 8; }

  /// Updates every site once, and returns the counts of the new state.
  template <Executor E>
  counts sweep(const region& sites, cell_array& x, generator& rng, const E& executor) const {
    counts seen;
    update_seam(sites, x, rng, seen);
    for (std::size_t parity = 0; parity < 2; ++parity) {
      const layout& memory = sites.memory();
      const std::uint64_t seed = rng();
      if (uses_threads(sites)) {
        std::mutex adding;
        executor(memory.bands(), [&](std::size_t number) {
          counts own;
          update(memory, x, parity, seed, number, own);
          const std::lock_guard lock(adding);
          for (int c = 1; c < law_.colours(); ++c) seen.colour[c] += own.colour[c];
          seen.equal_pairs += own.equal_pairs;
          seen.right_labels += own.right_labels;
        });
      } else {
        for (std::size_t number = 0; number < memory.bands(); ++number) {
          update(memory, x, parity, seed, number, seen);
        }
      }
      sites.refresh_ghosts(x, parity);
    }
    if (is_ising()) {
      const std::int64_t absent_neighbours = 4 * sites.odd_sites() - sites.odd_pairs();
      seen.equal_pairs = (seen.equal_pairs - absent_neighbours) / 2;
    }
    for (const auto [one, other] : sites.seam_pairs()) {
      seen.equal_pairs += colour_of(x[one]) == colour_of(x[other]) ? 1 : 0;
    }
    return seen;
  }

 private:
  [[nodiscard]] bool is_ising() const { return law_.colours() == 2 && labels_ == nullptr; }

  void update_seam(const region& sites, cell_array& x, generator& rng, counts& seen) const {
    for (const auto& [at, beside] : sites.seam()) {
      const cell label = labels_ != nullptr ? (*labels_)[at] : absent;
      const int colour =
          law_.draw({x[beside[0]], x[beside[1]], x[beside[2]], x[beside[3]]}, rng.uniform(), label);
      x[at] = freeze(cell_of(colour));
      ++seen.colour[colour];
      seen.right_labels += x[at] == label ? 1 : 0;
    }
    sites.refresh_ghosts(x, region::seam_phase);
  }

  // The odd parity goes second, when all its neighbours are final, so it counts the pairs.
  template <class Lanes = lane_generator>  // so that only a program which sweeps compiles it
  [[gnu::flatten]] void update(const layout& memory, cell_array& x, std::size_t parity,
                               std::uint64_t seed, std::size_t number, counts& seen) const {
    band part = memory.band_at(x, parity, number);
    const std::uint64_t first_stream = number * (lane_generator::lanes + 1);
    Lanes random(seed, first_stream);
    if (is_ising()) {
      return parity == 0 ? ising_.update<false>(part, random, seen)
                         : ising_.update<true>(part, random, seen);
    }
    generator rest(seed, first_stream + lane_generator::lanes);
    if (labels_ != nullptr) {
      part.labels = labels_->data() + (part.sites - x.data());
      return law_.colours() == 2 ? potts_.update<2, true>(part, parity == 1, random, rest, seen)
                                 : potts_.update<0, true>(part, parity == 1, random, rest, seen);
    }
    return law_.colours() == 3 ? potts_.update<3, false>(part, parity == 1, random, rest, seen)
                               : potts_.update<0, false>(part, parity == 1, random, rest, seen);
  }

  site_law law_;
  const cell_array* labels_ = nullptr;
  ising_heat_bath ising_;
  potts_heat_bath potts_;
};

}  // namespace monro::detail::lattice
