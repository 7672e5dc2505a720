#pragma once

#include <monro/math/array.hpp>
#include <monro/methods/likelihood/weighted_sample.hpp>
#include <monro/statistics/observed_information.hpp>

#include <cstdint>

namespace monro::detail::likelihood {

/// What the replicas saw in one step, as z = T(x) − T(data). Replica 0 started at the data.
struct block {
  /// A column for each z kept, replica by replica. They are evenly spaced over its k sweeps, and
  /// their number stops growing with k.
  array samples;
  weighted_sample free;     ///< The samples, spread over the model's symmetries.
  weighted_sample clamped;  ///< Those of the clamped chains, if the model is partly observed.
  array scores;             ///< A column for each replica.
  std::uint64_t k = 0;
  double ridge = 0;

  [[nodiscard]] index replicas() const { return scores.cols(); }
  [[nodiscard]] index kept() const { return samples.cols() / replicas(); }

  /// Of the penalised log-likelihood, from the covariances of the free and the clamped statistics.
  [[nodiscard]] louis_information information(const array& of_free, const array& of_clamped) const {
    return {of_free + array(of_free.rows(), 1, ridge).as_diagonal(), of_clamped};
  }
};

}  // namespace monro::detail::likelihood
