#pragma once

#include <monro/core/concepts.hpp>
#include <monro/length/length_rule.hpp>
#include <monro/math/archive.hpp>

#include <concepts>
#include <cstdint>
#include <utility>

namespace monro {

/// `kappa(theta)` is the number of moves wanted at θ. It should grow at least like the square of
/// the chain's relaxation time.
template <class K, class Theta>
concept Kappa = requires(K& kappa, const Theta& theta) {
  { kappa(theta) } -> std::convertible_to<double>;
};

/// k = ⌈κ(θ)⌉, held back from falling by a `monotone_rule` (the default) or a `relaxing_rule`.
template <std::move_constructible K>
class adaptive_length {
 public:
  constexpr explicit adaptive_length(K kappa, length_rule rule = {})
      : kappa_(std::move(kappa)), rule_(rule) {}

  [[nodiscard]] constexpr const K& kappa() const { return kappa_; }
  [[nodiscard]] constexpr const length_rule& rule() const { return rule_; }

  template <Parameter Theta>
  requires Kappa<K, Theta>
  constexpr std::uint64_t operator()(std::uint64_t n, const Theta& theta) {
    return rule_(n, static_cast<double>(kappa_(theta)));
  }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "rule", rule_);
    detail::archive_if_stateful(archive, kappa_);
  }

 private:
  K kappa_;
  length_rule rule_;
};

}  // namespace monro
