#pragma once

#include <monro/math/elementary.hpp>
#include <monro/math/quantiles.hpp>
#include <monro/math/require.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <span>

namespace monro {

/// How far chains from fresh starts are from other chains, or from a target, and how much of that
/// chance explains. The chains that led to a θ can match the data when its law does not, so only
/// fresh ones can vouch for it. A mode that none of them finds still goes unseen.
struct fresh_chain_check {
  double difference = math::not_a_number;  ///< Its estimate. The true one is at least 0.
  double error = math::not_a_number;       ///< The standard error of that.
  double degrees = math::infinity;         ///< The degrees of freedom of the error.
  double comparisons = 1;                  ///< Those that it is the largest of.

  /// The estimate is further than this from the truth with probability at most `level`, as far as
  /// it is normal. Bonferroni's bound allows for the comparisons.
  [[nodiscard]] double margin(double level) const {
    detail::require(level > 0 && level < 1, "a level must be between 0 and 1, not ", level);
    const double tail = level / 2 / comparisons;
    return -error * (math::is_finite(degrees) ? math::student_quantile(tail, degrees)
                                              : math::normal_quantile(tail));
  }

  /// Whether chance explains the difference. Chains of one law fail with probability at most
  /// `level`, and NaN fails.
  [[nodiscard]] bool agrees(double level) const { return difference <= margin(level); }
};

/// The largest of these differences of means, each in units of its own standard error.
inline fresh_chain_check largest_difference(std::span<const double> differences,
                                            std::span<const double> errors) {
  detail::require(!errors.empty() && errors.size() == differences.size(), "there are ",
                  differences.size(), " differences and ", errors.size(), " errors");
  double largest = 0;
  for (std::size_t i = 0; i < errors.size() && !std::isnan(largest); ++i) {
    const double score = differences[i] == 0 ? 0 : std::abs(differences[i]) / errors[i];
    if (!(score <= largest)) largest = score;
  }
  return {.difference = largest, .error = 1, .comparisons = static_cast<double>(errors.size())};
}

/// Independent groups of chains with one law, numbered from `first` to before `end`. A single
/// group is taken to have no noise, as a target has none.
struct chain_groups {
  int first;
  int end;

  [[nodiscard]] constexpr int size() const { return end - first; }
};

/// The squared distance between the expected means of fresh groups and of others, with the error
/// of the jackknife. `product(g, h)` is the inner product of the means of two groups. That of two
/// different ones has no term from their noise, so the estimate has no bias in any dimension, and a
/// thousand chains tell what the distance between pooled means needs tens of thousands for.
template <std::invocable<int, int> Product>
fresh_chain_check squared_distance(const Product& product, chain_groups fresh,
                                   chain_groups others) {
  detail::require(fresh.size() >= 3 && (others.size() == 1 || others.size() >= 3),
                  "the jackknife needs 3 groups of a kind, not ", fresh.size(), " and ",
                  others.size());
  const auto mean_product = [&](chain_groups one, chain_groups other, int left_out) {
    double sum = 0, count = 0;
    for (int g = one.first; g < one.end; ++g) {
      for (int h = other.first; h < other.end; ++h) {
        if (g == left_out || h == left_out || (g == h && one.size() > 1)) continue;
        sum += product(g, h);
        ++count;
      }
    }
    return sum / count;
  };
  const auto without = [&](int g) {
    return mean_product(fresh, fresh, g) - 2 * mean_product(fresh, others, g) +
           mean_product(others, others, g);
  };
  const double whole = without(-1);
  double variance = 0;
  for (const chain_groups kind : {fresh, others}) {
    for (int g = kind.first; g < kind.end && kind.size() > 1; ++g) {
      variance += std::pow(without(g) - whole, 2) * (kind.size() - 1) / kind.size();
    }
  }
  return {.difference = whole, .error = std::sqrt(variance), .degrees = fresh.size() - 1.0};
}

}  // namespace monro
