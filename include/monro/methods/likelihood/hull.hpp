#pragma once

#include <monro/math/archive.hpp>
#include <monro/methods/likelihood/whitening.hpp>

#include <Eigen/Core>
#include <Eigen/QR>

#include <cmath>
#include <utility>
#include <vector>

namespace monro::detail::likelihood {

/// target − (its nearest point in the cone of the unit columns), by Lawson and Hanson's
/// non-negative least squares. No column has a positive product with it.
inline Eigen::VectorXd outside_cone(const Eigen::MatrixXd& columns, const Eigen::VectorXd& target) {
  std::vector<Eigen::Index> used;
  Eigen::VectorXd weights(0);
  Eigen::VectorXd rest = target;
  for (Eigen::Index round = 0; round < 20 * (target.size() + 5); ++round) {
    Eigen::Index best = 0;
    if (rest.norm() < 1e-11 || (columns.transpose() * rest).maxCoeff(&best) <= 1e-9 * rest.norm()) {
      break;
    }
    used.push_back(best);
    weights.conservativeResizeLike(Eigen::VectorXd::Zero(weights.size() + 1));
    while (!used.empty()) {
      const Eigen::MatrixXd basis = columns(Eigen::seqN(0, target.size()), used);
      const auto factors = basis.householderQr();
      const Eigen::VectorXd free = factors.solve(target);
      rest = target - basis * free;
      if ((free.array() > 0).all()) {
        weights = free;
        break;
      }
      // Go toward the unconstrained weights until one reaches 0, and drop its column.
      Eigen::Index first = 0;
      const Eigen::ArrayXd room = weights.array() / (weights - free).array().max(1e-300);
      weights += (free.array() > 0).select(2, room).minCoeff(&first) * (free - weights);
      std::swap(used[first], used.back());
      std::swap(weights[first], weights[weights.size() - 1]);
      used.pop_back();
      weights.conservativeResize(weights.size() - 1);
    }
  }
  return rest;
}

/// The statistics seen so far, as z = T(x) − T(data). The likelihood has a finite maximum exactly
/// when 0 is strictly inside the hull of all possible z, so samples that surround 0 prove it.
/// Until they do, there is a direction along which the data beats or ties with every one of them.
class hull {
 public:
  /// With a penalty or hidden variables the test does not apply, and only the rank is followed.
  hull(const Eigen::MatrixXd& landmarks, bool applies)
      : applies_(applies), points_(landmarks.rows(), 0) {
    add(landmarks);
  }

  void add(const Eigen::MatrixXd& z) {
    if (surrounds() && rank() == dimension()) return;
    points_.conservativeResize(Eigen::NoChange, points_.cols() + z.cols());
    points_.rightCols(z.cols()) = z;
    const Eigen::VectorXd scale = inverse_deviations(points_.rowwise().squaredNorm());
    Eigen::MatrixXd unit = scale.asDiagonal() * points_;
    for (auto column : unit.colwise()) column.normalize();
    span_ = whitening(scale.cwiseInverse().asDiagonal() * (unit * unit.transpose()) *
                      scale.cwiseInverse().asDiagonal());
    escape_.resize(0);
    if (rank() == 0 || !applies_) return;
    // 0 is strictly inside when the negative of a strictly positive combination is in the cone.
    const Eigen::VectorXd rest = outside_cone(unit, -unit.rowwise().mean());
    if (rest.norm() > 1e-9) escape_ = tidy_directions(rest, scale);
  }

  [[nodiscard]] Eigen::Index dimension() const { return points_.rows(); }
  [[nodiscard]] bool surrounds() const { return escape_.size() == 0; }
  /// When not `surrounds()`: v with ⟨v, z⟩ ≤ 0 for every z seen, and < 0 for some.
  [[nodiscard]] const Eigen::VectorXd& escape() const { return escape_; }
  [[nodiscard]] Eigen::Index rank() const { return span_.rank(); }
  /// The combinations of the statistics that have never differed from the data's.
  [[nodiscard]] const Eigen::MatrixXd& flat() const { return span_.flat(); }

  /// The share of the columns that tie with the data along `escape()`.
  [[nodiscard]] double share_on_face(const Eigen::MatrixXd& z) const {
    if (surrounds()) return 0;
    double ties = 0;
    for (const auto column : z.colwise()) {
      const double rounding = 1e-7 * column.cwiseProduct(escape_).cwiseAbs().sum();
      ties += std::abs(column.dot(escape_)) <= rounding ? 1 : 0;
    }
    return ties / static_cast<double>(z.cols());
  }

  template <class Archive>
  void serialize(Archive& archive) {
    const Eigen::Index d = dimension();
    archive_resized(archive, points_, escape_);
    archive(span_);
    require_sound(dimension() == d && flat().rows() == d && (surrounds() || escape_.size() == d),
                  "the size of the hull");
  }

 private:
  bool applies_;
  Eigen::MatrixXd points_;
  Eigen::VectorXd escape_;
  whitening span_;
};

}  // namespace monro::detail::likelihood
