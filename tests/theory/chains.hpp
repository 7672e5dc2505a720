#pragma once

#include <monro/math/dense.hpp>
#include <monro/random/generator.hpp>

namespace test {

inline Eigen::VectorXd column(auto... values) {
  return Eigen::VectorXd{{static_cast<double>(values)...}};
}

/// The largest error, as a share of the largest expected entry.
inline double matrix_error(const Eigen::MatrixXd& actual, const Eigen::MatrixXd& expected) {
  return (actual - expected).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() /
         expected.cwiseAbs().maxCoeff();
}

/// The largest error of an entry, as a share of that entry.
inline double entry_error(const Eigen::MatrixXd& actual, const Eigen::MatrixXd& expected) {
  return (actual.array() / expected.array() - 1).abs().maxCoeff<Eigen::PropagateNaN>();
}

/// One product for all tests, since each other form is compiled anew.
inline Eigen::MatrixXd times(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
  Eigen::MatrixXd result(a.rows(), b.cols());
  result.noalias() = a * b;
  return result;
}

inline Eigen::MatrixXd random_matrix(Eigen::Index rows, Eigen::Index cols, monro::generator& rng) {
  Eigen::MatrixXd m(rows, cols);
  for (double& value : monro::coefficients(m)) value = rng.uniform();
  return m;
}

inline Eigen::MatrixXd with_rows_summing_to_one(Eigen::MatrixXd weights) {
  for (Eigen::Index x = 0; x < weights.rows(); ++x) weights.row(x) /= weights.row(x).sum();
  return weights;
}

/// A walk on 0, ..., n − 1 that stays put at the ends.
inline Eigen::MatrixXd line_walk(Eigen::Index n, double up, double down) {
  Eigen::MatrixXd p = (1 - up - down) * Eigen::MatrixXd::Identity(n, n);
  for (Eigen::Index x = 0; x < n; ++x) {
    p(x, std::min(x + 1, n - 1)) += up;
    p(x, std::max<Eigen::Index>(x - 1, 0)) += down;
  }
  return p;
}

}  // namespace test
