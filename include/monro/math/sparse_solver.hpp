#pragma once

#include <monro/math/dense.hpp>

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <Eigen/SparseLU>

#include <algorithm>
#include <optional>
#include <vector>

namespace monro::detail {

using sparse_rows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

/// Calls `visit(x, y, value)` for each entry of a compressed `sparse_rows`.
template <class Sparse, class Visit>
void for_each_entry(Sparse& m, Visit visit) {
  for (index_t x = 0; x < m.rows(); ++x) {
    for (index_t at = m.outerIndexPtr()[x]; at < m.outerIndexPtr()[x + 1]; ++at) {
      visit(x, index_t{m.innerIndexPtr()[at]}, m.valuePtr()[at]);
    }
  }
}

/// Solves sparse M-matrix systems roughly. A short run of BiCGSTAB settles a chain that mixes fast,
/// whose factors would be dense. Any other gets a sparse LU if that is small enough, and else a
/// long run. The choice is made once, so later matrices must lie within the first one's pattern.
template <class Rows>
class sparse_solver {
  using vector = Eigen::VectorX<typename Rows::Scalar>;
  using columns = Eigen::SparseMatrix<typename Rows::Scalar>;
  using position = typename Rows::StorageIndex;
  using permutation = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, position>;

 public:
  void set_matrix(const Rows& matrix) {
    matrix_ = matrix;
    transposed_ = matrix.transpose();
    factors_.reset();
  }

  /// x with Mx = b or Mᵀx = b. The caller judges it: it may miss the tolerance, or not be finite.
  vector solve(const vector& b, bool transposed, double tolerance) {
    const double unit = b.cwiseAbs().maxCoeff();
    if (unit == 0) return b;
    while (!order_) {
      Eigen::BiCGSTAB<Rows, Eigen::IdentityPreconditioner> solver(transposed ? transposed_
                                                                             : matrix_);
      solver.setTolerance(tolerance).setMaxIterations(planned_ ? 5000 : 80);
      const vector x = solver.solve(vector(b / unit));
      if (planned_ || (solver.info() == Eigen::Success && x.allFinite())) return unit * x;
      plan();
    }
    if (!factors_) {
      factors_.emplace().isSymmetric(true);
      factors_->setPivotThreshold(0);  // the diagonal dominates, and other pivots would add fill
      factors_->compute(reordered(matrix_));
    }
    if (factors_->info() != Eigen::Success) return b * math::not_a_number;
    const vector moved = *order_ * b;
    vector x;
    if (transposed) {
      x = factors_->transpose().solve(moved);
    } else {
      x = factors_->solve(moved);
    }
    return order_->transpose() * x;
  }

 private:
  void plan() {
    planned_ = true;
    const Rows pattern = matrix_ + transposed_;
    permutation inverse;
    Eigen::AMDOrdering<position>()(columns(pattern), inverse);
    order_ = inverse.inverse();
    const index_t most = std::max<index_t>(10'000'000, 20 * matrix_.nonZeros());
    if (!fill_is_within(reordered(pattern), most)) order_.reset();
  }

  [[nodiscard]] columns reordered(const Rows& m) const {
    std::vector<Eigen::Triplet<typename Rows::Scalar>> entries;
    entries.reserve(m.nonZeros());
    for_each_entry(m, [&, &place = order_->indices()](index_t x, index_t y, double value) {
      entries.emplace_back(place[x], place[y], value);
    });
    columns result(m.rows(), m.cols());
    result.setFromTriplets(entries.begin(), entries.end());
    return result;
  }

  /// Counts the entries of a symmetric pattern's factor along its elimination tree.
  static bool fill_is_within(const columns& pattern, index_t most) {
    std::vector<index_t> parent(pattern.cols(), -1), seen = parent;
    for (index_t k = 0; k < pattern.cols() && most >= 0; ++k) {
      for (typename columns::InnerIterator entry(pattern, k); entry; ++entry) {
        for (index_t i = entry.row(); i < k && seen[i] != k; i = parent[i], --most) {
          if (parent[i] < 0) parent[i] = k;
          seen[i] = k;
        }
      }
    }
    return most >= 0;
  }

  Rows matrix_, transposed_;
  bool planned_ = false;
  std::optional<permutation> order_;
  std::optional<Eigen::SparseLU<columns, Eigen::NaturalOrdering<position>>> factors_;
};

}  // namespace monro::detail
