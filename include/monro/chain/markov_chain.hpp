#pragma once

#include <monro/core/concepts.hpp>
#include <monro/core/scratch.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/random/generator.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace monro {

/// One persistent chain: a `Field`, a `Kernel`, the current state and its random stream.
template <std::move_constructible F, std::move_constructible K, std::move_constructible State>
class markov_chain {
 public:
  using field_type = F;
  using kernel_type = K;
  using state_type = State;

  /// The chain draws from `generator(seed, stream)`.
  constexpr markov_chain(F field, K kernel, State x0, std::uint64_t seed = 0,
                         std::uint64_t stream = 0)
      : field_(std::move(field)),
        kernel_(std::move(kernel)),
        x_(std::move(x0)),
        rng_(seed, stream) {}

  template <Parameter Theta>
  MONRO_INLINE constexpr void average(const Theta& theta, std::uint64_t k, Theta& drift) {
    static_assert(Kernel<K, Theta, State>,
                  "a Kernel must be callable as kernel(theta, x, rng), and take x by non-const "
                  "reference (State& or auto&) and rng as generator&");
    static_assert(Field<F, Theta, State>,
                  "a Field must be f(theta, x), returning a value of theta's shape, or "
                  "f(theta, x, sum), taking sum by non-const reference");
    if constexpr (Kernel<K, Theta, State> && Field<F, Theta, State>) {
      detail::prepare_kernel(kernel_, theta);
      mean(theta, k, drift);
      if (detail::has_failed<K>(x_)) drift *= static_cast<scalar_t<Theta>>(math::not_a_number);
    }
  }

  /// One move, and f at the new state as the field returns it: `average` for k = 1, unstored.
  template <Parameter Theta>
  requires Kernel<K, Theta, State> && Field<F, Theta, State> &&
      (!AddingField<F, Theta, State> &&
       !detail::MarksFailure<K>)MONRO_INLINE constexpr decltype(auto) draw(const Theta& theta) {
    detail::prepare_kernel(kernel_, theta);
    decltype(auto) value = field_(theta, move(theta));
    shaped_like(theta, value);
    return value;
  }

  [[nodiscard]] constexpr const K& kernel() const { return kernel_; }
  [[nodiscard]] constexpr const State& state() const { return x_; }
  [[nodiscard]] constexpr State& state() { return x_; }
  [[nodiscard]] constexpr generator& stream() { return rng_; }

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_value(archive, x_);
    archive(rng_);
    detail::archive_if_stateful(archive, kernel_);
    detail::archive_if_stateful(archive, field_);
  }

 private:
  static constexpr std::uint64_t float_run = 1024;

  template <class Theta>
  MONRO_INLINE constexpr void sum(const Theta& theta, std::uint64_t k, Theta& total) {
    if constexpr (AddingField<F, Theta, State>) {
      detail::start_sum(total);
      for (std::uint64_t i = 0; i < k; ++i) field_(theta, move(theta), total);
    } else {
      total = shaped_like(theta, field_(theta, move(theta)));
      for (std::uint64_t i = 1; i < k; ++i) total += shaped_like(theta, field_(theta, move(theta)));
    }
  }

  template <class Theta>
  MONRO_INLINE constexpr void mean(const Theta& theta, std::uint64_t k, Theta& drift) {
    if (k == 1) return sum(theta, 1, drift);
    if constexpr (std::same_as<scalar_t<Theta>, float>) {
      if (k > float_run) return average_in_runs(theta, k, drift);
    }
    sum(theta, k, drift);
    drift *= static_cast<scalar_t<Theta>>(1 / static_cast<double>(k));
  }

  // A float sum of many terms drops the later ones, so short runs of them are added in double.
  template <class Theta>
  constexpr void average_in_runs(const Theta& theta, std::uint64_t k, Theta& drift) {
    auto&& total = scratch_.like(detail::cast<double>(theta));
    detail::start_sum(total);
    for (std::uint64_t left = k; left > 0;) {
      const std::uint64_t run = left < float_run ? left : float_run;
      sum(theta, run, drift);
      total += detail::cast<double>(drift);
      left -= run;
    }
    total /= static_cast<double>(k);
    drift = detail::cast<float>(total);
  }

  template <class Theta, class Value>
  MONRO_INLINE static constexpr decltype(auto) shaped_like(const Theta& theta, const Value& value) {
    if constexpr (std::floating_point<Theta>) {
      return static_cast<Theta>(value);
    } else {
      detail::require(value.rows() == theta.rows() && value.cols() == theta.cols(), "the field is ",
                      value.rows(), " by ", value.cols(), " and theta is ", theta.rows(), " by ",
                      theta.cols());
      return (value);
    }
  }

  template <class Theta>
  MONRO_INLINE constexpr const State& move(const Theta& theta) {
    kernel_(theta, x_, rng_);
    return x_;
  }

  F field_;
  K kernel_;
  State x_;
  generator rng_;
  detail::scratch scratch_;
};

template <std::move_constructible F, std::move_constructible K, std::move_constructible State>
markov_chain(F, K, State, std::uint64_t = 0, std::uint64_t = 0)
    -> markov_chain<F, K, detail::plain_t<State>>;

}  // namespace monro
