#pragma once

#include <monro/core/concepts.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/random/generator.hpp>

#include <concepts>
#include <cstdint>
#include <utility>
#include <vector>

namespace monro {

/// Chains of any one type, run in turn at the same θ, as a `ReplicatedChain`. Give them different
/// states and different random streams.
template <std::move_constructible C>
class side_by_side {
 public:
  using chain_type = C;

  explicit side_by_side(std::vector<C> chains) : chains_(std::move(chains)) {
    detail::require(!chains_.empty(), "side_by_side needs at least one chain");
  }
  side_by_side(const side_by_side&) requires std::copy_constructible<C>
  = default;
  side_by_side(side_by_side&&) noexcept = default;

  template <Parameter Theta, std::invocable<const Theta&> Visit>
  requires Chain<C, Theta>
  void average(const Theta& theta, std::uint64_t k, Theta& drift, Visit visit) {
    Theta own = theta;
    detail::start_sum(drift);
    for (C& chain : chains_) {
      chain.average(theta, k, own);
      visit(std::as_const(own));
      drift += own;
    }
    drift /= static_cast<scalar_t<Theta>>(chains_.size());
  }

  template <Parameter Theta>
  requires Chain<C, Theta>
  void average(const Theta& theta, std::uint64_t k, Theta& drift) {
    average(theta, k, drift, [](const Theta& /*own*/) {});
  }

  [[nodiscard]] const std::vector<C>& chains() const { return chains_; }

  template <class Archive>
  void serialize(Archive& archive) {
    for (C& chain : chains_) archive(chain);
  }

 private:
  std::vector<C> chains_;
};

/// Copies of a `markov_chain`, one from each of these states. Copy i draws from
/// `generator(seed, i)`.
template <std::copy_constructible C>
requires requires(C& chain) { chain.stream() = generator(); }
side_by_side<C> dispersed(const C& chain, const std::vector<typename C::state_type>& starts,
                          std::uint64_t seed = 0) {
  std::vector<C> chains;
  chains.reserve(starts.size());
  for (const auto& start : starts) {
    C& copy = chains.emplace_back(chain);
    copy.state() = start;
    copy.stream() = generator(seed, chains.size() - 1);
  }
  return side_by_side<C>(std::move(chains));
}

}  // namespace monro
