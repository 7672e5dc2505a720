#pragma once

#include <monro/math/archive.hpp>
#include <monro/methods/solve/any_chain.hpp>
#include <monro/solver/version_1.hpp>

#include <Eigen/Core>

#include <cstdint>
#include <string_view>

namespace monro::detail::root {

/// What a solver that was saved in version 1 of the format has for this one.
struct version_1 {
  VectorXd theta;  ///< Its estimate, or else its last iterate.
  std::uint64_t steps = 0;
  std::uint64_t moves = 0;
};

/// Reads such a state, from after the chain to its end.
template <class Archive>
version_1 read_version_1(Archive& archive, Index d) {
  version_1_reader old(archive);
  array matrix, vector;
  std::uint64_t integer = 0;
  // An integer, a real, d reals, or a matrix with its shape. The last of each stays above.
  const auto skip = [&](std::string_view layout, std::uint64_t times = 1) {
    for (; times > 0; --times) {
      for (const char item : layout) {
        if (item == 'i') integer = old.template next<std::uint64_t>();
        if (item == 'r') old.values(1);
        if (item == 'v') vector = old.values(d);
        if (item == 'm') matrix = old.matrix();
      }
    }
  };
  version_1 saved;
  skip("vii");  // θ, the status and the steps
  saved.theta = vector.vector();
  saved.steps = integer;
  skip("iiiiiir");  // the rest of the driver's result, then all the moves and the unit of f
  saved.moves = integer;

  // The dense form began with a square matrix, which may be empty, and the diagonal with a column.
  // In one dimension they look alike, and there the dense form was the default.
  skip("m");
  const bool dense = d == 1 || matrix.cols() != 1 || matrix.rows() != d;
  skip(dense ? "mmmmmmimrriimrrr" : "mmmmmiiiir");
  skip("immirrrrrmmi");    // the survey of the noise, the length and the obstacle
  skip("mmmmmmriiiiimi");  // the search, and whether a refinement follows
  if (integer != 0) {
    skip("iii");
    skip("irr", integer);  // the stages of the gain
    skip("i");
    skip("rrr", integer);
    skip("iiv");
    skip("v", std::uint64_t{3} * (dense ? 512 : 64));  // the batches
    skip("iimmmrrvviiirriiirrim");
    if (matrix.size() == d) saved.theta = matrix.vector();
    skip("mmmii");
  }
  require_sound(all_finite(saved.theta), "theta");
  return saved;
}

}  // namespace monro::detail::root
