#pragma once

#include <monro/methods/likelihood/whitening.hpp>

#include <Eigen/Core>
#include <Eigen/Eigenvalues>

namespace monro::detail::likelihood {

/// Minus the Hessian of the penalised log-likelihood. By Louis's identity it is the covariance of
/// the free chain's statistics less that of the clamped chain's.
struct curvature {
  Eigen::MatrixXd free;
  Eigen::MatrixXd clamped;  ///< Empty when everything is observed.
  double ridge = 0;

  [[nodiscard]] Eigen::MatrixXd information() const {
    Eigen::MatrixXd result = free;
    result.diagonal().array() += ridge;
    if (clamped.size() > 0) result -= clamped;
    return result;
  }

  struct floored {
    Eigen::MatrixXd information;
    bool raised;
  };

  /// The information, raised wherever it is under this share of what complete data would give. A
  /// share of 1 gives the steps of EM, which are safe where the likelihood is not concave.
  [[nodiscard]] floored at_least(double share) const {
    if (clamped.size() == 0) return {information(), false};
    const Eigen::MatrixXd complete = curvature{free, {}, ridge}.information();
    const Eigen::MatrixXd axes = whitening(complete).axes();
    if (axes.cols() == 0) return {complete, true};
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
        Eigen::MatrixXd(axes.transpose() * information() * axes));
    const Eigen::MatrixXd root = complete * axes * solver.eigenvectors() *
                                 solver.eigenvalues().cwiseMax(share).cwiseSqrt().asDiagonal();
    return {root * root.transpose(), solver.eigenvalues()[0] < share};
  }
};

}  // namespace monro::detail::likelihood
