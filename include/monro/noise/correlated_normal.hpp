#pragma once

#include <monro/math/coefficients.hpp>
#include <monro/math/require.hpp>
#include <monro/random/generator.hpp>
#include <monro/random/ziggurat.hpp>

#include <Eigen/Core>
#include <Eigen/Eigenvalues>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace monro {

/// N(mean, covariance). The covariance may be singular, and its coordinates in any units.
class correlated_normal {
 public:
  template <class Square = Eigen::MatrixXd>  // so that only a program which calls it compiles it
  correlated_normal(Eigen::VectorXd mean, const std::type_identity_t<Square>& covariance)
      : mean_(std::move(mean)), trace_(covariance.diagonal().sum()) {
    const Eigen::Index q = mean_.size();
    detail::require(q > 0 && covariance.rows() == q && covariance.cols() == q, "a mean of ", q,
                    " components does not fit a covariance of ", covariance.rows(), " by ",
                    covariance.cols());
    detail::require(all_finite(mean_) && all_finite(covariance),
                    "the mean and the covariance must be finite");
    const Eigen::ArrayX<typename Square::Scalar> deviation =
        covariance.diagonal().array().abs().sqrt();
    const Eigen::VectorX<typename Square::Scalar> scale =
        (deviation > 0).select(deviation.inverse(), 1);
    const Square correlation = scale.asDiagonal() * covariance * scale.asDiagonal();
    detail::require((correlation - correlation.transpose()).cwiseAbs().maxCoeff() <= 1e-10,
                    "the covariance must be symmetric");
    Eigen::SelfAdjointEigenSolver<Square> solver(correlation);
    detail::require(solver.eigenvalues()[0] >= -1e-10,
                    "the covariance must be positive semidefinite; its correlation matrix has the "
                    "eigenvalue ",
                    solver.eigenvalues()[0]);
    root_ = deviation.matrix().asDiagonal() * solver.eigenvectors() *
            solver.eigenvalues().cwiseMax(0).cwiseSqrt().asDiagonal();
    largest_ = solver.compute(covariance, Eigen::EigenvaluesOnly).eigenvalues()[q - 1];
  }

  template <class Square = Eigen::MatrixXd>
  explicit correlated_normal(const std::type_identity_t<Square>& covariance)
      : correlated_normal(Eigen::VectorXd::Zero(covariance.rows()), covariance) {}

  template <Coefficients Y>
  void operator()(Y& y, generator& rng) const {
    using real = scalar_t<Y>;
    require_dimension(dimension(y));
    Eigen::Map<Eigen::VectorX<real>> draw(coefficients(y).data(), mean_.size());
    draw = mean_.cast<real>();
    for (const auto column : root_.colwise()) {
      draw += (standard_normal(rng) * column).template cast<real>();
    }
  }

  [[nodiscard]] const Eigen::VectorXd& mean() const { return mean_; }
  /// A matrix A with A Aᵀ equal to the covariance.
  [[nodiscard]] const Eigen::MatrixXd& root() const { return root_; }

  /// Twice the largest eigenvalue of the covariance.
  [[nodiscard]] double concentration(std::size_t q) const {
    require_dimension(q);
    return 2 * largest_;
  }
  [[nodiscard]] double total_variance(std::size_t q) const {
    require_dimension(q);
    return trace_;
  }

 private:
  void require_dimension(std::size_t q) const {
    detail::require(q == dimension(mean_), "this normal law has dimension ", mean_.size(), ", not ",
                    q);
  }

  Eigen::VectorXd mean_;
  Eigen::MatrixXd root_;
  double trace_;
  double largest_ = 0;
};

}  // namespace monro
