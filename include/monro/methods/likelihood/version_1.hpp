#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/methods/likelihood/weighted_sample.hpp>
#include <monro/solver/version_1.hpp>

#include <Eigen/Core>

#include <cstdint>

namespace monro::detail::likelihood {

/// What a fit that was saved in version 1 of the format has for this one.
struct fit_of_version_1 {
  result<Eigen::VectorXd> run;  ///< Its θ is the estimate, or else the last iterate.
  array seen;                   ///< The points of the hull.
  std::uint64_t k = 0;          ///< As measured.
};

/// Reads such a state, from after the replicas to its end.
template <class Archive>
fit_of_version_1 read_fit_of_version_1(Archive& archive, index d, index replicas) {
  using byte = std::uint8_t;
  using word = std::uint64_t;
  constexpr index batches = 32;
  version_1_reader in(archive);
  const auto skip_matrices = [&](int count) {
    while (count-- > 0) in.matrix();
  };
  fit_of_version_1 saved;
  saved.seen = in.matrix();
  skip_matrices(3);  // the escape direction and the span
  in.template skip<word>();
  saved.run = in.run(d);

  if (in.template next<byte>() != 0) {  // a refinement
    in.template skip<word, word, double>();
    in.values(d, d + 3 + batches * (1 + replicas));  // the pooled information, and the batches
    in.template skip<word, word, word>();
    skip_matrices(1);
    const array estimate = in.matrix();
    if (estimate.size() == d && estimate.finite().all()) saved.run.theta = estimate.vector();
    skip_matrices(1);
  }
  in.template skip<byte>();  // the search
  in.values(d + 2);
  in.template skip<byte, byte, std::int32_t, std::int32_t, std::int32_t>();
  in.template skip<word, double>();  // the length
  saved.k = in.template next<word>();
  skip_matrices(3);
  in.template skip<word>();
  return saved;
}

}  // namespace monro::detail::likelihood
