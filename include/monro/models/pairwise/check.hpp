#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/elementary.hpp>

#include <cstdint>

namespace monro {

/// What new chains say of a pairwise model. Distances are Euclidean, over site frequencies and
/// connected pair frequencies f_ij − f_i f_j, relative to the size of the data's connected ones.
struct pairwise_check {
  /// An estimate with the sampling noise taken out, and asymptotic 97.5% limits on each side.
  struct distance {
    double estimate = math::not_a_number;
    double lower = math::not_a_number;
    double upper = math::not_a_number;

    template <class Archive>
    void serialize(Archive& archive) {
      detail::archive_fields(archive, "estimate lower upper", estimate, lower, upper);
    }
  };

  distance error;         ///< From the objective's targets to chains with uniform starts.
  distance disagreement;  ///< From those chains to ones that start at the data.
  /// An estimate of Pearson's r between the connected pair frequencies of the targets and those of
  /// 10,000 chains with uniform starts.
  double pearson = math::not_a_number;
  std::uint64_t sweeps = 0;  ///< Of each chain. The second half is measured.

  template <class Archive>
  void serialize(Archive& archive) {
    detail::archive_fields(archive, "error disagreement pearson sweeps", error, disagreement,
                           pearson, sweeps);
  }
};

}  // namespace monro
