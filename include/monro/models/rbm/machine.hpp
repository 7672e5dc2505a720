#pragma once

#include <monro/math/require.hpp>
#include <monro/math/simd.hpp>  // before Eigen, for its guard round the intrinsics' header

#include <Eigen/Core>

#include <cstddef>

namespace monro {

/// A binary restricted Boltzmann machine: p(v, h) ∝ exp(b·v + c·h + vᵀWh), with units 0 or 1.
template <class Vector = Eigen::VectorXf>
struct basic_rbm {
  using weight_matrix =
      Eigen::Matrix<typename Vector::Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  Eigen::Index visible = 0;
  Eigen::Index hidden = 0;
  Vector theta = {};  ///< b, then c, then W row by row.

  /// The machine whose parameters are all 0.
  static basic_rbm zero(Eigen::Index visible, Eigen::Index hidden) {
    detail::require(visible > 0 && hidden > 0, "a machine needs a unit in each layer, not ",
                    visible, " visible and ", hidden, " hidden");
    return {visible, hidden, Vector::Zero(visible + hidden + visible * hidden)};
  }

  [[nodiscard]] auto visible_bias() { return theta.head(visible); }
  [[nodiscard]] auto visible_bias() const { return theta.head(visible); }
  [[nodiscard]] auto hidden_bias() { return theta.segment(visible, hidden); }
  [[nodiscard]] auto hidden_bias() const { return theta.segment(visible, hidden); }
  [[nodiscard]] auto weights() {
    return weight_matrix::Map(theta.data() + visible + hidden, visible, hidden);
  }
  [[nodiscard]] auto weights() const {
    return weight_matrix::Map(theta.data() + visible + hidden, visible, hidden);
  }

  /// Throws unless θ has the size that the layers ask for, and is finite.
  void validate() const {
    detail::require(
        visible > 0 && hidden > 0 && theta.size() == visible + hidden + visible * hidden,
        "a machine of ", visible, " visible and ", hidden, " hidden units cannot have ",
        theta.size(), " parameters");
    detail::require(theta.allFinite(), "a parameter of the machine is not finite");
  }
};

using rbm = basic_rbm<>;

}  // namespace monro
