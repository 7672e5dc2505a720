#pragma once

#include <monro/core/result.hpp>
#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/coefficients.hpp>
#include <monro/solver/field_archive.hpp>

#include <Eigen/Core>

#include <cstdint>
#include <vector>

namespace monro::detail {

/// Archives the fields of a solver with so many parameters. Returns false if the state is of
/// version 1, of which it has then read only the number of parameters.
template <class Archive, class Solver>
bool archive_solver(Archive& archive, std::uint64_t parameters, Solver& solver) {
  const auto old_size = archive_state(archive, [&](field_archive& fields) {
    archive_same(fields, parameters, "parameters");
    solver.serialize(fields);
  });
  const std::uint64_t saved = old_size.value_or(parameters);
  require(saved == parameters, "the saved state has ", saved, " parameters, not ", parameters);
  return !old_size;
}

/// Reads a state of version 1 of the format, which is a row of values with no names. Memory grows
/// only as values arrive, so a damaged size ends with the archive's error at the end of its bytes.
template <class Archive>
class version_1_reader {
  using index = math::array::index;

 public:
  using byte = std::uint8_t;  ///< A `bool` or a `status`, which damage may have put out of range.

  explicit version_1_reader(Archive& archive) : archive_(archive) {}

  template <class T>
  T next() {
    T value{};
    archive_(value);
    return value;
  }
  template <class... Types>
  void skip() {
    (next<Types>(), ...);
  }

  math::array values(index rows, index cols = 1) {
    require_sound(rows >= 0 && cols >= 0 && rows < longest_side && cols < longest_side,
                  "the size of a matrix");
    std::vector<double> all;
    while (std::ssize(all) < rows * cols) all.push_back(next<double>());
    return {all.data(), rows, cols};
  }
  /// A `std::vector`, which has its size before it.
  math::array list() { return values(next<std::int64_t>()); }
  /// One that has its shape before it.
  math::array matrix() {
    const auto rows = next<std::int64_t>();
    return values(rows, next<std::int64_t>());
  }

  /// The θ and the counts of the driver's result.
  result<Eigen::VectorXd> run(index dimension) {
    result<Eigen::VectorXd> saved{values(dimension).vector()};
    require_sound(all_finite(saved.theta), "theta");
    skip<byte>();
    saved.steps = next<std::uint64_t>();
    saved.moves = next<std::uint64_t>();
    skip<std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t>();
    return saved;
  }

 private:
  static constexpr index longest_side = index{1} << 31;  // whose square does not overflow

  Archive& archive_;
};

}  // namespace monro::detail
