#pragma once

#include <monro/chain/ensemble.hpp>
#include <monro/core/concepts.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/parallel/thread_executor.hpp>
#include <monro/random/generator.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace monro {
namespace detail {

/// The `SweepKernel` whose states are whole `markov_chain`s, so that each replica has its own copy
/// of the kernel and the field.
template <class C, Parameter Theta>
class chain_sweep {
 public:
  using state_type = C;

  struct tally_type {
    plain_t<decltype(cast<double>(std::declval<const Theta&>()))> sum;
    Theta drift;  // working memory

    void operator+=(const tally_type& other) { sum += other.sum; }

    template <class Archive>
    void serialize(Archive& archive) {
      archive_value(archive, sum);
    }
  };

  explicit chain_sweep(Theta shape) : theta_(std::move(shape)) {}

  void prepare(const Theta& theta) {
    require(dimension(theta) == dimension(theta_), "the replicas were made for ", dimension(theta_),
            " components and theta has ", dimension(theta));
    theta_ = theta;
  }

  [[nodiscard]] tally_type empty_tally() const {
    tally_type tally{cast<double>(theta_), theta_};
    start_sum(tally.sum);
    return tally;
  }

  void sweep(C& chain, generator& rng, tally_type& tally, std::uint64_t k = 1) const {
    chain.stream() = rng;
    chain.average(theta_, k, tally.drift);
    rng = chain.stream();
    tally.sum += static_cast<double>(k) * cast<double>(tally.drift);
  }

  void finish(tally_type& tally, std::uint64_t count, Theta& drift) const {
    tally.sum /= static_cast<double>(count);
    drift = cast<scalar_t<Theta>>(tally.sum);
  }

 private:
  Theta theta_;
};

}  // namespace detail

/// An `ensemble` of copies of a `markov_chain`, each on its own stream of `seed`. θ_0 gives the
/// type and shape of the drift. Anything that the lambdas capture by reference is shared by the
/// threads.
template <std::copy_constructible C, ParameterValue Theta, Executor E = thread_executor>
requires Chain<C, detail::plain_t<Theta>>
auto replicate(const C& chain, const Theta& theta0, std::size_t replicas, std::uint64_t seed = 0,
               E executor = E{}) {
  using kernel = detail::chain_sweep<C, detail::plain_t<Theta>>;
  return ensemble<kernel, E>(kernel(theta0), chain, replicas, seed, std::move(executor));
}

}  // namespace monro
