#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/methods/likelihood/block.hpp>
#include <monro/methods/likelihood/hull.hpp>
#include <monro/methods/likelihood/symmetry_group.hpp>
#include <monro/methods/likelihood/weighted_sample.hpp>

#include <Eigen/Core>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace monro::detail::likelihood {

/// What the replicas are to do in one step.
struct sweep_order {
  std::uint64_t k = 1;
  std::uint64_t kept = 1;       ///< A divisor of k.
  std::uint64_t moves = 0;      ///< Of one replica, to the end of this step.
  bool lead_from_data = false;  ///< Whether replica 0 starts again at the data.
};

/// A family and its replicas, with their types hidden so that a method is compiled once.
struct any_family {
  array observed;   ///< T(data).
  array dispersed;  ///< z = T − T(data) at each dispersed state.
  std::vector<Eigen::MatrixXd> symmetries;
  index replicas;
  bool hidden;
  /// Gives for each chain in turn the sum of z over k sweeps, and then the z that are kept. Each
  /// clamped chain follows its free one.
  std::function<std::span<const double>(const Eigen::VectorXd& theta, const sweep_order&)> sweep;
};

/// The `Chain` of a likelihood fit. Its drift is the penalised score, and `last()` holds the
/// samples behind it.
class score_chain {
 public:
  static constexpr std::uint64_t shortest = 32;  ///< Four batches of four in a step's second half.

  score_chain(any_family family, double ridge)
      : family_(std::move(family)),
        group_(family_.symmetries, family_.observed),
        seen_(family_.dispersed, !family_.hidden && ridge == 0) {
    last_.ridge = ridge;
  }

  [[nodiscard]] const any_family& family() const { return family_; }
  [[nodiscard]] const block& last() const { return last_; }
  /// The statistics seen so far. It starts with those of the dispersed states.
  [[nodiscard]] hull& seen() { return seen_; }
  [[nodiscard]] const hull& seen() const { return seen_; }
  void set_moves(std::uint64_t moves) { moves_ = moves; }

  /// k must be a power of two.
  [[gnu::noinline]] void average(const Eigen::VectorXd& theta, std::uint64_t k,
                                 Eigen::VectorXd& drift) {
    require_sound(k >= shortest && std::has_single_bit(k), "the averaging length");
    const auto d = static_cast<std::uint64_t>(theta.size());
    const std::uint64_t enough = family_.hidden ? kept_if_hidden : kept_if_observed;
    const std::uint64_t kept = std::min(k, std::bit_ceil(std::max(enough, kept_a_parameter * d)));
    // The data may be the mode, and a chain that has left it may never find it again.
    const auto values = family_.sweep(theta, {k, kept, moves_ += k, !seen_.surrounds()});

    const auto columns = static_cast<index>(kept);
    array sums = gather(values, 0, 1);
    last_.k = k;
    last_.samples = gather(values, 1, columns);
    if (family_.hidden) {
      sums -= gather(values, 1 + columns, 1);
      last_.clamped = weighted_sample(gather(values, 2 + columns, columns));
    }
    const array at = theta;
    if (group_.trivial() || !sums.finite().all()) {
      last_.free = weighted_sample(last_.samples);
      last_.scores = sums / -static_cast<double>(k);
    } else {
      last_.free = group_.orbits(last_.samples, at);
      last_.scores = -last_.free.means(family_.replicas);
      if (family_.hidden) last_.scores += last_.clamped.means(family_.replicas);
    }
    last_.scores -= last_.ridge * at;
    drift = last_.scores.row_means().vector();
  }

  /// `last()` is not saved: no step reads that of the one before.
  template <class Archive>
  void serialize(Archive& archive) {
    archive_fields(archive, "hull moves", seen_, moves_);
  }

 private:
  /// The samples of a replica in a step, at most. A difference of two covariances needs far more
  /// than one does.
  static constexpr std::uint64_t kept_if_observed = 256;
  static constexpr std::uint64_t kept_if_hidden = 32768;
  static constexpr std::uint64_t kept_a_parameter = 8;

  // So many columns of each replica's values, from its column `first` on.
  [[nodiscard, gnu::noinline]] array gather(std::span<const double> values, index first,
                                            index count) const {
    const index d = family_.observed.size(), each = std::ssize(values) / family_.replicas;
    array all(d, count * family_.replicas);
    for (index r = 0; r < family_.replicas; ++r)
      std::copy_n(values.data() + r * each + first * d, count * d, all.column(r * count, d));
    return all;
  }

  any_family family_;
  symmetry_group group_;
  hull seen_;
  block last_;
  std::uint64_t moves_ = 0;
};

}  // namespace monro::detail::likelihood
