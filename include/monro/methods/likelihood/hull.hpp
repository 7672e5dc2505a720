#pragma once

#include <monro/math/archive.hpp>
#include <monro/math/array.hpp>
#include <monro/math/linear_algebra.hpp>
#include <monro/math/whitening.hpp>
#include <monro/methods/likelihood/cone.hpp>
#include <monro/methods/likelihood/weighted_sample.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace monro::detail::likelihood {

/// The statistics seen so far, as z = T(x) − T(data). The likelihood has a finite maximum exactly
/// when 0 is strictly inside the hull of all possible z, so samples that surround 0 prove it.
/// Until they do, there is a direction along which the data beats or ties with every one of them.
class hull {
 public:
  /// With a penalty or hidden variables the test does not apply, and only the rank is followed.
  hull(const array& first, bool applies) : applies_(applies), points_(first.rows(), 0) {
    add(first);
  }

  [[gnu::noinline]] void add(const array& z) {
    if (surrounds() && rank() == dimension()) return;
    append(z);
    const index d = dimension();
    array squares(d), directions = points_;
    for (const double* x = points_.begin(); x != points_.end(); x += d) {
      for (index i = 0; i < d; ++i) squares.data()[i] += x[i] * x[i];
    }
    const array scale = inverse_deviations(squares);
    for (double* x = directions.begin(); x != directions.end(); x += d) normalise(x, scale);
    span_ = math::whitening(outer(directions, directions) / scale / scale.transpose());
    escape_ = {};
    if (rank() == 0 || !applies_) return;
    // 0 is strictly inside when the negative of a strictly positive combination is in the cone.
    const array rest = outside_cone(directions, -directions.row_means());
    if (rest.norm() > cone_rounding) escape_ = tidy_directions(rest, scale);
  }

  [[nodiscard]] index dimension() const { return points_.rows(); }
  [[nodiscard]] bool surrounds() const { return escape_.empty(); }
  /// When not `surrounds()`: v with ⟨v, z⟩ ≤ 0 for every z seen, and < 0 for some.
  [[nodiscard]] const array& escape() const { return escape_; }
  [[nodiscard]] index rank() const { return span_.rank(); }
  /// The combinations of the statistics that have never differed from the data's.
  [[nodiscard]] const array& flat() const { return span_.flat(); }

  /// The share of the first `count` columns that tie with the data along `escape()`.
  [[nodiscard, gnu::noinline]] double share_on_face(const array& z, index count) const {
    if (surrounds()) return 0;
    const array terms = z.col(0, count).transpose() * escape_.transpose();
    return (terms.row_sums().abs() <= escape_rounding * terms.abs().row_sums()).mean();
  }

  template <class Archive>
  void serialize(Archive& archive) {
    const index d = dimension();
    archive_fields(archive, "points escape span", points_, escape_, span_);
    require_sound(dimension() == d && flat().rows() == d && (surrounds() || escape_.size() == d),
                  "the size of the hull");
  }

 private:
  /// The relative accuracy of the escape direction.
  static constexpr double escape_rounding = 1e-7;

  void append(const array& z) {
    require_sound(z.rows() == dimension(), "the size of the hull");
    array all(dimension(), points_.cols() + z.cols());
    std::copy(z.begin(), z.end(), std::copy(points_.begin(), points_.end(), all.begin()));
    points_ = std::move(all);
  }

  // Scales the components of x, and then its length to 1 unless it is 0.
  static void normalise(double* x, const array& scale) {
    double square = 0;
    for (index i = 0; i < scale.size(); ++i) {
      x[i] *= scale.data()[i];
      square += x[i] * x[i];
    }
    const double factor = square > 0 ? 1 / std::sqrt(square) : 0;
    for (index i = 0; i < scale.size(); ++i) x[i] *= factor;
  }

  bool applies_;
  array points_;
  array escape_;
  math::whitening span_;
};

}  // namespace monro::detail::likelihood
